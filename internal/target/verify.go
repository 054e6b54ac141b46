package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/schema"
	"transport/internal/secret"
)

func errNotAsPlanned(row *entity.Row, what string) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: once written, %s %s. "+
		"Look for a trigger, default or rule of the application that causes this.", row, what)
}

func errValueLost(row *entity.Row, column *schema.Column) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: %s would lose part of its value in %s, "+
		"which the column's type or code page cannot hold (it is declared %s). "+
		"Change the value or the column, or skip the entity.", row, column.Name, column.Declared)
}

// verify checks that the database holds what was planned, since triggers stay on.
func (w *Writer) verify(ctx context.Context) error {
	deleted := make([][]*entity.Row, len(w.written))
	isDeleted := map[*entity.Row]bool{}
	for _, step := range w.Plan.Steps {
		if step.Action != plan.Delete {
			continue
		}
		deleted[step.Table.Index] = append(deleted[step.Table.Index], step.Rows...)
		for _, row := range step.Rows {
			isDeleted[row] = true
		}
	}
	owners := w.ownersToWatch()
	for i, table := range w.Plan.Catalog.Tables {
		// A row may have been given a placeholder before its delete.
		w.written[i] = slices.DeleteFunc(w.written[i], func(row *entity.Row) bool { return isDeleted[row] })
		if err := w.verifyGone(ctx, table, deleted[i]); err != nil {
			return err
		}
		if err := w.verifyValues(ctx, table, w.written[i], owners); err != nil {
			return err
		}
		if err := w.verifyOrder(table, w.written[i]); err != nil {
			return err
		}
	}
	return w.noteAddedRows(ctx, owners)
}

// alteredValues are the rows that are stored with another value in one column than they were given.
type alteredValues struct {
	rows    []*entity.Row
	planned []entity.Value
}

// verifyValues catches a row that is stored with another value than was written. A local or secret
// column may differ if nothing was lost, since a trigger may hash a password or keep a counter.
// It adds to owners the rows that belong there, so that they need not be read again.
func (w *Writer) verifyValues(ctx context.Context, table *catalog.Table, rows []*entity.Row, owners newOwners) error {
	_, isWatched := owners[table]
	travels, compared := columnsToVerify(table)
	altered := make([]alteredValues, len(table.Stored))
	err := w.readBack(ctx, table, rows, func(row *entity.Row, stored entity.Tuple) error {
		if failsWhere(table, stored) {
			return errNotAsPlanned(row, "did not meet its table's `where: "+table.OwnWhere.String()+"`")
		}
		if isWatched && w.Plan.IsNew(row) {
			owners[table] = append(owners[table], &entity.Row{Table: row.Table, Values: w.arena.Keep(stored)})
		}
		planned := w.currentValues(row)
		for at, column := range table.Stored {
			var want, got entity.Value
			want, planned = planned.Cut()
			got, stored = stored.Cut()
			switch {
			case !travels[at] || want.IsAbsent():
			case got.Equal(want) || column.Canonical(got).Equal(column.Canonical(want)):
			case compared[at] || isComparedInRow(row, at):
				return errNotAsPlanned(row, "had another value in "+column.Name+" than the plan showed")
			default:
				altered[at].rows = append(altered[at].rows, row)
				altered[at].planned = append(altered[at].planned, want)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for at, values := range altered {
		if len(values.rows) == 0 {
			continue
		}
		column := table.Stored[at]
		if err := w.verifyNothingLost(ctx, column, values); err != nil {
			return err
		}
		w.Altered = append(w.Altered, plan.Alteration{Table: table.Name, Column: column.Name, Rows: len(values.rows)})
	}
	return nil
}

// isComparedInRow reports whether a column that is secret in some rows is an ordinary one in this.
func isComparedInRow(row *entity.Row, at int) bool {
	return at < len(row.Table.Fields) && !row.Table.Fields[at].Local && !secret.Is(row, at)
}

// failsWhere judges a stored row by its plain values, which a default or a trigger may have given it.
// Its references are the planned ones, which the plan has judged.
func failsWhere(table *catalog.Table, stored entity.Tuple) bool {
	return len(table.OwnWhere) > 0 && entity.Fails == table.OwnWhere.Judge(func(name string) entity.Cell {
		at := slices.Index(table.Stored, table.Schema.Column(name))
		if at < 0 || at < len(table.Fields) && table.Fields[at].To != nil {
			return entity.Cell{Value: absent}
		}
		return entity.Cell{Value: stored.At(at), Type: table.Stored[at].Type}
	})
}

// verifyNothingLost asks the database whether the column itself can hold the values, whatever triggers did to them.
func (w *Writer) verifyNothingLost(ctx context.Context, column *schema.Column, altered alteredValues) error {
	var asked alteredValues
	for i, value := range altered.planned {
		if !value.IsNull() {
			asked.rows = append(asked.rows, altered.rows[i])
			asked.planned = append(asked.planned, value)
		}
	}
	kept, err := w.Tx.Keeps(ctx, column, asked.planned)
	if lost := slices.Index(kept, false); err == nil && lost >= 0 {
		return errValueLost(asked.rows[lost], column)
	}
	return err
}

// columnsToVerify says of each stored column whether a field fills it, and whether that must be stored as it is.
func columnsToVerify(table *catalog.Table) (travels, compared []bool) {
	travels = make([]bool, len(table.Stored))
	compared = make([]bool, len(table.Stored))
	for field := range table.Fields {
		for _, at := range table.ColumnsOf(field) {
			travels[at] = true
			compared[at] = compared[at] || secret.Compared(table.Table, field)
		}
	}
	return travels, compared
}

// verifyGone catches a trigger that swallows a delete.
func (w *Writer) verifyGone(ctx context.Context, table *catalog.Table, rows []*entity.Row) error {
	if len(rows) == 0 {
		return nil
	}
	// A written row may rightly have taken a deleted row's key, and on SQLite its id too. If the old
	// row is still there as well, the read-back finds two with that key.
	taken := map[entity.MapKey]bool{}
	keyOf := func(row *entity.Row) entity.MapKey {
		return entity.MapKeyOf(appendStoredKey(nil, table, w.currentValues(row)))
	}
	for _, row := range w.written[table.Index] {
		taken[keyOf(row)] = true
	}
	rows = slices.DeleteFunc(rows, func(row *entity.Row) bool { return taken[keyOf(row)] })
	return w.selectByKey(ctx, w.asWritten(table), rows, func(i int, stored entity.Tuple) error {
		storedIdentity := appendColumns(nil, stored, table.Identity)
		deletedIdentity := appendColumns(nil, w.currentValues(rows[i]), table.Identity)
		if slices.Equal(storedIdentity, deletedIdentity) {
			return errNotAsPlanned(rows[i], "was still there after its delete")
		}
		return nil
	})
}
