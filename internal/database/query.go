package database

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// Querier is a database or a transaction on it.
type Querier interface {
	Run(ctx context.Context, query string, args ...any) error
	query(ctx context.Context, into any, query string, args []any) error
}

// All returns the rows of a query written with ? placeholders.
func All[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	var rows []T
	err := q.query(ctx, &rows, query, args)
	return rows, err
}

// One returns the first row of a query, and whether there is one.
func One[T any](ctx context.Context, q Querier, query string, args ...any) (row T, found bool, err error) {
	rows, err := All[T](ctx, q, query, args...)
	if len(rows) == 0 {
		return row, false, err
	}
	return rows[0], true, err
}

func (db *DB) query(ctx context.Context, into any, query string, args []any) error {
	return db.Fault(db.dialect.Alone(ctx, db.DB, func(conn sqlx.ExtContext) error {
		return sqlx.SelectContext(ctx, conn, into, db.Rebind(query), args...)
	}))
}

// Page makes an ordered query skip some rows and return at most n.
func (db *DB) Page(query string, skip, n int) string { return db.dialect.Page(query, skip, n) }

// Page is [DB.Page] within a transaction.
func (tx *Tx) Page(query string, skip, n int) string { return tx.db.Page(query, skip, n) }

// InsertNumbered inserts one row into a table whose column "id" the database fills, and returns that number.
func (tx *Tx) InsertNumbered(ctx context.Context, insert string, args ...any) (int64, error) {
	id, _, err := One[int64](ctx, tx, tx.db.dialect.ReturningID(insert), args...)
	return id, err
}

// ByteLength returns SQL for the size of a binary value.
func (tx *Tx) ByteLength(expression string) string { return tx.db.dialect.ByteLength(expression) }

// Run executes one statement, written with ? placeholders.
func (db *DB) Run(ctx context.Context, query string, args ...any) error {
	_, err := db.RunAndCount(ctx, query, args...)
	return err
}

// RunAndCount executes one statement as [DB.Run] does, and returns how many rows it changed.
func (db *DB) RunAndCount(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = db.dialect.Alone(ctx, db.DB, func(conn sqlx.ExtContext) error {
		result, err := conn.ExecContext(ctx, db.Rebind(query), args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, db.Fault(err)
}

// DeleteSome deletes at most n of the rows of one of Transport's tables that meet a condition.
func (db *DB) DeleteSome(ctx context.Context, table, condition string, n int, args ...any) error {
	return db.Run(ctx, db.dialect.DeleteSome(table, condition, n), args...)
}
