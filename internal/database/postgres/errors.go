package postgres

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"transport/internal/database/dialect"
)

// Explain leaves out an error's detail, which quotes the row, secrets and all.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	serverErr, fromServer := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case fromServer && serverErr.Code == diskFull && serverErr.Routine != raiseRoutine:
		return dialect.Diagnosed, dialect.Full(serverErr.Message)
	case connecting && fromServer && strings.HasPrefix(serverErr.Message, "unsupported startup parameter"):
		return dialect.Diagnosed, "The pooler refused the connection: " + serverErr.Message + ". " +
			"Take that out of the address, and set it for Transport's role with ALTER ROLE … SET."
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
	diskFull              = "53100"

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
	case serverErr.SeverityUnlocalized == "FATAL":
		// The server has ended the session, whatever its reason.
		return dialect.Unavailable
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
