// Package dialect is the interface that each kind of database implements, and
// the SQL that they have in common.
package dialect

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/jmoiron/sqlx"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// Access is what a command may do to the database that it opens.
type Access int

// The kinds of access.
const (
	ReadOnly  Access = iota // change nothing, not even a setting
	ReadWrite               // the database must exist
	Create                  // make the database if it is a file
)

// Filter keeps the rows whose column is one of Values, by the column's
// collation. NULL among the values matches NULL.
type Filter struct {
	Column *schema.Column
	Values []entity.Value
}

// Query reads columns of the rows that pass every filter.
type Query struct {
	Table   *schema.Table
	Columns []*schema.Column
	Filters []Filter
	// Count groups by Columns and adds each group's size as a last value.
	Count bool
	// Lock keeps others from changing the rows until the transaction ends.
	Lock bool
	// Hold keeps the rows as they are, in a reading transaction that has no snapshot.
	Hold bool
}

// Batch is one statement's worth of rows. Each row holds a value for each of
// Set, then for each of Where. No Where makes it an insert; no Set, a delete.
type Batch struct {
	Table *schema.Table
	Set   []*schema.Column
	Where []*schema.Column
	Rows  []entity.Tuple
}

// Trouble is what a driver's error means to a user.
type Trouble int

// The kinds of trouble.
const (
	Unknown     Trouble = iota
	Busy                // another writer holds what is needed
	Unavailable         // the database cannot be reached or opened
	Refused             // a constraint or trigger rejected the data
	Denied              // the account lacks a right
)

// Dialect is one kind of database.
type Dialect interface {
	// Name is the dialect's folder of migrations.
	Name() string
	// Open connects, and returns the database's name.
	Open(dsn string, access Access) (db *sqlx.DB, name string, err error)
	// Serve readies the database for a server's concurrent use.
	Serve(ctx context.Context, db *sqlx.DB) error
	// BeginRead starts a transaction that sees one consistent state. It has a
	// caveat if it does that by holding locks.
	BeginRead(ctx context.Context, conn *sqlx.Conn) (tx *sqlx.Tx, caveat string, err error)
	// BeginImport starts a transaction that holds the import lock, with every
	// constraint that can wait for the commit deferred.
	BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error)
	Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error)
	// Select passes each row to yield, in a buffer that it then reuses.
	Select(ctx context.Context, tx *sqlx.Tx, q Query, yield func(entity.Tuple) error) error
	// Fold returns, for each text, the position of the first that the column's
	// collation holds equal to it.
	Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error)
	Write(ctx context.Context, tx *sqlx.Tx, batch Batch) error
	// Explain classifies an error and gives the database's own words for it.
	Explain(err error) (Trouble, string)
	Syntax
}

// Syntax is the pieces of SQL that dialects spell differently.
type Syntax interface {
	Quote(name string) string
	Table(t *schema.Table) string
	// Page makes an ordered query skip some rows and return at most n.
	Page(query string, skip, n int) string
	DeleteSome(table, condition string, n int) string

	// Goose returns goose's name for the dialect, and whether one connection can
	// hold the import lock while another migrates.
	Goose() (name string, separateLock bool)
	// VersionTable makes goose's table unless it exists.
	VersionTable(name string) string
	// Once runs a block of statements unless its version is recorded, and records it.
	Once(versionTable string, version int, block string) string
	// Script wraps statements in a transaction.
	Script(statements string) string
}

// Unreachable reports whether an error is that of a connection that failed or broke.
func Unreachable(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, sql.ErrConnDone)
}

// ErrAddress stands in for a driver's error about a DSN, which may quote the password.
func ErrAddress(example string) error {
	return fault.New(fault.Usage, "The database's address cannot be read. Write it like %s, and percent-encode special characters in the password.", example)
}

// Positions reads the pairs (position, position of the first equal text) that
// a Fold query returns.
func Positions(rows *sql.Rows, n int) ([]int, error) {
	defer rows.Close()
	first := make([]int, n)
	for rows.Next() {
		var at, equal int
		if err := rows.Scan(&at, &equal); err != nil {
			return nil, err
		}
		first[at] = equal
	}
	return first, rows.Err()
}
