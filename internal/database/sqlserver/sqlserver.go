// Package sqlserver is the dialect of Microsoft SQL Server, 2016 and later.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// Dialect is SQL Server.
type Dialect struct {
	// Wait is how long a statement waits for a lock.
	Wait time.Duration
}

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "sqlserver" }

// sessionSQL runs before each use of a connection. It resets the isolation level,
// which outlives its transaction.
const sessionSQL = "SET XACT_ABORT ON; SET NOCOUNT OFF; SET LOCK_TIMEOUT %d;" +
	" SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

// Open implements dialect.Dialect.
func (d Dialect) Open(dsn string, _ dialect.Access) (*sqlx.DB, string, error) {
	malformed := dialect.ErrAddress("sqlserver://user:password@host:1433?database=NAME&encrypt=true")
	address, err := url.Parse(dsn)
	if err != nil {
		return nil, "", malformed
	}
	options := url.Values{"dial timeout": {"10"}, "app name": {"transport"}}
	for name, values := range address.Query() {
		options[strings.ToLower(name)] = values
	}
	// The driver applies this timeout to every read, so it would end a long import.
	options.Del("connection timeout")
	address.RawQuery = options.Encode()
	connector, err := mssql.NewConnector(address.String())
	if err != nil {
		return nil, "", malformed
	}
	connector.SessionInitSQL = fmt.Sprintf(sessionSQL, d.Wait.Milliseconds())
	databaseName := cmp.Or(options.Get("database"), address.Hostname())
	return sqlx.NewDb(sql.OpenDB(connector), "sqlserver"), databaseName, nil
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
	if err := d.takeImportLock(ctx, tx); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// CheckDeferred implements dialect.Dialect. Nothing waits for the commit here.
func (Dialect) CheckDeferred(context.Context, *sqlx.Conn, *sqlx.Tx) error { return nil }

// lockSQL gives a negative result if the lock was not granted.
const lockSQL = "DECLARE @result int;\n" +
	"EXEC @result = sp_getapplock @Resource = N'transport_import', @LockMode = 'Exclusive'," +
	" @LockOwner = 'Transaction', @LockTimeout = %d;\n" +
	"SELECT @result"

var errLocked = errors.New("the import lock is held")

func (d Dialect) takeImportLock(ctx context.Context, tx *sqlx.Tx) error {
	var result []int
	if err := tx.SelectContext(ctx, &result, fmt.Sprintf(lockSQL, d.Wait.Milliseconds())); err != nil {
		return err
	}
	if len(result) != 1 || result[0] < 0 {
		return errLocked
	}
	return nil
}

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	serverErr, fromServer := errors.AsType[mssql.Error](err)
	_, broken := errors.AsType[mssql.StreamError](err)
	_, fatal := errors.AsType[mssql.ServerError](err)
	switch {
	case errors.Is(err, errLocked):
		return dialect.Busy, ""
	case broken || fatal || dialect.Unreachable(err):
		return dialect.Unavailable, "the connection was lost"
	case !fromServer && isDialFailure(err):
		return dialect.Unavailable, "no connection could be made"
	case !fromServer:
		return dialect.Unknown, ""
	}
	// The first error is the cause. The last may only say that the batch was aborted.
	if len(serverErr.All) > 0 {
		serverErr = serverErr.All[0]
	}
	return troubleOf(serverErr.Number), serverErr.Message
}

// isDialFailure goes by the error's text, because the driver has no type for it.
func isDialFailure(err error) bool {
	return strings.Contains(strings.ToLower(err.Error()), "unable to open tcp connection")
}

func troubleOf(errorNumber int32) dialect.ErrorKind {
	switch errorNumber {
	case 1205, 1222, 3960:
		// These are a deadlock, a lock timeout and an update conflict.
		return dialect.Busy
	case 229, 230, 262, 1088, 3906:
		// The account lacks a right, or the database is read-only.
		return dialect.Denied
	case 596, 976, 983, 1105, 4060, 6005, 9002, 18456:
		// The session was killed or the login failed, the database is full or missing,
		// or the server is not the primary or is shutting down.
		return dialect.Unavailable
	default:
		return dialect.Refused
	}
}
