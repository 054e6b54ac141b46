package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// triggerRows is what a search for the rows that triggers have made finds, by row of the plan.
type triggerRows struct {
	// planned has the columns of each row that was looked for, as far as they are known yet.
	planned map[*entity.Row]entity.Tuple
	// stored has the columns of each that a trigger has made already.
	stored map[*entity.Row]entity.Tuple
}

// findTriggerRows looks for some new or moved rows of a table before they are written.
//
// Only a row that refers to a parent of this very transaction counts. No other transaction can see
// that parent, so a row that one of the application's users has just made is never taken for a trigger's.
func (w *Writer) findTriggerRows(ctx context.Context, table *catalog.Table, rows []*entity.Row) (triggerRows, error) {
	found := triggerRows{planned: map[*entity.Row]entity.Tuple{}, stored: map[*entity.Row]entity.Tuple{}}
	var children []*entity.Row
	for _, row := range rows {
		// The rows of a list have no key that a trigger's row could share.
		if !table.IsList() && len(w.linksToNewParents(table, row)) > 0 {
			children = append(children, row)
			found.planned[row] = w.knownValues(table, row)
		}
	}
	search := keySearch{table: table, appendKey: appendFoldedKey}
	search.valuesOf = func(row *entity.Row) entity.Tuple { return found.planned[row] }
	err := w.selectByKey(ctx, search, children, func(i int, stored entity.Tuple) error {
		row := children[i]
		hasThatParent := func(link *catalog.Link) bool {
			return sameColumns(table, stored, found.planned[row], link.Own)
		}
		isOld := w.oldRows[table][identityOf(table, stored)]
		if !isOld && slices.ContainsFunc(w.linksToNewParents(table, row), hasThatParent) {
			found.stored[row] = w.arena.Keep(stored)
		}
		return nil
	})
	if err != nil || len(found.stored) == 0 {
		return found, err
	}
	inPlace, err := w.oldRowsAreInPlace(ctx, table)
	if !inPlace {
		// Any of them may be an old row. So they stay, and the plan's rows that meet them are refused.
		clear(found.stored)
	}
	return found, err
}

// exists reports whether a row that a reference leads to is in the database by now.
func (w *Writer) exists(row *entity.Row) bool {
	return row != nil && (!w.Plan.IsNew(row) || w.inserted[row.N])
}

// linksToNewParents returns how a row refers to those that this plan has inserted. There are none
// while a row in its key has yet to be inserted, since nothing can have that key.
func (w *Writer) linksToNewParents(table *catalog.Table, row *entity.Row) []*catalog.Link {
	var links []*catalog.Link
	for edge := range row.Edges() {
		switch {
		case !w.Plan.IsNew(edge.To) || edge.Embedded:
		case w.exists(edge.To):
			links = append(links, table.LinkOf(edge))
		case table.InKey(edge.Field):
			return nil
		}
	}
	return links
}

// knownValues returns an incoming row's values, with each reference whose row exists. All else is absent.
func (w *Writer) knownValues(table *catalog.Table, row *entity.Row) entity.Tuple {
	w.startValues(table, row)
	for edge := range row.Edges() {
		if edge.To == nil {
			w.clearReference(table, edge.Field)
		} else if !w.exists(edge.To) {
			w.values[edge.Field] = absent
		}
	}
	for edge := range row.Edges() {
		if w.exists(edge.To) && !edge.Embedded {
			w.setReference(table, edge)
		}
	}
	return w.keep(w.values)
}

func sameColumns(table *catalog.Table, one, other entity.Tuple, positions []int) bool {
	return !slices.ContainsFunc(positions, func(at int) bool {
		column := table.Stored[at]
		return !column.Canonical(one.At(at)).Equal(column.Canonical(other.At(at)))
	})
}

// appendFoldedKey is appendStoredKey without the letter case and the padding that a column ignores.
func appendFoldedKey(key entity.Tuple, table *catalog.Table, stored entity.Tuple) entity.Tuple {
	return appendFolded(key, table, stored, table.KeyColumns)
}

func appendFolded(key entity.Tuple, table *catalog.Table, stored entity.Tuple, positions []int) entity.Tuple {
	for _, at := range positions {
		value := table.Stored[at].Canonical(stored.At(at))
		if value.Kind() == entity.KindText {
			value = entity.Text(foldByCollation(table.Stored[at], value.Data()))
		}
		key = key.Append(value)
	}
	return key
}
