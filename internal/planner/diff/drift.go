package diff

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// EntitiesThatMayHaveDrifted returns the target's entities that the import would overwrite.
// Drift matters only for those.
func EntitiesThatMayHaveDrifted(differences []*plan.Difference) []*entity.Row {
	var roots []*entity.Row
	for _, d := range differences {
		if d.Conflicts() {
			roots = append(roots, d.Here)
		}
	}
	return roots
}

// WithDrift returns the differences with the base of each entity, and what was changed here since.
func WithDrift(differences []*plan.Difference, baselines plan.Baselines) []*plan.Difference {
	differences = slices.Clone(differences)
	for i, d := range differences {
		base := baselines[d.Here]
		if base == nil || !d.Conflicts() {
			continue
		}
		based := *d
		based.Base = base
		// A new column changes the fingerprint too, so only the rows can tell whether there is drift.
		if changes := plan.Compare(base.Root, d.Here, base.Renames...); len(changes) > 0 {
			based.Drift = &plan.Drift{Import: base.Import, Changes: changes}
		}
		differences[i] = &based
	}
	return differences
}
