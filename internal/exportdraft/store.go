package exportdraft

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"transport/internal/exporter"
)

const (
	// Lifetime is how long a draft outlasts its last use. It is longer than a sign-in.
	Lifetime = 24 * time.Hour
	// HoldTime is how long a bundle can be fetched.
	HoldTime = 10 * time.Minute
	// Beyond these bounds the oldest drafts and bundles go. The newest bundle stays whatever its size.
	maxDrafts    = 200
	maxHeldBytes = 256 << 20
)

// Bundle is an export that waits for its browser to fetch it.
type Bundle struct {
	exporter.Result
	// Data is encrypted, and never changes.
	Data    []byte
	Secrets bool
	// Generated is its passphrase, unless the user typed one.
	Generated string
	Made      time.Time
	Fetched   bool
}

// Owner is who may use a draft: an account, in the browser that has the token.
type Owner struct{ Token, Account string }

// Store has the drafts of one node.
type Store struct {
	now func() time.Time

	mu sync.Mutex
	// drafts are kept under their tokens.
	drafts   map[string]*Draft
	sweeping bool
}

// NewStore returns a store with no drafts.
func NewStore(now func() time.Time) *Store { return &Store{now: now, drafts: map[string]*Draft{}} }

// Open returns the owner as it is if it has a draft, and else with the token of a new one. That
// replaces the draft of another account in the same browser. lost is set if the token names no draft.
func (st *Store) Open(owner Owner) (opened Owner, lost bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.trim()
	old := st.drafts[owner.Token]
	if old != nil && old.account == owner.Account {
		return owner, false
	}
	st.end(owner.Token)
	opened = Owner{Token: rand.Text(), Account: owner.Account}
	st.drafts[opened.Token] = newDraft(owner.Account, st.now())
	st.trim()
	st.sweepLater()
	return opened, old == nil && owner.Token != ""
}

// Use calls work with the owner's draft, and reports whether there is one. All drafts are locked
// meanwhile, so work must not wait for anything.
func (st *Store) Use(owner Owner, work func(*Draft)) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.trim()
	d := st.drafts[owner.Token]
	if d == nil || d.account != owner.Account {
		return false
	}
	d.lastUsed = st.now()
	work(d)
	return true
}

// End overwrites and drops the draft of a browser, if it has one.
func (st *Store) End(token string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.end(token)
}

func (st *Store) end(token string) {
	if d := st.drafts[token]; d != nil {
		d.zero()
		delete(st.drafts, token)
	}
}

// trim drops the drafts and the bundles that have expired, or lie beyond the bounds.
func (st *Store) trim() {
	now := st.now()
	newestFirst := slices.SortedFunc(maps.Keys(st.drafts), func(a, b string) int {
		return st.drafts[b].lastUsed.Compare(st.drafts[a].lastUsed)
	})
	var holders []*Draft
	for i, token := range newestFirst {
		if d := st.drafts[token]; i >= maxDrafts || now.Sub(d.lastUsed) >= Lifetime {
			st.end(token)
		} else if d.Held != nil {
			holders = append(holders, d)
		}
	}
	slices.SortFunc(holders, func(a, b *Draft) int { return b.Held.Made.Compare(a.Held.Made) })
	heldBytes := 0
	for i, d := range holders {
		heldBytes += len(d.Held.Data)
		if i > 0 && heldBytes > maxHeldBytes || now.Sub(d.Held.Made) >= HoldTime {
			d.Held = nil
		}
	}
}

// sweepLater trims the store each minute while it has drafts, so that no passphrase waits for a request to expire.
func (st *Store) sweepLater() {
	if st.sweeping || len(st.drafts) == 0 {
		return
	}
	st.sweeping = true
	time.AfterFunc(time.Minute, func() {
		st.mu.Lock()
		defer st.mu.Unlock()
		st.sweeping = false
		st.trim()
		st.sweepLater()
	})
}
