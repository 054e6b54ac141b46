package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// A row of a list stores no key by which it could be found again. So its id is read as soon as it is
// inserted: it is one of the rows that its owner did not have a moment before.

func (w *Writer) insertIntoList(ctx context.Context, insert change) error {
	table := insert.table
	for _, row := range insert.rows {
		w.inserted[row.N] = true
	}
	first := w.currentValues(insert.rows[0])
	if !slices.ContainsFunc(table.Stored[len(table.Fields):], func(column *schema.Column) bool {
		return first.At(slices.Index(table.Stored, column)).IsAbsent()
	}) {
		return w.send(ctx, insert)
	}

	isOld := identities{}
	err := w.selectSiblings(ctx, insert, func(stored entity.Tuple) { isOld[identityOf(table, stored)] = true })
	if err == nil {
		err = w.send(ctx, insert)
	}
	if err != nil {
		return err
	}
	telling := tellingColumns(table, insert.set)
	contentOf := func(values entity.Tuple) entity.MapKey {
		return entity.MapKeyOf(appendCanonical(nil, table, values, telling))
	}
	newByContent := map[entity.MapKey][]entity.Tuple{}
	err = w.selectSiblings(ctx, insert, func(stored entity.Tuple) {
		if identity := identityOf(table, stored); !isOld[identity] {
			isOld[identity] = true
			newByContent[contentOf(stored)] = append(newByContent[contentOf(stored)], w.arena.Keep(stored))
		}
	})
	if err != nil {
		return err
	}
	if table.HasRisingIDs() {
		// Equal rows got their ids in the order in which they were inserted.
		for _, equal := range newByContent {
			slices.SortFunc(equal, table.CompareIDs)
		}
	}
	for _, row := range insert.rows {
		content := contentOf(w.currentValues(row))
		if len(newByContent[content]) == 0 {
			return errNotAsPlanned(row, "had other values than the plan showed, or was not there")
		}
		w.keepHomeColumns(row, newByContent[content][0])
		newByContent[content] = newByContent[content][1:]
	}
	return nil
}

// tellingColumns returns those of the written columns that the database must store as they are.
func tellingColumns(table *catalog.Table, written []int) []int {
	_, compared := columnsToVerify(table)
	return slices.DeleteFunc(slices.Clone(written), func(at int) bool {
		// Where nothing else tells two rows apart, a secret or a local value does, unless it may be respelt.
		mayChange := table.Schema.HasTriggers || table.Stored[at].Narrowing != ""
		return at < len(table.Fields) && !compared[at] && mayChange
	})
}

// selectSiblings passes to visit at least every stored row that has the owner of one of an insert's rows.
func (w *Writer) selectSiblings(ctx context.Context, insert change, visit func(stored entity.Tuple)) error {
	table := insert.table
	for _, field := range table.Owners {
		var rows []*entity.Row
		for _, row := range insert.rows {
			if row.OwnerField() == field {
				rows = append(rows, &entity.Row{Values: w.currentValues(row)})
			}
		}
		if rows == nil {
			continue
		}
		own := table.ColumnsOf(field)
		query := dialect.Query{Table: table.Schema, Columns: table.Stored}
		query.Filters = filtersOf(table.Columns(own), rows, own)
		err := w.Tx.Select(ctx, query, func(stored entity.Tuple) error {
			visit(stored)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// verifyOrder catches a database that has given a new row of a list a lower id than the row before it has.
func (w *Writer) verifyOrder(table *catalog.Table, written []*entity.Row) error {
	if !table.IsList() || !table.HasRisingIDs() {
		return nil
	}
	checked := map[*entity.Row]bool{}
	for _, row := range written {
		if !w.Plan.IsNew(row) || checked[row.Owner()] {
			continue
		}
		checked[row.Owner()] = true
		var previous *entity.Row
		for _, next := range row.Owner().Owned {
			if next.Table != table.Table {
				continue
			}
			if previous != nil && table.Tie(previous, next) &&
				table.CompareIDs(w.currentValues(previous), w.currentValues(next)) >= 0 {
				return errOutOfOrder(next)
			}
			previous = next
		}
	}
	return nil
}

func errOutOfOrder(row *entity.Row) error {
	return fault.New(fault.ApplyRefused,
		"Nothing was changed: once written, %s had a lower id than the row before it, "+
			"so its list was out of order. Move the table's sequence above its highest id, then try again.", row)
}
