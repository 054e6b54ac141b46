package importer

import (
	"context"

	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// SubmitForApproval is [Importer.Submit] for a plan that is not applied yet: it makes a request of it, and releases
// the session. It returns the request's number.
func (im *Importer) SubmitForApproval(ctx context.Context, s *importsession.Session, r Request) (int64, error) {
	r.AskApproval = true
	if err := im.checkReviewed(s, r); err != nil {
		return 0, err
	}
	if err := im.Control.CheckAsking(r.actor(), r.Justification); err != nil {
		return 0, err
	}
	id, err := im.ask(ctx, s, r)
	if err == nil {
		im.Sessions.Abandon(s.ID, importsession.Requested)
	}
	return id, err
}

// planAndAsk is the end of [Importer.Do] for a request for approval.
func (im *Importer) planAndAsk(ctx context.Context, s *importsession.Session, r Request) (Outcome, error) {
	if err := im.unlockAndPlan(ctx, s, r); err != nil {
		return Outcome{}, err
	}
	if err := r.checkApplicable(s.Plan); err != nil {
		return OutcomeOf(s), err
	}
	id, err := im.ask(ctx, s, r)
	if err != nil && !isAboutThePlan(err) {
		return Outcome{}, err
	}
	outcome := OutcomeOf(s)
	outcome.RequestID = id
	return outcome, err
}

// ask makes a request of the session's plan. It plans once more, with the choices as an apply will get them back,
// so that no approver is asked about a plan that is stale already.
func (im *Importer) ask(ctx context.Context, s *importsession.Session, r Request) (int64, error) {
	choices := r.ChoicesWithConsent()
	if inClear := s.Plan.SecretsSetInClear(choices); len(inClear) > 0 {
		return 0, errSecretSetInClear(inClear[0])
	}
	if s.Undo == nil {
		// A mapping that is only remembered could be another by the time of the apply.
		choices = s.Plan.Replayable(choices)
	}
	choices, err := control.AsStored(choices, r.Choices)
	if err != nil {
		return 0, err
	}
	p, err := im.planAside(ctx, s, choices)
	if err != nil {
		return 0, err
	}
	defer p.Zero()
	if p.Digest != s.Plan.Digest || !p.Applicable {
		return 0, im.refuseMovedPlan(ctx, s)
	}
	outcome := OutcomeOf(s)
	outcome.Plan = p
	review, err := r.PackReview(outcome)
	if err != nil {
		return 0, err
	}
	made, err := im.Control.Ask(ctx, r.actor(), control.Asking{
		Justification: r.Justification,
		File:          s.File,
		Undoes:        s.Undoes(),
		Source:        outcome.From,
		Choices:       choices,
		Digest:        p.Digest,
		Summary:       p.Summary,
		Review:        review,
		Replaces:      s.Replaces,
	})
	return made.ID, err
}

func errSecretSetInClear(setting plan.Setting) error {
	return fault.New(fault.Usage, "No request was made: the other values that you gave to %s make its %s a secret, "+
		"and a request would store that in clear. Leave that value out, and set it once the row is there.",
		entity.Name(setting.Table, setting.Key), setting.Column)
}

// planAside makes a plan that the session does not keep. The caller zeroes it.
func (im *Importer) planAside(
	ctx context.Context, s *importsession.Session, choices plan.Choices,
) (p *plan.Plan, err error) {
	err = im.DB.Read(ctx, func(tx *database.Tx) error {
		work, err := im.beginPlanning(ctx, tx)
		if err == nil {
			p, err = work.plan(ctx, s, choices)
		}
		return err
	})
	return p, err
}

// refuseMovedPlan leaves the new plan in the session, for the user to see.
func (im *Importer) refuseMovedPlan(ctx context.Context, s *importsession.Session) error {
	if err := im.Plan(ctx, s, s.Choices); err != nil {
		return err
	}
	return errMovedBeforeAsking(im.Environment)
}

// LoadToRevise readies a new session with the source and the choices of a request, so that its requester can
// review it again and make another in its place. If that is refused, the session is released.
func (im *Importer) LoadToRevise(
	ctx context.Context, s *importsession.Session, by control.Actor, old control.Request,
) error {
	choices, err := im.Control.Choices(ctx, old.ID)
	if err == nil {
		err = im.Control.CheckRevising(by, old)
	}
	if err == nil {
		err = im.loadSourceOf(ctx, s, old)
	}
	if err != nil {
		im.Sessions.Abandon(s.ID, importsession.Refused)
		return err
	}
	// The new plan may delete other rows, so the review asks for that consent anew.
	choices.AllowDeletes = false
	if old.Replanned != nil && old.Replanned.Failure != "" {
		// The wizard could show no plan for the choices that name rows, and so no way to change them.
		choices.Mappings, choices.Entities, choices.Values = nil, nil, nil
		choices.RememberedMappings = true
	}
	s.Choices, s.Replaces = choices, old.ID
	return nil
}
