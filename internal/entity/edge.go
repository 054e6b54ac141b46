package entity

import (
	"iter"
	"slices"
)

// Edge is one reference of a row.
type Edge struct {
	// Field is the position of the field that holds the reference.
	Field int
	// To is the row that it leads to, or nil where the reference is NULL.
	To *Row
	// Embedded is set on an id within a text, and Form then says which of the field's embedded forms found it.
	Embedded bool
	Form     int
}

// Edge returns the reference that a whole field holds, and false if it holds a plain value in this row.
func (r *Row) Edge(field int) (Edge, bool) {
	f := &r.Table.Fields[field]
	if f.To == nil {
		return Edge{}, false
	}
	to := r.Refs[f.Ref]
	if to == nil && f.Forms != nil && r.holdsOrdinary(field) {
		return Edge{}, false
	}
	return Edge{Field: field, To: to}, true
}

func (r *Row) holdsOrdinary(field int) bool {
	value := r.Values.At(field)
	return r.Table.Fields[field].Forms.AllowOrdinary() && !value.IsNull() && !value.IsAbsent()
}

// Edges yields every reference of r: those of whole fields, the NULL ones too, and then those within texts.
func (r *Row) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, field := range r.Table.RefFields {
			if edge, isReference := r.Edge(field); isReference && !yield(edge) {
				return
			}
		}
		for _, embedding := range r.Embedded.all() {
			for _, id := range embedding.IDs {
				if !yield(Edge{Field: embedding.Field, To: id.To, Embedded: true, Form: id.Form}) {
					return
				}
			}
		}
	}
}

// DistinctEdges is [Row.Edges] with each row only once for a text that has its id several times.
func (r *Row) DistinctEdges() iter.Seq[Edge] {
	if r.Embedded == nil {
		return r.Edges()
	}
	return func(yield func(Edge) bool) {
		seen := map[Edge]bool{}
		for edge := range r.Edges() {
			inAnyForm := Edge{Field: edge.Field, To: edge.To}
			if !seen[inAnyForm] && !yield(edge) {
				return
			}
			seen[inAnyForm] = true
		}
	}
}

// KeyEdges yields the references that are part of r's key, in the key's order.
func (r *Row) KeyEdges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, field := range r.Table.Key {
			if edge, isReference := r.Edge(field); isReference && !yield(edge) {
				return
			}
		}
	}
}

// RedirectEmbedded makes each id within r's texts lead to the row that redirect gives. It leaves alone
// the embeddings that r had, which another row may share.
func (r *Row) RedirectEmbedded(redirect func(Edge) *Row) {
	all := r.Embedded.all()
	r.Embedded = nil
	for _, embedding := range all {
		embedding.IDs = slices.Clone(embedding.IDs)
		for i, id := range embedding.IDs {
			embedding.IDs[i].To = redirect(Edge{Field: embedding.Field, To: id.To, Embedded: true, Form: id.Form})
		}
		r.Embed(embedding)
	}
}
