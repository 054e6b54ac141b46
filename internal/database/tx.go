package database

import (
	"context"
	"database/sql/driver"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Tx is a transaction. It is given up at its first error: SQL Server may have
// rolled it back, and would commit each later statement on its own.
type Tx struct {
	// Caveat says how the transaction may hold others up, where the user could help it.
	Caveat  string
	tx      *sqlx.Tx
	db      *DB
	writing bool
	failed  error
	schema  *schema.Schema
}

// Read runs work on one consistent state of the database.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, false, work)
}

// Write runs work under the database-wide import lock, and commits unless it fails.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, true, work)
}

// CommitError is a failure of the commit itself, after which the outcome is known
// only if the database said no.
type CommitError struct{ error }

func (e CommitError) Unwrap() error { return e.error }

func (db *DB) transact(ctx context.Context, writing bool, work func(*Tx) error) error {
	conn, err := db.Connx(ctx)
	if err != nil {
		return db.Fault(err)
	}
	defer conn.Close()
	tx := &Tx{db: db, writing: writing}
	if writing {
		tx.tx, err = db.dialect.BeginImport(ctx, conn)
	} else {
		tx.tx, tx.Caveat, err = db.dialect.BeginRead(ctx, conn)
	}
	if err != nil {
		return db.Fault(err)
	}
	defer func() { _ = tx.tx.Rollback() }() // a no-op once committed
	if err := work(tx); err != nil {
		return db.Fault(err)
	}
	if tx.failed != nil || !writing {
		return db.Fault(tx.failed)
	}
	if err := tx.tx.Commit(); err != nil {
		// A failed commit can leave the transaction open, so the connection must not be reused.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		return db.Fault(CommitError{err})
	}
	return nil
}

func (tx *Tx) do(statement func() error) error {
	if tx.failed == nil {
		tx.failed = statement()
	}
	return tx.failed
}

// Inspect describes every table.
func (db *DB) Inspect(ctx context.Context) (s *schema.Schema, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		s, err = tx.Inspect(ctx)
		return err
	})
	return s, err
}

// Inspect describes every table, as it first found them.
func (tx *Tx) Inspect(ctx context.Context) (*schema.Schema, error) {
	err := tx.do(func() (err error) {
		if tx.schema == nil {
			tx.schema, err = tx.db.dialect.Inspect(ctx, tx.tx)
		}
		return err
	})
	return tx.schema, err
}

// Run executes one statement written with ? placeholders.
func (tx *Tx) Run(ctx context.Context, query string, args ...any) error {
	return tx.do(func() error {
		_, err := tx.tx.ExecContext(ctx, tx.tx.Rebind(query), args...)
		return err
	})
}

func (tx *Tx) query(ctx context.Context, into any, query string, args []any) error {
	return tx.do(func() error { return tx.tx.SelectContext(ctx, into, tx.tx.Rebind(query), args...) })
}

// Select passes each row to yield, in a buffer that it then reuses.
func (tx *Tx) Select(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	for _, f := range q.Filters {
		if len(f.Values) == 0 {
			return nil
		}
	}
	q.Lock, q.Hold = q.Lock && tx.writing, tx.Caveat != ""
	return tx.do(func() error { return tx.db.dialect.Select(ctx, tx.tx, q, yield) })
}

// Fold returns, for each text, the position of the first that the column's
// collation holds equal to it.
func (tx *Tx) Fold(ctx context.Context, column *schema.Column, texts []entity.Value) (first []int, err error) {
	err = tx.do(func() error {
		first, err = tx.db.dialect.Fold(ctx, tx.tx, column, texts)
		return err
	})
	return first, err
}

// Max returns the largest value of a column of numbers, or 0.
func (tx *Tx) Max(ctx context.Context, table *schema.Table, column *schema.Column) (int64, error) {
	d := tx.db.dialect
	return tx.number(ctx, "SELECT CAST(COALESCE(MAX("+d.Quote(column.Name)+"), 0) AS BIGINT) FROM "+d.Table(table))
}

// Count returns how many rows a table has where a column, if one is given, is NULL.
func (tx *Tx) Count(ctx context.Context, table *schema.Table, null *schema.Column) (int64, error) {
	query := "SELECT COUNT(*) FROM " + tx.db.dialect.Table(table)
	if null != nil {
		query += " WHERE " + tx.db.dialect.Quote(null.Name) + " IS NULL"
	}
	return tx.number(ctx, query)
}

func (tx *Tx) number(ctx context.Context, query string) (int64, error) {
	var numbers []int64 // read to the end, since an error may follow the row
	if err := tx.do(func() error { return tx.tx.SelectContext(ctx, &numbers, query) }); err != nil {
		return 0, err
	}
	return numbers[0], nil
}

// Write inserts, updates or deletes a batch of rows.
func (tx *Tx) Write(ctx context.Context, batch dialect.Batch) error {
	if len(batch.Rows) == 0 {
		return nil
	}
	return tx.do(func() error { return tx.db.dialect.Write(ctx, tx.tx, batch) })
}
