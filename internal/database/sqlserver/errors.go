package sqlserver

import (
	"errors"
	"strings"

	mssql "github.com/denisenkom/go-mssqldb"

	"transport/internal/database/dialect"
)

// Explain implements dialect.Dialect.
func (Dialect) Explain(err error) (dialect.ErrorKind, string) {
	serverErr, fromServer := errors.AsType[mssql.Error](err)
	_, broken := errors.AsType[mssql.StreamError](err)
	_, fatal := errors.AsType[mssql.ServerError](err)
	switch {
	case err == nil:
		return dialect.Unknown, ""
	case errors.Is(err, errLocked):
		return dialect.Busy, ""
	case !fromServer && connectionAdvice(err) != "":
		return dialect.Diagnosed, connectionAdvice(err)
	case broken || fatal || dialect.Unreachable(err):
		return dialect.Unavailable, "the connection was lost"
	case !fromServer:
		return dialect.Unknown, ""
	}
	// The first error is the cause. The last may only say that the batch was aborted.
	if len(serverErr.All) > 0 {
		serverErr = serverErr.All[0]
	}
	if isFull(serverErr.Number) {
		return dialect.Diagnosed, dialect.Full(serverErr.Message)
	}
	return troubleOf(serverErr.Number), serverErr.Message
}

// connectionFailures go by the driver's words, because it has no types for them. The first that fits counts.
var connectionFailures = []struct{ words, advice string }{
	{"sql server browser", "The named instance cannot be found, since SQL Server Browser (UDP 1434) does not answer. " +
		"Start that service, or give the instance's port in place of its name."},
	{"no instance matching", "The server has no instance of that name that listens on TCP. " +
		"Check the name, and enable TCP/IP for it in SQL Server Configuration Manager."},
	{"no such host", "The database's host name is unknown. Check the address."},
	{"unable to open tcp connection", "No connection could be made to the database. " +
		"Check its host and port, the firewall, and that TCP/IP is enabled for it."},
	{"does not support encryption", "The database server does not offer encryption. " +
		"Give it a certificate, or set encrypt=disable, which sends the password in clear."},
	{"insecure algorithm", "The database's certificate is signed with SHA-1 or weaker, which cannot be checked. " +
		"Give the server a SHA-256 one, or set TrustServerCertificate=true, which checks nothing."},
	{"x509: certificate is valid for", nameAdvice},
	{"x509: certificate is not valid for", nameAdvice},
	{"x509: cannot validate certificate for", nameAdvice},
	{"x509: certificate has expired", "The database's certificate has expired or is not valid yet. " +
		"Renew it, or correct this machine's clock."},
	{"x509:", "The database's certificate is not trusted. Give its authority's with certificate=FILE, " +
		"or set TrustServerCertificate=true, which checks nothing."},
	{"tls handshake failed", "The database and Transport could not agree on TLS. Patch the server for TLS 1.2 " +
		"and give it a SHA-256 certificate; until then, try setting GODEBUG=tlssha1=1,tlsrsakex=1."},
}

const nameAdvice = "The database's certificate is for another name than its address has. " +
	"Use that name, or give it with hostNameInCertificate=NAME."

func connectionAdvice(err error) string {
	text := strings.ToLower(err.Error())
	for _, failure := range connectionFailures {
		if strings.Contains(text, failure.words) {
			return failure.advice
		}
	}
	return ""
}

// isFull reports whether an error says that a file group or the log has no room.
func isFull(errorNumber int32) bool {
	return errorNumber == 1101 || errorNumber == 1105 || errorNumber == 9002
}

func troubleOf(errorNumber int32) dialect.ErrorKind {
	switch errorNumber {
	case 1205, 1222, 3960:
		// These are a deadlock, a lock timeout and an update conflict.
		return dialect.Busy
	case 229, 230, 262, 1088, 3906:
		// The account lacks a right, or the database is read-only.
		return dialect.Denied
	case 596, 976, 983, 4060, 6005, 18452, 18456:
		// The session was killed or the login failed, the database is missing,
		// or the server is not the primary or is shutting down.
		return dialect.Unavailable
	default:
		return dialect.Refused
	}
}

// firstErrorNumber returns the number of the first error that the server raised, or 0 if err is not its own.
func firstErrorNumber(err error) int32 {
	serverErr, _ := errors.AsType[mssql.Error](err)
	if len(serverErr.All) > 0 {
		return serverErr.All[0].Number
	}
	return serverErr.Number
}
