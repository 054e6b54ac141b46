package importer

import (
	"transport/internal/control"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// Consent is what the caller of a request agrees to. No plan is applied unless the request is
// Confirmed, or Ask accepts the plan.
type Consent struct {
	// Confirmed is set if the caller has already said that they mean to apply the plan.
	Confirmed bool
	// Ask shows the caller a plan that nothing blocks, and returns an error unless they accept it.
	Ask func(Outcome) error
	// Deletes allows this request's deletes, as AllowDeletes among its choices does.
	Deletes bool
}

// ChoicesWithConsent returns the choices that the request is planned with.
func (r Request) ChoicesWithConsent() plan.Choices {
	choices := r.Choices
	choices.AllowDeletes = choices.AllowDeletes || r.Consent.Deletes
	return choices
}

// asRehearsalOf gives a review's rehearsal the consents that the review asks for with Apply, and lets
// it take the plan with the choices that it has just saved. Nothing stays of a rehearsal, and it is
// meant to come before the user decides. Any other request is returned as it is.
func (r Request) asRehearsalOf(p *plan.Plan) Request {
	if r.Rehearse {
		r.Consent = Consent{Confirmed: true, Deletes: true}
		r.Expect = p.Digest
	}
	return r
}

// Admits refuses a plan that is not the expected one, or that has blockers.
func (r Request) Admits(digest string, blockers int) error {
	if r.Expect != "" && r.Expect != digest {
		return errStale()
	}
	if blockers > 0 {
		return ErrBlocked(blockers)
	}
	return nil
}

// AdmittedBy refuses an apply without an approved request that a policy would not let through.
func (r Request) AdmittedBy(policy control.Policy, environment string) error {
	if !r.Apply || r.Rehearse || r.RequestID != 0 {
		return nil
	}
	return policy.Admits(environment, r.Justification)
}

// checkApplicable is the last word on the plan that was made under the import lock.
func (r Request) checkApplicable(p *plan.Plan) error {
	if err := r.Admits(p.Digest, len(p.Blockers)); err != nil {
		return err
	}
	if !p.Applicable {
		return ErrBlocked(len(p.Blockers))
	}
	return nil
}

// askForConsent asks the caller about a plan, unless it could not be applied anyway.
func (im *Importer) askForConsent(planned Outcome, r Request) error {
	if err := r.Admits(planned.Plan.Digest, len(planned.Plan.Blockers)); err != nil {
		return err
	}
	if r.Consent.Ask == nil {
		return errUnconfirmed(im.Environment)
	}
	return r.Consent.Ask(planned)
}

// checkReviewed refuses to apply a plan unless the caller has seen that very plan, and has given
// each consent that the review asks for.
func (im *Importer) checkReviewed(s *importsession.Session, r Request) error {
	p := s.Plan
	if !r.Rehearse && s.Review.WritesUnseen(p) {
		return errMovedUnseen(im.Environment)
	}
	if r.Expect != p.Digest {
		return errRevisedSinceReview(r.Button())
	}
	if obstacles := len(p.Obstacles()); obstacles > 0 {
		return ErrBlocked(obstacles)
	}
	if p.Summary.RowsDeleted > 0 && !r.ChoicesWithConsent().AllowDeletes {
		return errDeletesNotAllowed(p.Summary.RowsDeleted)
	}
	if !r.AskApproval && (!r.Consent.Confirmed || !r.Apply && !r.Rehearse) {
		return errUnconfirmed(im.Environment)
	}
	return nil
}

// Button names what the user has pressed on a review.
func (r Request) Button() string {
	if r.AskApproval {
		return "“Ask for approval”"
	}
	return "Apply"
}

// ErrBlocked is the fault of a plan with so many blockers.
func ErrBlocked(blockers int) error {
	return fault.New(fault.PlanBlocked, "The plan has %s, so nothing was changed. Each names its way out.",
		entity.Count(blockers, "blocker", "blockers"))
}

func errStale() error {
	return fault.New(fault.PlanStale, "Nothing was changed: the plan is stale, since this environment or the choices "+
		"have changed after it was reviewed. Review the new plan, then apply that.")
}

func errMovedBeforeAsking(environment string) error {
	return fault.New(fault.PlanStale, "No request was made: the plan is stale, since %s has changed meanwhile. "+
		"Review the new plan, then ask for that.", environment)
}

func errRevisedSinceReview(button string) error {
	return fault.New(fault.PlanStale, "Your choices and values are saved, and nothing was applied yet: "+
		"the plan has changed with them. Check it, then press %s again.", button)
}

func errMovedUnseen(environment string) error {
	return fault.New(fault.PlanStale, "Nothing was changed: the plan that you reviewed is stale, since %s has changed "+
		"meanwhile. Look at the entities that are marked, say that you have seen them, then go on.", environment)
}

func errDeletesNotAllowed(rows int) error {
	return fault.New(fault.PlanBlocked,
		"Nothing was changed: the plan deletes %s. Tick that you allow it, or skip the entities that lose them.",
		entity.Count(rows, "row", "rows"))
}

func errUnconfirmed(environment string) error {
	return fault.New(fault.PlanBlocked,
		"Nothing was changed. Tick that you mean to apply this plan to %s, then press Apply.", environment)
}
