package target

import (
	"context"
	"fmt"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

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

// change is one statement's worth of rows. It is an insert if storedAs is nil, and a delete if set is empty.
type change struct {
	table *catalog.Table
	rows  []*entity.Row
	// set has the positions of the columns to write, and valuesOf gives a row's columns as they are to be.
	set      []int
	valuesOf func(*entity.Row) entity.Tuple
	// storedAs gives a row's columns as they are now, by which it is found.
	storedAs func(*entity.Row) entity.Tuple
	// ignored are further columns that an insert writes, and ignoredOf gives a row's values for them.
	ignored   []*schema.Column
	ignoredOf func(*entity.Row) entity.Tuple
}

// send gives the database a change: at once, or row by row if it is the suspect.
func (w *Writer) send(ctx context.Context, c change) error {
	arena := &w.batchArenas[w.batchesDone%len(w.batchArenas)]
	defer arena.Reset()
	batch := w.batchOf(c, arena)
	if err := w.awaitBatch(); err != nil {
		return err
	}
	size := len(c.rows)
	if w.Suspect != nil && w.Suspect.Batch == w.batchesDone {
		size = 1
	}
	for start := 0; start < len(c.rows); start += size {
		end := start + size
		part := batch
		part.Rows = batch.Rows[start:end]
		if err := w.Tx.Write(ctx, part); err != nil {
			return &WriteError{Batch: w.batchesDone, Rows: c.rows[start:end], Err: err}
		}
	}
	w.noteSent(c)
	return nil
}

// sendAhead is [Writer.send] for one of many batches, of which the next is made ready while the database takes this.
func (w *Writer) sendAhead(ctx context.Context, c change) error {
	if w.Suspect != nil || len(c.rows) < batchRows {
		return w.send(ctx, c)
	}
	arena := &w.batchArenas[w.batchesDone%len(w.batchArenas)]
	batch := w.batchOf(c, arena)
	if err := w.awaitBatch(); err != nil {
		arena.Reset()
		return err
	}
	wait, number := w.Tx.BeginWrite(ctx, batch), w.batchesDone
	w.batchUnderWay = func() error {
		defer arena.Reset()
		if err := wait(); err != nil {
			return &WriteError{Batch: number, Rows: c.rows, Err: err}
		}
		return nil
	}
	w.noteSent(c)
	return nil
}

// awaitBatch returns what came of the batch that was sent ahead, if there is one.
func (w *Writer) awaitBatch() error {
	underWay := w.batchUnderWay
	if w.batchUnderWay = nil; underWay == nil {
		return nil
	}
	return underWay()
}

func (w *Writer) noteSent(c change) {
	w.batchesDone++
	w.followOldRows(c)
	w.triggersHaveRun = w.triggersHaveRun || c.table.Schema.HasTriggers
}

func (w *Writer) batchOf(c change, arena *entity.Arena) dialect.Batch {
	batch := dialect.Batch{Table: c.table.Schema, Set: c.table.Columns(c.set), Rows: make([]entity.Tuple, len(c.rows))}
	batch.Set = append(batch.Set, c.ignored...)
	batch.InOrder = c.storedAs == nil && c.table.IsList()
	if c.storedAs != nil {
		batch.Where = c.table.Columns(c.table.Identity)
	}
	for i, row := range c.rows {
		w.packed = w.packed[:0]
		if len(c.set) > 0 {
			w.values = c.valuesOf(row).Split(w.values)
		}
		for _, at := range c.set {
			w.packed = w.packed.Append(w.values[at])
		}
		if len(c.ignored) > 0 {
			w.packed = append(w.packed, c.ignoredOf(row)...)
		}
		if c.storedAs != nil {
			w.packed = appendColumns(w.packed, c.storedAs(row), c.table.Identity)
		}
		batch.Rows[i] = arena.Keep(w.packed)
	}
	return batch
}
