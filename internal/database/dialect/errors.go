package dialect

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"transport/internal/fault"
)

// Unreachable reports whether an error is that of a connection that failed or broke.
func Unreachable(err error) bool {
	_, fromNetwork := errors.AsType[net.Error](err)
	return fromNetwork ||
		errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, sql.ErrConnDone)
}

// ErrAddress stands in for a driver's error about a DSN, which may quote the password.
func ErrAddress(example string) error {
	const message = "The database's address cannot be read. " +
		"Write it like %s, and percent-encode special characters in the password."
	return fault.New(fault.Usage, message, example)
}
