package entity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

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

// KeyUnder returns the key that r would have if another row, which is in that key or is r itself, had a given one.
func (r *Row) KeyUnder(other *Row, otherKey Key) (key Key) {
	if r == other {
		return otherKey
	}
	for _, field := range r.Table.Key {
		switch edge, isReference := r.Edge(field); {
		case !isReference:
			key = append(key, PartOf(r.Values.At(field)))
		case edge.To == nil:
			key = append(key, Part{Null: true})
		default:
			key = append(key, edge.To.KeyUnder(other, otherKey)...)
		}
	}
	if r.Table.IsList() {
		key = append(key, Part{Text: strconv.Itoa(int(r.Place))})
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

// StubUnder returns a stub of r in whose key each parent is replaced.
func (r *Row) StubUnder(replace func(parent *Row) *Row) *Row {
	stub := &Row{Table: r.Table, Values: r.Values, Refs: make([]*Row, len(r.Refs)), Place: r.Place, Stub: true}
	for edge := range r.KeyEdges() {
		stub.Refs[r.Table.Fields[edge.Field].Ref] = replace(edge.To)
	}
	return stub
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

// IsKeyedByPlace reports whether r is in a list, or has such a row in its key.
func (r *Row) IsKeyedByPlace() bool {
	for edge := range r.KeyEdges() {
		if edge.To != nil && edge.To.IsKeyedByPlace() {
			return true
		}
	}
	return r.Table.IsList()
}

// NoKey is what a stub has in each part of its key if it stands for no row, for the reason that it gives.
func NoKey(reason string) Value { return Text("(" + reason + ")") }

// NoRowWith begins the reason of a stub for a value that leads nowhere. History keeps nothing of a stub but its key,
// so these words are a part of its format.
const NoRowWith = "no row with "

// StandsForNoRow reports whether a stub's key says that there was no such row, also after it was recorded.
func (r *Row) StandsForNoRow() bool {
	return r.Stub && slices.ContainsFunc(r.Key(), func(part Part) bool {
		return strings.HasPrefix(part.Text, "("+NoRowWith) && strings.HasSuffix(part.Text, ")")
	})
}
