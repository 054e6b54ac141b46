// Package importsession keeps the bundles that are on their way through one node,
// and sees to it that each is zeroed and its slot freed.
package importsession

import (
	"sync"
	"time"

	"transport/internal/bundle"
	"transport/internal/plan"
	"transport/internal/undo"
)

// Session is one uploaded bundle, or one undo under review.
type Session struct {
	ID string
	// State may be touched only between [Store.Open] or [Store.Use] and [Session.Done].
	State

	store *Store
	owner string
	turn  sync.Mutex

	// Guarded by the store's lock.
	users    int
	acted    time.Time
	pages    map[string]time.Time // when each left; zero while it is open
	released Reason
	run      string
	shared   bool
}

// State is what a session holds.
type State struct {
	File *bundle.File
	// Content is nil until the bundle is unlocked.
	Content *bundle.Content
	// Undo is set if the session takes an import back. Content then holds the undo's source.
	Undo    *undo.Undo
	Choices plan.Choices
	Plan    *plan.Plan
	Stage   Stage
}

// Undoes returns the import that the session takes back, or 0.
func (s *State) Undoes() int64 {
	if s.Undo == nil {
		return 0
	}
	return s.Undo.Import
}

// Stage is how far a user has taken a session in the wizard.
type Stage int

// The stages, in order.
const (
	Unlocking Stage = iota
	Mapping
	Reviewing
)

// SetContent replaces the plaintext, and zeroes the old one and its plan.
func (s *State) SetContent(c *bundle.Content) {
	s.SetPlan(nil)
	if s.Content != nil {
		s.Content.Zero()
	}
	s.Content = c
}

// SetPlan replaces the plan, and zeroes the old one.
func (s *State) SetPlan(p *plan.Plan) {
	s.Plan.Zero()
	s.Plan = p
}

func (s *State) zero() {
	s.SetContent(nil)
	s.File.Zero()
	s.Choices.Zero()
	*s = State{}
}

// Done ends a use. A release that came meanwhile takes effect now.
func (s *Session) Done() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if s.shared {
		s.shared = false
		return
	}
	s.users--
	s.acted, s.run = s.store.Now(), ""
	s.turn.Unlock()
	if s.released != "" {
		s.store.release(s, s.released)
	}
	s.store.reclaim()
}

// Applying shares the present use with the apply of that id, which may be long. The
// use ends when both have called [Session.Done].
func (s *Session) Applying(run string) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.run, s.shared = run, true
}

// Reason says why a session was released.
type Reason string

// The reasons, which are labels of a metric.
const (
	Applied   Reason = "applied"
	Replaced  Reason = "new_upload"
	Back      Reason = "back"
	Reset     Reason = "reset"
	LockedOut Reason = "lockout"
	SignedOut Reason = "sign_out"
	Left      Reason = "page_left"
	Expired   Reason = "expired"
	Finished  Reason = "request_ended"
	Refused   Reason = "bad_bundle"
	Shutdown  Reason = "shutdown"
)
