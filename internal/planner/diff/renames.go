package diff

import (
	"slices"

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
	// matchedBefore has the earlier matches by the name of the source's row.
	matchedBefore map[string][]plan.EarlierMatch
	// known has what inKeyOf gave for each parent.
	known map[*entity.Row]keyGuesses
	// lastKnown has what lastKnownAs gave for each new row.
	lastKnown map[*entity.Row]lastKnown
}

// keyGuesses is what may have been renamed in one key.
type keyGuesses struct {
	// singly has a guess for each former key of each row.
	singly []plan.RenameGuess
	// fromSource renames every such row from the key that the source has for it.
	fromSource []plan.Rename
}

func newRenameGuesser(matches *match.Result, earlier []plan.EarlierMatch) *renameGuesser {
	g := &renameGuesser{
		Result:        matches,
		hasher:        plan.NewHasher(),
		takesHeldKey:  map[*entity.Row]bool{},
		matchedBefore: map[string][]plan.EarlierMatch{},
		known:         map[*entity.Row]keyGuesses{},
		lastKnown:     map[*entity.Row]lastKnown{},
	}
	for _, m := range earlier {
		if table := matches.Catalog.Table(m.Table); table != nil {
			name := entity.TypedName(table.Name, m.From)
			g.matchedBefore[name] = append(g.matchedBefore[name], m)
		}
	}
	for _, succession := range matches.Successions {
		g.takesHeldKey[succession.Row] = true
	}
	return g
}

// guessesFor returns the guesses about an entity's key.
func (g *renameGuesser) guessesFor(root *entity.Row) []plan.RenameGuess {
	guesses := g.inKeyOf(root)
	together := guesses.fromSource
	if len(together) < 2 {
		together = nil
	}
	if len(g.matchedBefore) > 0 {
		together = append(together, g.lastKnownAs(root).renames...)
	}
	if len(together) == 0 {
		return guesses.singly
	}
	return append(guesses.singly, plan.RenameGuess{Renames: together})
}

// inKeyOf returns the guesses about a row, and about each that its key leads to.
func (g *renameGuesser) inKeyOf(row *entity.Row) (guesses keyGuesses) {
	for nth, former := range g.formerIDs(row) {
		rename := plan.Rename{FromID: former, ToID: g.hasher.ID(g.Match(row))}
		if rename.FromID != rename.ToID {
			group := plan.GuessGroup{Table: row.Table, Nth: nth}
			guesses.singly = append(guesses.singly, plan.RenameGuess{Group: group, Renames: []plan.Rename{rename}})
		}
	}
	if len(guesses.singly) > 0 && g.mayHaveLeftItsKey(row) {
		guesses.fromSource = []plan.Rename{{FromID: g.hasher.ID(row), ToID: g.hasher.ID(g.Match(row))}}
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
		guesses.singly = append(guesses.singly, above.singly...)
		guesses.fromSource = append(guesses.fromSource, above.fromSource...)
	}
	return guesses
}

// formerIDs returns the id of each key that a row's match may have had, and that no row here has now.
func (g *renameGuesser) formerIDs(row *entity.Row) []plan.Hash {
	here := g.Match(row)
	if here == nil {
		return nil
	}
	var ids []plan.Hash
	var earlierMatches []plan.EarlierMatch
	if row.Table.Mapped {
		earlierMatches = g.matchedBefore[g.SourceName(row).String()]
	}
	sourceKeyIsKnown := false
	for _, earlier := range earlierMatches {
		sourceKeyIsKnown = sourceKeyIsKnown || earlier.To.Equal(g.KeyInTarget(row).Key())
		mayBeSameRow := earlier.Place == "" || earlier.Place == g.Catalog.Of(here).LastingPlace(here)
		if !mayBeSameRow || g.TargetHas(row.Table, earlier.To) {
			continue
		}
		// An import may have renamed its parents since, which history follows only under their present keys.
		if len(earlier.To) == len(here.Key()) {
			ids = append(ids, g.hasher.ID(g.withOwnParts(here, earlier.To)))
		}
		if earlier.ID != (plan.Hash{}) && !slices.Contains(ids, earlier.ID) {
			ids = append(ids, earlier.ID)
		}
	}
	if !sourceKeyIsKnown && g.mayHaveLeftItsKey(row) {
		ids = append(ids, g.hasher.ID(g.KeyInTarget(row)))
	}
	// A key is hashed otherwise once a column of it has forms, which history takes for a rename too.
	if slices.ContainsFunc(row.Table.Key, func(field int) bool { return row.Table.Fields[field].Forms != nil }) {
		ids = append(ids, g.hasher.IDBeforeForms(here))
	}
	return ids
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
	stub := here.StubUnder(func(parent *entity.Row) *entity.Row { return parent })
	stub.Values = entity.TupleOf(values...)
	return stub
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
		return !g.TargetHas(row.Table, g.KeyInTarget(row).Key())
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
