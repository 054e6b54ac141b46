package database

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"transport/internal/database/dialect"
	"transport/internal/fault"
)

// Fault turns a driver's error into a fault where the user can act on it, and
// returns any other as it is.
func (db *DB) Fault(err error) error {
	if err == nil || fault.As(err) != nil || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, dialect.ErrRowsInUse) {
		return ErrRowsInUse()
	}
	kind, reason := db.dialect.Explain(err)
	if _, atCommit := errors.AsType[CommitError](err); atCommit && kind == dialect.Unavailable {
		return errCommitUnanswered(reason).Because(err)
	}
	return faultOf(kind, reason, err)
}

// Redact returns an error that says what err says, with all of the database's own words passed
// through redact. It keeps nothing else of the driver's error, so that no log can print it.
func (db *DB) Redact(err error, redact func(string) string) error {
	kind, reason := db.dialect.Explain(err)
	if errors.Is(err, context.Canceled) || fault.As(err) != nil && kind == dialect.Unknown {
		return err
	}
	switch kind {
	case dialect.Busy:
		// Its fault does not quote the database, which is too busy to be asked for its secrets.
		return errBusy()
	case dialect.Unavailable, dialect.Denied, dialect.Untranslatable, dialect.Diagnosed:
		return faultOf(kind, redact(reason), nil)
	default:
		return errors.New(redact(err.Error()))
	}
}

// faultOf returns the fault for a kind of error, or the cause itself if that kind has none.
func faultOf(kind dialect.ErrorKind, reason string, cause error) error {
	switch kind {
	case dialect.Busy:
		return errBusy().Because(cause)
	case dialect.Unavailable:
		return errUnavailable(reason).Because(cause)
	case dialect.Diagnosed:
		return fault.New(fault.DatabaseUnavailable, "%s", reason).Retry(30 * time.Second).Because(cause)
	case dialect.Denied:
		return errDenied(reason).Because(cause)
	case dialect.Untranslatable:
		return errUntranslatable(reason).Because(cause)
	default:
		return cause
	}
}

// MayHaveCommitted reports whether err is the failure of a commit to which the database did not say no.
func (db *DB) MayHaveCommitted(err error) bool {
	commit, atCommit := errors.AsType[CommitError](err)
	if !atCommit {
		return false
	}
	kind, _ := db.dialect.Explain(commit)
	return kind == dialect.Unavailable || kind == dialect.Diagnosed || kind == dialect.Unknown
}

// Refusal returns the database's reason, if err is its rejection of some data.
func (db *DB) Refusal(err error) (reason string, ok bool) {
	if err == nil {
		return "", false
	}
	kind, reason := db.dialect.Explain(err)
	return reason, kind == dialect.Refused || kind == dialect.Untranslatable
}

// Rejection returns the database's reason, if err is about a statement and not about the database's state.
// Unlike [DB.Refusal], that covers a missing right, and the errors that no dialect classifies.
func (db *DB) Rejection(err error) (reason string, ok bool) {
	kind, reason := db.dialect.Explain(err)
	switch kind {
	case dialect.Busy, dialect.Unavailable, dialect.Diagnosed:
		return "", false
	default:
		return cmp.Or(reason, err.Error()), !errors.Is(err, context.Canceled) && !errors.Is(err, dialect.ErrRowsInUse)
	}
}

func errBusy() *fault.Error {
	const message = "The database is busy with another import or writer. Nothing was changed. Try again in a moment."
	return fault.New(fault.Busy, message).Retry(5 * time.Second)
}

// ErrRowsInUse is the fault of an import that has given way to the application.
func ErrRowsInUse() error {
	const message = "The application is holding or changing rows that this import writes. Nothing was changed. " +
		"Try again, at a quieter time or with a higher --lock-wait-seconds."
	return fault.New(fault.Busy, message).Retry(5 * time.Second)
}

// ErrConcealed is the fault of a read that would not give what is really stored.
func ErrConcealed(concealments []string) error {
	return fault.New(fault.Forbidden, "%s", strings.Join(concealments, "\n"))
}

func errUnavailable(reason string) *fault.Error {
	const message = "The database cannot be used: %s. Check the database and its address, then try again."
	return fault.New(fault.DatabaseUnavailable, message, strings.TrimSuffix(reason, ".")).Retry(30 * time.Second)
}

func errCommitUnanswered(reason string) *fault.Error {
	const message = "It is not known whether the change was made: the database did not answer its commit (%s). " +
		"It is made whole or not at all. Once the database answers, look before you try again."
	return fault.New(fault.DatabaseUnavailable, message, strings.TrimSuffix(reason, ".")).Retry(30 * time.Second)
}

func errDenied(reason string) *fault.Error {
	const message = "The database denied Transport access: %s. Grant the missing right, then try again."
	return fault.New(fault.Forbidden, message, reason)
}

func errUntranslatable(reason string) *fault.Error {
	const message = "Nothing was changed: %s. Correct it, or leave its entity out of the export."
	return fault.New(fault.Usage, message, reason)
}

// errUnknownAddress does not repeat the address, since it may hold a password.
func errUnknownAddress() error {
	const message = "The database's address is of no known kind. " +
		"Give the path of a SQLite file, postgres://…, sqlserver://…, " +
		"or an ADO or ODBC string like Server=…;Database=…."
	return fault.New(fault.Usage, message)
}

func errUnknownDialect(name string) error {
	return fault.New(fault.Usage, "There is no dialect %q. Choose sqlserver, postgres or sqlite.", name)
}

func errTablesInAnotherSchema() error {
	return fault.New(fault.Usage, "Nothing was changed: Transport's tables are in another schema than this login's "+
		"default one. Make that schema its default: first in its search_path on PostgreSQL, or its DEFAULT_SCHEMA on "+
		"SQL Server.")
}

func errMigratedByNewerRelease(versionTable string, version, known int) error {
	const message = "The database was migrated by a newer Transport: %s is at version %d, and this one knows %d. " +
		"Upgrade Transport here."
	return fault.New(fault.Usage, message, versionTable, version, known)
}
