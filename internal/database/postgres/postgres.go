// Package postgres is the PostgreSQL dialect.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
)

// Dialect is PostgreSQL.
type Dialect struct{ dialect.Limits }

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "postgres" }

// startupSettings are all that a pooler lets a connection begin with. Each transaction sets the rest.
var startupSettings = map[string]string{
	"application_name": "transport",
	"client_encoding":  "UTF8",
	// Values travel as text, so how they are spelt must not depend on the server.
	"timezone":  "UTC",
	"datestyle": "ISO",
}

// Open implements dialect.Dialect. Whatever the access, a transaction that only reads is begun read-only.
func (Dialect) Open(dsn string, _ dialect.Access) (*sqlx.DB, string, error) {
	config, err := parseAddress(dsn)
	if err != nil {
		return nil, "", err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	maps.Copy(config.RuntimeParams, startupSettings)
	// A cached statement would fail once the application alters a column, or a pooler changes the connection.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	name := cmp.Or(config.Database, config.User)
	return sqlx.NewDb(stdlib.OpenDB(*config), "pgx"), name, nil
}

// parseAddress does not pass the driver's error on, which may quote the password.
func parseAddress(dsn string) (*pgx.ConnConfig, error) {
	const writeItSo = "Write it like postgres://user:password@host:5432/database?name=value&name=value, " +
		"and percent-encode special characters in the user and the password"
	config, err := pgx.ParseConfig(dsn)
	if err == nil {
		return config, nil
	}
	if file, isAboutFile := errors.AsType[*fs.PathError](err); isAboutFile {
		return nil, dialect.ErrAddress("the file "+file.Path+" that it names cannot be read ("+file.Err.Error()+")",
			"Check the path and your rights to it")
	}
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok && parse.Unwrap() != nil &&
		strings.HasPrefix(parse.Unwrap().Error(), "sslmode is invalid") {
		return nil, dialect.ErrAddress("its sslmode is unknown",
			"Choose verify-full, verify-ca, require, prefer, allow or disable")
	}
	return nil, dialect.ErrAddress("it cannot be read", writeItSo)
}

// Serve implements dialect.Dialect.
func (Dialect) Serve(context.Context, *sqlx.DB) error { return nil }
