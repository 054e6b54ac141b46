package database

import (
	"context"
	"database/sql/driver"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// Tx is a transaction. It is given up at its first error: SQL Server may have
// rolled it back, and would commit each later statement on its own.
type Tx struct {
	// Caveat tells the user that the transaction holds others up, and how to avoid that.
	// It is empty where there is nothing to tell.
	Caveat string

	tx   *sqlx.Tx
	conn *sqlx.Conn
	db   *DB
	// busy is held during each statement, and guards firstErr.
	busy     sync.Mutex
	firstErr error
	// schema is nil until the tables have been inspected.
	schema *schema.Schema
	// journal is nil unless one is being kept.
	journal *Journal
	// hasRunScript is set once a user's SQL has run, which may leave settings or temporary tables on the connection.
	hasRunScript bool
	afterCommit  []func()
}

// Read runs work on one consistent state of the database.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, reading, work)
}

// Write runs work under the database-wide import lock, and commits unless it fails.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return db.write(ctx, committing, work)
}

// Rehearse is [DB.Write], except that it always rolls back.
func (db *DB) Rehearse(ctx context.Context, work func(*Tx) error) error {
	return db.write(ctx, rehearsing, work)
}

// WriteBriefly is [DB.Write] without the import lock, for a few writes to Transport's own tables.
func (db *DB) WriteBriefly(ctx context.Context, work func(*Tx) error) error {
	return db.write(ctx, committingBriefly, work)
}

// AfterCommit calls a function once the transaction is known to have committed.
func (tx *Tx) AfterCommit(call func()) { tx.afterCommit = append(tx.afterCommit, call) }

func (db *DB) write(ctx context.Context, purpose purpose, work func(*Tx) error) error {
	err := db.transact(ctx, purpose, work)
	if kind, _ := db.dialect.Explain(err); kind == dialect.Diagnosed {
		// On a full disk SQLite leaves the rollback to the next reader, and so keeps the space that it took.
		_, _ = db.Inspect(ctx)
	}
	return err
}

// purpose is what a transaction is for.
type purpose int

const (
	reading purpose = iota
	rehearsing
	committing
	committingBriefly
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
	tx := &Tx{conn: conn, db: db}
	defer func() {
		if tx.hasRunScript {
			discard(conn)
		}
	}()
	switch purpose {
	case reading:
		tx.tx, tx.Caveat, err = db.dialect.BeginRead(ctx, conn)
	case committingBriefly:
		tx.tx, err = db.dialect.BeginBrief(ctx, conn)
	default:
		tx.tx, err = db.dialect.BeginImport(ctx, conn)
	}
	if err != nil {
		return db.Fault(err)
	}
	defer func() { _ = tx.tx.Rollback() }() // After a commit this does nothing.
	if err := tx.keptAlive(ctx, work); err != nil {
		return db.Fault(err)
	}
	if tx.firstErr != nil {
		return db.Fault(tx.firstErr)
	}
	if purpose == reading || purpose == rehearsing {
		return nil
	}
	if err := tx.tx.Commit(); err != nil {
		// A failed commit can leave the transaction open, so the connection must not be reused.
		discard(conn)
		return db.Fault(CommitError{error: err})
	}
	for _, call := range tx.afterCommit {
		call()
	}
	return nil
}

// discard closes a connection instead of giving it back to the pool.
func discard(conn *sqlx.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// keptAlive runs work, and meanwhile keeps the server from taking a long plan for a node that is gone.
func (tx *Tx) keptAlive(ctx context.Context, work func(*Tx) error) error {
	const signsInSilence = 6
	ticker := time.NewTicker(tx.db.limits.Silence / signsInSilence)
	defer ticker.Stop()
	done := make(chan struct{})
	var signalling sync.WaitGroup
	defer signalling.Wait()
	defer close(done)
	signalling.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				// The transaction keeps a failure for its next statement.
				_ = tx.unlessFailed(func() error { return tx.db.dialect.KeepAlive(ctx, tx.tx) })
			}
		}
	})
	return work(tx)
}

// unlessFailed runs a statement unless an earlier one failed, and returns the transaction's first error.
func (tx *Tx) unlessFailed(statement func() error) error {
	tx.busy.Lock()
	defer tx.busy.Unlock()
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
