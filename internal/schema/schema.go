// Package schema describes a database's tables as inspection found them, and
// decides which values their columns can hold.
package schema

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"transport/internal/entity"
)

// OwnPrefix begins the name of each table that Transport keeps for itself.
const OwnPrefix = "transport_"

// Schema is every table of a database.
type Schema struct {
	Tables []*Table
	// Caveat says what the database may be keeping from inspection, and how to end that. It is mostly empty.
	Caveat string
}

// ThirdTick is the Tick of a column that counts time in 300ths of a second.
const ThirdTick = 3_333_333

// Table is one table.
type Table struct {
	// Schema is empty on SQLite.
	Schema string
	Name   string
	// InDefaultSchema is set where the table lies in the connection's default schema.
	InDefaultSchema bool
	Columns         []*Column
	PrimaryKey      []*Column
	// Uniques are the unique indexes over plain columns, the primary key among them.
	Uniques     []*Unique
	ForeignKeys []*ForeignKey
	// ReplacesOnConflict is set where a unique conflict deletes the older row.
	ReplacesOnConflict bool
	// HasTriggers is set where writing a row may change it, or write others.
	HasTriggers bool
	// HasChildTables is set where a query would reach other tables' rows too.
	HasChildTables bool
	// Concealed says why Transport may not see every row, and the way out. It is empty where it sees them all.
	Concealed string
}

// Unique is a unique index.
type Unique struct {
	Columns []*Column
	// Collations has what this index compares each column by, in the form of [Column.Collation].
	// A column's own is the loosest of those of all its indexes.
	Collations []string
	// NullsClash is set where NULL is a value like any other, which only one row may have.
	NullsClash bool
	// OmitsNulls is set on a partial index whose condition leaves out the rows that are NULL in it.
	OmitsNulls bool
	// Deferrable is set where the check can wait for the commit.
	Deferrable bool
}

// NewUnique returns an index that compares columns by their own collations.
func NewUnique(columns []*Column) *Unique {
	unique := &Unique{Columns: columns}
	for _, column := range columns {
		unique.Collations = append(unique.Collations, column.Collation)
	}
	return unique
}

// NullsClashAtOnce reports whether two rows cannot both be NULL even for a part of a transaction.
func (u *Unique) NullsClashAtOnce() bool { return u.NullsClash && !u.Deferrable }

// Column is one column.
type Column struct {
	Name string
	// Declared is the type as the database spells it.
	Declared string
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
	// IgnoresCase and IgnoresPadding are the common ways in which a collation holds other texts equal.
	IgnoresCase, IgnoresPadding bool
	// Narrowing is SQL that converts a value as storing it does, with %s where the value goes.
	// It is empty where [Column.Fit] foresees all that can be lost.
	Narrowing string
	// Native is what the column's dialect needs to know of it beyond these.
	Native struct{ Type, Sequence string }
	// AcceptsAnyType is set where the database keeps a value of any type, as SQLite does.
	AcceptsAnyType bool
	// Concealed says why Transport would not read the real values, and the way out. It is empty where it would.
	Concealed string
	// Uncarried is set where the type's values cannot be read and written exactly.
	Uncarried bool

	// The remaining fields limit what the column holds. Each is zero where there is no limit.

	// Length is the most characters of text, or the most bytes of binary data.
	Length int
	// UTF16 is set where Length counts UTF-16 units, and UTF8 where it counts the bytes of UTF-8.
	UTF16, UTF8 bool
	// NoNUL is set where text cannot hold the character U+0000.
	NoNUL bool
	// CodePage has the characters that text can hold, where those take one byte each.
	CodePage *charmap.Charmap
	// Bits is the size of an integer or a float. An integer of 8 bits is unsigned.
	Bits int
	// Precision is how many digits a decimal has, and Scale how many of them follow the point.
	Precision, Scale int
	// Finite is set where a float holds neither NaN, an infinity nor a subnormal number.
	Finite bool
	// Lowest and Highest are the ends of the range of a decimal or a time, where that is narrower than its digits.
	Lowest, Highest string
	// Tick is the nanoseconds between two times that the column tells apart.
	Tick int
	// AnyYear is set where the column also holds years before 1 and after 9999.
	AnyYear bool
	// Padded is set where a value is filled up to Length. Text gets spaces, which are no part of it.
	// Binary data gets zeros, which are.
	Padded bool
	// Labels are all that an enum holds, or the words such as "infinity" that a
	// column of another type holds too.
	Labels []string
}

// ForeignKey is a reference from one table's columns to another's.
type ForeignKey struct {
	From      *Table
	Columns   []*Column
	To        *Table
	ToColumns []*Column
	// Cascades is set where deleting the row referred to also deletes the row that refers to it.
	Cascades bool
	// Deferrable is set where the check can wait for the commit.
	Deferrable bool
	// UsesNoIndex is set where the columns' types keep the database from finding what refers to a row by any index.
	UsesNoIndex bool
}

// IsDeclared reports whether the database knows of a foreign key, and so checks it. A catalog may add others.
func (fk *ForeignKey) IsDeclared() bool { return slices.Contains(fk.From.ForeignKeys, fk) }

// Label is the shortest name that finds t.
func (t *Table) Label() string {
	if t.InDefaultSchema {
		return t.Name
	}
	return t.Schema + "." + t.Name
}

// Concealments says what would make a read of some columns untrue, a sentence and its way out for each.
func (t *Table) Concealments(columns []*Column) []string {
	var concealments []string
	if t.Concealed != "" {
		concealments = append(concealments, "Table "+t.Label()+" "+t.Concealed)
	}
	for _, column := range columns {
		if column.Concealed != "" {
			concealments = append(concealments, t.Label()+"."+column.Name+" "+column.Concealed)
		}
	}
	return concealments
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

// find returns the one item with exactly this name, or else the one that has it in any letter case.
func find[T any](all []*T, name string, nameOf func(*T) string) *T {
	if exact := onlyMatch(all, func(item *T) bool { return nameOf(item) == name }); exact != nil {
		return exact
	}
	return onlyMatch(all, func(item *T) bool { return strings.EqualFold(nameOf(item), name) })
}

// onlyMatch returns nil if no item matches, or if several do.
func onlyMatch[T any](all []*T, matches func(*T) bool) *T {
	first := slices.IndexFunc(all, matches)
	if first < 0 || slices.ContainsFunc(all[first+1:], matches) {
		return nil
	}
	return all[first]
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
	switch c.Type {
	case entity.TypeInteger, entity.TypeDecimal, entity.TypeFloat, entity.TypeUUID, entity.TypeAny:
		return true
	case entity.TypeText:
		return c.Labels == nil // An enum holds nothing but its labels.
	default:
		return false
	}
}

// HasUnlikelyValues reports whether c holds times or binary data, of which a value that hardly any
// row holds can be made up.
func (c *Column) HasUnlikelyValues() bool {
	switch c.Type {
	case entity.TypeDate, entity.TypeTime, entity.TypeTimestamp, entity.TypeInstant, entity.TypeBinary:
		return true
	default:
		return false
	}
}
