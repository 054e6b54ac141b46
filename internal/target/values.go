package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// currentValues returns a row's columns as the steps so far have left them. A value is absent
// where the database chose it, and it has not been read back.
func (w *Writer) currentValues(row *entity.Row) entity.Tuple {
	row = w.Plan.Stored(row)
	if w.Plan.IsNew(row) {
		return w.created[row.N]
	}
	if values, ok := w.updated[row]; ok {
		return values
	}
	return row.Values
}

// keep returns a copy of values that lasts until the writing ends.
func (w *Writer) keep(values []entity.Value) entity.Tuple {
	w.packed = w.packed[:0]
	for _, v := range values {
		w.packed = w.packed.Append(v)
	}
	return w.arena.Keep(w.packed)
}

// setCurrentValues keeps a copy of values for currentValues, and lists the row as written.
func (w *Writer) setCurrentValues(row *entity.Row, values []entity.Value) {
	kept := w.keep(values)
	row = w.Plan.Stored(row)
	var firstWrite bool
	if w.Plan.IsNew(row) {
		firstWrite = w.created[row.N] == nil
		w.created[row.N] = kept
	} else {
		firstWrite = w.updated[row] == nil
		w.updated[row] = kept
	}
	if firstWrite {
		w.written[row.Table.Index] = append(w.written[row.Table.Index], row)
	}
}

// keepHomeColumns adds what the database chose for a new row, such as its id, to its current values.
func (w *Writer) keepHomeColumns(row *entity.Row, stored entity.Tuple) {
	w.values = w.currentValues(row).Split(w.values)
	for at := len(row.Table.Fields); at < len(w.values); at++ {
		w.values[at] = stored.At(at)
	}
	w.setCurrentValues(row, w.values)
}

// composeValues fills w.values with a row's columns as a step leaves them. A new row has nil for before.
func (w *Writer) composeValues(ctx context.Context, step plan.Step, row *entity.Row, before entity.Tuple) error {
	table := step.Table
	exists := before != nil
	if exists {
		w.values = before.Split(w.values)
	} else if err := w.startNewRow(ctx, table, row); err != nil {
		return err
	}
	for _, field := range step.Fields {
		edge, isReference := row.Edge(field)
		switch {
		case row.Embedding(field) != nil:
			// This is its own placeholder too, in which the rows that are yet to come are blank.
			if err := w.setText(table, row, row.Embedding(field)); err != nil {
				return err
			}
		case slices.Contains(step.Placeholders, field):
			if err := w.setPlaceholder(ctx, table, field); err != nil {
				return err
			}
		case isReference && edge.To == nil && table.Fields[field].Forms != nil:
			w.values[field] = noneFor(table, row, field)
		case isReference && edge.To == nil:
			w.clearReference(table, field)
		case !isReference && exists:
			w.values[field] = row.Values.At(field)
		}
	}
	// References come last, since one may share a column with another that is NULL.
	for edge := range row.Edges() {
		if edge.To == nil || edge.Embedded {
			continue
		}
		if !slices.Contains(step.Fields, edge.Field) || slices.Contains(step.Placeholders, edge.Field) {
			continue
		}
		if err := w.checkReferredValues(table, row, edge); err != nil {
			return err
		}
		w.setReference(table, edge)
	}
	return nil
}

// noneFor returns what a field with forms holds where it leads to no row: what the source has, if that fits.
func noneFor(table *catalog.Table, row *entity.Row, field int) entity.Value {
	column := table.Stored[field]
	if fitted, err := column.Fit(row.Values.At(field), column.Type); err == nil {
		return fitted
	}
	return table.Link(field).Empty
}

// absent is made once, so that no row needs an allocation for it.
var absent = entity.Absent()

// startValues fills w.values with what a new row brings.
func (w *Writer) startValues(table *catalog.Table, row *entity.Row) {
	w.values = row.Values.Split(w.values)
	for len(w.values) < len(table.Stored) {
		w.values = append(w.values, absent)
	}
}

// startNewRow fills w.values with what a new row brings, and with the ids that the database does not make.
func (w *Writer) startNewRow(ctx context.Context, table *catalog.Table, row *entity.Row) error {
	w.startValues(table, row)
	if predecessor := w.Plan.Predecessors[row]; predecessor != nil {
		for field := range table.Fields {
			if row.Values.At(field).IsAbsent() {
				for _, at := range table.ColumnsOf(field) {
					w.values[at] = predecessor.Values.At(at)
				}
			}
		}
	}
	for _, at := range table.NewIDColumns {
		if !w.values[at].IsAbsent() {
			continue
		}
		id, err := w.newID(ctx, table, at)
		if err != nil {
			return err
		}
		w.values[at] = id
	}
	return nil
}

// setReference makes a reference in w.values lead to a row.
func (w *Writer) setReference(table *catalog.Table, edge entity.Edge) {
	link, referred := table.LinkOf(edge), w.currentValues(edge.To)
	for i, at := range link.Own {
		w.values[at] = referred.At(link.Referred[i])
	}
	if table.Fields[edge.Field].Forms != nil && link.Columns[0].Type == entity.TypeText {
		// A column that holds ids of several tables, or other values too, may hold numbers as text.
		w.values[edge.Field] = entity.Text(w.values[edge.Field].String())
	}
}

// clearReference makes a reference in w.values NULL, and spares the columns that it shares with another.
func (w *Writer) clearReference(table *catalog.Table, field int) {
	link := table.Link(field)
	if link.Empty != nil {
		w.values[field] = link.Empty
		return
	}
	for i, at := range link.Own {
		shared := slices.ContainsFunc(table.Links, func(other catalog.Link) bool {
			return other.ForeignKey != link.ForeignKey && slices.Contains(other.Own, at)
		})
		mayClear := link.Columns[i].Nullable && !shared
		if mayClear || w.values[at].IsAbsent() {
			w.values[at] = nil
		}
	}
}
