package dialect

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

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

// ErrAddress is the fault of a DSN. What is wrong must not quote it, since any part may be of the password.
func ErrAddress(wrong, wayOut string) error {
	return fault.New(fault.Usage, "The database's address cannot be used: %s. %s.", wrong, wayOut)
}

// Full words a database's report that it has no room left.
func Full(words string) string {
	return "The database has no room left: " + strings.TrimSuffix(words, ".") +
		". Free some space on its disk, or raise its limit, then try again."
}
