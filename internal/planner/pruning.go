package planner

import (
	"context"
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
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
	lacking := r.scope.Lacking(r.here, vanished, r.matches, r.EarlierMatches)
	past := prune.Past{Source: r.SourceEnvironment}
	if past.Origins, err = r.history.Origins(ctx, lacking.Roots); err != nil {
		return err
	}
	if past.Baselines, err = r.history.Baselines(ctx, lacking.BasesWanted()); err != nil {
		return err
	}
	choices := r.conformed.Choices
	decisions, notes, err := lacking.BindChoices(r.Catalog, choices.OfRemovals)
	if err != nil {
		return err
	}
	maps.Copy(choices.DecisionOf, decisions)
	for _, d := range lacking.Removals(r.Catalog, past) {
		if merge.IsAskedFor(d, choices) {
			d.Merged = merge.Removal(d, decisions[d.Source])
		}
		r.differences = append(r.differences, d)
	}

	r.found.Blockers = append(r.found.Blockers, lacking.Blockers...)
	r.plan.Warnings = append(r.plan.Warnings, lacking.Warnings...)
	r.plan.Notes = append(r.plan.Notes, notes...)
	if r.plan.Forgotten = lacking.Forgotten; len(lacking.Forgotten) > 0 {
		r.plan.Notes = append(r.plan.Notes, plan.GoneOnBothSides(lacking.Forgotten[0].Root, len(lacking.Forgotten)))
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
