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

func refused(row *entity.Row, what string) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: once written, %s %s. Look for a trigger, default or rule of the application that causes this.", row, what)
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
		t := w.Plan.Catalog.Tables[i]
		rows = slices.DeleteFunc(rows, func(row *entity.Row) bool { return deleted[row] })
		compared := comparedColumns(t)
		err := w.readBack(ctx, t, rows, func(row *entity.Row, stored entity.Tuple) error {
			image := w.image(row)
			for at := range t.Stored {
				var planned, v entity.Value
				planned, image = image.Cut()
				if v, stored = stored.Cut(); compared[at] && !planned.IsAbsent() && !v.Equal(planned) && !t.Stored[at].Canonical(v).Equal(t.Stored[at].Canonical(planned)) {
					return refused(row, "had another value in "+t.Stored[at].Name+" than the plan showed")
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func comparedColumns(t *catalog.Table) []bool {
	compared := make([]bool, len(t.Stored))
	for field := range t.Fields {
		for _, at := range t.ColumnsOf(field) {
			compared[at] = compared[at] || secret.Compared(t.Table, field)
		}
	}
	return compared
}

// learn fills in what the database chose for a new row, such as its id.
func (w *Writer) learn(row *entity.Row, stored entity.Tuple) error {
	w.values = w.image(row).Split(w.values)
	for at := len(row.Table.Fields); at < len(w.values); at++ {
		w.values[at] = stored.At(at)
	}
	w.setImage(row, w.values)
	return nil
}

// keyOf spells a stored row's natural key in the buffer key.
func keyOf(t *catalog.Table, stored entity.Tuple, key entity.Tuple) entity.Tuple {
	key = key[:0]
	for _, at := range t.KeyColumns {
		key = key.Append(t.Stored[at].Canonical(stored.At(at)))
	}
	return key
}

// byKey reads at least the rows that have the keys of rows, and passes each of
// those with its position among them.
func (w *Writer) byKey(ctx context.Context, t *catalog.Table, rows []*entity.Row, visit func(i int, stored entity.Tuple) error) error {
	if len(rows) == 0 {
		return nil
	}
	var key entity.Tuple
	position, values := make(map[entity.MapKey]int32, len(rows)), make([]distinct, len(t.KeyColumns))
	for i, row := range rows {
		image := w.image(row)
		key = keyOf(t, image, key)
		position[entity.MapKeyOf(key)] = int32(i)
		for i, at := range t.KeyColumns {
			values[i].add(image.At(at))
		}
	}
	var filters []dialect.Filter
	for i, column := range t.Columns(t.KeyColumns) {
		if searchable(column) {
			filters = append(filters, dialect.Filter{Column: column, Values: values[i].values})
		}
	}
	return w.Tx.Select(ctx, dialect.Query{Table: t.Schema, Columns: t.Stored, Filters: narrow(filters, len(rows))}, func(stored entity.Tuple) error {
		key = keyOf(t, stored, key)
		if i, ours := position[entity.MapKeyOf(key)]; ours {
			return visit(int(i), stored)
		}
		return nil
	})
}

// readBack passes each row with what is stored under its key, which must be one row.
func (w *Writer) readBack(ctx context.Context, t *catalog.Table, rows []*entity.Row, visit func(row *entity.Row, stored entity.Tuple) error) error {
	found := make([]bool, len(rows))
	err := w.byKey(ctx, t, rows, func(i int, stored entity.Tuple) error {
		if found[i] {
			return refused(rows[i], "shared its key with another row")
		}
		found[i] = true
		return visit(rows[i], stored)
	})
	if missing := slices.Index(found, false); err == nil && missing >= 0 {
		return refused(rows[missing], "was not to be found under its key")
	}
	return err
}

// verifyGone catches a trigger that swallows a delete.
func (w *Writer) verifyGone(ctx context.Context, t *catalog.Table, rows []*entity.Row) error {
	// A renamed row may rightly have taken the key, and without an id looks the same.
	if len(w.written[t.Index]) > 0 && !slices.ContainsFunc(t.Identity, func(at int) bool { return !slices.Contains(t.KeyColumns, at) }) {
		return nil
	}
	return w.byKey(ctx, t, rows, func(i int, stored entity.Tuple) error {
		if slices.Equal(appendColumns(nil, stored, t.Identity), appendColumns(nil, w.image(rows[i]), t.Identity)) {
			return refused(rows[i], "was still there after its delete")
		}
		return nil
	})
}
