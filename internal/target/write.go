package target

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// batchRows is how many rows go to the database at a time.
const batchRows = 20_000

// WriteError is the failure of one batch of writes.
type WriteError struct {
	// Batch counts the batches written before it.
	Batch int
	// Rows are those of which one failed.
	Rows []*entity.Row
	Err  error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("writing %s: %v", e.Rows[0].Table.Name, e.Err)
}

func (e *WriteError) Unwrap() error { return e.Err }

// Writer writes one plan in one transaction.
type Writer struct {
	Tx   *database.Tx
	Plan *plan.Plan
	// Progress is told how many rows are written.
	Progress func(done, total int)
	// Suspect is a batch that failed before. It is written row by row, to tell which.
	Suspect *WriteError

	batches, done, total int
	// An image is a row as it is now stored. It has Absent where the database
	// chose a value that has not been read back.
	created []entity.Tuple // by row of the bundle
	updated map[*entity.Row]entity.Tuple
	written [][]*entity.Row // by table
	spare   map[*schema.Column]int64
	arena   entity.Arena
	values  []entity.Value
	packed  entity.Tuple
}

// Write runs the plan's steps, then reads the rows back and checks them.
func (w *Writer) Write(ctx context.Context) error {
	defer func() {
		w.arena.Zero()
		clear(w.packed[:cap(w.packed)])
	}()
	w.updated, w.spare = map[*entity.Row]entity.Tuple{}, map[*schema.Column]int64{}
	w.written = make([][]*entity.Row, len(w.Plan.Catalog.Tables))
	rows := 0
	for _, step := range w.Plan.Steps {
		w.total += len(step.Rows)
		for _, row := range step.Rows {
			rows = max(rows, int(row.N)+1)
		}
	}
	w.created = make([]entity.Tuple, rows)
	for i, step := range w.Plan.Steps {
		for rows := range slices.Chunk(step.Rows, batchRows) {
			if err := w.batch(ctx, step, rows); err != nil {
				return err
			}
			w.done += len(rows)
			w.Progress(w.done, w.total)
		}
		if step.Action == plan.Create && slices.ContainsFunc(w.Plan.Steps[i+1:], func(later plan.Step) bool { return needsIDs(later, step.Table) }) {
			if err := w.readBack(ctx, step.Table, step.Rows, w.learn); err != nil {
				return err
			}
		}
	}
	return w.verify(ctx)
}

func needsIDs(step plan.Step, of *catalog.Table) bool {
	return step.Action == plan.Update && step.Table == of || slices.ContainsFunc(step.Fields, func(field int) bool {
		return step.Table.Fields[field].To == of.Table
	})
}

func (w *Writer) image(row *entity.Row) entity.Tuple {
	if row = w.Plan.Stored(row); w.Plan.IsNew(row) {
		return w.created[row.N]
	}
	if image, ok := w.updated[row]; ok {
		return image
	}
	return row.Values
}

func (w *Writer) setImage(row *entity.Row, values []entity.Value) {
	w.packed = w.packed[:0]
	for _, v := range values {
		w.packed = w.packed.Append(v)
	}
	var first bool
	if row = w.Plan.Stored(row); w.Plan.IsNew(row) {
		first, w.created[row.N] = w.created[row.N] == nil, w.arena.Keep(w.packed)
	} else {
		first, w.updated[row] = w.updated[row] == nil, w.arena.Keep(w.packed)
	}
	if first {
		w.written[row.Table.Index] = append(w.written[row.Table.Index], row)
	}
}

