package entity

import (
	"cmp"
	"iter"
	"strings"
)

// Row is one row, linked to the rows that it refers to and owns.
type Row struct {
	Table *Table
	// Values has a place for each field. In a row read from a database, these are
	// followed by the columns that stay home, such as its id.
	Values Tuple
	// Refs has a place for each reference, which is nil where the reference is NULL.
	Refs  []*Row
	Owned []*Row
	// N is the row's position in its Set.
	N int32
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
func (r *Row) Key() Key { return r.appendKey(nil, nil) }

// appendKey appends r's key. named has the rows that the key has named so far. It is nil until the
// key forks into several references, since no row can come twice before that.
func (r *Row) appendKey(key Key, named map[*Row]bool) Key {
	if named == nil && r.Table.keyForks() {
		named = map[*Row]bool{}
	}
	start := len(key)
	for _, field := range r.Table.Key {
		switch {
		case r.Table.Fields[field].To == nil:
			key = append(key, PartOf(r.Values.At(field)))
		case r.Ref(field) == nil:
			key = append(key, Part{Null: true})
		default:
			key = r.Ref(field).appendKey(key, named)
		}
	}
	if named[r] {
		for i := start; i < len(key); i++ {
			key[i].Repeated = true
		}
	} else if named != nil {
		named[r] = true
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
		var order int
		if a.Table.Fields[field].To == nil {
			order = a.Values.At(field).Compare(b.Values.At(field))
		} else {
			order = Compare(a.Ref(field), b.Ref(field))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
