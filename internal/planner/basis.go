package planner

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/check"
	"transport/internal/planner/conform"
	"transport/internal/planner/decide"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
	"transport/internal/planner/merge"
	"transport/internal/planner/prune"
	"transport/internal/planner/schedule"
	"transport/internal/planner/settle"
	"transport/internal/planner/unique"
)

// Basis is what the stages before decide have given, which no decision to overwrite or skip can change.
// All plans of one basis share its rows and its memory, and only the latest may be read.
type Basis struct {
	// scope and lacking are nil unless the plan prunes, and merges unless it merges.
	scope     *prune.Scope
	lacking   *prune.Result
	conformed *conform.Result
	here      *entity.Snapshot
	folds     plan.Folds
	matches   *match.Result
	merges    *merge.Result
	settled   *settle.Result
	baselines plan.Baselines
	// differences has the removals too, once they are found.
	differences []*plan.Difference
	uses        plan.Uses

	sourceHash string
	notes      []string
	arenas     []*entity.Arena
	// pointing is what the latest plan has made of the incoming rows' references.
	pointing     *pointing
	fingerprints fingerprints
}

// Zero overwrites the values that were made for the incoming rows. Zeroing a plan does that too.
func (b *Basis) Zero() {
	for _, arena := range b.arenas {
		arena.Zero()
	}
}

// Checkpoint returns a function that makes the latest plan readable again after later ones, which it spoils.
func (b *Basis) Checkpoint() (restore func()) {
	latest := b.pointing
	return func() { b.point(latest) }
}

// point puts one plan's references in the place of another's. Nil stands for the source's own.
func (b *Basis) point(next *pointing) {
	if next != b.pointing {
		b.pointing.swap()
		next.swap()
		b.pointing = next
	}
}

// Plan decides, checks and schedules. The choices are those that the basis was made for, or differ from them
// only as [plan.Choices.SharesBasisWith] allows. Rules are checked after the planner's own.
func (b *Basis) Plan(
	ctx context.Context, choices plan.Choices, target Target, rules ...check.Rule,
) (*plan.Plan, error) {
	p := &plan.Plan{Target: b.here, Arenas: b.arenas, Notes: slices.Clone(b.notes)}
	bound, err := b.conformed.ChoicesWithDecisionsOf(choices)
	if err != nil {
		return nil, err
	}
	var found plan.Findings
	if err := b.bindRemovals(p, bound, &found); err != nil {
		return nil, err
	}
	b.point(nil)

	decisions := decide.Entities(b.differences, bound, b.matches, b.uses)
	matches := b.matches.WithRowsMadeAgain(func(row *entity.Row) bool { return decisions.EntityOf(row).Written() })
	p.Pairing = matches.Pairing
	found.Add(decisions.Findings)
	found.Add(check.Plan(check.Input{
		Target:    b.here,
		Matches:   matches,
		Problems:  b.settled.Problems,
		Decisions: decisions,
		Uses:      b.uses,
	}, rules...))
	if len(found.Blocked) == 0 {
		steps, cycles := schedule.Writes(&matches.Pairing, decisions)
		p.Steps = steps
		found.Add(cycles)
	}

	claims := unique.List(&matches.Pairing, decisions, p.Steps)
	holders, err := target.Holders(ctx, claims.Wanted())
	if err != nil {
		return nil, err
	}
	found.Add(claims.Check(holders, found))
	p.Originals = diff.OriginalsWithoutDrift(b.baselines, matches)
	b.finish(p, decisions, found)
	return p, nil
}

func (b *Basis) finish(p *plan.Plan, decisions *decide.Result, found plan.Findings) {
	if len(p.Predecessors) > 0 {
		p.Notes = append(p.Notes, plan.RowsAreMadeAgain(len(p.Predecessors)))
	}
	if !b.conformed.FromTarget {
		p.Warnings = append(p.Warnings, warnOfReplacedRows(p.Predecessors, &b.matches.Pairing)...)
		p.Warnings = append(p.Warnings, warnOfPlaces(&p.Pairing, decisions)...)
	}
	p.Warnings = append(p.Warnings, warnOfJoinedRows(decisions)...)
	p.Notes = append(p.Notes, noteLostSecrets(decisions)...)
	p.AfterApply = stepsAfterApply(&p.Pairing, decisions)
	b.pointing = pointAtTarget(&p.Pairing, decisions)
	b.merges.Finish(b.settled.Arena, b.pointing.staying)
	b.fingerprints.follow(b.pointing)
	assemble(p, decisions, b.settled.Secrets, found, &b.fingerprints)
	p.Digest = digest(p, b.sourceHash, &b.fingerprints)
}
