package target

import (
	"context"
	"fmt"
	"slices"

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
	// Suspect is a batch that failed before. It is written row by row, to tell which row is refused.
	Suspect *WriteError
	// Altered is filled in by the read-back.
	Altered []plan.Alteration

	batchesDone int
	rowsDone    int
	rowsTotal   int

	// created holds the current values of the new rows, by Row.N.
	created []entity.Tuple
	// updated holds the current values of the target's rows that were written.
	updated map[*entity.Row]entity.Tuple
	// arena is the memory of both, which is zeroed when the writing ends.
	arena entity.Arena
	// written lists the created and the updated rows, by table.
	written [][]*entity.Row
	// lastNumber is the number that was last made up for each column, as an id or a placeholder.
	lastNumber map[*schema.Column]int64

	// values and packed are buffers for the row at hand, so that no row needs an allocation.
	values []entity.Value
	packed entity.Tuple
}

// Write runs the plan's steps, then reads the rows back and checks them.
func (w *Writer) Write(ctx context.Context) error {
	defer func() {
		w.arena.Zero()
		clear(w.packed[:cap(w.packed)])
	}()
	w.prepare()
	for i, step := range w.Plan.Steps {
		for rows := range slices.Chunk(step.Rows, batchRows) {
			if err := w.writeBatch(ctx, step, rows); err != nil {
				return err
			}
			w.rowsDone += len(rows)
			w.Progress(w.rowsDone, w.rowsTotal)
		}
		laterSteps := w.Plan.Steps[i+1:]
		if step.Action == plan.Create && needIDs(laterSteps, step.Table) {
			if err := w.readIDs(ctx, step); err != nil {
				return err
			}
		}
	}
	// A deferred trigger may change rows too, so it must run before they are read back.
	if err := w.Tx.CheckDeferred(ctx); err != nil {
		return err
	}
	return w.verify(ctx)
}

// readIDs reads what the database chose for the new rows of a step.
func (w *Writer) readIDs(ctx context.Context, step plan.Step) error {
	return w.readBack(ctx, step.Table, step.Rows, func(row *entity.Row, stored entity.Tuple) error {
		w.keepHomeColumns(row, stored)
		return nil
	})
}

// prepare counts the plan's rows, and makes room for what is remembered of them.
func (w *Writer) prepare() {
	rowNumbers := 0
	for _, step := range w.Plan.Steps {
		w.rowsTotal += len(step.Rows)
		for _, row := range step.Rows {
			rowNumbers = max(rowNumbers, int(row.N)+1)
		}
	}
	w.created = make([]entity.Tuple, rowNumbers)
	w.updated = map[*entity.Row]entity.Tuple{}
	w.written = make([][]*entity.Row, len(w.Plan.Catalog.Tables))
	w.lastNumber = map[*schema.Column]int64{}
}

// needIDs reports whether any of steps updates rows of a table, or writes references to them.
func needIDs(steps []plan.Step, table *catalog.Table) bool {
	for _, step := range steps {
		if step.Action == plan.Update && step.Table == table {
			return true
		}
		for _, field := range step.Fields {
			if step.Table.Fields[field].To == table.Table {
				return true
			}
		}
	}
	return false
}

// writeBatch writes some of the rows of a step.
func (w *Writer) writeBatch(ctx context.Context, step plan.Step, rows []*entity.Row) error {
	switch step.Action {
	case plan.Create:
		return w.insert(ctx, step, rows)
	case plan.Update:
		return w.update(ctx, step, rows)
	default:
		return w.send(ctx, step.Table, nil, rows, w.currentValues)
	}
}

func (w *Writer) insert(ctx context.Context, step plan.Step, rows []*entity.Row) error {
	for _, row := range rows {
		if err := w.composeValues(ctx, step, row, nil); err != nil {
			return err
		}
		w.setCurrentValues(row, w.values)
	}
	rows, err := w.takeOver(ctx, step, rows)
	if err != nil {
		return err
	}
	return w.send(ctx, step.Table, columnsInserted(step), rows, nil)
}

func (w *Writer) update(ctx context.Context, step plan.Step, rows []*entity.Row) error {
	before := make(map[*entity.Row]entity.Tuple, len(rows))
	for _, row := range rows {
		before[row] = w.currentValues(row)
		if err := w.composeValues(ctx, step, row, before[row]); err != nil {
			return err
		}
		w.setCurrentValues(row, w.values)
	}
	storedAs := func(row *entity.Row) entity.Tuple { return before[row] }
	return w.send(ctx, step.Table, columnsOfFields(step), rows, storedAs)
}

// columnsOfFields returns the positions of the columns that hold a step's fields.
func columnsOfFields(step plan.Step) []int {
	var positions []int
	for _, field := range step.Fields {
		positions = append(positions, step.Table.ColumnsOf(field)...)
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// columnsInserted adds to those the ids that the database does not make.
func columnsInserted(step plan.Step) []int {
	table := step.Table
	positions := append(columnsOfFields(step), table.NewIDColumns...)
	// The rows of an undo bring their old ids, in the columns that follow the fields.
	for at, v := range step.Rows[0].Values.Split(nil) {
		staysHome := at >= len(table.Fields)
		if staysHome && !v.IsAbsent() && !table.Stored[at].Computed {
			positions = append(positions, at)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// send gives the database a batch of rows: at once, or row by row if it is the suspect.
// It is an insert if storedAs is nil, and a delete if set is empty.
func (w *Writer) send(
	ctx context.Context, table *catalog.Table, set []int, rows []*entity.Row, storedAs func(*entity.Row) entity.Tuple,
) error {
	var arena entity.Arena
	defer arena.Zero()
	batch := w.batchOf(&arena, table, set, rows, storedAs)
	size := len(rows)
	if w.Suspect != nil && w.Suspect.Batch == w.batchesDone {
		size = 1
	}
	for start := 0; start < len(rows); start += size {
		end := start + size
		part := batch
		part.Rows = batch.Rows[start:end]
		if err := w.Tx.Write(ctx, part); err != nil {
			return &WriteError{Batch: w.batchesDone, Rows: rows[start:end], Err: err}
		}
	}
	w.batchesDone++
	return nil
}

// batchOf packs rows: their current values at the positions in set, and then the identity of each as it is stored.
func (w *Writer) batchOf(
	arena *entity.Arena, table *catalog.Table, set []int, rows []*entity.Row, storedAs func(*entity.Row) entity.Tuple,
) dialect.Batch {
	batch := dialect.Batch{Table: table.Schema, Set: table.Columns(set), Rows: make([]entity.Tuple, len(rows))}
	if storedAs != nil {
		batch.Where = table.Columns(table.Identity)
	}
	for i, row := range rows {
		w.values = w.currentValues(row).Split(w.values)
		w.packed = w.packed[:0]
		for _, at := range set {
			w.packed = w.packed.Append(w.values[at])
		}
		if storedAs != nil {
			w.packed = appendColumns(w.packed, storedAs(row), table.Identity)
		}
		batch.Rows[i] = arena.Keep(w.packed)
	}
	return batch
}
