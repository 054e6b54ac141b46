package importer

import (
	"context"
	"io"

	"transport/internal/audit"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Request asks to preview, rehearse or apply an import or an undo.
type Request struct {
	Source
	Choices plan.Choices
	// Apply is clear for a request that only plans.
	Apply bool
	// Rehearse makes the plan's writes and rolls them back. It fails wherever an apply would, needs
	// no confirmation, and never commits, whatever Apply says.
	Rehearse bool
	Consent  Consent
	// Expect is the digest of the only plan that may be applied. [Importer.Do] takes any plan if it is empty.
	Expect string
	// FormHash stands for the form that asks for this, if one does. It goes to [Run.FormHash].
	FormHash uint64
	Caller   audit.Caller
	// Progress, if set, is told how many rows are written.
	Progress func(done, total int)
}

// Source is what to import. Bundle and Undo are not looked at if the session has loaded one already.
type Source struct {
	Bundle io.ReadSeeker
	// Passphrase unlocks the bundle, if that is encrypted.
	Passphrase string
	// Undo is the import to take back, if there is no bundle.
	Undo int64
}

// Outcome is what came of a request. It is valid only while its session is in use.
type Outcome struct {
	// Plan is the plan that was previewed, applied or refused. It is nil if the request failed
	// for a reason that has nothing to do with a plan.
	Plan *plan.Plan
	// From is the environment that the source came from.
	From string
	// Undoes is the import that the plan takes back, or 0.
	Undoes int64
	// ImportID is set once the plan is applied.
	ImportID int64
	// Rehearsed is set once the plan has passed a rehearsal.
	Rehearsed bool
}

// OutcomeOf returns where a session that has a plan stands.
func OutcomeOf(s *importsession.Session) Outcome {
	return Outcome{Plan: s.Plan, From: s.Content.Manifest.Environment, Undoes: s.Undoes()}
}

// Do carries a request out in one go: it loads and unlocks the source, plans, gets consent and applies.
// Once the apply has begun, it runs to its end even if the caller goes away.
func (im *Importer) Do(ctx context.Context, s *importsession.Session, r Request) (Outcome, error) {
	if err := im.loadSource(ctx, s, r.Source); err != nil {
		return Outcome{}, err
	}
	if r.Rehearse || r.Apply && r.Consent.Confirmed {
		// The apply plans under the import lock, and nobody would look at an earlier plan.
		if err := im.Unlock(ctx, r.Caller, s, r.Passphrase); err != nil {
			return Outcome{}, err
		}
		return im.runNow(ctx, s, r)
	}
	if err := im.unlockAndPlan(ctx, s, r); err != nil {
		return Outcome{}, err
	}
	if !r.Apply {
		return OutcomeOf(s), nil
	}
	if err := im.askForConsent(OutcomeOf(s), r); err != nil {
		return OutcomeOf(s), err
	}
	r.Expect = s.Plan.Digest
	return im.runNow(ctx, s, r)
}

func (im *Importer) loadSource(ctx context.Context, s *importsession.Session, source Source) error {
	switch {
	case s.File != nil || s.Undo != nil:
		return nil
	case source.Bundle != nil:
		return im.Load(s, source.Bundle)
	default:
		return im.LoadUndo(ctx, s, source.Undo)
	}
}

func (im *Importer) runNow(ctx context.Context, s *importsession.Session, r Request) (Outcome, error) {
	run := im.runs.begin(s, r)
	im.carryOut(ctx, s, r, run)
	close(run.ended)
	id, err := run.Outcome()
	if err != nil && !isAboutThePlan(err) {
		return Outcome{}, err
	}
	outcome := OutcomeOf(s)
	outcome.ImportID = id
	outcome.Rehearsed = r.Rehearse && err == nil
	return outcome, err
}

// isAboutThePlan reports whether the caller needs to see the plan to make sense of an error.
func isAboutThePlan(err error) bool {
	return fault.Is(err, fault.PlanBlocked) || fault.Is(err, fault.PlanStale) || fault.Is(err, fault.ApplyRefused)
}

// Submit takes the answer to a review of a session's plan, whose digest the request expects. If it has
// the consent that this takes, it starts the apply or the rehearsal in the background, and returns its run.
//
// Once a run is returned, the caller touches the session no more, except to end its own use of it.
func (im *Importer) Submit(ctx context.Context, s *importsession.Session, r Request) (*Run, error) {
	r = r.asRehearsalOf(s.Plan)
	if err := im.checkReviewed(s, r); err != nil {
		return nil, err
	}
	run := im.runs.begin(s, r)
	s.Applying(run.ID)
	go func() {
		// The run ends only after its use of the session, so whoever waits for it finds the session released.
		defer close(run.ended)
		defer s.Done()
		im.carryOut(context.WithoutCancel(ctx), s, r, run)
	}()
	return run, nil
}
