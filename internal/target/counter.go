package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/schema"
)

// counterRow is the row in which an application keeps the last id that it has given out.
type counterRow struct {
	*catalog.Counter
	// where has the columns that find the row, and identity its values in them.
	where    []*schema.Column
	identity entity.Tuple
	last     int64
}

// lead is how far the stored number is ahead of the last id that was given out.
func (c *counterRow) lead() int64 {
	if c.HoldsNext {
		return 1
	}
	return 0
}

func errCounter(counter *catalog.Counter, what string) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: the counter %s.%s, on line %d of the catalog, %s. "+
		"Correct the catalog or that table, then try again.",
		counter.Table.Label(), counter.Column.Name, counter.Line, what)
}

// readCounter returns nil if no row meets the counter's condition.
func readCounter(ctx context.Context, tx *database.Tx, counter *catalog.Counter) (found *counterRow, err error) {
	var tested []*schema.Column
	for _, test := range counter.Where {
		tested = append(tested, counter.Table.Column(test.Column))
	}
	where := counter.Table.PrimaryKey
	if len(where) == 0 {
		where = tested
	}
	if len(where) == 0 {
		where = []*schema.Column{counter.Column}
	}
	columns := slices.Concat([]*schema.Column{counter.Column}, where, tested)
	var problem string
	err = tx.Select(ctx, dialect.Query{Table: counter.Table, Columns: columns}, func(values entity.Tuple) error {
		verdict := counter.Where.Judge(func(name string) entity.Cell {
			column := counter.Table.Column(name)
			return entity.Cell{Value: values.At(slices.Index(columns, column)), Type: column.Type}
		})
		if verdict != entity.Holds {
			return nil
		}
		if found != nil {
			problem = "has a `where` that more than one row meets"
		}
		found = &counterRow{Counter: counter, where: where}
		for i := range where {
			found.identity = found.identity.Append(values.At(1 + i))
		}
		number := schema.Column{Type: entity.TypeInteger, Nullable: true}
		if last, err := number.Fit(values.At(0), ""); err != nil {
			problem = "does not hold a whole number"
		} else if !last.IsNull() {
			found.last = last.Int() - found.lead()
		}
		return nil
	})
	if err == nil && problem != "" {
		err = errCounter(counter, problem)
	}
	return found, err
}

// counterLocks returns a lock for each counter that a plan takes ids from. The application then waits for the
// import's ids to be counted before it takes its own.
func (r *Reader) counterLocks(ctx context.Context, p *plan.Plan) (locks []dialect.RowLock, err error) {
	seen := map[*catalog.Counter]bool{nil: true}
	for _, step := range p.Steps {
		if step.Action != plan.Create || seen[step.Table.Counter] {
			continue
		}
		seen[step.Table.Counter] = true
		counter, err := readCounter(ctx, r.tx, step.Table.Counter)
		if err != nil {
			return nil, err
		}
		if counter != nil {
			column := []*schema.Column{counter.Column}
			locks = append(locks, dialect.RowLock{
				Table:   counter.Table,
				Purpose: dialect.ToUpdate,
				Set:     column,
				Where:   counter.where,
				Rows:    []entity.Tuple{counter.identity},
				Read:    column,
			})
		}
	}
	return locks, nil
}

// underCounter runs what makes a table's ids so that they start above its counter, which it then raises.
// The counter is read anew each time, since other tables and the application's triggers may share it.
func (w *Writer) underCounter(ctx context.Context, table *catalog.Table, makeIDs func() error) error {
	if table.Counter == nil {
		return makeIDs()
	}
	counter, err := readCounter(ctx, w.Tx, table.Counter)
	if err != nil {
		return err
	}
	if counter == nil {
		return makeIDs()
	}
	for _, at := range table.NewIDColumns {
		if err := w.findLastNumber(ctx, table, at); err != nil {
			return err
		}
		w.lastNumber[table.Stored[at]] = max(w.lastNumber[table.Stored[at]], counter.last)
	}
	if err := makeIDs(); err != nil {
		return err
	}
	last := counter.last
	for _, at := range table.NewIDColumns {
		last = max(last, w.lastNumber[table.Stored[at]])
	}
	if last == counter.last {
		return nil
	}
	raised, err := counter.Column.Fit(entity.Int(last+counter.lead()), entity.TypeInteger)
	if err != nil {
		return errCounter(table.Counter, "cannot be raised, since the new id "+err.Error())
	}
	return w.Tx.Write(ctx, dialect.Batch{
		Table: counter.Table,
		Set:   []*schema.Column{counter.Column},
		Where: counter.where,
		Rows:  []entity.Tuple{append(entity.TupleOf(raised), counter.identity...)},
	})
}
