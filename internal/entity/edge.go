package entity

import "iter"

// Edge is one reference of a row.
type Edge struct {
	// Field is the position of the field that holds the reference.
	Field int
	// To is the row that it leads to, or nil where the reference is NULL.
	To *Row
}

// Edge returns the reference that a field holds, and false if the field holds a plain value.
func (r *Row) Edge(field int) (Edge, bool) {
	f := &r.Table.Fields[field]
	if f.To == nil {
		return Edge{}, false
	}
	return Edge{Field: field, To: r.Refs[f.Ref]}, true
}

// Edges yields every reference of r, the NULL ones too, in the order of its fields.
func (r *Row) Edges() iter.Seq[Edge] { return r.edgesAmong(r.Table.RefFields) }

// KeyEdges yields the references that are part of r's key, in the key's order.
func (r *Row) KeyEdges() iter.Seq[Edge] { return r.edgesAmong(r.Table.Key) }

func (r *Row) edgesAmong(fields []int) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, field := range fields {
			if edge, isReference := r.Edge(field); isReference && !yield(edge) {
				return
			}
		}
	}
}
