package target

import (
	"context"
	"maps"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// An application's trigger may give each new parent a default child. Where the plan creates that
// child too, it takes the trigger's row over.

// takeOver gives those of a step's rows that triggers have made their planned values, and returns
// the rows that are still to be inserted. A row that should get its old id back is deleted and
// inserted, since an id cannot be updated everywhere. If triggers have made rows that refer to it,
// it keeps the new id, so that those stay.
func (w *Writer) takeOver(ctx context.Context, step plan.Step, rows []*entity.Row) ([]*entity.Row, error) {
	if !w.triggersHaveRun {
		return rows, nil
	}
	table := step.Table
	found, err := w.findTriggerRows(ctx, table, rows)
	if err != nil || len(found.stored) == 0 {
		return rows, err
	}
	withOldID := slices.DeleteFunc(slices.Clone(rows), func(row *entity.Row) bool { return !bringsHomeColumns(row) })
	inUse, err := w.inUseAmong(ctx, table, withOldID, found)
	if err != nil {
		return nil, err
	}
	var toUpdate, toReplace, toInsert []*entity.Row
	for _, row := range rows {
		switch stored := found.stored[row]; {
		case stored == nil:
			toInsert = append(toInsert, row)
		case bringsHomeColumns(row) && !inUse[row] && !sameColumns(table, stored, w.currentValues(row), table.Identity):
			toReplace = append(toReplace, row)
			toInsert = append(toInsert, row)
		default:
			toUpdate = append(toUpdate, row)
			w.keepHomeColumns(row, stored)
		}
	}
	storedAs := func(row *entity.Row) entity.Tuple { return found.stored[row] }
	if err := w.send(ctx, change{table: table, rows: toReplace, storedAs: storedAs}); err != nil {
		return nil, err
	}
	// A numbered column of the key has its value already, and some databases refuse to set it again.
	set := slices.DeleteFunc(columnsOfFields(step), func(at int) bool { return table.Stored[at].Identity })
	if len(set) == 0 {
		return toInsert, nil
	}
	update := change{table: table, rows: toUpdate, set: set, valuesOf: w.currentValues, storedAs: storedAs}
	return toInsert, w.send(ctx, update)
}

// inUseAmong returns those of some rows to whose trigger's row something refers already.
func (w *Writer) inUseAmong(
	ctx context.Context, table *catalog.Table, rows []*entity.Row, found triggerRows,
) (map[*entity.Row]bool, error) {
	plannedAs := map[*entity.Row]*entity.Row{}
	for _, row := range rows {
		if stored := found.stored[row]; stored != nil {
			plannedAs[&entity.Row{Table: table.Table, Values: stored}] = row
		}
	}
	uses, err := NewReader(w.Tx, w.Plan.Catalog).Uses(ctx, slices.Collect(maps.Keys(plannedAs)))
	inUse := map[*entity.Row]bool{}
	for stored := range uses {
		inUse[plannedAs[stored]] = true
	}
	return inUse, err
}

// bringsHomeColumns reports whether a new row comes with its old id, as those of an undo do.
func bringsHomeColumns(row *entity.Row) bool {
	return len(row.Values.Split(nil)) > len(row.Table.Fields)
}

// makeRoom takes from the rows that triggers have made what the plan's rows need. It comes before the first of steps.
func (w *Writer) makeRoom(ctx context.Context, steps []plan.Step) error {
	step := steps[0]
	mayMove := step.Action == plan.Update && len(w.moved[step.Table.Index]) > 0
	if !w.triggersHaveRun || step.Action != plan.Create && !mayMove {
		return nil
	}
	if err := w.freeKeysForMovedRows(ctx, steps); err != nil {
		return err
	}
	return w.releaseTriggerValues(ctx, steps)
}

// releaseTriggerValues takes from the rows that will be taken over each unique value that a new or a
// moved row needs. They get a placeholder until their own step.
func (w *Writer) releaseTriggerValues(ctx context.Context, steps []plan.Step) error {
	table := steps[0].Table
	canRelease := func(unique *schema.Unique) bool { return fieldToRelease(table, unique) >= 0 }
	if !slices.ContainsFunc(table.Schema.Uniques, canRelease) {
		return nil
	}
	var rows []*entity.Row
	for _, step := range steps {
		if step.Action == plan.Create && step.Table == table {
			rows = append(rows, step.Rows...)
		}
	}
	found, err := w.findTriggerRows(ctx, table, rows)
	if err != nil || len(found.stored) == 0 {
		return err
	}
	for _, row := range w.moved[table.Index] {
		found.planned[row] = w.knownValues(table, row)
	}
	for _, unique := range table.Schema.Uniques {
		if !canRelease(unique) {
			continue
		}
		if err := w.release(ctx, table, unique, rows, found); err != nil {
			return err
		}
	}
	return nil
}

// fieldToRelease returns a field of an index that can hold a made-up value, or -1.
func fieldToRelease(table *catalog.Table, unique *schema.Unique) int {
	positions, allRead := table.Positions(unique.Columns)
	for _, at := range positions {
		isPlainField := allRead && at < len(table.Fields) && table.Fields[at].To == nil
		if isPlainField && !table.InKey(at) && table.Stored[at].HasSpareValues() {
			return at
		}
	}
	return -1
}

// canClash reports whether a row's columns in an index are known, and could be refused as another row's.
func canClash(unique *schema.Unique, values entity.Tuple, positions []int) bool {
	return !slices.ContainsFunc(positions, func(at int) bool {
		return values.At(at).IsAbsent() || values.At(at).IsNull() && !unique.NullsClash
	})
}

func (w *Writer) release(
	ctx context.Context, table *catalog.Table, unique *schema.Unique, rows []*entity.Row, found triggerRows,
) error {
	field := fieldToRelease(table, unique)
	positions, _ := table.Positions(unique.Columns)
	valueIn := func(values entity.Tuple) entity.MapKey {
		return entity.MapKeyOf(appendFolded(nil, table, values, positions))
	}
	neededBy := map[entity.MapKey]*entity.Row{}
	for row, planned := range found.planned {
		if canClash(unique, planned, positions) {
			neededBy[valueIn(planned)] = row
		}
	}
	var holders []*entity.Row
	released := map[*entity.Row]entity.Tuple{}
	for _, row := range rows {
		stored := found.stored[row]
		// A placeholder would stay in a field for which the row brings no value.
		if stored == nil || row.Values.At(field).IsAbsent() {
			continue
		}
		if other := neededBy[valueIn(stored)]; other == nil || other == row {
			continue
		}
		w.values = stored.Split(w.values)
		if err := w.setPlaceholder(ctx, table, field); err != nil {
			return err
		}
		holders = append(holders, row)
		released[row] = w.keep(w.values)
	}
	return w.send(ctx, change{
		table:    table,
		rows:     holders,
		set:      []int{field},
		valuesOf: func(row *entity.Row) entity.Tuple { return released[row] },
		storedAs: func(row *entity.Row) entity.Tuple { return found.stored[row] },
	})
}
