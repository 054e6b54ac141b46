package importer

import (
	"cmp"
	"context"
	"io"
	"slices"

	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Request asks to preview, rehearse or apply an import or an undo, or to have it approved.
type Request struct {
	Source
	Choices plan.Choices
	// Apply is clear for a request that only plans.
	Apply bool
	// Rehearse makes the plan's writes and rolls them back. It fails wherever an apply would, needs
	// no confirmation, and never commits, whatever Apply says.
	Rehearse bool
	// AskApproval makes a request for approval of the plan, and changes nothing else.
	AskApproval bool
	// RequestID names an approved request to apply. That brings the source and all choices but the typed secrets.
	RequestID int64
	control.Justification
	// PackReview turns a plan into what its approvers read. AskApproval and RequestID need it.
	PackReview func(Outcome) ([]byte, error)
	Consent    Consent
	// Expect is the digest of the only plan that may be applied. [Importer.Do] takes any plan if it is empty.
	Expect string
	// FormHash stands for the form that asks for this, if one does. It goes to [Run.FormHash].
	FormHash uint64
	Caller   audit.Caller
	Role     auth.Role
	// Progress, if set, is told how many rows are written.
	Progress func(done, total int)
}

func (r Request) actor() control.Actor { return control.Actor{Caller: r.Caller, Role: r.Role} }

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
	// RequestID is the request for approval that was made of the plan, or that it was applied under.
	RequestID int64
	// Emergency is set once the plan is applied as one.
	Emergency bool
	control.Vetting
}

// OutcomeOf returns where a session that has a plan stands.
func OutcomeOf(s *importsession.Session) Outcome {
	return Outcome{Plan: s.Plan, From: s.Content.Manifest.Environment, Undoes: s.Undoes(), Vetting: s.Vetting}
}

// Do carries a request out in one go: it loads and unlocks the source, plans, gets consent and applies.
// Once the apply has begun, it runs to its end even if the caller goes away.
func (im *Importer) Do(ctx context.Context, s *importsession.Session, r Request) (Outcome, error) {
	r, err := im.prepare(ctx, s, r)
	if err != nil {
		return Outcome{}, err
	}
	if r.AskApproval {
		return im.planAndAsk(ctx, s, r)
	}
	if refusal := r.AdmittedBy(s.Vetting.Policy, im.Environment); refusal != nil {
		return im.refuseByPolicy(ctx, s, r, refusal)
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

// prepare checks who asks, and loads the source. It returns the request as it is to be carried out.
func (im *Importer) prepare(ctx context.Context, s *importsession.Session, r Request) (Request, error) {
	if err := cmp.Or(r.actor().Require(auth.ToOperate), r.Check(r.actor())); err != nil {
		return r, err
	}
	switch {
	case r.RequestID != 0:
		return im.adopt(ctx, s, r)
	case r.AskApproval:
		if err := im.Control.CheckAsking(r.actor(), r.Justification); err != nil {
			return r, err
		}
	}
	return r, im.loadSource(ctx, s, r.Source)
}

// refuseByPolicy gives a refusal for want of approval its plan, as every conflict has one. It takes no lock.
func (im *Importer) refuseByPolicy(
	ctx context.Context, s *importsession.Session, r Request, refusal error,
) (Outcome, error) {
	if !isAboutThePlan(refusal) {
		return Outcome{}, refusal
	}
	if s.File != nil && s.File.Encrypted && r.Passphrase == "" {
		// Whoever went to fetch the passphrase would only be refused again.
		return Outcome{}, refusal
	}
	if err := im.unlockAndPlan(ctx, s, r); err != nil {
		return Outcome{}, err
	}
	return OutcomeOf(s), refusal
}

func (im *Importer) loadSource(ctx context.Context, s *importsession.Session, source Source) error {
	switch {
	case s.File != nil || s.Undo != nil:
		return nil
	case source.Bundle != nil:
		return im.Load(ctx, s, source.Bundle)
	default:
		return im.LoadUndo(ctx, s, source.Undo)
	}
}

func (im *Importer) runNow(ctx context.Context, s *importsession.Session, r Request) (Outcome, error) {
	run := im.runs.begin(s, r)
	im.carryOut(ctx, s, r, run)
	close(run.ended)
	id, err := run.Outcome()
	if err != nil && (s.Plan == nil || !isAboutThePlan(err)) {
		return Outcome{}, err
	}
	outcome := OutcomeOf(s)
	outcome.ImportID, outcome.RequestID = id, r.RequestID
	outcome.Emergency = r.Emergency && id != 0
	outcome.Rehearsed = r.Rehearse && err == nil
	return outcome, err
}

// isAboutThePlan reports whether the caller needs to see the plan to make sense of an error.
func isAboutThePlan(err error) bool {
	codes := []fault.Code{fault.PlanBlocked, fault.PlanStale, fault.ApplyRefused, fault.ApprovalRequired}
	return slices.ContainsFunc(codes, func(code fault.Code) bool { return fault.Is(err, code) })
}

// Submit takes the answer to a review of a session's plan, whose digest the request expects. If it has
// the consent that this takes, it starts the apply or the rehearsal in the background, and returns its run.
//
// Once a run is returned, the caller touches the session no more, except to end its own use of it.
func (im *Importer) Submit(ctx context.Context, s *importsession.Session, r Request) (*Run, error) {
	r = r.asRehearsalOf(s.Plan)
	if err := im.checkSubmission(ctx, s, r); err != nil {
		return nil, err
	}
	return im.start(ctx, s, r, func() {}), nil
}

// checkSubmission refuses at once what the run would be refused for, so that the user stays on the review.
func (im *Importer) checkSubmission(ctx context.Context, s *importsession.Session, r Request) error {
	if r.RequestID != 0 {
		return control.ErrOtherChange(r.RequestID)
	}
	if err := cmp.Or(r.actor().Require(auth.ToOperate), im.checkReviewed(s, r), r.Check(r.actor())); err != nil {
		return err
	}
	if err := im.Vet(ctx, s); err != nil {
		return err
	}
	return r.AdmittedBy(s.Vetting.Policy, im.Environment)
}

// start carries a request out in the background, and then calls ended.
func (im *Importer) start(ctx context.Context, s *importsession.Session, r Request, ended func()) *Run {
	run := im.runs.begin(s, r)
	s.Applying(run.ID)
	go func() {
		// The run ends only after its use of the session, so whoever waits for it finds the session released.
		defer close(run.ended)
		defer s.Done()
		defer ended()
		im.carryOut(context.WithoutCancel(ctx), s, r, run)
	}()
	return run
}