// columns returns the positions that a step sets.
func (w *Writer) columns(step plan.Step) []int {
	t := step.Table
	var set []int
	for _, field := range step.Fields {
		set = append(set, t.ColumnsOf(field)...)
	}
	if step.Action == plan.Create {
		set = append(set, t.NewIDColumns...)
		for at, v := range step.Rows[0].Values.Split(nil) { // an undo brings the old ids
			if at >= len(t.Fields) && !v.IsAbsent() && !t.Stored[at].Computed {
				set = append(set, at)
			}
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func (w *Writer) batch(ctx context.Context, step plan.Step, rows []*entity.Row) error {
	t, set := step.Table, w.columns(step)
	b := dialect.Batch{Table: t.Schema, Set: t.Columns(set), Rows: make([]entity.Tuple, len(rows))}
	if step.Action != plan.Create {
		b.Where = t.Columns(t.Identity)
	}
	var arena entity.Arena
	defer arena.Zero()
	for i, row := range rows {
		var was entity.Tuple
		if step.Action != plan.Create {
			was = w.image(row)
		}
		if step.Action != plan.Delete {
			if err := w.compose(ctx, step, row, was); err != nil {
				return err
			}
			w.setImage(row, w.values)
		}
		w.packed = w.packed[:0]
		for _, at := range set {
			w.packed = w.packed.Append(w.values[at])
		}
		if was != nil {
			w.packed = appendColumns(w.packed, was, t.Identity)
		}
		b.Rows[i] = arena.Keep(w.packed)
	}
	size := len(rows)
	if w.Suspect != nil && w.Suspect.Batch == w.batches {
		size = 1
	}
	for all, at := b.Rows, 0; at < len(rows); at += size {
		b.Rows = all[at : at+size]
		if err := w.Tx.Write(ctx, b); err != nil {
			return &WriteError{Batch: w.batches, Rows: rows[at : at+size], Err: err}
		}
	}
	w.batches++
	return nil
}

var absent = entity.Absent()

// compose leaves in w.values the row as a step leaves it.
func (w *Writer) compose(ctx context.Context, step plan.Step, row *entity.Row, was entity.Tuple) (err error) {
	t := step.Table
	if was != nil {
		w.values = was.Split(w.values)
	} else {
		for w.values = row.Values.Split(w.values); len(w.values) < len(t.Stored); {
			w.values = append(w.values, absent)
		}
		for _, at := range t.NewIDColumns {
			if err == nil && w.values[at].IsAbsent() {
				w.values[at], err = w.newID(ctx, t, at)
			}
		}
	}
	for _, field := range step.Fields {
		switch {
		case err != nil:
		case slices.Contains(step.Placeholders, field):
			err = w.placeholder(ctx, t, field)
		case t.Fields[field].To != nil && row.Ref(field) == nil:
			w.clearLink(t, field)
		case t.Fields[field].To == nil && was != nil:
			w.values[field] = row.Values.At(field)
		}
	}
	// References come last, since one may share a column with another that is NULL.
	for i, field := range t.RefFields {
		if ref := row.Refs[i]; ref != nil && slices.Contains(step.Fields, field) && !slices.Contains(step.Placeholders, field) {
			link, image := &t.Links[i], w.image(ref)
			for i, at := range link.Own {
				w.values[at] = image.At(link.Referred[i])
			}
		}
	}
	return err
}

// clearLink makes a reference NULL, and spares the columns that it shares with another.
func (w *Writer) clearLink(t *catalog.Table, field int) {
	link := t.Link(field)
	for i, at := range link.Own {
		shared := slices.ContainsFunc(t.Links, func(other catalog.Link) bool {
			return other.ForeignKey != link.ForeignKey && slices.Contains(other.Own, at)
		})
		if link.Columns[i].Nullable && !shared || w.values[at].IsAbsent() {
			w.values[at] = nil
		}
	}
}

func (w *Writer) newID(ctx context.Context, t *catalog.Table, at int) (entity.Value, error) {
	if t.NewID == catalog.NewMaxPlusOne {
		return w.unusedNumber(ctx, t, at)
	}
	id := uuid.New()
	if t.Stored[at].Type == entity.TypeBinary {
		return entity.Bytes(id[:]), nil
	}
	if strings.Contains(t.Stored[at].Declared, "(32)") { // which has no room for the dashes
		return entity.Text(hex.EncodeToString(id[:])), nil
	}
	return entity.Text(id.String()), nil
}

// unusedNumber is above every value that the column has, or that the plan gives it.
func (w *Writer) unusedNumber(ctx context.Context, t *catalog.Table, at int) (entity.Value, error) {
	column := t.Stored[at]
	if _, known := w.spare[column]; !known {
		largest, err := w.Tx.Max(ctx, t.Schema, column)
		if err != nil {
			return nil, err
		}
		whole := schema.Column{Type: entity.TypeInteger}
		for _, step := range w.Plan.Steps {
			for _, row := range step.Rows {
				if step.Table != t {
					break
				}
				if values := row.Values.Split(nil); at < len(values) && !values[at].IsAbsent() {
					if v, err := whole.Fit(values[at], ""); err == nil {
						largest = max(largest, v.Int())
					}
				}
			}
		}
		w.spare[column] = largest
	}
	w.spare[column]++
	return entity.Int(w.spare[column]), nil
}

// placeholder gives a field a value that clashes with none, for the time being.
func (w *Writer) placeholder(ctx context.Context, t *catalog.Table, field int) (err error) {
	if t.Fields[field].To != nil && t.Link(field).Nullable() {
		w.clearLink(t, field)
		return nil
	}
	for _, at := range t.ColumnsOf(field) {
		switch column := t.Stored[at]; {
		case err != nil:
		case !column.HasSpareValues():
			w.values[at] = nil
		case column.Type == entity.TypeUUID:
			w.values[at] = entity.Text(uuid.NewString())
		case column.Type == entity.TypeText && column.Length > 0:
			w.values[at] = entity.Text(rand.Text()[:min(column.Length, 16)])
		case column.Type == entity.TypeText:
			w.values[at] = entity.Text(rand.Text()[:16])
		case t.Fields[field].To != nil:
			w.spare[column]--
			w.values[at] = entity.Int(w.spare[column])
		default:
			w.values[at], err = w.unusedNumber(ctx, t, at)
		}
	}
	return err
}
