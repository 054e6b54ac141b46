package sqlite

import (
	"context"
	"database/sql"
	"reflect"
	"strconv"

	"github.com/jmoiron/sqlx"
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"transport/internal/entity"
	"transport/internal/schema"
)

// The application's rows go between tuples and SQLite without database/sql. That would make a Go value of each
// cell, which more than doubles the time of a read, and leaves copies of secrets that nothing can zero.

// statement is one prepared statement. One goroutine at a time may use it.
type statement struct {
	thread     *libc.TLS
	connection uintptr
	handle     uintptr
	// bound is SQLite's copy of the values that are bound, and has room for boundSize bytes.
	bound     uintptr
	boundSize int
}

// withStatement prepares a statement in a connection's transaction. Nothing else uses the connection during work.
func withStatement(ctx context.Context, conn *sqlx.Conn, text string, work func(*statement) error) error {
	err := conn.Raw(func(driverConn any) error {
		// The driver has no method that gives its connection's handle.
		connection := uintptr(reflect.ValueOf(driverConn).Elem().FieldByName("db").Uint())
		s := &statement{thread: libc.NewTLS(), connection: connection}
		defer s.close()
		// A cancelled transaction is rolled back in the background. A write after that would be committed at once.
		if lib.Xsqlite3_get_autocommit(s.thread, connection) != 0 {
			return sql.ErrTxDone
		}
		defer s.interruptOnCancel(ctx)()
		if err := s.prepare(text); err != nil {
			return err
		}
		return work(s)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// interruptOnCancel returns a function that ends the watch, after which no interrupt can come.
func (s *statement) interruptOnCancel(ctx context.Context) (stopWatching func()) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		lib.Xsqlite3_interrupt(s.thread, s.connection)
		close(interrupted)
	})
	return func() {
		if !stop() {
			<-interrupted
		}
	}
}

func (s *statement) prepare(text string) error {
	textCopy, err := libc.CString(text)
	if err != nil {
		return err
	}
	defer libc.Xfree(s.thread, textCopy)
	const pointerSize = strconv.IntSize / 8
	handleAt := s.thread.Alloc(pointerSize)
	defer s.thread.Free(pointerSize)
	code := lib.Xsqlite3_prepare_v2(s.thread, s.connection, textCopy, -1, handleAt, 0)
	s.handle = libc.AtomicLoadNUintptr(handleAt, 0)
	return s.check(code)
}

func (s *statement) close() {
	lib.Xsqlite3_finalize(s.thread, s.handle)
	s.freeBound()
	s.thread.Close()
}

func (s *statement) freeBound() {
	if s.bound != 0 {
		clear(libc.GoBytes(s.bound, s.boundSize))
		libc.Xfree(s.thread, s.bound)
	}
	s.bound, s.boundSize = 0, 0
}

func (s *statement) check(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	return &statementError{code: int(code), message: libc.GoString(lib.Xsqlite3_errmsg(s.thread, s.connection))}
}

// bind gives the parameters the values of some rows, one after another.
func (s *statement) bind(rows ...entity.Tuple) error {
	size := 0
	for _, row := range rows {
		size += len(row)
	}
	if size > s.boundSize {
		s.freeBound()
		if s.bound = libc.Xmalloc(s.thread, libc.Tsize_t(2*size)); s.bound == 0 {
			return &statementError{code: lib.SQLITE_NOMEM, message: "out of memory"}
		}
		s.boundSize = 2 * size
	}
	parameter, used := int32(0), 0
	for _, row := range rows {
		used += copy(libc.GoBytes(s.bound, s.boundSize)[used:], row)
		for len(row) > 0 {
			var v entity.Value
			v, row = row.Cut()
			parameter++
			if err := s.check(s.bindValue(parameter, v, s.bound+uintptr(used-len(row)))); err != nil {
				return err
			}
		}
	}
	return nil
}

// bindValue takes the address at which SQLite's copy of the value ends.
func (s *statement) bindValue(parameter int32, v entity.Value, end uintptr) (code int32) {
	switch v.Kind() {
	case entity.KindBool:
		return lib.Xsqlite3_bind_int(s.thread, s.handle, parameter, libc.Bool32(v.Bool()))
	case entity.KindInt:
		return lib.Xsqlite3_bind_int64(s.thread, s.handle, parameter, v.Int())
	case entity.KindFloat:
		return lib.Xsqlite3_bind_double(s.thread, s.handle, parameter, v.Float())
	case entity.KindText:
		size := len(v.Data())
		return lib.Xsqlite3_bind_text64(
			s.thread, s.handle, parameter, end-uintptr(size), uint64(size), lib.SQLITE_STATIC, lib.SQLITE_UTF8)
	case entity.KindBytes:
		size := len(v.Data())
		return lib.Xsqlite3_bind_blob64(
			s.thread, s.handle, parameter, end-uintptr(size), uint64(size), lib.SQLITE_STATIC)
	default:
		return lib.Xsqlite3_bind_null(s.thread, s.handle, parameter)
	}
}

// step reports whether the statement has given a row. If it has not, it is ready to run again.
func (s *statement) step() (hasRow bool, err error) {
	switch code := lib.Xsqlite3_step(s.thread, s.handle); code {
	case lib.SQLITE_ROW:
		return true, nil
	case lib.SQLITE_DONE:
		return false, s.check(lib.Xsqlite3_reset(s.thread, s.handle))
	default:
		return false, s.check(code)
	}
}

// appendRow appends the row that the statement has given.
func (s *statement) appendRow(row entity.Tuple, columns []*schema.Column) entity.Tuple {
	for i, column := range columns {
		value := lib.Xsqlite3_column_value(s.thread, s.handle, int32(i))
		switch lib.Xsqlite3_value_type(s.thread, value) {
		case lib.SQLITE_INTEGER:
			row = appendInteger(row, column, lib.Xsqlite3_value_int64(s.thread, value))
		case lib.SQLITE_FLOAT:
			row = row.AppendFloat(lib.Xsqlite3_value_double(s.thread, value))
		case lib.SQLITE_TEXT:
			row = entity.AppendData(row, entity.KindText, s.bytesOf(value, lib.Xsqlite3_value_text(s.thread, value)))
		case lib.SQLITE_BLOB:
			row = entity.AppendData(row, entity.KindBytes, s.bytesOf(value, lib.Xsqlite3_value_blob(s.thread, value)))
		default:
			row = row.Append(nil)
		}
	}
	return row
}

// bytesOf does not copy. It asks for the size last, since asking for the start may change a text's encoding.
func (s *statement) bytesOf(value, start uintptr) []byte {
	return libc.GoBytes(start, int(lib.Xsqlite3_value_bytes(s.thread, value)))
}

// appendInteger reads 0 and 1 in a boolean column as false and true, since SQLite has no booleans.
func appendInteger(row entity.Tuple, column *schema.Column, n int64) entity.Tuple {
	if isZeroOrOne := n == 0 || n == 1; isZeroOrOne && column.Type == entity.TypeBoolean {
		return row.Append(entity.Bool(n == 1))
	}
	return row.AppendInt(n)
}
