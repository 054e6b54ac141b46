package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// An application's trigger may give each new parent a default child. Where the plan creates that
// child too, it takes the trigger's row over.

// findMadeByTriggers returns, for those of some new rows that a trigger has made already, what is
// stored. Their current values must have been composed.
//
// Only a row that refers to a parent of this very transaction counts. Nobody else can have made
// that, so no row of the application's users is overwritten unseen.
func (w *Writer) findMadeByTriggers(
	ctx context.Context, step plan.Step, rows []*entity.Row,
) (map[*entity.Row]entity.Tuple, error) {
	inspected, err := w.Tx.Inspect(ctx)
	if err != nil || !inspected.HasTriggers {
		return nil, err
	}
	table := step.Table
	hasNoNewParent := func(row *entity.Row) bool { return w.linkToNewRow(step, row) == nil }
	children := slices.DeleteFunc(slices.Clone(rows), hasNoNewParent)
	made := map[*entity.Row]entity.Tuple{}
	err = w.selectByKey(ctx, table, children, appendFoldedKey, func(i int, stored entity.Tuple) error {
		row := children[i]
		parent := w.linkToNewRow(step, row).Own
		if sameColumns(table, stored, w.currentValues(row), parent) {
			made[row] = w.arena.Keep(stored)
		}
		return nil
	})
	return made, err
}

// linkToNewRow returns how a row refers to one that this plan has created, preferring its key and owner, or nil.
func (w *Writer) linkToNewRow(step plan.Step, row *entity.Row) *catalog.Link {
	var found *catalog.Link
	for edge := range row.Edges() {
		created := w.Plan.IsNew(edge.To) && !slices.Contains(step.Placeholders, edge.Field)
		if created && (found == nil || inKeyOrOwner(row.Table, edge.Field)) {
			found = step.Table.Link(edge.Field)
		}
	}
	return found
}

func sameColumns(table *catalog.Table, one, other entity.Tuple, positions []int) bool {
	return !slices.ContainsFunc(positions, func(at int) bool {
		column := table.Stored[at]
		return !column.Canonical(one.At(at)).Equal(column.Canonical(other.At(at)))
	})
}

// appendFoldedKey is appendStoredKey without the letter case and the padding that a column ignores.
func appendFoldedKey(key entity.Tuple, table *catalog.Table, stored entity.Tuple) entity.Tuple {
	for _, at := range table.KeyColumns {
		value := table.Stored[at].Canonical(stored.At(at))
		if value.Kind() == entity.KindText {
			value = entity.Text(foldByCollation(table.Stored[at], value.Data()))
		}
		key = key.Append(value)
	}
	return key
}

// takeOver gives the rows that triggers have made their planned values, and returns the rows that
// are still to be inserted. A row that must get its old id back is deleted and inserted, since an
// id cannot be updated everywhere.
func (w *Writer) takeOver(ctx context.Context, step plan.Step, rows []*entity.Row) ([]*entity.Row, error) {
	table := step.Table
	made, err := w.findMadeByTriggers(ctx, step, rows)
	if len(made) == 0 {
		return rows, err
	}
	var toUpdate, toReplace, toInsert []*entity.Row
	for _, row := range rows {
		switch {
		case made[row] == nil:
			toInsert = append(toInsert, row)
		case bringsHomeColumns(row) && !sameColumns(table, made[row], w.currentValues(row), table.Identity):
			toReplace = append(toReplace, row)
			toInsert = append(toInsert, row)
		default:
			toUpdate = append(toUpdate, row)
			w.keepHomeColumns(row, made[row])
		}
	}
	storedAs := func(row *entity.Row) entity.Tuple { return made[row] }
	if err := w.send(ctx, table, nil, toReplace, storedAs); err != nil {
		return nil, err
	}
	// A numbered column of the key has its value already, and some databases refuse to set it again.
	set := slices.DeleteFunc(columnsOfFields(step), func(at int) bool { return table.Stored[at].Identity })
	if len(set) == 0 {
		return toInsert, nil
	}
	return toInsert, w.send(ctx, table, set, toUpdate, storedAs)
}

// bringsHomeColumns reports whether a new row comes with its old id, as those of an undo do.
func bringsHomeColumns(row *entity.Row) bool {
	return len(row.Values.Split(nil)) > len(row.Table.Fields)
}
