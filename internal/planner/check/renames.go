package check

import (
	"transport/internal/entity"
	"transport/internal/plan"
)

// renamesUncoverNoSecrets blocks a new key that no longer meets the test by which other rows' values are secret.
// Those rows need not be in the import, and neither need the tested one, whose key may change with a parent's.
func renamesUncoverNoSecrets(in *Input, found *plan.Findings) {
	tests := in.Matches.Catalog.SecretTests()
	if tests == nil {
		return
	}
	renames := renamesIn(in)
	for _, test := range tests {
		isBlocked := map[*entity.Row]bool{}
		for _, tested := range in.Target.Set.Rows {
			if tested.Table != test.To.Table {
				continue
			}
			renamed := renames.nearest(tested)
			if renamed == nil || isBlocked[renamed] || !test.IsUncoveredBy(tested, renames.after(tested)) {
				continue
			}
			isBlocked[renamed] = true
			by := renames[renamed]
			name := in.Matches.SourceName(by.incoming)
			found.Block(by.entity, plan.RenameWouldUncoverSecrets(name, renamed, test.Table.Name, test.Secret))
		}
	}
}

// rename is the write that gives one of the target's rows another key.
type rename struct {
	entity   *plan.Entity
	incoming *entity.Row
	// after has the new key.
	after *entity.Row
}

// renames has the rename of each of the target's rows that gets another key.
type renames map[*entity.Row]rename

func renamesIn(in *Input) renames {
	found := renames{}
	for e, row := range in.Decisions.RowsToWrite() {
		here := in.Matches.Match(row)
		if here == nil {
			continue
		}
		if after := in.Matches.KeyedAsAfter(row); entity.Compare(here, after) != 0 {
			found[here] = rename{entity: e, incoming: row, after: after}
		}
	}
	return found
}

// nearest returns the row itself or the first in its key that is renamed, or nil if its key stays.
func (r renames) nearest(here *entity.Row) *entity.Row {
	if _, isRenamed := r[here]; isRenamed || here == nil {
		return here
	}
	for edge := range here.KeyEdges() {
		if renamed := r.nearest(edge.To); renamed != nil {
			return renamed
		}
	}
	return nil
}

// after returns a row with the key that one of the target's will have.
func (r renames) after(here *entity.Row) *entity.Row {
	if here == nil {
		return nil
	}
	if by, isRenamed := r[here]; isRenamed {
		return by.after
	}
	return here.StubUnder(r.after)
}
