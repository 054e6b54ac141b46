package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// importLock is the number of the advisory lock: "transpor" in ASCII.
const importLock = "8390876203913277298"

// Every setting lasts for one transaction, since a pooler may hand the connection to others after it.
const (
	// waitsSQL takes how long to wait for a lock, and for the node, in milliseconds.
	waitsSQL = `SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d;`

	// valuesSQL fixes how values are spelt. A row that a policy hid could be deleted by a cascade
	// unseen, so it also makes hiding one an error.
	valuesSQL = `SET LOCAL intervalstyle = postgres; SET LOCAL extra_float_digits = 3;
		SET LOCAL row_security = off; SET LOCAL jit = off;`

	// linkSQL ends a session whose node vanishes while a statement or a result is on its way, when it is
	// not idle. Other systems lack the last setting, and would log a complaint each time.
	linkSQL = `SET LOCAL tcp_keepalives_idle = %d; SET LOCAL tcp_keepalives_interval = %[1]d;
		SELECT set_config('tcp_user_timeout', '%d', true) WHERE version() ILIKE '%%linux%%';`
)

func (d Dialect) waitsSQL() string {
	return fmt.Sprintf(waitsSQL, d.Wait.Milliseconds(), d.Silence.Milliseconds())
}

func (d Dialect) settingsSQL() string {
	probeSeconds := max(1, int(d.Silence.Seconds())/10)
	return d.waitsSQL() + valuesSQL + fmt.Sprintf(linkSQL, probeSeconds, d.Silence.Milliseconds())
}

// beginner is a pool or one of its connections.
type beginner interface {
	BeginTxx(ctx context.Context, options *sql.TxOptions) (*sqlx.Tx, error)
}

// begin starts a transaction, and runs its first statements.
func begin(ctx context.Context, on beginner, options sql.TxOptions, statements string) (*sqlx.Tx, error) {
	tx, err := on.BeginTxx(ctx, &options)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, statements); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// Alone gives the statement a transaction. Outside one it would have no settings, and a pooler could
// send its description and its run to two connections.
func (d Dialect) Alone(ctx context.Context, db *sqlx.DB, statement func(sqlx.ExtContext) error) error {
	tx, err := begin(ctx, db, sql.TxOptions{}, d.waitsSQL())
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // After a commit this does nothing.
	if err := statement(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// BeginRead implements dialect.Dialect.
func (d Dialect) BeginRead(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, string, error) {
	tx, err := begin(ctx, conn, sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, d.settingsSQL())
	return tx, "", err
}

// BeginImport reads committed rows, so that it sees what the import before it wrote.
func (d Dialect) BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	const lockAndDefer = "SELECT pg_advisory_xact_lock(" + importLock + "); SET CONSTRAINTS ALL DEFERRED;" +
		" SAVEPOINT " + beforeRowLocks
	return begin(ctx, conn, sql.TxOptions{Isolation: sql.LevelReadCommitted}, d.settingsSQL()+lockAndDefer)
}

// BeginBrief implements dialect.Dialect.
func (d Dialect) BeginBrief(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	return begin(ctx, conn, sql.TxOptions{Isolation: sql.LevelReadCommitted}, d.waitsSQL())
}

// AwaitImport implements dialect.Dialect. The server frees the lock only once a commit can be seen.
func (d Dialect) AwaitImport(ctx context.Context, db *sqlx.DB) error {
	return d.Alone(ctx, db, func(tx sqlx.ExtContext) error {
		_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock_shared("+importLock+")")
		return err
	})
}

// KeepAlive implements dialect.Dialect.
func (Dialect) KeepAlive(ctx context.Context, tx *sqlx.Tx) error {
	_, err := tx.ExecContext(ctx, "SELECT")
	return err
}

// deferredTriggersSQL lists the deferrable triggers that SET CONSTRAINTS can name.
const deferredTriggersSQL = `
SELECT DISTINCT connamespace::regnamespace || '.' || quote_ident(conname) FROM pg_constraint
WHERE contype = 't' AND condeferrable
	AND has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)`

// CheckDeferred runs the triggers first. At a commit too, a foreign key still waits while they write.
func (Dialect) CheckDeferred(ctx context.Context, tx dialect.Tx) error {
	var triggers []string
	if err := tx.SelectContext(ctx, &triggers, deferredTriggersSQL); err != nil {
		return err
	}
	if len(triggers) > 0 {
		if _, err := tx.ExecContext(ctx, "SET CONSTRAINTS "+strings.Join(triggers, ", ")+" IMMEDIATE"); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
	return err
}
