package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"transport/internal/control"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// StartApproved unlocks the source of the request that r names, and begins its apply in the background, in a
// session of its own. It takes r's choices over, and zeroes them.
func (im *Importer) StartApproved(ctx context.Context, r Request) (*Run, error) {
	s, err := im.Sessions.Open(ctx, "")
	if err != nil {
		r.Choices.Zero()
		return nil, err
	}
	s.Choices = r.Choices
	defer s.Done()
	r, err = im.prepare(ctx, s, r)
	if err == nil {
		err = im.Unlock(ctx, r.Caller, s, r.Passphrase)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Finished)
		return nil, err
	}
	return im.start(ctx, s, r, func() { im.Sessions.Abandon(s.ID, importsession.Finished) }), nil
}

// adopt returns a request with the choices and the digest of the approved one that it names, and loads the source
// of that. It refuses what it can before an unlock is spent, but [control.Service.Admit] has the last word.
func (im *Importer) adopt(ctx context.Context, s *importsession.Session, r Request) (Request, error) {
	approved, err := im.Control.Get(ctx, r.RequestID)
	if err != nil {
		return r, err
	}
	if err := cmp.Or(approved.Admits(r.Justification), im.Control.CheckCatalog(approved)); err != nil {
		return r, err
	}
	bringsAnother := r.Bundle != nil || s.File != nil || s.Undo != nil || r.Undo != 0 && r.Undo != approved.Undoes
	if bringsAnother || cmp.Or(r.Expect, approved.Digest) != approved.Digest {
		return r, control.ErrOtherChange(approved.ID)
	}
	choices, err := im.Control.Choices(ctx, approved.ID)
	if err != nil {
		return r, err
	}
	if err := approved.Complete(choices, r.ChoicesWithConsent()); err != nil {
		return r, err
	}
	if !r.Apply || r.Rehearse || !r.Consent.Confirmed {
		return r, errUnconfirmed(im.Environment)
	}
	r.Choices, r.Expect = choices, approved.Digest
	err = im.loadSourceOf(ctx, s, approved)
	if fault.Is(err, fault.RequestClosed) {
		// Another apply has spent the request since it was read, and that is the answer to give.
		ended, getErr := im.Control.Get(ctx, approved.ID)
		err = cmp.Or(getErr, ended.Admits(r.Justification), err)
	}
	return r, err
}

func (im *Importer) loadSourceOf(ctx context.Context, s *importsession.Session, stored control.Request) error {
	if stored.Undoes != 0 {
		return im.LoadUndo(ctx, s, stored.Undoes)
	}
	data, err := im.Control.Part(ctx, stored.ID, control.BundlePart)
	if err != nil {
		return err
	}
	defer clear(data)
	return im.Load(ctx, s, bytes.NewReader(data))
}

// planningError is the failure of the planner itself, and not of what comes before or after it in an apply.
type planningError struct{ error }

func (e planningError) Unwrap() error { return e.error }

// voidIfMoved follows an apply under a request that has failed. If that is because the request's bundle and choices
// no longer give its plan, it makes the request void. It returns the error to end with.
func (im *Importer) voidIfMoved(ctx context.Context, s *importsession.Session, r Request, failure error) (err error) {
	var replanned control.Replanned
	var review []byte
	_, isOfPlanner := errors.AsType[planningError](failure)
	switch {
	case isOfPlanner && fault.Is(failure, fault.Usage):
		// The same choices gave a plan when the request was made.
		replanned.Failure = fault.As(failure).Message
	case !fault.Is(failure, fault.PlanStale) || s.Plan == nil || s.Plan.Digest == r.Expect:
		return failure
	default:
		if blocker := blockerOfTypedSecret(s.Plan, r.Choices); blocker != nil {
			return errTypedSecretRefused(r.RequestID, *blocker)
		}
		replanned = control.Replanned{Digest: s.Plan.Digest, Summary: s.Plan.Summary, Blockers: len(s.Plan.Blockers)}
		review, err = r.PackReview(OutcomeOf(s))
	}
	if err == nil {
		err = im.Control.MakeVoid(ctx, r.actor(), r.RequestID, replanned, review)
	}
	if err != nil {
		// The request stays open, and each apply of it is refused like this one.
		im.Log.WarnContext(ctx, "a request could not be made void", "request", r.RequestID, "error", err)
		return failure
	}
	return errApprovalIsVoid(im.Environment, r.RequestID)
}

// blockerOfTypedSecret returns a blocker that a typed secret may have caused, or nil. Such a secret was not there
// when the request was made, and a slip of the finger must not cost an approval.
func blockerOfTypedSecret(p *plan.Plan, choices plan.Choices) *plan.Blocker {
	for _, blocker := range p.Blockers {
		isOfItsRow := func(v plan.ValueChoice) bool {
			mayBeItsColumn := func(column string) bool {
				return blocker.Misfit == nil || strings.EqualFold(blocker.Misfit.Column, column)
			}
			hasSecret := slices.ContainsFunc(slices.Collect(maps.Keys(v.Secrets)), mayBeItsColumn)
			return hasSecret && slices.ContainsFunc(blocker.Names, func(name plan.Name) bool {
				return plan.SameRow(name.Table, name.Key, v.Table, v.Key)
			})
		}
		isOfAValue := blocker.Kind == plan.ValueDoesNotFit || blocker.Kind == plan.ValueTaken
		if isOfAValue && slices.ContainsFunc(choices.Values, isOfItsRow) {
			return &blocker
		}
	}
	return nil
}

func errTypedSecretRefused(id int64, blocker plan.Blocker) error {
	return fault.New(fault.PlanBlocked, "Nothing was changed, and request %d stays approved: %s "+
		"If that is about a typed secret, give another. Otherwise withdraw the request.", id, blocker.Message())
}

func errApprovalIsVoid(environment string, id int64) error {
	return fault.New(fault.PlanStale, "Nothing was changed: %s has moved since request %d was made, so its approval "+
		"is void. Look at the request, which shows what differs. Its requester can ask again.",
		environment, id)
}
