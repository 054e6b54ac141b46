// Package database connects to a database of any dialect, runs transactions on
// it and migrates Transport's own tables.
package database

import (
	"cmp"
	"context"
	"errors"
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
	limits  dialect.Limits
	dsn     string
}

// Options say how to open a database.
type Options struct {
	Access dialect.Access
	// Wait is how long a writer waits for another before it answers busy.
	// Zero means ten seconds.
	Wait time.Duration
	// Silence is how long a server keeps the locks of a node that it does not hear from.
	// Zero means thirty seconds.
	Silence time.Duration
}

// Open connects to the database that dsn names and checks that it answers.
func Open(ctx context.Context, dsn string, options Options) (*DB, error) {
	limits := dialect.Limits{
		Wait:    cmp.Or(options.Wait, 10*time.Second),
		Silence: cmp.Or(options.Silence, 30*time.Second),
	}
	dialectName, err := dialectOf(dsn)
	if err != nil {
		return nil, err
	}
	d := dialectsByName(limits)[dialectName]
	pool, name, err := d.Open(dsn, options.Access)
	if err != nil {
		return nil, err
	}
	db := &DB{DB: pool, Name: name, dialect: d, limits: limits, dsn: dsn}
	db.SetMaxIdleConns(8)
	if err := db.Check(ctx); err != nil {
		_ = db.Close() // Nothing was written, so a failure to close loses nothing.
		return nil, err
	}
	return db, nil
}

func dialectsByName(limits dialect.Limits) map[string]dialect.Dialect {
	return map[string]dialect.Dialect{
		"sqlite":    sqlite.Dialect{Limits: limits},
		"postgres":  postgres.Dialect{Limits: limits},
		"sqlserver": sqlserver.Dialect{Limits: limits},
	}
}

// Dialect returns the name by which [Script] knows the database's kind.
func (db *DB) Dialect() string { return db.dialect.Name() }

// Check reports whether the database answers.
func (db *DB) Check(ctx context.Context) error {
	err := db.ping(ctx)
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	kind, reason := db.dialect.Explain(err)
	reason = withoutPassword(cmp.Or(reason, err.Error()))
	if explained := faultOf(kind, reason, err); fault.As(explained) != nil {
		return explained
	}
	return errUnavailable(reason).Because(err)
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

// AwaitImport waits for the end of an import that is being applied, on any node. After that, history
// has the last word on it. The fault is busy if the import goes on for longer than a writer would wait.
func (db *DB) AwaitImport(ctx context.Context) error {
	return db.Fault(db.dialect.AwaitImport(ctx, db.DB))
}

// Wait is how long a writer waits for another before it answers busy.
func (db *DB) Wait() time.Duration { return db.limits.Wait }

// Patience is how long a lost connection's transaction may still take to end.
func (db *DB) Patience() time.Duration { return db.limits.Silence + db.limits.Wait }
