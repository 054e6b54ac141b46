package entity

import (
	"math/big"
	"slices"
	"strconv"
)

// Embedding is a text with ids within it, taken apart. It is never changed once its row has it.
type Embedding struct {
	Field int
	// Around has the text before each id, and then the text after the last, byte for byte.
	// They are binary values if the whole was one.
	Around Tuple
	IDs    []EmbeddedID
}

// EmbeddedID is one id within a text.
type EmbeddedID struct {
	To *Row
	// Form is the position, among the field's embedded forms, of the one that found it.
	Form int
}

// Embeddings are those of one row.
type Embeddings []Embedding

func (e *Embeddings) all() Embeddings {
	if e == nil {
		return nil
	}
	return *e
}

// Embedding returns a field's text taken apart, or nil if it has no ids within it.
func (r *Row) Embedding(field int) *Embedding {
	all := r.Embedded.all()
	for i := range all {
		if all[i].Field == field {
			return &all[i]
		}
	}
	return nil
}

// Embed adds the embedding of a field that has none.
func (r *Row) Embed(embedding Embedding) {
	all := append(slices.Clip(r.Embedded.all()), embedding)
	r.Embedded = &all
}

// Unembed takes a field's ids away from a row whose value there is replaced.
func (r *Row) Unembed(field int) {
	if r.Embedding(field) != nil {
		others := slices.DeleteFunc(slices.Clone(*r.Embedded), func(e Embedding) bool { return e.Field == field })
		r.Embedded = &others
	}
}

// Spell puts the text together again, with what spell gives in the place of each id.
func (e *Embedding) Spell(spell func(EmbeddedID) string) Value {
	piece, rest := e.Around.Cut()
	text := slices.Clone(piece)
	for _, id := range e.IDs {
		piece, rest = rest.Cut()
		text = append(text, spell(id)...)
		text = append(text, piece.Data()...)
	}
	return text
}

// Blank returns the text with 0 for each id, which is what a row holds that is in no database.
func (e *Embedding) Blank() Value { return e.Spell(func(EmbeddedID) string { return "0" }) }

// Comparable returns the text with a number for each id, made of the bytes by which the caller tells rows
// apart. JSON stays JSON, so two versions can be compared by what they mean.
func (e *Embedding) Comparable(identify func(*Row) []byte) Value {
	// This many digits keep the number apart from any that the text itself could have.
	const prefix = "a reference to "
	return e.Spell(func(id EmbeddedID) string {
		return new(big.Int).SetBytes(append([]byte(prefix), identify(id.To)...)).String()
	})
}

// Named returns the text of a row as people read it, with names for its ids.
func (e *Embedding) Named(row *Row) string {
	named := e.Spell(func(id EmbeddedID) string {
		if id.To.Table.IsList() && !id.To.Stub && id.To.Root() == row.Root() {
			return nameWithinEntity(id.To)
		}
		return id.To.Key().Readable()
	})
	return string(named.Data())
}

// nameWithinEntity names a row of a list. Its place says little, so its label follows, or else what it refers to.
func nameWithinEntity(row *Row) string {
	about := row.Label()
	for edge := range row.Edges() {
		if about == "" && edge.To != nil && edge.To != row.Owner() {
			about = edge.To.Key().Readable()
		}
	}
	name := row.Table.Name + " " + strconv.Itoa(int(row.Place))
	if about == "" {
		return name
	}
	return name + ": " + about
}

// Comparable returns a field's value, with [Embedding.Comparable] in its place if it has ids within it.
func (r *Row) Comparable(field int, identify func(*Row) []byte) Value {
	if embedding := r.Embedding(field); embedding != nil {
		return embedding.Comparable(identify)
	}
	return r.Values.At(field)
}
