package postgres

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// PostgreSQL ends a deadlock by aborting whoever finds it, which is often the application. So an import
// never queues for a row. It takes the rows that are free, asks again for the others, and lets go of
// them all if that takes long, since their holders may be waiting for the import.

// beforeRowLocks is the savepoint to which an import goes back to let go of its rows.
const beforeRowLocks = "before_row_locks"

const (
	// holdTime is how long an import keeps some of its rows while it asks for the others.
	holdTime = 200 * time.Millisecond
	// askInterval is the pause before it asks again.
	askInterval = 10 * time.Millisecond
	// attemptsBeforeTables is how often it fails before it tries to lock the contested tables.
	attemptsBeforeTables = 3
)

// Lock implements dialect.Dialect.
func (d Dialect) Lock(ctx context.Context, tx *sqlx.Tx, locks []dialect.RowLock, found dialect.LockedRow) error {
	deadline := time.Now().Add(d.Wait)
	for attempt := 1; ; attempt++ {
		contested, err := d.lockRows(ctx, tx, locks, found)
		if err != nil || len(contested) == 0 {
			return err
		}
		if _, err := tx.ExecContext(ctx, "ROLLBACK TO "+beforeRowLocks); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return dialect.ErrRowsInUse
		}
		// The pause lets the application catch up. Its length varies, so as not to keep step with a timer.
		if err := pause(ctx, holdTime+rand.N(holdTime)); err != nil { //nolint:gosec // It guards no secret.
			return err
		}
		if attempt%attemptsBeforeTables == 0 {
			if err := d.tryTables(ctx, tx, contested); err != nil {
				return err
			}
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lockRows makes one attempt, and returns the tables in which others kept rows from it.
func (d Dialect) lockRows(
	ctx context.Context, tx *sqlx.Tx, locks []dialect.RowLock, found dialect.LockedRow,
) (contested []*schema.Table, err error) {
	wanted := make([][]int, len(locks))
	for i, lock := range locks {
		wanted[i] = lock.AllRows()
	}
	var giveUp time.Time
	for {
		contested = nil
		for i, lock := range locks {
			tell := func(row int, values entity.Tuple) { found(i, row, values) }
			if wanted[i], err = d.takeFree(ctx, tx, lock, wanted[i], tell); err != nil {
				return nil, err
			}
			if len(wanted[i]) > 0 && !slices.Contains(contested, lock.Table) {
				contested = append(contested, lock.Table)
			}
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(holdTime)
		}
		if len(contested) == 0 || time.Now().After(giveUp) {
			return contested, nil
		}
		if err := pause(ctx, askInterval); err != nil {
			return nil, err
		}
	}
}

// takeFree locks those of the wanted rows that nobody holds, and returns the others that still exist.
func (d Dialect) takeFree(
	ctx context.Context, tx *sqlx.Tx, lock dialect.RowLock, wanted []int, tell func(int, entity.Tuple),
) (held []int, err error) {
	clause := " FOR " + strength(lock) + " OF t SKIP LOCKED"
	skipped, err := d.selectRows(ctx, tx, lock, wanted, clause, tell)
	if err != nil {
		return nil, err
	}
	gone, err := d.selectRows(ctx, tx, lock, skipped, "", func(row int, _ entity.Tuple) { held = append(held, row) })
	for _, row := range gone {
		tell(row, nil)
	}
	slices.Sort(held)
	return slices.Compact(held), err
}

// selectRows passes some of a lock's rows to yield, and returns those that the query did not give.
func (d Dialect) selectRows(
	ctx context.Context, tx *sqlx.Tx, lock dialect.RowLock, wanted []int, clause string, yield func(int, entity.Tuple),
) (missing []int, err error) {
	columns := dialect.List(lock.Read, ", ", func(_ int, c *schema.Column) string {
		return readAsSQL("t."+dialect.Quote(c.Name), c)
	})
	numbered := append(slices.Clip(lock.Where), &schema.Column{})
	const rowsPerQuery = 20_000
	for chunk := range slices.Chunk(wanted, rowsPerQuery) {
		for _, group := range groupByNulls(lock.Numbered(chunk), 0, len(lock.Where)) {
			query := fmt.Sprintf("SELECT v.c%d::int, %s FROM %s t JOIN %s ON %s%s", len(lock.Where), columns,
				d.Table(lock.Table), unnestSQL(numbered), group.matchSQL(lock.Where, 0), clause)
			rows, err := tx.QueryContext(ctx, query, arraysOf(group.rows, len(numbered))...)
			if err != nil {
				return nil, err
			}
			positions := make([]int, len(group.rows))
			for i, row := range group.rows {
				positions[i] = int(row.At(len(lock.Where)).Int())
			}
			lacking, err := dialect.ScanNumbered(rows, lock.Read, dialect.Decode, positions, yield)
			if err != nil {
				return nil, err
			}
			missing = append(missing, lacking...)
		}
	}
	slices.Sort(missing)
	return missing, nil
}

// strength returns the lock that the server would take for the write itself, so that this never has to wait.
// Only the strongest holds up an insert that refers to the row.
func strength(lock dialect.RowLock) string {
	switch {
	case lock.Purpose == dialect.ToRefer:
		return "KEY SHARE"
	case lock.Purpose == dialect.ToUpdate && !changesKey(lock.Table, lock.Set):
		return "NO KEY UPDATE"
	default:
		return "UPDATE"
	}
}

// changesKey reports whether an update may change a column that a foreign key could refer to. The server
// counts every whole unique index on plain columns, whether or not one does.
func changesKey(table *schema.Table, set []*schema.Column) bool {
	mayChange := func(c *schema.Column) bool { return c.Computed || slices.Contains(set, c) }
	return slices.ContainsFunc(table.Uniques, func(unique *schema.Unique) bool {
		isPlain := !unique.OmitsNulls && !slices.Contains(unique.Collations, caseFolding)
		return isPlain && slices.ContainsFunc(unique.Columns, mayChange)
	})
}

// tablesSQL waits for each table so briefly that it ends before anyone in the queue looks for a deadlock.
const tablesSQL = `SELECT set_config('lock_timeout', greatest(1, least(setting::int, 1000) / %d)::text, true)
	FROM pg_settings WHERE name = 'deadlock_timeout';
	LOCK TABLE %s IN %s MODE;`

func (d Dialect) lockTablesSQL(tables []*schema.Table, mode string) string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = d.Table(table)
	}
	return fmt.Sprintf(tablesSQL, 2*len(tables), strings.Join(names, ", "), mode) + d.waitsSQL()
}

// tryTables is for an application that never leaves all the rows free at once. A table's lock lets its
// running transactions end, and has the next ones wait before they hold a row. Plain reads go on.
func (d Dialect) tryTables(ctx context.Context, tx *sqlx.Tx, tables []*schema.Table) error {
	_, err := tx.ExecContext(ctx, d.lockTablesSQL(tables, "EXCLUSIVE"))
	if err == nil {
		return nil
	}
	// A role that has rights on columns alone may not lock a table.
	if kind, _ := d.Explain(err); kind == dialect.Busy || kind == dialect.Denied {
		_, err = tx.ExecContext(ctx, "ROLLBACK TO "+beforeRowLocks)
	}
	return err
}
