package diff

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// A mapping lapses when its row here is deleted or renamed by hand. The source's row then looks new,
// as does all that is keyed under it, while history knows them under the name that was mapped to.

// lastKnown is how history would know a new row.
type lastKnown struct {
	// stub has the key that the row had while its mappings held.
	stub *entity.Row
	// renames lead from that key to the one that the row would get. There are none if no mapping has lapsed.
	renames []plan.Rename
}

// lastKnownAs follows the lapsed mappings of a new row, and those of the new rows in its key.
func (g *renameGuesser) lastKnownAs(row *entity.Row) lastKnown {
	if !g.IsNew(row) {
		return lastKnown{stub: g.Stored(row)}
	}
	if known, found := g.lastKnown[row]; found {
		return known
	}
	var known lastKnown
	known.stub = stubUnder(row, func(parent *entity.Row) *entity.Row {
		above := g.lastKnownAs(parent)
		known.renames = slices.Concat(known.renames, above.renames)
		return above.stub
	})
	if gone := g.lapsedMatch(row, known.stub); gone != nil {
		rename := plan.Rename{FromID: g.hasher.ID(gone), ToID: g.hasher.ID(keyInTarget(row, g.Result))}
		known.stub = gone
		known.renames = append(known.renames, rename)
	}
	g.lastKnown[row] = known
	return known
}

// lapsedMatch returns a stub of the row that a mapped one last stood for, if that is gone and had
// another name. It must have had the parents of underLastParents.
func (g *renameGuesser) lapsedMatch(row, underLastParents *entity.Row) *entity.Row {
	if !row.Table.Mapped {
		return nil
	}
	earlier := g.matchedBefore[g.SourceName(row)]
	if len(earlier) == 0 {
		return nil
	}
	key, ownKey := earlier[0].To, underLastParents.Key()
	if len(key) != len(ownKey) || key.Equal(ownKey) || g.TargetHas(row.Table, key) {
		return nil
	}
	if stub := g.withOwnParts(underLastParents, key); stub.Key().Equal(key) {
		return stub
	}
	return nil
}
