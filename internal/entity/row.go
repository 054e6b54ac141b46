package entity

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Table is the shape in which a table's rows travel.
type Table struct {
	Name   string
	Index  int // position among the tables of its catalog or bundle
	Fields []Field
	Refs   []int // the fields that are references, in the order of Row.Refs
	Key    []int // the fields of the natural key
	Owner  int   // the field that refers to the owner, or NoOwner
	Mapped bool
}

// NoOwner is the Owner of a table whose rows are all entities.
const NoOwner = -1

// Field is a column that travels, or a reference made of one or more columns.
type Field struct {
	Name   string
	Type   Type
	To     *Table // the table referred to; nil for a plain value
	Ref    int    // position in Row.Refs, when To is set
	Secret bool
	Local  bool
}

// Add appends a field and returns its position.
func (t *Table) Add(f Field) int {
	if f.To != nil {
		f.Ref = len(t.Refs)
		t.Refs = append(t.Refs, len(t.Fields))
	}
	t.Fields = append(t.Fields, f)
	return len(t.Fields) - 1
}

// Field returns the position of the named field, in any letter case, or -1.
func (t *Table) Field(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// InKey reports whether a field is part of the natural key.
func (t *Table) InKey(field int) bool { return slices.Contains(t.Key, field) }

// Row is one row, linked to the rows that it refers to and owns.
type Row struct {
	Table *Table
	// Values has a place for each field. A row read from a database has the
	// columns that stay home after those.
	Values Tuple
	Refs   []*Row // nil where the reference is NULL
	Owned  []*Row
	N      int32 // position in its Set
	// Stub marks a row of which only the key is known: a bundle refers to it
	// without holding it, or a database refers to it and has lost it.
	Stub bool
}

// Ref returns the row that a reference field points at, or nil.
func (r *Row) Ref(field int) *Row { return r.Refs[r.Table.Fields[field].Ref] }

// Owner returns the row that r is part of, or nil if r is an entity.
func (r *Row) Owner() *Row {
	if r.Table.Owner == NoOwner {
		return nil
	}
	return r.Ref(r.Table.Owner)
}

// Root returns the entity that r belongs to.
func (r *Row) Root() *Row {
	for owner := r.Owner(); owner != nil; owner = r.Owner() {
		r = owner
	}
	return r
}

// Tree yields r and all that it owns, owners first. The tree of nil is empty.
func (r *Row) Tree() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		if r != nil {
			r.walk(yield)
		}
	}
}

func (r *Row) walk(yield func(*Row) bool) bool {
	if !yield(r) {
		return false
	}
	for _, owned := range r.Owned {
		if !owned.walk(yield) {
			return false
		}
	}
	return true
}

// Key returns r's natural key, with references flattened depth first.
func (r *Row) Key() Key { return r.appendKey(nil) }

func (r *Row) appendKey(key Key) Key {
	for _, field := range r.Table.Key {
		switch {
		case r.Table.Fields[field].To == nil:
			key = append(key, PartOf(r.Values.At(field)))
		case r.Ref(field) == nil:
			key = append(key, Part{Null: true})
		default:
			key = r.Ref(field).appendKey(key)
		}
	}
	return key
}

// String names r for a message.
func (r *Row) String() string { return Name(r.Table.Name, r.Key()) }

// Compare orders rows by table name, then by key. A nil row comes first.
func Compare(a, b *Row) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case a.Table != b.Table:
		return cmp.Compare(strings.ToLower(a.Table.Name), strings.ToLower(b.Table.Name))
	}
	for _, field := range a.Table.Key {
		var c int
		if a.Table.Fields[field].To == nil {
			c = a.Values.At(field).Compare(b.Values.At(field))
		} else {
			c = Compare(a.Ref(field), b.Ref(field))
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// Set owns the memory of the rows read from one bundle or one database.
type Set struct {
	Rows  []*Row
	Arena Arena
	rows  Slab[Row]
	refs  Slab[*Row]
}

// New adds a row with a copy of values and no references.
func (s *Set) New(table *Table, values Tuple) *Row {
	row := &s.rows.Take(1)[0]
	*row = Row{Table: table, Values: s.Arena.Keep(values), Refs: s.refs.Take(len(table.Refs)), N: int32(len(s.Rows))}
	s.Rows = append(s.Rows, row)
	return row
}
