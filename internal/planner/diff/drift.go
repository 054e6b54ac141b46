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
	var comparer plan.Comparer
	for i, d := range differences {
		base := baselines[d.Incoming]
		if base == nil {
			continue
		}
		based := *d
		based.Base = base
		// While an entity waits, it is not known whether the import would lose a change.
		if !d.Waiting {
			based.Drift = driftSince(base, d.Here, matches, &comparer)
		}
		differences[i] = &based
	}
	return differences
}

// OriginalsWithoutDrift returns those of the copies' originals in the target that were not changed by hand.
func OriginalsWithoutDrift(baselines plan.Baselines, matches *match.Result) []*entity.Row {
	var comparer plan.Comparer
	var originals []*entity.Row
	for _, c := range matches.Copies {
		if base := baselines[c.Original]; base == nil || driftSince(base, c.Original, matches, &comparer) == nil {
			originals = append(originals, c.Original)
		}
	}
	return originals
}

// driftSince returns how an entity of the target departs from its base, or nil.
func driftSince(base *plan.Baseline, here *entity.Row, matches *match.Result, comparer *plan.Comparer) *plan.Drift {
	if here == nil {
		return &plan.Drift{Import: base.Import, Removed: true}
	}
	// A grown catalog changes the fingerprint too, so only the rows can tell whether there is drift.
	if changes := changesByHand(base, here, matches, comparer); len(changes) > 0 {
		return &plan.Drift{Import: base.Import, Changes: changes}
	}
	return nil
}

// changesByHand leaves out the new name of a row that the user has mapped, which is their decision about that.
func changesByHand(
	base *plan.Baseline, here *entity.Row, matches *match.Result, comparer *plan.Comparer,
) []plan.RowChange {
	var changes []plan.RowChange
	for _, change := range base.ChangesTo(here, matches.Catalog, comparer) {
		if change.Action == plan.Update && matches.Renamed[change.After] && !matches.Identified[change.After] {
			change.Fields = slices.DeleteFunc(change.Fields, change.After.Table.InKey)
		}
		if change.Action != plan.Update || len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}
