package diff

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// BasesWanted returns the entities that the import would overwrite or create. Drift matters only for those.
func BasesWanted(differences []*plan.Difference, matches *match.Result) []plan.BaseWanted {
	guesser := renameGuesser{
		Result:       matches,
		hasher:       plan.NewHasher(),
		takesHeldKey: map[*entity.Row]bool{},
		known:        map[*entity.Row][]plan.Rename{},
	}
	for _, succession := range matches.Successions {
		guesser.takesHeldKey[succession.Row] = true
	}
	var wanted []plan.BaseWanted
	for _, d := range differences {
		isNew := d.Intent == plan.Create && !d.Waiting && d.Mapping == nil && !guesser.reusesKey(d.Incoming)
		if !isNew && !d.Conflicts() {
			continue
		}
		w := plan.BaseWanted{Incoming: d.Incoming, Here: d.Here, MaybeRenamed: guesser.inKeyOf(d.Incoming)}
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

// renameGuesser finds the matches that may come of a rename made by hand.
type renameGuesser struct {
	*match.Result
	hasher *plan.Hasher
	// takesHeldKey has the incoming rows whose key another row of the target has now.
	takesHeldKey map[*entity.Row]bool
	known        map[*entity.Row][]plan.Rename
}

// mayHaveLeftItsKey reports whether a row's match can have another key, while no row here has the source's.
func (g *renameGuesser) mayHaveLeftItsKey(row *entity.Row) bool {
	here, mapping := g.Match(row), g.MappingOf[row]
	switch {
	case here == nil || g.takesHeldKey[row]:
		return false
	case mapping != nil && mapping.Status.NamedByUser():
		return !mapping.Exists
	default:
		return g.Renamed[here] || g.Collated
	}
}

// reusesKey reports whether a new row takes a key that a renamed row gives up, or is keyed under
// one that does. What history has under that key is then the renamed row's.
func (g *renameGuesser) reusesKey(row *entity.Row) bool {
	if len(g.takesHeldKey) == 0 || !g.IsNew(row) {
		return false
	}
	for edge := range row.KeyEdges() {
		if g.reusesKey(edge.To) {
			return true
		}
	}
	return g.takesHeldKey[row]
}

// inKeyOf returns a rename for a row if its match has another key, and for each that its key leads to.
func (g *renameGuesser) inKeyOf(row *entity.Row) []plan.Rename {
	var renames []plan.Rename
	if g.mayHaveLeftItsKey(row) {
		rename := plan.Rename{FromID: g.hasher.ID(keyInTarget(row, g.Result)), ToID: g.hasher.ID(g.Match(row))}
		if rename.FromID != rename.ToID {
			renames = append(renames, rename)
		}
	}
	for edge := range row.KeyEdges() {
		if edge.To == nil {
			continue
		}
		// Many entities share a parent, and a chain of parents may be long.
		above, known := g.known[edge.To]
		if !known {
			above = g.inKeyOf(edge.To)
			g.known[edge.To] = above
		}
		renames = append(renames, above...)
	}
	return renames
}
