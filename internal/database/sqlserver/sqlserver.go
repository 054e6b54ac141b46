// Package sqlserver is the dialect of Microsoft SQL Server, 2016 and later.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// Dialect is SQL Server.
type Dialect struct{ dialect.Limits }

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "sqlserver" }

// sessionSQL runs before each use of a connection. It resets the isolation level, which outlives
// its transaction. With the lowest priority, a deadlock ends Transport's and never the application's.
const sessionSQL = "SET XACT_ABORT ON; SET NOCOUNT OFF; SET LOCK_TIMEOUT %d;" +
	" SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET DEADLOCK_PRIORITY -10"

// Open implements dialect.Dialect.
func (d Dialect) Open(dsn string, _ dialect.Access) (*sqlx.DB, string, error) {
	config, err := parseAddress(dsn)
	if err != nil {
		return nil, "", err
	}
	connector := mssql.NewConnectorConfig(config)
	connector.SessionInitSQL = fmt.Sprintf(sessionSQL, d.Wait.Milliseconds())
	return sqlx.NewDb(sql.OpenDB(connector), "sqlserver"), cmp.Or(config.Database, config.Host), nil
}

// Alone implements dialect.Dialect.
func (Dialect) Alone(_ context.Context, db *sqlx.DB, statement func(sqlx.ExtContext) error) error {
	return statement(db)
}

// Serve implements dialect.Dialect.
func (Dialect) Serve(context.Context, *sqlx.DB) error { return nil }

const snapshotSQL = "SELECT CAST(snapshot_isolation_state AS int) FROM sys.databases WHERE name = DB_NAME()"

const noSnapshotCaveat = "Snapshot isolation is off in this database, " +
	"so an export holds up the application's writers while it reads. " +
	"To avoid that, have a DBA set ALLOW_SNAPSHOT_ISOLATION ON."

// BeginRead implements dialect.Dialect. The driver has no read-only transactions.
func (Dialect) BeginRead(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, string, error) {
	var state []int
	if err := conn.SelectContext(ctx, &state, snapshotSQL); err != nil {
		return nil, "", err
	}
	isolation, caveat := readIsolation(state)
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: isolation})
	return tx, caveat, err
}

// readIsolation chooses how to read, given the result of snapshotSQL.
func readIsolation(snapshotState []int) (level sql.IsolationLevel, caveat string) {
	if slices.Equal(snapshotState, []int{1}) {
		return sql.LevelSnapshot, ""
	}
	return sql.LevelReadCommitted, noSnapshotCaveat
}

// BeginImport implements dialect.Dialect. SQL Server defers no constraint.
func (d Dialect) BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	if err := d.takeImportLock(ctx, tx, "Exclusive"); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// BeginBrief implements dialect.Dialect.
func (Dialect) BeginBrief(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	return conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
}

// AwaitImport implements dialect.Dialect.
func (d Dialect) AwaitImport(ctx context.Context, db *sqlx.DB) error {
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	return errors.Join(d.takeImportLock(ctx, tx, "Shared"), tx.Rollback())
}

// KeepAlive implements dialect.Dialect. The server probes the link itself, and ends no idle transaction.
func (Dialect) KeepAlive(context.Context, *sqlx.Tx) error { return nil }

// CheckDeferred implements dialect.Dialect. Nothing waits for the commit here.
func (Dialect) CheckDeferred(context.Context, dialect.Tx) error { return nil }

// lockSQL gives a negative result if the lock was not granted.
const lockSQL = "DECLARE @result int;\n" +
	"EXEC @result = sp_getapplock @Resource = N'transport_import', @LockMode = '%s'," +
	" @LockOwner = 'Transaction', @LockTimeout = %d;\n" +
	"SELECT @result"

var errLocked = errors.New("the import lock is held")

func (d Dialect) takeImportLock(ctx context.Context, tx *sqlx.Tx, mode string) error {
	var result []int
	if err := tx.SelectContext(ctx, &result, fmt.Sprintf(lockSQL, mode, d.Wait.Milliseconds())); err != nil {
		return err
	}
	if len(result) != 1 || result[0] < 0 {
		return errLocked
	}
	return nil
}
