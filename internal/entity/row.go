package entity

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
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

// Key returns r's natural key, with references flattened depth first.
func (r *Row) Key() Key { return r.appendKey(nil, nil, true) }

// appendKey appends r's key. named has the rows that the key has named so far. It is nil until the
// key forks into several references, since no row can come twice before that.
func (r *Row) appendKey(key Key, named map[*Row]bool, labelled bool) Key {
	if named == nil && r.Table.keyForks() {
		named = map[*Row]bool{}
	}
	start := len(key)
	for _, field := range r.Table.Key {
		switch edge, isReference := r.Edge(field); {
		case !isReference:
			part := PartOf(r.Values.At(field))
			part.Repeated = field == r.Table.IdentityField() && r.Table.keyHasNameBeside(field)
			key = append(key, part)
		case edge.To == nil:
			key = append(key, Part{Null: true})
		default:
			key = edge.To.appendKey(key, named, labelled)
		}
	}
	if r.Table.IsList() {
		key = append(key, Part{Text: strconv.Itoa(int(r.Place))})
	}
	if labelled && r.Table.label != 0 {
		key[len(key)-1].Label = cmp.Or(r.Label(), key[len(key)-1].Label)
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

// Label returns what people know a row by whose key they cannot read. It is empty if there is no such thing.
func (r *Row) Label() string {
	field := r.Table.LabelField()
	if field < 0 || r.Stub {
		return ""
	}
	if edge, isReference := r.Edge(field); isReference {
		if edge.To == nil {
			return ""
		}
		// The key goes without labels of its own, which could lead back here.
		return edge.To.appendKey(nil, nil, false).Readable()
	}
	return r.Values.At(field).String()
}

// Identity returns the value that stays with a row for life, or nil if it has none.
func (r *Row) Identity() Value {
	field := r.Table.IdentityField()
	if field < 0 {
		return nil
	}
	if value := r.Values.At(field); value.String() != "" {
		return value
	}
	return nil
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
	if a.Table.IsList() {
		return cmp.Or(Compare(a.Owner(), b.Owner()), cmp.Compare(a.Place, b.Place))
	}
	for _, field := range a.Table.Key {
		var order int
		f := &a.Table.Fields[field]
		if f.To == nil || f.Forms != nil && a.Ref(field) == nil && b.Ref(field) == nil {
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

// StubUnder returns a stub of r in whose key each parent is replaced.
func (r *Row) StubUnder(replace func(parent *Row) *Row) *Row {
	stub := &Row{Table: r.Table, Values: r.Values, Refs: make([]*Row, len(r.Refs)), Place: r.Place, Stub: true}
	for edge := range r.KeyEdges() {
		stub.Refs[r.Table.Fields[edge.Field].Ref] = replace(edge.To)
	}
	return stub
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

// MappedAbove returns the nearest mapped rows that r's key and owner lead to. An identity is unique under those.
func (r *Row) MappedAbove() []*Row {
	var mapped []*Row
	seen := map[*Row]bool{nil: true}
	for below := []*Row{r}; len(below) > 0; below = below[1:] {
		parents := []*Row{below[0].Owner()}
		for edge := range below[0].KeyEdges() {
			parents = append(parents, edge.To)
		}
		for _, parent := range parents {
			switch {
			case seen[parent]:
			case parent.Table.Mapped:
				mapped = append(mapped, parent)
			default:
				below = append(below, parent)
			}
			seen[parent] = true
		}
	}
	return mapped
}
