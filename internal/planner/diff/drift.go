package diff

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// WithDrift returns the differences with the base of each entity, and what was changed here since.
func WithDrift(differences []*plan.Difference, baselines plan.Baselines, matches *match.Result) []*plan.Difference {
	differences = slices.Clone(differences)
	for i, d := range differences {
		base := baselines[d.Incoming]
		if base == nil {
			continue
		}
		based := *d
		based.Base = base
		if d.Here == nil {
			based.Drift = &plan.Drift{Import: base.Import, Removed: true}
		} else if changes := changesByHand(base, d.Here, matches); len(changes) > 0 {
			// A grown catalog changes the fingerprint too, so only the rows can tell whether there is drift.
			based.Drift = &plan.Drift{Import: base.Import, Changes: changes}
		}
		differences[i] = &based
	}
	return differences
}

// changesByHand leaves out the new name of a row that the user has mapped, which is their decision about that.
func changesByHand(base *plan.Baseline, here *entity.Row, matches *match.Result) []plan.RowChange {
	var changes []plan.RowChange
	for _, change := range base.ChangesTo(here, matches.Catalog) {
		if change.Action == plan.Update && matches.Renamed[change.After] {
			change.Fields = slices.DeleteFunc(change.Fields, change.After.Table.InKey)
		}
		if change.Action != plan.Update || len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}
