package diff

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// BasesWanted returns the entities that the import would overwrite or create. Drift matters only for those.
func BasesWanted(differences []*plan.Difference, matches *match.Result) []plan.BaseWanted {
	var wanted []plan.BaseWanted
	for _, d := range differences {
		switch {
		case d.Conflicts():
			wanted = append(wanted, plan.BaseWanted{Incoming: d.Incoming, Here: d.Here})
		case d.Intent == plan.Create && !d.Waiting && d.Mapping == nil:
			wanted = append(wanted, plan.BaseWanted{Incoming: d.Incoming, Here: keyInTarget(d.Incoming, matches)})
		}
	}
	return wanted
}

// keyInTarget returns the target's row for an incoming one, or else a stub with the key that it would have there.
func keyInTarget(row *entity.Row, matches *match.Result) *entity.Row {
	if here := matches.Match(row); here != nil {
		return here
	}
	stub := &entity.Row{Table: row.Table, Values: row.Values, Refs: make([]*entity.Row, len(row.Refs)), Stub: true}
	for edge := range row.KeyEdges() {
		if edge.To != nil {
			stub.Refs[row.Table.Fields[edge.Field].Ref] = keyInTarget(edge.To, matches)
		}
	}
	return stub
}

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
		} else if changes := base.ChangesTo(d.Here, matches.Catalog); len(changes) > 0 {
			// A grown catalog changes the fingerprint too, so only the rows can tell whether there is drift.
			based.Drift = &plan.Drift{Import: base.Import, Changes: changes}
		}
		differences[i] = &based
	}
	return differences
}
