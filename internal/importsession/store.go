package importsession

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/metrics"
)

// Config says how a Store behaves.
type Config struct {
	// Cap is how many sessions may be open at once.
	Cap int
	// TTL is how long a session stays open after its user last acted.
	TTL     time.Duration
	Now     func() time.Time
	Log     *slog.Logger
	Metrics *metrics.Metrics
}

// Store holds a node's open sessions.
type Store struct {
	Config
	// Started is when the store was made. It has never held a session that was opened before.
	Started time.Time

	mu       sync.Mutex
	sessions map[string]*Session
	// pastReleases remembers the last releases, so that a page can explain one.
	// It is a ring, in which nextRelease is the place to overwrite next.
	pastReleases [256]pastRelease
	nextRelease  int
	// leftPages is such a ring of the last pages that left. A page's beacon can overtake the upload
	// that makes it a session's page.
	leftPages    [256]string
	nextLeftPage int
}

// NewStore returns an empty store.
func NewStore(c Config) *Store {
	c.Metrics.SessionCap.Set(float64(c.Cap))
	metrics.InitLabels(c.Metrics.Releases, allReasons...)
	return &Store{Config: c, Started: c.Now(), sessions: map[string]*Session{}}
}

// Open takes a slot and starts a use of the new session. It first releases the
// owner's earlier session. Sessions with no owner belong to one request each.
func (st *Store) Open(ctx context.Context, owner string) (*Session, error) {
	st.AbandonOwner(owner, Replaced)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.releaseLapsed()
	if open := len(st.sessions); open >= st.Cap {
		st.Metrics.CapRefusals.Inc()
		st.Log.WarnContext(ctx, "import session refused: every slot is taken",
			"open", open, "cap", st.Cap, "ttl", st.TTL)
		return nil, errSessionsFull(open, st.TTL)
	}
	s := &Session{
		ID:        rand.Text(),
		store:     st,
		owner:     owner,
		uses:      1,
		lastActed: st.Now(),
		pages:     map[string]pageState{},
	}
	s.turn.Lock()
	st.sessions[s.ID] = s
	return s, nil
}

func errSessionsFull(open int, ttl time.Duration) error {
	const message = "This server already has %s open, which is its limit. " +
		"Finish or reset one, or try again shortly: an idle import closes after %.0f minutes."
	imports := entity.Count(open, "import", "imports")
	return fault.New(fault.SessionsFull, message, imports, ttl.Minutes()).Retry(time.Minute)
}

// find returns the owner's live session, or nil. The caller holds the lock.
func (st *Store) find(id, owner string) *Session {
	st.releaseLapsed()
	s := st.sessions[id]
	if s == nil || !s.belongsTo(owner) || s.releaseReason != "" {
		return nil
	}
	return s
}

// Use waits for its turn with the owner's session, or returns nil if that is gone.
// It counts as the user acting.
func (st *Store) Use(id, owner string) *Session {
	st.mu.Lock()
	s := st.find(id, owner)
	if s != nil {
		s.uses++
	}
	st.mu.Unlock()
	if s == nil {
		return nil
	}
	s.turn.Lock()
	// The session may have been released during the wait.
	st.mu.Lock()
	gone := s.releaseReason != ""
	st.mu.Unlock()
	if gone {
		s.Done()
		return nil
	}
	return s
}

// Peek reports whether the owner's session is open, and which apply it is running.
// It neither waits nor counts as the user acting.
func (st *Store) Peek(id, owner string) (run string, open bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.find(id, owner); s != nil {
		return s.runID, true
	}
	return "", false
}

// Count returns how many sessions are open and unexpired.
func (st *Store) Count() int {
	st.mu.Lock()
	defer st.mu.Unlock()
	open := 0
	for _, s := range st.sessions {
		if st.lapseReason(s) == "" {
			open++
		}
	}
	return open
}
