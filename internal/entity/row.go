package entity

import (
	"iter"
	"slices"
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
	// Embedded is nil unless some of the row's texts have ids within them.
	Embedded *Embeddings
	// N is the row's position in its Set.
	N int32
	// Place is that of a list's row among its owner's, counted from 1.
	Place int32
	// Veiled is kept by package secret, for the values that one plan treats as secret.
	Veiled uint16
	// HiddenBy says whose where keeps a stored row from being configuration.
	HiddenBy Hider
	// Stub marks a row of which only the key is known: a bundle refers to it
	// without holding it, or a database refers to it and has lost it.
	Stub bool
}

// Hider names the catalog whose where hides a row, or its owner.
type Hider uint8

// The hiders.
const (
	Nobody Hider = iota
	OwnCatalog
	SourceCatalog
)

// Hidden reports whether a stored row is no configuration. It is not among what its owner owns then.
func (r *Row) Hidden() bool { return r.HiddenBy != Nobody }

// Ref returns the row that a reference field points at, or nil.
func (r *Row) Ref(field int) *Row { return r.Refs[r.Table.Fields[field].Ref] }

// Owner returns the row that r is part of, or nil if r is an entity.
func (r *Row) Owner() *Row {
	for _, field := range r.Table.Owners {
		if owner := r.Ref(field); owner != nil {
			return owner
		}
	}
	return nil
}

// OwnerField returns the field that leads to r's owner, or -1 if r is an entity.
func (r *Row) OwnerField() int {
	for _, field := range r.Table.Owners {
		if r.Ref(field) != nil {
			return field
		}
	}
	return -1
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

// FieldValues yields each field with its value. [Tuple.At] would step over all the earlier ones each time.
func (r *Row) FieldValues() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		rest := r.Values
		for field := range r.Table.Fields {
			var value Value
			if value, rest = rest.Cut(); !yield(field, value) {
				return
			}
		}
	}
}

// Brings reports whether an incoming row has a value for the stored column at a position.
// A row of a bundle ends after its fields, and so has none for a column that stays home.
func (r *Row) Brings(at int) bool {
	rest := r.Values
	for ; at > 0 && len(rest) > 0; at-- {
		_, rest = rest.Cut()
	}
	return len(rest) > 0 && !rest.At(0).IsAbsent()
}

// SetValue replaces one value with a plain one, which is kept in an arena. It never writes to the row's old
// values or references, which another row may share.
func (r *Row) SetValue(field int, value Value, arena *Arena) {
	values := r.Values.Split(nil)
	values[field] = value
	packed := TupleOf(values...)
	r.Values = arena.Keep(packed)
	clear(packed)
	r.Unembed(field)
	if f := &r.Table.Fields[field]; f.To != nil {
		r.Refs = slices.Clone(r.Refs)
		r.Refs[f.Ref] = nil
	}
}
