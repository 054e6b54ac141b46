// Package dialect is the interface that each kind of database implements, and
// the SQL that they have in common.
package dialect

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Access is what a command may do to the database that it opens.
type Access int

// The kinds of access.
const (
	// ReadOnly changes nothing, not even a setting.
	ReadOnly Access = iota
	// ReadWrite needs a database that exists.
	ReadWrite
	// Create also makes the database, if that is a file.
	Create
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
	// Limit is the most rows to return, whichever the database finds first. Zero means all.
	Limit int
	// Hold keeps the result as it is until the transaction ends, where a dialect needs locks for that.
	Hold bool
}

// ResultColumns describes each value of the query's rows.
func (q Query) ResultColumns() []*schema.Column {
	if q.Count {
		return append(slices.Clip(q.Columns), &schema.Column{Type: entity.TypeInteger})
	}
	return q.Columns
}

// Tx is a transaction with its connection, for the work that database/sql has no methods for.
type Tx struct {
	*sqlx.Tx
	Conn *sqlx.Conn
}

// Batch is one statement's worth of rows. Each row holds a value for each of
// Set, then for each of Where. A batch without Where is an insert, one without
// Set is a delete, and one with both is an update.
type Batch struct {
	Table *schema.Table
	Set   []*schema.Column
	Where []*schema.Column
	Rows  []entity.Tuple
	// InOrder asks that the ids which the database gives to inserted rows rise in the order of Rows.
	InOrder bool
}

// Lookup says that rows of a table will be searched for by some columns, a number of times.
type Lookup struct {
	Table   *schema.Table
	Columns []*schema.Column
	// Referred has the columns that those refer to, if the searches are a foreign key's.
	Referred []*schema.Column
	Times    int
}

// Indexer is a dialect in which an import can make an index without holding anyone up or needing more rights.
type Indexer interface {
	// IndexForAWhile makes an index if the lookup needs one, and returns the statement that drops it again.
	IndexForAWhile(ctx context.Context, tx *sqlx.Tx, lookup Lookup) (dropSQL string, err error)
}

// ErrorKind is what a driver's error means to a user.
type ErrorKind int

// The kinds of error.
const (
	// Unknown is an error that the dialect cannot classify.
	Unknown ErrorKind = iota
	// Busy means that another writer holds what is needed.
	Busy
	// Unavailable means that the database cannot be reached or opened.
	Unavailable
	// Refused means that a constraint or a trigger rejected the data.
	Refused
	// Untranslatable means that a text which was sent has a character that the database's encoding lacks.
	Untranslatable
	// Denied means that the account lacks a right.
	Denied
	// Diagnosed means that the database cannot be used, and that the dialect's words give the way out too.
	Diagnosed
)

// Limits bound how long Transport and others wait for each other.
type Limits struct {
	// Wait is how long a statement waits for a lock.
	Wait time.Duration
	// Silence is how long a server keeps a transaction whose node it does not hear from.
	Silence time.Duration
}

// Dialect is one kind of database.
type Dialect interface {
	// Name is the dialect's folder of migrations.
	Name() string
	// Open connects, and returns the database's name.
	Open(dsn string, access Access) (db *sqlx.DB, name string, err error)
	// Serve readies the database for a server's concurrent use.
	Serve(ctx context.Context, db *sqlx.DB) error
	// Alone runs one statement that is part of no transaction.
	Alone(ctx context.Context, db *sqlx.DB, statement func(sqlx.ExtContext) error) error
	// BeginRead starts a transaction that sees one consistent state. It has a
	// caveat if it does that by holding locks.
	BeginRead(ctx context.Context, conn *sqlx.Conn) (tx *sqlx.Tx, caveat string, err error)
	// BeginImport starts a transaction that holds the import lock, with every
	// constraint that can wait for the commit deferred.
	BeginImport(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error)
	// BeginBrief starts a transaction for a few writes to Transport's own tables. It waits for no
	// import, unless the database has only one lock for all writers.
	BeginBrief(ctx context.Context, conn *sqlx.Conn) (*sqlx.Tx, error)
	// AwaitImport returns once the transaction that has the import lock, if any, has ended.
	// It needs no right to write.
	AwaitImport(ctx context.Context, db *sqlx.DB) error
	// KeepAlive tells the server that a transaction's node is still there.
	KeepAlive(ctx context.Context, tx *sqlx.Tx) error
	// Lock takes all the row locks of an import, which has written nothing yet, and tells found of each
	// row. It may give up the locks of an earlier call, and tell of a row more than once. Where the
	// import lock keeps every other writer out, it tells of none.
	Lock(ctx context.Context, tx *sqlx.Tx, locks []RowLock, found LockedRow) error
	// CheckDeferred fails if a constraint or a trigger that waits for the commit would refuse it.
	// The transaction is one that BeginImport has started.
	CheckDeferred(ctx context.Context, tx Tx) error
	// Inspect describes every table.
	Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error)
	// Select passes each row to yield, in a buffer that it then reuses.
	Select(ctx context.Context, tx Tx, q Query, yield func(entity.Tuple) error) error
	// Fold returns, for each text, the position of the first that the column's
	// collation holds equal to it.
	Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error)
	// Keeps reports of each value, none of them NULL, whether the column's type and code page hold
	// all of it. A value that is only spelt in another way is kept. The column has a Narrowing.
	Keeps(ctx context.Context, tx *sqlx.Tx, column *schema.Column, values []entity.Value) ([]bool, error)
	// Write inserts, updates or deletes a batch of rows.
	Write(ctx context.Context, tx Tx, batch Batch) error
	// Explain classifies an error and gives the database's own words for it.
	Explain(err error) (ErrorKind, string)
	Syntax
	Scripter
	Examiner
}

// Syntax is the pieces of SQL that dialects spell differently.
type Syntax interface {
	// Quote quotes the name of a column or a table.
	Quote(name string) string
	// Table names a table as a query reads from it.
	Table(t *schema.Table) string
	// ByteLength gives the size of a binary value.
	ByteLength(expression string) string
	// Page makes an ordered query skip some rows and return at most n.
	Page(query string, skip, n int) string
	// DeleteSome deletes at most n of the rows that meet a condition.
	DeleteSome(table, condition string, n int) string
	// FindTableSQL gives a row if a query would find a table by its one argument, a name without a schema.
	FindTableSQL() string
	// ReturningID makes a query of the insert of one row, which gives the number in its column "id".
	ReturningID(insert string) string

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
