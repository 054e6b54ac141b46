package diff

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// BasesWanted returns the entities that the import would overwrite or create. Drift matters only for those.
func BasesWanted(
	differences []*plan.Difference, matches *match.Result, earlier []plan.EarlierMatch,
) []plan.BaseWanted {
	guesser := newRenameGuesser(matches, earlier)
	var wanted []plan.BaseWanted
	for _, d := range differences {
		isNew := d.Intent == plan.Create && !d.Waiting && d.Mapping == nil && !guesser.reusesKey(d.Incoming)
		if !isNew && !d.Conflicts() {
			continue
		}
		w := plan.BaseWanted{Incoming: d.Incoming, Here: d.Here, Guesses: guesser.guessesFor(d.Incoming)}
		if isNew {
			w.Here = keyInTarget(d.Incoming, matches)
		}
		wanted = append(wanted, w)
	}
	return wanted
}

// keyInTarget returns a stub with an incoming row's own key, under the parents that it has in the target.
func keyInTarget(row *entity.Row, matches *match.Result) *entity.Row {
	stub := &entity.Row{Table: row.Table, Values: row.Values, Refs: make([]*entity.Row, len(row.Refs)), Stub: true}
	for edge := range row.KeyEdges() {
		parent := matches.Stored(edge.To)
		if matches.IsIncoming(parent) {
			parent = keyInTarget(parent, matches)
		}
		stub.Refs[row.Table.Fields[edge.Field].Ref] = parent
	}
	return stub
}
