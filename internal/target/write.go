package target

import (
	"cmp"
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// batchRows is how many rows go to the database at a time.
const batchRows = 20_000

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
	// inserted is set, by Row.N, once a new row's step is done and its id is known.
	inserted []bool
	// triggersHaveRun is set once a table with triggers has been written to.
	triggersHaveRun bool
	// updated holds the current values of the target's rows that were written.
	updated map[*entity.Row]entity.Tuple
	// arena is the memory of both, which is zeroed when the writing ends.
	arena entity.Arena
	// batchArenas take turns, since one batch may be under way while the next is made.
	batchArenas [2]entity.Arena
	// batchUnderWay waits for that one. It is nil if there is none.
	batchUnderWay func() error
	// written lists the created and the updated rows, by table.
	written [][]*entity.Row
	// moved lists the target's rows that get a new parent, by table.
	moved [][]*entity.Row
	// oldRows has the rows from before the writing, in the tables where a trigger's may be looked for.
	oldRows map[*catalog.Table]identities
	// hidden has the rows that a where hides, by table, since one may have the key of a written row.
	hidden map[*entity.Table]identities
	// ignoredValues has those of each row that is made again, in the order of ignoredColumns.
	ignoredValues map[*entity.Row]entity.Tuple
	// lastNumber is the number that was last made up for each column, as an id or a placeholder.
	lastNumber map[*schema.Column]int64
	// blankIDs counts the different numbers that have stood in texts for the ids of rows yet to come.
	blankIDs int64
	// takenTexts has, in lower case, the texts that cannot be placeholders in each short column that needs some.
	takenTexts map[*schema.Column]map[string]bool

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
	if err := w.rememberOldRows(ctx); err != nil {
		return err
	}
	if err := w.readIgnoredValues(ctx); err != nil {
		return err
	}
	if err := w.Tx.WithIndexes(ctx, lookupsOf(w.Plan), func() error { return w.writeSteps(ctx) }); err != nil {
		return err
	}
	if err := w.runAfterApply(ctx); err != nil {
		return err
	}
	// A deferred trigger may change rows too, so it must run before they are read back.
	if err := w.Tx.CheckDeferred(ctx); err != nil {
		return err
	}
	return w.verify(ctx)
}

func (w *Writer) writeSteps(ctx context.Context) error {
	for i, step := range w.Plan.Steps {
		if err := w.makeRoom(ctx, w.Plan.Steps[i:]); err != nil {
			return err
		}
		if err := w.writeStep(ctx, step); err != nil {
			return err
		}
		laterSteps := w.Plan.Steps[i+1:]
		if step.Action == plan.Create && !step.Table.IsList() && needIDs(laterSteps, step.Table) {
			if err := w.readIDs(ctx, step); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) writeStep(ctx context.Context, step plan.Step) (err error) {
	// The failure of a batch that was sent ahead is the cause of any later one.
	defer func() { err = cmp.Or(w.awaitBatch(), err) }()
	for rows := range slices.Chunk(step.Rows, batchRows) {
		if err := w.writeBatch(ctx, step, rows); err != nil {
			return err
		}
		w.rowsDone += len(rows)
		w.Progress(w.rowsDone, w.rowsTotal)
	}
	return nil
}

// readIDs reads what the database chose for the new rows of a step.
func (w *Writer) readIDs(ctx context.Context, step plan.Step) error {
	return w.readBack(ctx, step.Table, step.Rows, func(row *entity.Row, stored entity.Tuple) error {
		w.keepHomeColumns(row, stored)
		w.inserted[row.N] = true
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
	w.inserted = make([]bool, len(w.Plan.Incoming))
	w.updated = map[*entity.Row]entity.Tuple{}
	w.written = make([][]*entity.Row, len(w.Plan.Catalog.Tables))
	for _, step := range w.Plan.Steps {
		if at := step.Table.Index; step.Action != plan.Delete {
			w.written[at] = slices.Grow(w.written[at], len(step.Rows))
		}
	}
	w.moved = movedRows(w.Plan)
	w.hidden = hiddenRows(w.Plan)
	w.takenTexts = map[*schema.Column]map[string]bool{}
	w.lastNumber = map[*schema.Column]int64{}
}

// needIDs reports whether any of steps updates rows of a table, or writes references to them.
func needIDs(steps []plan.Step, table *catalog.Table) bool {
	for _, step := range steps {
		if step.Action == plan.Update && step.Table == table {
			return true
		}
		for _, field := range step.Fields {
			if slices.Contains(step.Table.Fields[field].Targets(), table.Table) {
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
		return w.send(ctx, change{table: step.Table, rows: rows, storedAs: w.currentValues})
	}
}

func (w *Writer) insert(ctx context.Context, step plan.Step, rows []*entity.Row) error {
	err := w.underCounter(ctx, step.Table, func() error {
		for _, row := range rows {
			if err := w.composeValues(ctx, step, row, nil); err != nil {
				return err
			}
			w.setCurrentValues(row, w.values)
		}
		return nil
	})
	if err != nil {
		return err
	}
	insert := change{table: step.Table, rows: rows, set: columnsInserted(step), valuesOf: w.currentValues}
	w.addIgnoredColumns(&insert, step)
	if step.Table.IsList() {
		return w.insertIntoList(ctx, insert)
	}
	if insert.rows, err = w.takeOver(ctx, step, rows); err != nil {
		return err
	}
	return w.sendAhead(ctx, insert)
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
	return w.sendAhead(ctx, change{
		table:    step.Table,
		rows:     rows,
		set:      columnsOfFields(step),
		valuesOf: w.currentValues,
		storedAs: func(row *entity.Row) entity.Tuple { return before[row] },
	})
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
	if step.MadeAgain {
		for field := range table.Fields {
			positions = append(positions, table.ColumnsOf(field)...)
		}
	}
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
