package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// A mapping or an undo may move a row of the target under a new parent, to which a trigger has given
// a default child with the same key. The moved row has the history, so the trigger's gives way.

func errTriggerRowInUse(row *entity.Row) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: a trigger made a row with the key that %s moves to, "+
		"and other rows that refer to it. Import without that mapping, or skip the entity.", row)
}

// movedRows returns, by table, the rows of the target that the plan makes refer to a new row.
func movedRows(p *plan.Plan) [][]*entity.Row {
	moved := make([][]*entity.Row, len(p.Catalog.Tables))
	listed := map[*entity.Row]bool{}
	for _, step := range p.Steps {
		if step.Action != plan.Update {
			continue
		}
		for _, row := range step.Rows {
			if !p.IsNew(row) && refersToNewRow(p, row) && !listed[row] {
				listed[row] = true
				moved[step.Table.Index] = append(moved[step.Table.Index], row)
			}
		}
	}
	return moved
}

func refersToNewRow(p *plan.Plan, row *entity.Row) bool {
	for edge := range row.Edges() {
		if p.IsNew(edge.To) {
			return true
		}
	}
	return false
}

// freeKeysForMovedRows deletes the rows that triggers have made where a row is to move. It comes before
// the first of steps, and sees to that step's table.
func (w *Writer) freeKeysForMovedRows(ctx context.Context, steps []plan.Step) error {
	table := steps[0].Table
	moved := w.moved[table.Index]
	found, err := w.findTriggerRows(ctx, table, moved)
	if err != nil || len(found.stored) == 0 {
		return err
	}
	planned := w.identitiesIn(steps, table)
	inTheWay := slices.DeleteFunc(slices.Clone(moved), func(row *entity.Row) bool {
		stored := found.stored[row]
		if stored == nil {
			return true
		}
		identity := identityOf(table, stored)
		return planned[identity] || identity == identityOf(table, w.currentValues(row))
	})
	inUse, err := w.inUseAmong(ctx, table, inTheWay, found)
	if err != nil {
		return err
	}
	for _, row := range inTheWay {
		if inUse[row] {
			return errTriggerRowInUse(row)
		}
	}
	storedAs := func(row *entity.Row) entity.Tuple { return found.stored[row] }
	return w.send(ctx, change{table: table, rows: inTheWay, storedAs: storedAs})
}

// identitiesIn returns which stored rows of a table some steps have yet to update or delete. Such a
// row may hold another's key for a while, and is no trigger's.
func (w *Writer) identitiesIn(steps []plan.Step, table *catalog.Table) identities {
	planned := identities{}
	for _, step := range steps {
		if step.Table != table {
			continue
		}
		for _, row := range step.Rows {
			if values := w.currentValues(row); values != nil {
				planned[identityOf(table, values)] = true
			}
		}
	}
	return planned
}
