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

// Grace is how long a session outlives its last page, so that a reload keeps it.
const Grace = 5 * time.Second

// Config says how a Store behaves.
type Config struct {
	Cap     int
	TTL     time.Duration // since the user last acted
	Now     func() time.Time
	Log     *slog.Logger
	Metrics *metrics.Metrics
}

// Store holds a node's open sessions.
type Store struct {
	Config
	mu       sync.Mutex
	sessions map[string]*Session
	// ended remembers the last releases, so that a page can explain one.
	ended [256]ending
	next  int
}

type ending struct {
	id     string
	reason Reason
}

// NewStore returns an empty store.
func NewStore(c Config) *Store {
	c.Metrics.SessionCap.Set(float64(c.Cap))
	metrics.InitLabels(c.Metrics.Releases, Applied, Replaced, Back, Reset, LockedOut, SignedOut, Left, Expired, Finished, Refused, Shutdown)
	return &Store{Config: c, sessions: map[string]*Session{}}
}

// Open takes a slot and starts a use of the new session. It first releases the
// owner's earlier session. Sessions with no owner belong to one request each.
func (st *Store) Open(ctx context.Context, owner string) (*Session, error) {
	st.AbandonOwner(owner, Replaced)
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.reclaim(); len(st.sessions) >= st.Cap {
		st.Metrics.CapRefusals.Inc()
		st.Log.WarnContext(ctx, "import session refused: every slot is taken", "open", len(st.sessions), "cap", st.Cap, "ttl", st.TTL)
		return nil, fault.New(fault.SessionsFull, "This server already has %s open, which is its limit. Finish or reset one, or try again shortly: an idle import closes after %.0f minutes.",
			entity.Count(len(st.sessions), "import", "imports"), st.TTL.Minutes()).Retry(time.Minute)
	}
	s := &Session{ID: rand.Text(), store: st, owner: owner, users: 1, acted: st.Now(), pages: map[string]time.Time{}}
	s.turn.Lock()
	st.sessions[s.ID] = s
	return s, nil
}

// find returns the owner's live session, or nil. The caller holds the lock.
func (st *Store) find(id, owner string) *Session {
	st.reclaim()
	if s := st.sessions[id]; s != nil && owner != "" && s.owner == owner && s.released == "" {
		return s
	}
	return nil
}

// Use waits for its turn with the owner's session, or returns nil if that is gone.
// It counts as the user acting.
func (st *Store) Use(id, owner string) *Session {
	st.mu.Lock()
	s := st.find(id, owner)
	if s != nil {
		s.users++
	}
	st.mu.Unlock()
	if s == nil {
		return nil
	}
	s.turn.Lock()
	st.mu.Lock()
	gone := s.released != ""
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
		return s.run, true
	}
	return "", false
}

// Ended returns why a session was released, if that was lately and on this node.
func (st *Store) Ended(id string) Reason {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.sessions[id]; s != nil {
		return s.released
	}
	for _, e := range st.ended {
		if e.id == id {
			return e.reason
		}
	}
	return ""
}

// Abandon releases a session: at once, or when its present use ends. An id that
// is unknown, expired or already released does nothing.
func (st *Store) Abandon(id string, reason Reason) {
	st.abandonIf(reason, func(s *Session) bool { return s.ID == id })
}

// AbandonOwner releases the sessions of one browser session.
func (st *Store) AbandonOwner(owner string, reason Reason) {
	st.abandonIf(reason, func(s *Session) bool { return owner != "" && s.owner == owner })
}

// AbandonAll releases every session.
func (st *Store) AbandonAll(reason Reason) {
	st.abandonIf(reason, func(*Session) bool { return true })
}

func (st *Store) abandonIf(reason Reason, chosen func(*Session) bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.reclaim()
	for _, s := range st.sessions {
		if chosen(s) {
			st.release(s, reason)
		}
	}
}

// release zeroes a session, then frees its slot. The caller holds the lock.
func (st *Store) release(s *Session, reason Reason) {
	if s.released == "" {
		s.released = reason
	}
	if s.users > 0 {
		return
	}
	s.zero()
	delete(st.sessions, s.ID)
	st.ended[st.next], st.next = ending{s.ID, s.released}, (st.next+1)%len(st.ended)
	st.Metrics.Releases.WithLabelValues(string(s.released)).Inc()
}

// lapsed returns why a session is over, or nothing. One in use is not.
func (st *Store) lapsed(s *Session) Reason {
	now, gone := st.Now(), len(s.pages) > 0
	for _, left := range s.pages {
		gone = gone && !left.IsZero() && now.Sub(left) >= Grace
	}
	switch {
	case s.users > 0:
		return ""
	case gone:
		return Left
	case now.Sub(s.acted) >= st.TTL:
		return Expired
	}
	return ""
}

func (st *Store) reclaim() {
	for _, s := range st.sessions {
		if reason := st.lapsed(s); reason != "" {
			st.release(s, reason)
		}
	}
}

// Count returns how many sessions are open and unexpired.
func (st *Store) Count() int {
	st.mu.Lock()
	defer st.mu.Unlock()
	n := 0
	for _, s := range st.sessions {
		if st.lapsed(s) == "" {
			n++
		}
	}
	return n
}

func (st *Store) sweep() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.reclaim()
}

// StartSweeper registers the gauge and releases expired sessions each minute, as
// a backstop. Its stop may be called once.
func (st *Store) StartSweeper() (stop func()) {
	unwatch, ticker, stopped := st.Metrics.WatchSessions(st.Count), time.NewTicker(time.Minute), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				st.sweep()
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(stopped)
		unwatch()
	}
}
