package target

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// tableHashes stands for all of a table that a step must leave as it is.
type tableHashes struct {
	table   *catalog.Table
	columns []*schema.Column
	// rows has the hash of each row's values under that of its identity. Rows that share one are added up.
	rows map[uint64]uint64
	// byColumn has a hash for each of columns, by which a refusal names those that differ.
	byColumn []uint64
}

// rowHasher reads tables into hashes. Its seed is random, since they cover secrets.
type rowHasher struct {
	tx   *database.Tx
	seed maphash.Seed
}

func (h rowHasher) hashTables(ctx context.Context, tables []*catalog.Table) ([]tableHashes, error) {
	all := make([]tableHashes, len(tables))
	for i, table := range tables {
		var err error
		if all[i], err = h.hashTable(ctx, table); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (h rowHasher) hashTable(ctx context.Context, table *catalog.Table) (tableHashes, error) {
	columns := guardedColumns(table)
	hashes := tableHashes{table: table, columns: columns, rows: map[uint64]uint64{}}
	hashes.byColumn = make([]uint64, len(columns))
	query := dialect.Query{Table: table.Schema, Columns: append(table.Columns(table.Identity), columns...)}
	err := h.tx.Select(ctx, query, func(row entity.Tuple) error {
		values := row
		for range table.Identity {
			_, values = values.Cut()
		}
		identity := maphash.Bytes(h.seed, row[:len(row)-len(values)])
		hashes.rows[identity] += maphash.Bytes(h.seed, row)
		for at := range columns {
			var value entity.Value
			value, values = values.Cut()
			hashes.byColumn[at] += maphash.Comparable(h.seed, [2]uint64{identity, maphash.Bytes(h.seed, value)})
		}
		return nil
	})
	return hashes, err
}

// guardedColumns leaves out the computed ones too, since they may follow from an ignored one.
func guardedColumns(table *catalog.Table) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(table.Stored), func(column *schema.Column) bool {
		return column.Computed || slices.Contains(table.Ignored, column)
	})
}

// differingRows returns the identities of the rows that are changed, added or deleted in later.
func (t tableHashes) differingRows(later tableHashes) []uint64 {
	var identities []uint64
	for identity, hash := range t.rows {
		if later.rows[identity] != hash {
			identities = append(identities, identity)
		}
	}
	for identity := range later.rows {
		if _, wasThere := t.rows[identity]; !wasThere {
			identities = append(identities, identity)
		}
	}
	return identities
}

// describeDifference says what was done to a table, as in "changed note in 2 rows of kind". It is empty if nothing was.
func (t tableHashes) describeDifference(later tableHashes) string {
	var changed, added, deleted int
	for _, identity := range t.differingRows(later) {
		_, wasThere := t.rows[identity]
		_, isThere := later.rows[identity]
		switch {
		case !wasThere:
			added++
		case !isThere:
			deleted++
		default:
			changed++
		}
	}
	rows := func(count int) string { return entity.Count(count, "row", "rows") }
	switch {
	case added > 0:
		return "added " + rows(added) + " to " + t.table.Name
	case deleted > 0:
		return "deleted " + rows(deleted) + " of " + t.table.Name
	case changed > 0:
		columns := strings.Join(t.differingColumns(later), ", ")
		return "changed " + columns + " in " + rows(changed) + " of " + t.table.Name
	}
	return ""
}

func (t tableHashes) differingColumns(later tableHashes) []string {
	var names []string
	for at, column := range t.columns {
		if t.byColumn[at] != later.byColumn[at] {
			names = append(names, column.Name)
		}
	}
	return names
}
