package database

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

func (tx *Tx) withConn() dialect.Tx { return dialect.Tx{Tx: tx.tx, Conn: tx.conn} }

// Select passes each row to yield, in a buffer that it then reuses.
func (tx *Tx) Select(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	if tx.journal != nil {
		return tx.selectIntoJournal(ctx, q, yield)
	}
	return tx.selectRows(ctx, q, yield)
}

func (tx *Tx) selectRows(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	for _, filter := range q.Filters {
		if len(filter.Values) == 0 {
			return nil // No row can pass this filter.
		}
	}
	if concealed := q.Table.Concealments(q.Columns); len(concealed) > 0 {
		return ErrConcealed(concealed)
	}
	// A reading transaction has a caveat when it has no snapshot, and so must hold its rows.
	q.Hold = q.Hold || tx.Caveat != ""
	return tx.unlessFailed(func() error { return tx.db.dialect.Select(ctx, tx.withConn(), q, yield) })
}

// Lock takes the row locks of an import that has written nothing yet, as [dialect.Dialect] describes.
func (tx *Tx) Lock(ctx context.Context, locks []dialect.RowLock, found dialect.LockedRow) error {
	return tx.unlessFailed(func() error { return tx.db.dialect.Lock(ctx, tx.tx, locks, found) })
}

// GiveWay runs an import's writes so that a deadlock ends them as busy, and spares the application.
func (tx *Tx) GiveWay(ctx context.Context, writes func() error) error {
	watcher, mustWatch := tx.db.dialect.(dialect.DeadlockWatcher)
	if !mustWatch {
		return writes()
	}
	var session int
	err := tx.unlessFailed(func() (err error) {
		session, err = watcher.Session(ctx, tx.tx)
		return err
	})
	if err != nil {
		return err
	}
	return watcher.GiveWay(ctx, tx.db.DB, session, writes)
}

// WithIndexes runs an import's writes with an index for each lookup that lacks one, where the dialect can make
// those. They are gone again when it returns, or once the transaction is rolled back.
func (tx *Tx) WithIndexes(ctx context.Context, lookups []dialect.Lookup, writes func() error) error {
	indexer, canIndex := tx.db.dialect.(dialect.Indexer)
	if !canIndex {
		return writes()
	}
	var drops []string
	for _, lookup := range lookups {
		err := tx.unlessFailed(func() error {
			drop, err := indexer.IndexForAWhile(ctx, tx.tx, lookup)
			if drop != "" {
				drops = append(drops, drop)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := writes(); err != nil {
		return err
	}
	for _, drop := range drops {
		if err := tx.exec(ctx, drop); err != nil {
			return err
		}
	}
	return nil
}

// Fold returns, for each text, the position of the first that the column's
// collation holds equal to it.
func (tx *Tx) Fold(ctx context.Context, column *schema.Column, texts []entity.Value) (first []int, err error) {
	err = tx.unlessFailed(func() error {
		first, err = tx.db.dialect.Fold(ctx, tx.tx, column, texts)
		return err
	})
	return first, err
}

// Keeps reports of each value, none of them NULL, whether the column's type and code page hold all of it.
func (tx *Tx) Keeps(ctx context.Context, column *schema.Column, values []entity.Value) (kept []bool, err error) {
	if column.Narrowing == "" {
		return slices.Repeat([]bool{true}, len(values)), nil
	}
	err = tx.unlessFailed(func() error {
		kept, err = tx.db.dialect.Keeps(ctx, tx.tx, column, values)
		return err
	})
	return kept, err
}

// CheckDeferred runs now the constraints and triggers that wait for the commit.
func (tx *Tx) CheckDeferred(ctx context.Context) error {
	return tx.unlessFailed(func() error {
		if err := tx.db.dialect.CheckDeferred(ctx, tx.withConn()); err != nil {
			return DeferredError{error: err}
		}
		return nil
	})
}

// Max returns the largest value of a column of numbers, or 0.
func (tx *Tx) Max(ctx context.Context, table *schema.Table, column *schema.Column) (int64, error) {
	largest := "COALESCE(MAX(" + tx.db.dialect.Quote(column.Name) + "), 0)"
	return tx.selectNumber(ctx, "SELECT CAST("+largest+" AS BIGINT) FROM "+tx.db.dialect.Table(table))
}

// Count returns how many rows a table has. Given a column, it counts only the rows where that is NULL.
func (tx *Tx) Count(ctx context.Context, table *schema.Table, nullColumn *schema.Column) (int64, error) {
	query := "SELECT COUNT(*) FROM " + tx.db.dialect.Table(table)
	if nullColumn != nil {
		query += " WHERE " + tx.db.dialect.Quote(nullColumn.Name) + " IS NULL"
	}
	return tx.selectNumber(ctx, query)
}

func (tx *Tx) selectNumber(ctx context.Context, query string) (int64, error) {
	// The result is read to its end, since an error may follow the one row.
	var numbers []int64
	if err := tx.unlessFailed(func() error { return tx.tx.SelectContext(ctx, &numbers, query) }); err != nil {
		return 0, err
	}
	return numbers[0], nil
}

// BeginWrite is [Tx.Write] in the background. Any later statement runs after it, and fails if it has.
func (tx *Tx) BeginWrite(ctx context.Context, batch dialect.Batch) (wait func() error) {
	begun, done := make(chan struct{}), make(chan error, 1)
	go func() {
		signal := sync.OnceFunc(func() { close(begun) })
		defer signal()
		defer func() {
			// Nobody else could catch a panic here, and it would end the server.
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		done <- tx.unlessFailed(func() error {
			signal()
			return tx.db.dialect.Write(ctx, tx.withConn(), batch)
		})
	}()
	<-begun
	return func() error { return <-done }
}

// Write inserts, updates or deletes a batch of rows.
func (tx *Tx) Write(ctx context.Context, batch dialect.Batch) error {
	if len(batch.Rows) == 0 {
		return nil
	}
	return tx.unlessFailed(func() error { return tx.db.dialect.Write(ctx, tx.withConn(), batch) })
}
