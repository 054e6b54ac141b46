package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// readBack passes each row to visit with what is stored under its key, which must be one row.
func (w *Writer) readBack(
	ctx context.Context, table *catalog.Table, rows []*entity.Row,
	visit func(row *entity.Row, stored entity.Tuple) error,
) error {
	found := make([]bool, len(rows))
	err := w.selectByKey(ctx, w.asWritten(table), rows, func(i int, stored entity.Tuple) error {
		if found[i] {
			return errNotAsPlanned(rows[i], "shared its key with another row")
		}
		found[i] = true
		return visit(rows[i], stored)
	})
	if err != nil {
		return err
	}
	if missing := slices.Index(found, false); missing >= 0 {
		return errNotAsPlanned(rows[missing], "was not to be found under its key")
	}
	return nil
}

// keySearch says how to look for rows of a table by their natural keys.
type keySearch struct {
	table *catalog.Table
	// valuesOf gives the columns that a row is expected to be stored with.
	valuesOf func(*entity.Row) entity.Tuple
	// appendKey appends a key in a form that is the same for those that count as equal.
	appendKey func(key entity.Tuple, table *catalog.Table, stored entity.Tuple) entity.Tuple
}

// asWritten looks for rows under exactly the keys that the steps so far have given them.
func (w *Writer) asWritten(table *catalog.Table) keySearch {
	return keySearch{table: table, valuesOf: w.currentValues, appendKey: appendStoredKey}
}

// selectByKey passes to visit each stored row that has the key of one of rows, and the position of that one.
func (w *Writer) selectByKey(
	ctx context.Context, search keySearch, rows []*entity.Row,
	visit func(i int, stored entity.Tuple) error,
) error {
	if len(rows) == 0 {
		return nil
	}
	table := search.table
	var key entity.Tuple
	keys := entity.NewNumbering(len(rows))
	// Of several rows with one key, the last is found.
	lastWithKey := make([]int32, len(rows))
	keyValues := make([]distinctValues, len(table.KeyColumns))
	for i, row := range rows {
		values := search.valuesOf(row)
		key = search.appendKey(key[:0], table, values)
		number, _ := keys.Add(key)
		lastWithKey[number] = int32(i)
		for part, at := range table.KeyColumns {
			keyValues[part].add(values.At(at))
		}
	}
	var filters []dialect.Filter
	for part, column := range table.Columns(table.KeyColumns) {
		if searchable(column) {
			filters = append(filters, dialect.Filter{Column: column, Values: keyValues[part].values})
		}
	}
	query := dialect.Query{Table: table.Schema, Columns: table.Stored, Filters: usableFilters(filters, len(rows))}
	return w.Tx.Select(ctx, query, func(stored entity.Tuple) error {
		if hidden := w.hidden[table.Table]; hidden != nil && hidden[identityOf(table, stored)] {
			return nil
		}
		key = search.appendKey(key[:0], table, stored)
		if number, wanted := keys.Find(key); wanted {
			return visit(int(lastWithKey[number]), stored)
		}
		return nil
	})
}

// appendStoredKey appends the columns of a stored row's natural key, each in its canonical form.
func appendStoredKey(key entity.Tuple, table *catalog.Table, stored entity.Tuple) entity.Tuple {
	return appendCanonical(key, table, stored, table.KeyColumns)
}

func appendCanonical(to entity.Tuple, table *catalog.Table, stored entity.Tuple, positions []int) entity.Tuple {
	for _, at := range positions {
		to = to.Append(table.Stored[at].Canonical(stored.At(at)))
	}
	return to
}

// hiddenRows returns those that the plan has read. They are all that have the key of an incoming row.
func hiddenRows(p *plan.Plan) map[*entity.Table]identities {
	hidden := map[*entity.Table]identities{}
	for _, row := range p.Target.Set.Rows {
		if !row.Hidden() {
			continue
		}
		if hidden[row.Table] == nil {
			hidden[row.Table] = identities{}
		}
		hidden[row.Table][identityOf(p.Catalog.Of(row), row.Values)] = true
	}
	return hidden
}
