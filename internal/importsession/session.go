// Package importsession keeps the bundles that are on their way through one node,
// and sees to it that each is zeroed and its slot freed.
package importsession

import (
	"sync"
	"time"

	"transport/internal/bundle"
	"transport/internal/control"
	"transport/internal/draft"
	"transport/internal/plan"
	"transport/internal/review"
	"transport/internal/undo"
)

// Session is one uploaded bundle, or one undo under review.
type Session struct {
	ID string
	// State may be touched only between [Store.Open] or [Store.Use] and [Session.Done].
	State

	store *Store
	owner string
	// turn is held for the length of a use, so that only one touches State at a time.
	turn sync.Mutex

	// The store's lock guards the remaining fields.

	// uses counts the use that has the turn, and those that wait for it.
	uses      int
	lastActed time.Time
	// pages has each page of the session, by its token.
	pages map[string]pageState
	// graceBegan is when the last page was sent or left.
	graceBegan time.Time
	// releaseReason is empty until a release is asked for. The release itself waits for the last use.
	releaseReason Reason
	// runID names the apply that is running, if one is.
	runID string
	// sharedWithApply is set while the present use needs two calls of Done to end.
	sharedWithApply bool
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
	// Basis is that of Plan under Choices, or nil.
	Basis *Basis
	Stage Stage
	// Draft is what the user has typed or ticked in the wizard, and is no choice yet.
	Draft draft.Draft
	// SecretEdits counts the times that they gave or removed a secret, of which a plan's digest says nothing.
	SecretEdits int
	// Review is what the wizard has shown them of the target.
	Review review.Review
	// Vetting is the policy and the bundle's signer, as they were when last looked at.
	Vetting control.Vetting
	// Replaces is the request for approval whose source and choices the session began with, or 0.
	Replaces int64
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
	// A review knows entities by their rows in the old plaintext.
	s.Review = review.Review{}
}

// SetPlan replaces the plan, and zeroes the old one.
func (s *State) SetPlan(p *plan.Plan) {
	s.Plan.Zero()
	s.Plan, s.Basis = p, nil
}

func (s *State) zero() {
	s.SetContent(nil)
	s.File.Zero()
	s.Choices.Zero()
	s.Draft.Zero()
	*s = State{}
}

// belongsTo reports whether a session is the owner's. One that has no owner is nobody's.
func (s *Session) belongsTo(owner string) bool { return owner != "" && s.owner == owner }

// Done ends a use. A release that came meanwhile takes effect now.
func (s *Session) Done() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if s.sharedWithApply {
		s.sharedWithApply = false
		return
	}
	s.uses--
	s.lastActed = s.store.Now()
	s.runID = ""
	s.turn.Unlock()
	if s.releaseReason != "" {
		s.store.release(s, s.releaseReason)
	}
	s.store.releaseLapsed()
}

// Applying shares the present use with the apply of that id, which may be long. The
// use ends when both have called [Session.Done].
func (s *Session) Applying(run string) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.runID = run
	s.sharedWithApply = true
}
