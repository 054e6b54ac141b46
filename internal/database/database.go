// Package database connects to a database of any dialect, runs transactions on
// it and migrates Transport's own tables.
package database

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/database/postgres"
	"transport/internal/database/sqlite"
	"transport/internal/database/sqlserver"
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
	db.SetMaxIdleConns(8)
	if err := db.Check(ctx); err != nil {
		_ = db.Close() // nothing was done on it
		return nil, err
	}
	return db, nil
}

// Check reports whether the database answers.
func (db *DB) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	// A driver may not notice its context on a stalled link.
	answer := make(chan error, 1)
	go func() { answer <- db.PingContext(ctx) }()
	var err error
	select {
	case err = <-answer:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err = db.Fault(err); err == nil || fault.As(err) != nil {
		return err
	}
	_, reason := db.dialect.Explain(err)
	return unavailable(cmp.Or(reason, err.Error())).Because(err)
}

func unavailable(reason string) *fault.Error {
	return fault.New(fault.DatabaseUnavailable, "The database cannot be used: %s. Check the database and its address, then try again.", strings.TrimSuffix(reason, ".")).Retry(30 * time.Second)
}

func dialects(wait time.Duration) map[string]dialect.Dialect {
	return map[string]dialect.Dialect{
		"sqlite": sqlite.Dialect{Wait: wait}, "postgres": postgres.Dialect{Wait: wait}, "sqlserver": sqlserver.Dialect{Wait: wait},
	}
}

func dialectOf(dsn string, wait time.Duration) (dialect.Dialect, error) {
	scheme, _, isURL := strings.Cut(dsn, "://")
	switch {
	case !isURL && !strings.Contains(strings.ToLower(dsn), "password="):
		return dialects(wait)["sqlite"], nil
	case scheme == "postgres", scheme == "postgresql":
		return dialects(wait)["postgres"], nil
	case scheme == "sqlserver":
		return dialects(wait)[scheme], nil
	}
	// The DSN is not repeated, since it may hold a password.
	return nil, fault.New(fault.Usage, "The database's address is of no known kind. Give the path of a SQLite file, postgres://… or sqlserver://….")
}

// Serve readies the database for a server's concurrent use.
func (db *DB) Serve(ctx context.Context) error { return db.Fault(db.dialect.Serve(ctx, db.DB)) }

// Page makes an ordered query skip some rows and return at most n.
func (db *DB) Page(query string, skip, n int) string { return db.dialect.Page(query, skip, n) }

// Fault turns a driver's error into a fault where the user can act on it, and
// returns any other as it is.
func (db *DB) Fault(err error) error {
	if err == nil || fault.As(err) != nil || errors.Is(err, context.Canceled) {
		return err
	}
	switch trouble, reason := db.dialect.Explain(err); trouble {
	case dialect.Busy:
		return fault.New(fault.Busy, "The database is busy with another import or writer. Nothing was changed. Try again in a moment.").Retry(5 * time.Second).Because(err)
	case dialect.Unavailable:
		return unavailable(reason).Because(err)
	case dialect.Denied:
		return fault.New(fault.Forbidden, "The database denied Transport access: %s. Grant the missing right, then try again.", reason).Because(err)
	default:
		return err
	}
}

// Refusal returns the database's reason, if err is its rejection of some data.
func (db *DB) Refusal(err error) (reason string, ok bool) {
	if err == nil {
		return "", false
	}
	trouble, reason := db.dialect.Explain(err)
	return reason, trouble == dialect.Refused
}

// Run executes one statement, written with ? placeholders.
func (db *DB) Run(ctx context.Context, query string, args ...any) error {
	_, err := db.Changed(ctx, query, args...)
	return err
}

// Changed is Run that returns how many rows the statement changed.
func (db *DB) Changed(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := db.ExecContext(ctx, db.Rebind(query), args...)
	if err != nil {
		return 0, db.Fault(err)
	}
	return result.RowsAffected()
}

// DeleteSome deletes at most n of the rows of one of Transport's tables that meet a condition.
func (db *DB) DeleteSome(ctx context.Context, table, condition string, n int, args ...any) error {
	return db.Run(ctx, db.dialect.DeleteSome(table, condition, n), args...)
}

func (db *DB) query(ctx context.Context, into any, query string, args []any) error {
	return db.Fault(db.SelectContext(ctx, into, db.Rebind(query), args...))
}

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

// Dialect returns the name by which [Script] knows the database's kind.
func (db *DB) Dialect() string { return db.dialect.Name() }
