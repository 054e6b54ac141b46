// Package sqlite is the SQLite dialect.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"transport/internal/database/dialect"
	"transport/internal/fault"
)

// Dialect is SQLite.
type Dialect struct{ dialect.Limits }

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
	if wouldLockOwnerOut(absolute) {
		return nil, "", errAnotherUsersFile(path)
	}
	if access == dialect.ReadOnly {
		d.rollBackHotJournal(absolute)
	}
	db, err := d.openFile(absolute, access)
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return db, name, err
}

func (d Dialect) openFile(absolute string, access dialect.Access) (*sqlx.DB, error) {
	file := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: d.driverOptions(access).Encode(),
	}
	return sqlx.Open("sqlite", file.String())
}

// rollBackHotJournal puts a file back to its last commit after a writer's crash. Any reader that may
// write does so, and one that may not cannot read the file before.
func (d Dialect) rollBackHotJournal(absolute string) {
	waitingForNobody := Dialect{}
	err := waitingForNobody.readOnce(absolute, dialect.ReadOnly)
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == lib.SQLITE_READONLY_ROLLBACK {
		// If this fails, the next read says that the journal is still hot.
		_ = d.readOnce(absolute, dialect.ReadWrite)
	}
}

func (d Dialect) readOnce(absolute string, access dialect.Access) error {
	db, err := d.openFile(absolute, access)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(context.Background(), "PRAGMA schema_version")
	return err
}

func errNoDatabase(path string) error {
	const message = "There is no database at %s. Check the path, or make a new database with `transport migrate`."
	return fault.New(fault.NotFound, message, path)
}

func errAnotherUsersFile(path string) error {
	const message = "The database %s is in WAL, and this user may not write it. Even a read would leave files " +
		"beside it that stop its owner's writes. Run this as its owner, or on a copy."
	return fault.New(fault.Forbidden, message, path)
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

// Alone implements dialect.Dialect.
func (Dialect) Alone(_ context.Context, db *sqlx.DB, statement func(sqlx.ExtContext) error) error {
	return statement(db)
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

// BeginBrief takes the only write lock too.
func (Dialect) BeginBrief(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error) {
	return conn.BeginTxx(ctx, nil)
}

// AwaitImport implements dialect.Dialect. No commit outlives the process that makes it, so there is none to wait for.
func (Dialect) AwaitImport(context.Context, *sqlx.DB) error { return nil }

// KeepAlive implements dialect.Dialect. The system frees a file's locks when their process ends.
func (Dialect) KeepAlive(context.Context, *sqlx.Tx) error { return nil }

// Lock implements dialect.Dialect. An import already holds the only write lock.
func (Dialect) Lock(context.Context, *sqlx.Tx, []dialect.RowLock, dialect.LockedRow) error {
	return nil
}

// errForeignKey has the words in which SQLite would refuse the commit.
var errForeignKey = errors.New("FOREIGN KEY constraint failed")

// CheckDeferred reads the count that a commit looks at. PRAGMA foreign_key_check would read every
// table, and report the application's old faults too.
func (Dialect) CheckDeferred(_ context.Context, tx dialect.Tx) error {
	return tx.Conn.Raw(func(driverConn any) error {
		unresolved, _, err := driverConn.(sqlite.DBStatus).Status(sqlite.DBStatusDeferredFKs, false)
		if err == nil && unresolved > 0 {
			return errForeignKey
		}
		return err
	})
}
