// Package database connects to a database of any dialect, runs transactions on
// it and migrates Transport's own tables.
package database

import (
	"cmp"
	"context"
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
		_ = db.Close() // Nothing was written, so a failure to close loses nothing.
		return nil, err
	}
	return db, nil
}

func dialectsByName(wait time.Duration) map[string]dialect.Dialect {
	return map[string]dialect.Dialect{
		"sqlite":    sqlite.Dialect{Wait: wait},
		"postgres":  postgres.Dialect{Wait: wait},
		"sqlserver": sqlserver.Dialect{Wait: wait},
	}
}

func dialectOf(dsn string, wait time.Duration) (dialect.Dialect, error) {
	dialects := dialectsByName(wait)
	scheme, _, isURL := strings.Cut(dsn, "://")
	isFilePath := !isURL && !strings.Contains(strings.ToLower(dsn), "password=")
	switch {
	case isFilePath:
		return dialects["sqlite"], nil
	case scheme == "postgres", scheme == "postgresql":
		return dialects["postgres"], nil
	case scheme == "sqlserver":
		return dialects["sqlserver"], nil
	}
	return nil, errUnknownAddress()
}

// Dialect returns the name by which [Script] knows the database's kind.
func (db *DB) Dialect() string { return db.dialect.Name() }

// Check reports whether the database answers.
func (db *DB) Check(ctx context.Context) error {
	err := db.Fault(db.ping(ctx))
	if err == nil || fault.As(err) != nil {
		return err
	}
	_, reason := db.dialect.Explain(err)
	return errUnavailable(cmp.Or(reason, err.Error())).Because(err)
}

// ping keeps its own watch on the time, because a driver may not notice its context on a stalled link.
func (db *DB) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	answer := make(chan error, 1)
	go func() { answer <- db.PingContext(ctx) }()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Serve readies the database for a server's concurrent use.
func (db *DB) Serve(ctx context.Context) error { return db.Fault(db.dialect.Serve(ctx, db.DB)) }
