package planner

import (
	"context"

	"transport/internal/plan"
	"transport/internal/planner/decide"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
	"transport/internal/planner/merge"
)

// merge puts the outcomes of the merges in the place of the source's entities, and matches again. It comes before
// the values are settled, since a merge may change which of them are secret.
func (r *run) merge(ctx context.Context) error {
	if !r.Choices.MayMerge() || r.Source.FromTarget {
		return nil
	}
	choices := r.conformed.Choices
	differences := diff.Entities(r.conformed.Entities, r.matches)
	wanted := diff.BasesWanted(differences, r.matches, r.EarlierMatches)
	for i, w := range wanted {
		if r.matches.IsIncoming(w.Incoming) && !w.Here.Stub {
			wanted[i].EvenIfUntouched = choices.DecisionOf[r.matches.Source[w.Incoming.N]].Action == plan.Merge
		}
	}
	baselines, err := r.history.Baselines(ctx, wanted)
	if err != nil {
		return err
	}
	r.merges = merge.Entities(diff.WithDrift(differences, baselines, r.matches), choices, r.matches)
	if !r.merges.IsEmpty() {
		r.conformed = r.merges.Replace(r.conformed, r.matches)
		r.matches = match.Rows(r.conformed, r.here, r.folds)
	}
	return nil
}

func warnOfJoinedRows(decisions *decide.Result) []string {
	var rows []plan.Name
	for _, e := range decisions.Entities {
		if e.Merged != nil && e.Written() {
			rows = append(rows, e.Merged.JoinedByPlace...)
		}
	}
	if rows == nil {
		return nil
	}
	return []string{plan.RowsAreJoinedByPlace(rows)}
}
