package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// An ignored column never travels, but a new row may need a value in it: the catalog's on_create, or the
// one that its predecessor has if it is made again.

// ignoredColumns returns those of a table that a row which is made again keeps.
func ignoredColumns(table *catalog.Table) []*schema.Column {
	return slices.DeleteFunc(slices.Clone(table.Schema.Columns), func(column *schema.Column) bool {
		return !slices.Contains(table.Ignored, column) || column.Computed || column.Identity
	})
}

// readIgnoredValues reads those of each predecessor, before anything is written.
func (w *Writer) readIgnoredValues(ctx context.Context) error {
	w.ignoredValues = map[*entity.Row]entity.Tuple{}
	for _, step := range w.Plan.Steps {
		table := step.Table
		if !step.MadeAgain || len(ignoredColumns(table)) == 0 {
			continue
		}
		var predecessors []*entity.Row
		successorOf := map[entity.MapKey]*entity.Row{}
		for _, row := range step.Rows {
			predecessor := w.Plan.Predecessors[row]
			predecessors = append(predecessors, predecessor)
			successorOf[identityOf(table, predecessor.Values)] = row
		}
		query := dialect.Query{Table: table.Schema, Columns: slices.Concat(table.Stored, ignoredColumns(table))}
		query.Filters = filtersOf(table.Columns(table.Identity), predecessors, table.Identity)
		err := w.Tx.Select(ctx, query, func(values entity.Tuple) error {
			if row := successorOf[identityOf(table, values)]; row != nil {
				w.ignoredValues[row] = w.keep(values.Split(nil)[len(table.Stored):])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addIgnoredColumns adds them to the insert of a step's rows, unless it has them already.
func (w *Writer) addIgnoredColumns(insert *change, step plan.Step) {
	table := step.Table
	var positions []int
	var startingValues entity.Tuple
	for at, column := range ignoredColumns(table) {
		value, hasStartingValue := table.OnCreateIgnored[column]
		if (step.MadeAgain || hasStartingValue) && !slices.Contains(table.Columns(insert.set), column) {
			insert.ignored = append(insert.ignored, column)
			positions = append(positions, at)
			startingValues = startingValues.Append(value)
		}
	}
	insert.ignoredOf = func(row *entity.Row) entity.Tuple {
		if step.MadeAgain {
			return w.arena.Keep(appendColumns(nil, w.ignoredValues[row], positions))
		}
		return startingValues
	}
}
