package sqlite

import (
	"errors"
	"regexp"

	lib "modernc.org/sqlite/lib"

	"transport/internal/database/dialect"
)

const hotJournal = "The database has a hot journal: a writer was stopped in the middle of a transaction, " +
	"which must be rolled back before the file can be read. " +
	"Run this again as a user who may write the file and its folder, or start the application. " +
	"Do not delete the -journal file."

// codedError is an error of SQLite, as the driver or a [statement] reports it.
type codedError interface {
	error
	// Code returns SQLite's extended result code.
	Code() int
}

type statementError struct {
	code    int
	message string
}

func (e *statementError) Error() string { return e.message }

func (e *statementError) Code() int { return e.code }

// driverWrapping matches the general description and the code that the driver puts around SQLite's words.
var driverWrapping = regexp.MustCompile(`^(constraint failed|SQL logic error): | \(\d+\)( \(SQLITE_BUSY\))?$`)

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	if errors.Is(err, errForeignKey) {
		return dialect.Refused, errForeignKey.Error()
	}
	sqliteErr, ok := errors.AsType[codedError](err)
	if !ok {
		return dialect.Unknown, ""
	}
	reason := sqliteErr.Error()
	if _, isOwn := sqliteErr.(*statementError); !isOwn {
		reason = driverWrapping.ReplaceAllString(reason, "")
	}
	switch sqliteErr.Code() {
	case lib.SQLITE_READONLY_ROLLBACK:
		return dialect.Diagnosed, hotJournal
	case lib.SQLITE_FULL, lib.SQLITE_IOERR_SHMSIZE:
		return dialect.Diagnosed, dialect.Full("its disk is full")
	case lib.SQLITE_IOERR_WRITE:
		// This is how a quota, or a limit on a file's size, is reported.
		return dialect.Diagnosed, "The database's file could not be written. Its disk may be full, over a quota " +
			"or failing. Free some space or check the disk, then try again."
	case lib.SQLITE_READONLY_DIRECTORY:
		return dialect.Denied, "SQLite has to make files in the database's folder, which this user may not write"
	}
	primaryCode := sqliteErr.Code() & 0xff
	switch primaryCode {
	case lib.SQLITE_BUSY, lib.SQLITE_LOCKED:
		return dialect.Busy, reason
	case lib.SQLITE_CONSTRAINT, lib.SQLITE_MISMATCH, lib.SQLITE_TOOBIG, lib.SQLITE_ERROR:
		// SQLITE_ERROR is how a broken trigger fails.
		return dialect.Refused, reason
	case lib.SQLITE_READONLY, lib.SQLITE_PERM:
		return dialect.Denied, reason
	case lib.SQLITE_CANTOPEN, lib.SQLITE_NOTADB, lib.SQLITE_CORRUPT, lib.SQLITE_IOERR:
		return dialect.Unavailable, reason
	}
	return dialect.Unknown, reason
}
