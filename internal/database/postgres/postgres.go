// Package postgres is the PostgreSQL dialect.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// importLock is the number of the advisory lock: "transpor" in ASCII.
const importLock = "8390876203913277298"

// Dialect is PostgreSQL.
type Dialect struct {
	// Wait is how long a statement waits for a lock.
	Wait time.Duration
}

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "postgres" }

// Open implements dialect.Dialect.
func (d Dialect) Open(dsn string, access dialect.Access) (*sqlx.DB, string, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, "", dialect.ErrAddress("postgres://user:password@host:5432/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	maps.Copy(config.RuntimeParams, d.sessionSettings())
	if access == dialect.ReadOnly {
		config.RuntimeParams["default_transaction_read_only"] = "on"
	}
	// A cached statement would fail once the application alters a column.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	name := cmp.Or(config.Database, config.User)
	return sqlx.NewDb(stdlib.OpenDB(*config), "pgx"), name, nil
}

func (d Dialect) sessionSettings() map[string]string {
	return map[string]string{
		// Values travel as text, so how they are spelt must not depend on the server.
		"timezone":           "UTC",
		"datestyle":          "ISO",
		"intervalstyle":      "postgres",
		"extra_float_digits": "3",
		"client_encoding":    "UTF8",

		"lock_timeout":     strconv.FormatInt(d.Wait.Milliseconds(), 10),
		"application_name": "transport",
		"jit":              "off",

		// A row that a policy hid could be deleted by a cascade unseen, so hiding one is an error.
		"row_security": "off",
	}
}

// Serve implements dialect.Dialect.
func (Dialect) Serve(context.Context, *sqlx.DB) error { return nil }

// BeginRead implements dialect.Dialect.
func (Dialect) BeginRead(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, string, error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	return tx, "", err
}

// BeginImport reads committed rows, so that it sees what the import before it wrote.
func (Dialect) BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	const lockAndDefer = "SELECT pg_advisory_xact_lock(" + importLock + "); SET CONSTRAINTS ALL DEFERRED"
	if _, err := tx.ExecContext(ctx, lockAndDefer); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// deferredTriggersSQL lists the deferrable triggers that SET CONSTRAINTS can name.
const deferredTriggersSQL = `
SELECT DISTINCT connamespace::regnamespace || '.' || quote_ident(conname) FROM pg_constraint
WHERE contype = 't' AND condeferrable
	AND has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)`

// CheckDeferred runs the triggers first. At a commit too, a foreign key still waits while they write.
func (Dialect) CheckDeferred(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx) error {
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

// Explain leaves out an error's detail, which quotes the row, secrets and all.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	serverErr, fromServer := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case connecting && fromServer:
		return dialect.Unavailable, serverErr.Message
	case connecting:
		return dialect.Unavailable, "no connection could be made (" + lastCause(err) + ")"
	case fromServer && serverErr.Code == untranslatableCharacter:
		// The server's own words would give the character's bytes, which may be part of a secret.
		return dialect.Untranslatable, "a text has a character that the database's encoding lacks"
	case fromServer:
		return troubleOf(serverErr), serverErr.Message
	case dialect.Unreachable(err), errors.Is(err, pgconn.ErrConnClosed):
		return dialect.Unavailable, "the connection was lost"
	default:
		return dialect.Unknown, ""
	}
}

// The SQLSTATE codes that say something other than that data was refused.
const (
	lockNotAvailable      = "55P03"
	deadlockDetected      = "40P01"
	serializationFailure  = "40001"
	insufficientPrivilege = "42501"
	readOnlyTransaction   = "25006"

	// A class is the first two characters of a code.
	classConnectionException   = "08"
	classInsufficientResources = "53"
	classOperatorIntervention  = "57"
	classSystemError           = "58"
)

const untranslatableCharacter = "22P05"

// raiseRoutine is the server's function behind RAISE in PL/pgSQL.
const raiseRoutine = "exec_stmt_raise"

func troubleOf(serverErr *pgconn.PgError) dialect.ErrorKind {
	code := serverErr.Code
	switch {
	case code == lockNotAvailable, code == deadlockDetected, code == serializationFailure:
		return dialect.Busy
	case serverErr.Routine == raiseRoutine:
		// The application chose this code, so it says nothing of the server's state or of Transport's rights.
		return dialect.Refused
	case code == insufficientPrivilege, code == readOnlyTransaction:
		return dialect.Denied
	}
	switch code[:2] {
	case classConnectionException, classInsufficientResources, classOperatorIntervention, classSystemError:
		return dialect.Unavailable
	}
	return dialect.Refused
}

// lastCause returns the innermost part of an error's text.
func lastCause(err error) string {
	text := err.Error()
	return text[strings.LastIndex(text, ": ")+2:]
}
