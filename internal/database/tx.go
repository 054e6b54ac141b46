package database

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Tx is a transaction. It is given up at its first error: SQL Server may have
// rolled it back, and would commit each later statement on its own.
type Tx struct {
	// Caveat tells the user that the transaction holds others up, and how to avoid that.
	// It is empty where there is nothing to tell.
	Caveat string

	tx       *sqlx.Tx
	conn     *sqlx.Conn
	db       *DB
	writing  bool
	firstErr error
	// schema is nil until the tables have been inspected.
	schema *schema.Schema
}

// Read runs work on one consistent state of the database.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, reading, work)
}

// Write runs work under the database-wide import lock, and commits unless it fails.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, committing, work)
}

// Rehearse is [DB.Write], except that it always rolls back.
func (db *DB) Rehearse(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, rehearsing, work)
}

// purpose is what a transaction is for.
type purpose int

const (
	reading purpose = iota
	rehearsing
	committing
)

// CommitError is a failure of the commit itself, after which the outcome is known
// only if the database said no.
type CommitError struct{ error }

func (e CommitError) Unwrap() error { return e.error }

// DeferredError is the failure of a check that would otherwise have waited for the commit.
type DeferredError struct{ error }

func (e DeferredError) Unwrap() error { return e.error }

func (db *DB) transact(ctx context.Context, purpose purpose, work func(*Tx) error) error {
	conn, err := db.Connx(ctx)
	if err != nil {
		return db.Fault(err)
	}
	defer conn.Close()
	tx := &Tx{conn: conn, db: db, writing: purpose != reading}
	if tx.writing {
		tx.tx, err = db.dialect.BeginImport(ctx, conn)
	} else {
		tx.tx, tx.Caveat, err = db.dialect.BeginRead(ctx, conn)
	}
	if err != nil {
		return db.Fault(err)
	}
	defer func() { _ = tx.tx.Rollback() }() // After a commit this does nothing.
	if err := work(tx); err != nil {
		return db.Fault(err)
	}
	if tx.firstErr != nil {
		return db.Fault(tx.firstErr)
	}
	if purpose != committing {
		return nil
	}
	if err := tx.tx.Commit(); err != nil {
		// A failed commit can leave the transaction open, so the connection must not be reused.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		return db.Fault(CommitError{error: err})
	}
	return nil
}

// unlessFailed runs a statement unless an earlier one failed, and returns the transaction's first error.
func (tx *Tx) unlessFailed(statement func() error) error {
	if tx.firstErr == nil {
		tx.firstErr = statement()
	}
	return tx.firstErr
}

// Inspect describes every table.
func (db *DB) Inspect(ctx context.Context) (s *schema.Schema, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		s, err = tx.Inspect(ctx)
		return err
	})
	return s, err
}

// Inspect describes every table. It asks the database once, and then remembers the answer.
func (tx *Tx) Inspect(ctx context.Context) (*schema.Schema, error) {
	err := tx.unlessFailed(func() (err error) {
		if tx.schema == nil {
			tx.schema, err = tx.db.dialect.Inspect(ctx, tx.tx)
		}
		return err
	})
	return tx.schema, err
}

// Run executes one statement written with ? placeholders.
func (tx *Tx) Run(ctx context.Context, query string, args ...any) error {
	return tx.exec(ctx, tx.tx.Rebind(query), args...)
}

// exec executes SQL as it is written, without translating placeholders.
func (tx *Tx) exec(ctx context.Context, query string, args ...any) error {
	return tx.unlessFailed(func() error {
		_, err := tx.tx.ExecContext(ctx, query, args...)
		return err
	})
}

func (tx *Tx) query(ctx context.Context, into any, query string, args []any) error {
	return tx.unlessFailed(func() error { return tx.tx.SelectContext(ctx, into, tx.tx.Rebind(query), args...) })
}

// Select passes each row to yield, in a buffer that it then reuses.
func (tx *Tx) Select(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	for _, filter := range q.Filters {
		if len(filter.Values) == 0 {
			return nil // No row can pass this filter.
		}
	}
	q.Lock = q.Lock && tx.writing
	// A reading transaction has a caveat when it has no snapshot, and so must hold its rows.
	q.Hold = tx.Caveat != ""
	return tx.unlessFailed(func() error { return tx.db.dialect.Select(ctx, tx.tx, q, yield) })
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
		if err := tx.db.dialect.CheckDeferred(ctx, tx.conn, tx.tx); err != nil {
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

// Write inserts, updates or deletes a batch of rows.
func (tx *Tx) Write(ctx context.Context, batch dialect.Batch) error {
	if len(batch.Rows) == 0 {
		return nil
	}
	return tx.unlessFailed(func() error { return tx.db.dialect.Write(ctx, tx.tx, batch) })
}
