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
	known.stub = row.StubUnder(func(parent *entity.Row) *entity.Row {
		above := g.lastKnownAs(parent)
		known.renames = slices.Concat(known.renames, above.renames)
		return above.stub
	})
	if gone := g.lapsedMatch(row); gone != nil {
		rename := plan.Rename{FromID: gone.ID, ToID: g.hasher.ID(g.KeyInTarget(row))}
		// Release 1 kept the key alone, which gives the id only under the parents that the row had.
		if stub := g.renamedTo(known.stub, gone.To); stub != nil {
			known.stub = stub
			rename.FromID = g.hasher.ID(stub)
		}
		if rename.FromID != (plan.Hash{}) && rename.FromID != rename.ToID {
			known.renames = append(known.renames, rename)
		}
	}
	g.lastKnown[row] = known
	return known
}

// lapsedMatch returns what a mapped row last stood for, if no row here has that key any more.
func (g *renameGuesser) lapsedMatch(row *entity.Row) *plan.EarlierMatch {
	if !row.Table.Mapped {
		return nil
	}
	earlier := g.matchedBefore[g.SourceName(row).String()]
	if len(earlier) == 0 || g.TargetHas(row.Table, earlier[0].To) {
		return nil
	}
	return &earlier[0]
}

// renamedTo returns a stub with a row's parents and another key, or nil if that key has other parents.
func (g *renameGuesser) renamedTo(row *entity.Row, key entity.Key) *entity.Row {
	if len(key) != len(row.Key()) {
		return nil
	}
	if stub := g.withOwnParts(row, key); stub.Key().Equal(key) {
		return stub
	}
	return nil
}
