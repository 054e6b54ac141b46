package importer

import (
	"context"

	"transport/internal/database"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/review"
)

// followTarget holds a plan for new choices against the one under review, whose choices the session still has.
//
// A choice can lead to rows that the plan shown never read, such as those with a copy's name. So each
// plan reads the target, and is the plan on the reviewed snapshot wherever this finds that nothing has moved.
func (im *Importer) followTarget(ctx context.Context, tx *database.Tx, s *importsession.Session, p *plan.Plan) error {
	now := review.Sight(p)
	if s.Review.MatchesAlike(now) {
		s.Review.Follow(p, now, now)
		return nil
	}
	// Only the earlier choices, in this same transaction, tell what the user has changed from what others have.
	work, err := im.beginPlanning(ctx, tx)
	if err != nil {
		return err
	}
	control, err := work.plan(ctx, s, s.Choices)
	if err != nil {
		return err
	}
	defer control.Zero()
	s.Review.Follow(p, now, review.Sight(control))
	return nil
}

// followStalePlan notes what has moved, once an apply or a rehearsal has found another plan than the one reviewed.
func followStalePlan(s *importsession.Session, r Request) {
	if !s.Review.Begun() {
		return
	}
	now := review.Sight(s.Plan)
	s.Review.Follow(s.Plan, now, now)
	// The refusal has stopped the user, and they must confirm the new plan. They need not be stopped twice.
	if !r.Rehearse {
		s.Review.Acknowledge(s.Review.Round())
	}
}
