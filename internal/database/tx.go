package database

import (
	"context"
	"database/sql/driver"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Tx is a transaction. After any error it must be given up.
type Tx struct {
	*sqlx.Tx
	db      *DB
	writing bool
}

// Read runs work on one consistent state of the database.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, false, work)
}

// Write runs work under the database-wide import lock, and commits unless it
// fails. The rows that it selects stay locked until then.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, true, work)
}

func (db *DB) transact(ctx context.Context, writing bool, work func(*Tx) error) error {
	conn, err := db.Connx(ctx)
	if err != nil {
		return db.Fault(err)
	}
	defer conn.Close()
	begin := db.dialect.BeginRead
	if writing {
		begin = db.dialect.BeginImport
	}
	tx, err := begin(ctx, conn)
	if err != nil {
		return db.Fault(err)
	}
	defer func() { _ = tx.Rollback() }() // a no-op once committed
	if err := work(&Tx{Tx: tx, db: db, writing: writing}); err != nil || !writing {
		return db.Fault(err)
	}
	if err := tx.Commit(); err != nil {
		// A failed commit can leave the transaction open, so the connection must not be reused.
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		return db.Fault(err)
	}
	return nil
}

// Inspect describes every table.
func (db *DB) Inspect(ctx context.Context) (s *schema.Schema, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		s, err = tx.Inspect(ctx)
		return err
	})
	return s, err
}

// Fault is [DB.Fault].
func (tx *Tx) Fault(err error) error { return tx.db.Fault(err) }

// Run executes one statement written with ? placeholders.
func (tx *Tx) Run(ctx context.Context, query string, args ...any) error {
	_, err := tx.ExecContext(ctx, tx.Rebind(query), args...)
	return err
}

// Inspect describes every table.
func (tx *Tx) Inspect(ctx context.Context) (*schema.Schema, error) {
	return tx.db.dialect.Inspect(ctx, tx.Tx)
}

// Select passes each row to yield, in a buffer that it then reuses.
func (tx *Tx) Select(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	for _, f := range q.Filters {
		if len(f.Values) == 0 {
			return nil
		}
	}
	q.Lock = tx.writing && !q.Count
	return tx.db.dialect.Select(ctx, tx.Tx, q, yield)
}

// Fold returns, for each text, the position of the first that the column's
// collation holds equal to it.
func (tx *Tx) Fold(ctx context.Context, column *schema.Column, texts []entity.Value) ([]int, error) {
	return tx.db.dialect.Fold(ctx, tx.Tx, column, texts)
}

// Max returns the largest value of an integer column, or 0.
func (tx *Tx) Max(ctx context.Context, table *schema.Table, column *schema.Column) (int64, error) {
	return tx.db.dialect.Max(ctx, tx.Tx, table, column)
}

// Write inserts, updates or deletes a batch of rows.
func (tx *Tx) Write(ctx context.Context, batch dialect.Batch) error {
	return tx.db.dialect.Write(ctx, tx.Tx, batch)
}
