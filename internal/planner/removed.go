package planner

import (
	"context"
	"maps"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
)

// skipsDriftWithOpenMappings reports whether a mapped row may be unresolved only because it was removed
// here by hand, which the user has chosen to leave so.
func skipsDriftWithOpenMappings(choices conform.Choices, matches *match.Result) bool {
	if choices.OnDrift != plan.Skip || choices.CreateMissing {
		return false
	}
	for _, mapping := range matches.MappingOf {
		if mapping.Status == plan.Unresolved {
			return true
		}
	}
	return false
}

// withRemovedRowsAsNew returns a source whose mapped rows that were removed here by hand count as new.
// History can be asked only about rows that do not wait, so it first matches as if all that is missing were new.
// No such row is created: while drift is skipped, the stage that decides keeps it away.
func withRemovedRowsAsNew(
	ctx context.Context, source *conform.Result, here *entity.Snapshot, folds plan.Folds,
	earlier []plan.EarlierMatch, history History,
) (*conform.Result, error) {
	allNew := *source
	allNew.Choices.CreateMissing = true
	matches := match.Rows(&allNew, here, folds)
	var missing []*plan.Difference
	for _, d := range diff.Entities(source.Entities, matches) {
		if d.Mapping != nil && d.Mapping.Status == plan.Creating {
			missing = append(missing, d)
		}
	}
	baselines, err := history.Baselines(ctx, diff.BasesWanted(missing, matches, earlier))
	if err != nil {
		return nil, err
	}
	settled := *source
	settled.Choices.MappingOf = maps.Clone(source.Choices.MappingOf)
	for _, d := range diff.WithDrift(missing, baselines, matches) {
		if d.Drift != nil {
			choice := settled.Choices.MappingOf[d.Incoming]
			choice.Create = true
			settled.Choices.MappingOf[d.Incoming] = choice
		}
	}
	return &settled, nil
}
