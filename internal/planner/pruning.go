package planner

import (
	"context"
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/decide"
	"transport/internal/planner/merge"
	"transport/internal/planner/prune"
	"transport/internal/secret"
)

// readScope reads the selection of a plan that prunes. An undo never does, whatever its choices say.
func (r *run) readScope() (err error) {
	if !r.Choices.Prune || r.Source.FromTarget {
		r.Choices.Prune = false
		return nil
	}
	if r.scope, err = prune.ScopeOf(r.Catalog, r.Source); err != nil {
		return err
	}
	source := *r.Source
	source.Pruned = r.scope.SourceTables
	r.Source = &source
	return nil
}

// prune adds a difference for each entity here that the source's selection picks, and that the source lacks.
func (r *run) prune(ctx context.Context) error {
	if r.scope == nil {
		return nil
	}
	vanished, err := r.vanished(ctx)
	if err != nil {
		return err
	}
	r.lacking = r.scope.Lacking(r.here, vanished, r.matches, r.EarlierMatches)
	past := prune.Past{Source: r.SourceEnvironment}
	if past.Origins, err = r.history.Origins(ctx, r.lacking.Roots); err != nil {
		return err
	}
	if past.Baselines, err = r.history.Baselines(ctx, r.lacking.BasesWanted()); err != nil {
		return err
	}
	r.differences = append(r.differences, r.lacking.Removals(r.Catalog, past)...)
	return nil
}

// bindRemovals files the choices that name removals among the others, and notes in a plan what pruning has found.
func (b *Basis) bindRemovals(p *plan.Plan, choices conform.Choices, found *plan.Findings) error {
	if b.lacking == nil {
		return nil
	}
	decisions, notes, err := b.lacking.BindChoices(b.conformed.Catalog, choices.OfRemovals)
	if err != nil {
		return err
	}
	maps.Copy(choices.DecisionOf, decisions)
	for _, d := range b.differences {
		// A basis with a merge serves no second plan, so its differences may be changed.
		if d.Removal != nil && merge.IsAskedFor(d, choices) {
			d.Merged = merge.Removal(d, decisions[d.Source])
		}
	}

	found.Blockers = append(found.Blockers, b.lacking.Blockers...)
	p.Warnings = append(p.Warnings, b.lacking.Warnings...)
	p.Notes = append(p.Notes, notes...)
	if p.Forgotten = b.lacking.Forgotten; len(p.Forgotten) > 0 {
		p.Notes = append(p.Notes, plan.GoneOnBothSides(p.Forgotten[0].Root, len(p.Forgotten)))
	}
	return nil
}

// vanished leaves out an entity that was renamed by hand, under whose old key the plan has found a base.
func (r *run) vanished(ctx context.Context) ([]plan.Vanished, error) {
	vanished, err := r.history.Vanished(ctx, r.here.Present())
	isBase := map[*entity.Row]bool{}
	for _, base := range r.baselines {
		isBase[base.Root] = true
	}
	return slices.DeleteFunc(vanished, func(v plan.Vanished) bool { return isBase[v.Root] }), err
}

// noteLostSecrets is needed because history keeps no secret.
func noteLostSecrets(decisions *decide.Result) []string {
	var roots []*entity.Row
	for _, e := range decisions.Entities {
		if e.Removal != nil && e.Action == plan.Delete && slices.ContainsFunc(e.Dropped, hasSecret) {
			roots = append(roots, e.Here)
		}
	}
	if roots == nil {
		return nil
	}
	return []string{plan.RemovalsLoseSecrets(roots[0], len(roots))}
}

func hasSecret(row *entity.Row) bool {
	for field := range row.Table.Fields {
		if secret.Is(row, field) && row.Values.At(field).String() != "" {
			return true
		}
	}
	return false
}
