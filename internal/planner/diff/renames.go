package diff

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// renameGuesser finds the matches that may come of a rename made by hand.
type renameGuesser struct {
	*match.Result
	hasher *plan.Hasher
	// takesHeldKey has the incoming rows whose key another row of the target has now.
	takesHeldKey map[*entity.Row]bool
	// mappedBefore has, by the name of a source's row, the keys that it was mapped to in earlier imports.
	mappedBefore map[string][]entity.Key
	// known has what inKeyOf gave for each parent.
	known map[*entity.Row][]plan.Rename
}

func newRenameGuesser(matches *match.Result, earlierMappings []plan.MappingChoice) *renameGuesser {
	g := &renameGuesser{
		Result:       matches,
		hasher:       plan.NewHasher(),
		takesHeldKey: map[*entity.Row]bool{},
		known:        map[*entity.Row][]plan.Rename{},
		mappedBefore: map[string][]entity.Key{},
	}
	for _, m := range earlierMappings {
		if table := matches.Catalog.Table(m.Table); table != nil {
			name := entity.Name(table.Name, m.From)
			g.mappedBefore[name] = append(g.mappedBefore[name], m.To)
		}
	}
	for _, succession := range matches.Successions {
		g.takesHeldKey[succession.Row] = true
	}
	return g
}

// formerKeys returns a stub for each key that a row's match may have had, and that no row here has now.
func (g *renameGuesser) formerKeys(row *entity.Row) []*entity.Row {
	var stubs []*entity.Row
	if here := g.Match(row); here != nil && row.Table.Mapped {
		for _, key := range g.mappedBefore[g.SourceName(row)] {
			if len(key) == len(here.Key()) && !g.TargetHas(row.Table, key) {
				stubs = append(stubs, g.withOwnParts(here, key))
			}
		}
	}
	if g.mayHaveLeftItsKey(row) {
		stubs = append(stubs, keyInTarget(row, g.Result))
	}
	return stubs
}

// withOwnParts returns a stub of a target's row that has the same parents, and otherwise a key of the same length.
func (g *renameGuesser) withOwnParts(here *entity.Row, key entity.Key) *entity.Row {
	values := make([]entity.Value, len(here.Table.Fields))
	for _, field := range here.Table.Key {
		edge, isReference := here.Edge(field)
		if edge.To != nil {
			key = key[len(edge.To.Key()):]
			continue
		}
		if value, err := g.Catalog.Of(here).Stored[field].Fit(key[0].Value(), ""); err == nil && !isReference {
			values[field] = value
		}
		key = key[1:]
	}
	return &entity.Row{Table: here.Table, Values: entity.TupleOf(values...), Refs: here.Refs, Stub: true}
}

// mayHaveLeftItsKey reports whether a row's match can have another key, while no row here has the source's.
func (g *renameGuesser) mayHaveLeftItsKey(row *entity.Row) bool {
	here, mapping := g.Match(row), g.MappingOf[row]
	switch {
	case here == nil:
		return false
	case mapping != nil && mapping.Status.NamedByUser():
		return !mapping.Exists
	case g.Renamed[here]:
		return !g.TargetHas(row.Table, keyInTarget(row, g.Result).Key())
	default:
		return g.Collated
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
	for _, former := range g.formerKeys(row) {
		rename := plan.Rename{FromID: g.hasher.ID(former), ToID: g.hasher.ID(g.Match(row))}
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
