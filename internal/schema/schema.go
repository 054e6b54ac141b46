// Package schema describes a database's tables as inspection found them, and
// decides which values their columns can hold.
package schema

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// OwnPrefix begins the name of each table that Transport keeps for itself.
const OwnPrefix = "transport_"

// Schema is every table of a database.
type Schema struct {
	Tables []*Table
}

// ThirdTick is the Tick of a column that counts time in 300ths of a second.
const ThirdTick = 3_333_333

// Table is one table.
type Table struct {
	Schema      string // empty on SQLite
	Name        string
	Default     bool // whether it lies in the connection's default schema
	Columns     []*Column
	PrimaryKey  []*Column
	Uniques     [][]*Column // unique indexes over plain columns, the primary key too
	ForeignKeys []*ForeignKey
	// Replaces is set where a unique conflict deletes the older row.
	Replaces bool
	// Inherited is set where a query would reach other tables' rows too.
	Inherited bool
}

// Column is one column.
type Column struct {
	Name     string
	Declared string // the type as the database spells it
	Type     entity.Type
	Nullable bool
	// HasDefault is set where an insert may leave the column out.
	HasDefault bool
	// Identity is set where the database numbers new rows.
	Identity bool
	// Computed columns are never written.
	Computed bool
	// Collation is empty where text is equal only byte for byte.
	Collation string
	// IgnoresCase and IgnoresPadding are the common ways in which it is not.
	IgnoresCase, IgnoresPadding bool
	// Native is what the column's dialect needs to know of it beyond these.
	Native struct{ Type, Sequence string }
	// Loose is set where the database keeps a value of any type, as SQLite does.
	Loose bool

	// Limits, each zero where there is none.
	Length    int  // characters of text, or bytes
	UTF16     bool // Length counts UTF-16 units
	NoNUL     bool // text cannot hold the character U+0000
	Bits      int  // of an integer or a float; 8 is unsigned
	Precision int  // digits of a decimal
	Scale     int  // of which after the point
	Tick      int  // nanoseconds between two times that it tells apart
	AnyYear   bool // years before 1 and after 9999 too
	Padded    bool // text is filled up with spaces, which are no part of it
	// Labels are all that an enum holds, or the words such as "infinity" that a
	// column of another type holds too.
	Labels []string
}

// ForeignKey is a reference from one table's columns to another's.
type ForeignKey struct {
	From       *Table
	Columns    []*Column
	To         *Table
	ToColumns  []*Column
	Cascades   bool // a delete of the row referred to deletes this one
	Deferrable bool // the check can wait for the commit
}

// Label is the shortest name that finds t.
func (t *Table) Label() string {
	if t.Default {
		return t.Name
	}
	return t.Schema + "." + t.Name
}

// Own reports whether t is one of Transport's tables.
func (t *Table) Own() bool { return strings.HasPrefix(strings.ToLower(t.Name), OwnPrefix) }

// Table finds a table by name, with or without its schema. A name in another
// letter case is taken only when it fits one table alone.
func (s *Schema) Table(name string) *Table {
	if t := find(s.Tables, name, (*Table).Label); t != nil {
		return t
	}
	if t := find(s.Tables, name, func(t *Table) string { return t.Schema + "." + t.Name }); t != nil {
		return t
	}
	return find(s.Tables, name, func(t *Table) string { return t.Name })
}

// Column finds a column as [Schema.Table] finds a table.
func (t *Table) Column(name string) *Column {
	return find(t.Columns, name, func(c *Column) string { return c.Name })
}

func find[T any](all []*T, name string, nameOf func(*T) string) *T {
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		matches := slices.DeleteFunc(slices.Clone(all), func(item *T) bool { return !equal(nameOf(item), name) })
		if len(matches) == 1 {
			return matches[0]
		}
	}
	return nil
}

// Optional reports whether an insert may leave c out.
func (c *Column) Optional() bool { return c.Nullable || c.HasDefault || c.Identity || c.Computed }

// Names returns the names of columns.
func Names(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// HasSpareValues reports whether a value that no row holds can be made up for c.
func (c *Column) HasSpareValues() bool {
	return (c.Type != entity.TypeText || c.Labels == nil) && slices.Contains([]entity.Type{entity.TypeInteger, entity.TypeDecimal, entity.TypeFloat, entity.TypeText, entity.TypeUUID, entity.TypeAny}, c.Type)
}
