// Package database connects to a database of any dialect, runs transactions on
// it and migrates Transport's own tables.
package database

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/database/sqlite"
	"transport/internal/fault"
)

// DB is an open database.
type DB struct {
	*sqlx.DB
	// Name is the database's own name, or its file's.
	Name    string
	dialect dialect.Dialect
}

// Options say how to open a database.
type Options struct {
	Access dialect.Access
	// Wait is how long a writer waits for another before it answers busy.
	// Zero means ten seconds.
	Wait time.Duration
}

// Open connects to the database that dsn names and checks that it answers.
func Open(ctx context.Context, dsn string, options Options) (*DB, error) {
	if options.Wait == 0 {
		options.Wait = 10 * time.Second
	}
	d, err := dialectOf(dsn, options.Wait)
	if err != nil {
		return nil, err
	}
	pool, name, err := d.Open(dsn, options.Access)
	if err != nil {
		return nil, err
	}
	db := &DB{DB: pool, Name: name, dialect: d}
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(db.Fault(err), db.Close())
	}
	return db, nil
}

func dialectOf(dsn string, wait time.Duration) (dialect.Dialect, error) {
	if strings.Contains(dsn, "://") {
		// The DSN is not repeated, since it may hold a password.
		return nil, fault.New(fault.Usage, "That kind of database is not supported. Give the path of a SQLite file.")
	}
	return sqlite.Dialect{BusyTimeout: int(wait.Milliseconds())}, nil
}

// Serve readies the database for a server's concurrent use.
func (db *DB) Serve(ctx context.Context) error { return db.Fault(db.dialect.Serve(ctx, db.DB)) }

// Limit makes an ordered query return at most n rows.
func (db *DB) Limit(query string, n int) string { return db.dialect.Limit(query, n) }

// Fault turns a driver's error into a fault where the user can act on it, and
// returns any other as it is.
func (db *DB) Fault(err error) error {
	if err == nil || fault.As(err) != nil {
		return err
	}
	switch trouble, reason := db.dialect.Explain(err); trouble {
	case dialect.Busy:
		return fault.New(fault.Busy, "The database is busy with another import or writer. Nothing was changed. Try again in a moment.").Retry(5 * time.Second).Because(err)
	case dialect.Unavailable:
		return fault.New(fault.DatabaseUnavailable, "The database cannot be used: %s. Check the database and its address, then try again.", reason).Retry(30 * time.Second).Because(err)
	case dialect.Denied:
		return fault.New(fault.Forbidden, "The database denied Transport access: %s. Grant the missing right, then try again.", reason).Because(err)
	default:
		return err
	}
}

// Refusal returns the database's reason, if err is its rejection of some data.
func (db *DB) Refusal(err error) (reason string, ok bool) {
	trouble, reason := db.dialect.Explain(err)
	return reason, trouble == dialect.Refused
}

// Run executes one statement, written with ? placeholders, and returns how many
// rows it changed.
func (db *DB) Run(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := db.ExecContext(ctx, db.Rebind(query), args...)
	if err != nil {
		return 0, db.Fault(err)
	}
	return result.RowsAffected()
}

// Querier is a database or a transaction on it.
type Querier interface {
	sqlx.QueryerContext
	Rebind(query string) string
	Fault(err error) error
}

// All returns the rows of a query written with ? placeholders.
func All[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	var rows []T
	err := sqlx.SelectContext(ctx, q, &rows, q.Rebind(query), args...)
	return rows, q.Fault(err)
}

// One returns the first row of a query, and whether there is one.
func One[T any](ctx context.Context, q Querier, query string, args ...any) (row T, found bool, err error) {
	rows, err := All[T](ctx, q, query, args...)
	if len(rows) == 0 {
		return row, false, err
	}
	return rows[0], true, err
}
