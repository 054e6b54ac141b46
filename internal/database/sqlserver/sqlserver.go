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
	"transport/internal/schema"
)

// Dialect is SQL Server.
type Dialect struct {
	// Wait is how long a statement waits for a lock.
	Wait time.Duration
}

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "sqlserver" }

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
	// This driver applies it to every read, so it would kill a long import.
	options.Del("connection timeout")
	address.RawQuery = options.Encode()
	connector, err := mssql.NewConnector(address.String())
	if err != nil {
		return nil, "", malformed
	}
	// An isolation level outlives its transaction, so each use of a connection resets it.
	connector.SessionInitSQL = fmt.Sprintf("SET XACT_ABORT ON; SET NOCOUNT OFF; SET LOCK_TIMEOUT %d; SET TRANSACTION ISOLATION LEVEL READ COMMITTED", d.Wait.Milliseconds())
	return sqlx.NewDb(sql.OpenDB(connector), "sqlserver"), cmp.Or(options.Get("database"), address.Hostname()), nil
}

// Serve implements dialect.Dialect.
func (Dialect) Serve(context.Context, *sqlx.DB) error { return nil }

const (
	snapshotSQL = "SELECT CAST(snapshot_isolation_state AS int) FROM sys.databases WHERE name = DB_NAME()"
	lockSQL     = `DECLARE @result int;
EXEC @result = sp_getapplock @Resource = N'transport_import', @LockMode = 'Exclusive', @LockOwner = 'Transaction', @LockTimeout = %d;
SELECT @result`
	noSnapshot = "Snapshot isolation is off in this database, so an export holds up the application's writers while it reads. To avoid that, have a DBA set ALLOW_SNAPSHOT_ISOLATION ON."
)

// BeginRead implements dialect.Dialect. The driver has no read-only transactions.
func (Dialect) BeginRead(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, string, error) {
	var state []int
	if err := conn.SelectContext(ctx, &state, snapshotSQL); err != nil {
		return nil, "", err
	}
	isolation, caveat := readingBy(state)
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: isolation})
	return tx, caveat, err
}

func readingBy(snapshotState []int) (sql.IsolationLevel, string) {
	if slices.Equal(snapshotState, []int{1}) {
		return sql.LevelSnapshot, ""
	}
	return sql.LevelReadCommitted, noSnapshot
}

var errLocked = errors.New("the import lock is held")

// BeginImport implements dialect.Dialect. SQL Server defers no constraint.
func (d Dialect) BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	var result []int
	err = tx.SelectContext(ctx, &result, fmt.Sprintf(lockSQL, d.Wait.Milliseconds()))
	if err == nil && (len(result) != 1 || result[0] < 0) {
		err = errLocked
	}
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.Trouble, string) {
	e, fromServer := errors.AsType[mssql.Error](err)
	_, broken := errors.AsType[mssql.StreamError](err)
	_, fatal := errors.AsType[mssql.ServerError](err)
	switch {
	case errors.Is(err, errLocked):
		return dialect.Busy, ""
	case broken || fatal || dialect.Unreachable(err):
		return dialect.Unavailable, "the connection was lost"
	case !fromServer && strings.Contains(strings.ToLower(err.Error()), "unable to open tcp connection"): // the driver has no type for it
		return dialect.Unavailable, "no connection could be made"
	case !fromServer:
		return dialect.Unknown, ""
	}
	// The first error is the cause. The last may only say that the batch was aborted.
	if len(e.All) > 0 {
		e = e.All[0]
	}
	switch e.Number {
	case 1205, 1222, 3960: // deadlock, lock timeout, update conflict
		return dialect.Busy, e.Message
	case 229, 230, 262, 1088, 3906: // no right, or a read-only database
		return dialect.Denied, e.Message
	case 596, 976, 983, 1105, 4060, 6005, 9002, 18456: // killed, not the primary, full, no such database, shutting down, login failed
		return dialect.Unavailable, e.Message
	}
	return dialect.Refused, e.Message
}

// Quote implements dialect.Syntax.
func (Dialect) Quote(name string) string { return quote(name) }

func quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

// Table implements dialect.Syntax.
func (Dialect) Table(t *schema.Table) string { return quote(t.Schema) + "." + quote(t.Name) }

// Page implements dialect.Syntax.
func (Dialect) Page(query string, skip, n int) string {
	return fmt.Sprintf("%s OFFSET %d ROWS FETCH NEXT %d ROWS ONLY", query, skip, n)
}

// DeleteSome implements dialect.Syntax.
func (Dialect) DeleteSome(table, condition string, n int) string {
	return fmt.Sprintf("DELETE TOP (%d) FROM %s WHERE %s", n, table, condition)
}

// Goose implements dialect.Syntax.
func (Dialect) Goose() (string, bool) { return "mssql", true }

// VersionTable implements dialect.Syntax.
func (Dialect) VersionTable(name string) string {
	return `IF OBJECT_ID(N'` + name + `', N'U') IS NULL CREATE TABLE ` + name + ` (
    id int NOT NULL IDENTITY(1, 1) PRIMARY KEY,
    version_id bigint NOT NULL,
    is_applied bit NOT NULL,
    tstamp datetime NULL DEFAULT CURRENT_TIMESTAMP
);`
}

// Once runs the block through EXEC, so that it is compiled only if it is to run.
func (Dialect) Once(table string, version int, block string) string {
	block += fmt.Sprintf("INSERT INTO %s (version_id, is_applied) VALUES (%d, 1);", table, version)
	return fmt.Sprintf("IF NOT EXISTS (SELECT 1 FROM %s WHERE version_id = %d) EXEC (N'\n%s');", table, version, strings.ReplaceAll(block, "'", "''"))
}

// Script implements dialect.Syntax.
func (Dialect) Script(statements string) string {
	return "SET XACT_ABORT ON;\nBEGIN TRANSACTION;\n\n" + statements + "\n\nCOMMIT;\n"
}
