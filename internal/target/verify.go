package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/secret"
)

func errNotAsPlanned(row *entity.Row, what string) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: once written, %s %s. "+
		"Look for a trigger, default or rule of the application that causes this.", row, what)
}

// verify checks that the database holds what was planned, since triggers stay on.
func (w *Writer) verify(ctx context.Context) error {
	deleted := map[*entity.Row]bool{}
	for _, step := range w.Plan.Steps {
		if step.Action != plan.Delete {
			continue
		}
		for _, row := range step.Rows {
			deleted[row] = true
		}
		if err := w.verifyGone(ctx, step.Table, step.Rows); err != nil {
			return err
		}
	}
	for i, rows := range w.written {
		rows = slices.DeleteFunc(rows, func(row *entity.Row) bool { return deleted[row] })
		if err := w.verifyValues(ctx, w.Plan.Catalog.Tables[i], rows); err != nil {
			return err
		}
	}
	return nil
}

// verifyValues catches a row that is stored with another value than was written.
func (w *Writer) verifyValues(ctx context.Context, table *catalog.Table, rows []*entity.Row) error {
	compared := comparedColumns(table)
	return w.readBack(ctx, table, rows, func(row *entity.Row, stored entity.Tuple) error {
		planned := w.currentValues(row)
		for at, column := range table.Stored {
			var want, got entity.Value
			want, planned = planned.Cut()
			got, stored = stored.Cut()
			if !compared[at] || want.IsAbsent() {
				continue
			}
			same := got.Equal(want) || column.Canonical(got).Equal(column.Canonical(want))
			if !same {
				return errNotAsPlanned(row, "had another value in "+column.Name+" than the plan showed")
			}
		}
		return nil
	})
}

// comparedColumns says of each stored column whether the read-back compares it.
func comparedColumns(table *catalog.Table) []bool {
	compared := make([]bool, len(table.Stored))
	for field := range table.Fields {
		for _, at := range table.ColumnsOf(field) {
			compared[at] = compared[at] || secret.Compared(table.Table, field)
		}
	}
	return compared
}

// verifyGone catches a trigger that swallows a delete.
func (w *Writer) verifyGone(ctx context.Context, table *catalog.Table, rows []*entity.Row) error {
	// A renamed row may rightly have taken a deleted row's key. Without an id, the two look the same.
	identifiedByKey := containsAll(table.KeyColumns, table.Identity)
	if len(w.written[table.Index]) > 0 && identifiedByKey {
		return nil
	}
	return w.selectByKey(ctx, table, rows, func(i int, stored entity.Tuple) error {
		storedIdentity := appendColumns(nil, stored, table.Identity)
		deletedIdentity := appendColumns(nil, w.currentValues(rows[i]), table.Identity)
		if slices.Equal(storedIdentity, deletedIdentity) {
			return errNotAsPlanned(rows[i], "was still there after its delete")
		}
		return nil
	})
}

// readBack passes each row to visit with what is stored under its key, which must be one row.
func (w *Writer) readBack(
	ctx context.Context, table *catalog.Table, rows []*entity.Row,
	visit func(row *entity.Row, stored entity.Tuple) error,
) error {
	found := make([]bool, len(rows))
	err := w.selectByKey(ctx, table, rows, func(i int, stored entity.Tuple) error {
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

// selectByKey passes to visit each stored row that has the key of one of rows, and the position of that one.
func (w *Writer) selectByKey(
	ctx context.Context, table *catalog.Table, rows []*entity.Row,
	visit func(i int, stored entity.Tuple) error,
) error {
	if len(rows) == 0 {
		return nil
	}
	var key entity.Tuple
	positionByKey := make(map[entity.MapKey]int32, len(rows))
	keyValues := make([]distinctValues, len(table.KeyColumns))
	for i, row := range rows {
		values := w.currentValues(row)
		key = appendStoredKey(key[:0], table, values)
		positionByKey[entity.MapKeyOf(key)] = int32(i)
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
		key = appendStoredKey(key[:0], table, stored)
		if i, wanted := positionByKey[entity.MapKeyOf(key)]; wanted {
			return visit(int(i), stored)
		}
		return nil
	})
}

// appendStoredKey appends the columns of a stored row's natural key, each in its canonical form.
func appendStoredKey(key entity.Tuple, table *catalog.Table, stored entity.Tuple) entity.Tuple {
	for _, at := range table.KeyColumns {
		key = key.Append(table.Stored[at].Canonical(stored.At(at)))
	}
	return key
}
