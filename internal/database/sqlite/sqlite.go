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
		return nil, "", errNoDatabase(path)
	}
	file := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: d.driverOptions(access).Encode(),
	}
	db, err := sqlx.Open("sqlite", file.String())
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return db, name, err
}

func errNoDatabase(path string) error {
	const message = "There is no database at %s. Check the path, or make a new database with `transport migrate`."
	return fault.New(fault.NotFound, message, path)
}

func (d Dialect) driverOptions(access dialect.Access) url.Values {
	modes := []string{
		dialect.ReadOnly:  "ro",
		dialect.ReadWrite: "rw",
		dialect.Create:    "rwc",
	}
	return url.Values{
		"mode":    {modes[access]},
		"_txlock": {"immediate"},
		"_pragma": {
			"busy_timeout(" + strconv.FormatInt(d.Wait.Milliseconds(), 10) + ")",
			"foreign_keys(1)",
			// Temporary tables hold plaintext, which must stay off the disk.
			"temp_store(memory)",
		},
	}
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

// errForeignKey has the words in which SQLite would refuse the commit.
var errForeignKey = errors.New("FOREIGN KEY constraint failed")

// CheckDeferred reads the count that a commit looks at. PRAGMA foreign_key_check would read every
// table, and report the application's old faults too.
func (Dialect) CheckDeferred(_ context.Context, conn *sqlx.Conn, _ *sqlx.Tx) error {
	return conn.Raw(func(driverConn any) error {
		unresolved, _, err := driverConn.(sqlite.DBStatus).Status(sqlite.DBStatusDeferredFKs, false)
		if err == nil && unresolved > 0 {
			return errForeignKey
		}
		return err
	})
}

// driverWrapping matches the general description and the code that the driver puts around SQLite's words.
var driverWrapping = regexp.MustCompile(`^(constraint failed|SQL logic error): | \(\d+\)( \(SQLITE_BUSY\))?$`)

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	if errors.Is(err, errForeignKey) {
		return dialect.Refused, errForeignKey.Error()
	}
	sqliteErr, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return dialect.Unknown, ""
	}
	reason := driverWrapping.ReplaceAllString(sqliteErr.Error(), "")
	primaryCode := sqliteErr.Code() & 0xff
	switch primaryCode {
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
