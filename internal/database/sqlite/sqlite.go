// Package sqlite is the SQLite dialect.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"transport/internal/database/dialect"
	"transport/internal/fault"
)

// Dialect is SQLite.
type Dialect struct {
	// Wait is how long a writer waits for another.
	Wait time.Duration
}

// Name implements dialect.Dialect.
func (Dialect) Name() string { return "sqlite" }

// Open implements dialect.Dialect. The DSN is a file's path.
func (d Dialect) Open(path string, access dialect.Access) (*sqlx.DB, string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, "", err
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) && access != dialect.Create {
		return nil, "", fault.New(fault.NotFound, "There is no database at %s. Check the path, or make a new database with `transport migrate`.", path)
	}
	options := url.Values{
		"mode":    {[]string{dialect.ReadOnly: "ro", dialect.ReadWrite: "rw", dialect.Create: "rwc"}[access]},
		"_txlock": {"immediate"},
		// Temporary tables hold plaintext, which must stay off the disk.
		"_pragma": {"busy_timeout(" + strconv.FormatInt(d.Wait.Milliseconds(), 10) + ")", "foreign_keys(1)", "temp_store(memory)"},
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options.Encode()}
	db, err := sqlx.Open("sqlite", file.String())
	return db, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), err
}

// Serve switches the file to WAL, so that pages can be read during an apply.
func (Dialect) Serve(ctx context.Context, db *sqlx.DB) error {
	_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return err
}

// BeginRead implements dialect.Dialect.
func (Dialect) BeginRead(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, string, error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
	return tx, "", err
}

// BeginImport takes the only write lock, since transactions begin IMMEDIATE.
func (Dialect) BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	tx, err := conn.BeginTxx(ctx, nil)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "PRAGMA defer_foreign_keys = ON"); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

// The driver wraps SQLite's words in a general description and the code.
var wrapping = regexp.MustCompile(`^(constraint failed|SQL logic error): | \(\d+\)( \(SQLITE_BUSY\))?$`)

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.Trouble, string) {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return dialect.Unknown, ""
	}
	reason := wrapping.ReplaceAllString(e.Error(), "")
	switch e.Code() & 0xff {
	case lib.SQLITE_BUSY, lib.SQLITE_LOCKED:
		return dialect.Busy, reason
	case lib.SQLITE_CONSTRAINT, lib.SQLITE_MISMATCH, lib.SQLITE_TOOBIG, lib.SQLITE_ERROR:
		// SQLITE_ERROR is how a broken trigger fails.
		return dialect.Refused, reason
	case lib.SQLITE_READONLY, lib.SQLITE_PERM:
		return dialect.Denied, reason
	case lib.SQLITE_CANTOPEN, lib.SQLITE_NOTADB, lib.SQLITE_CORRUPT, lib.SQLITE_IOERR, lib.SQLITE_FULL:
		return dialect.Unavailable, reason
	}
	return dialect.Unknown, reason
}
