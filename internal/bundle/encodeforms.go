package bundle

import "transport/internal/entity"

// cellWithForms writes a field that has forms. Unless it is NULL or absent, that is an object whose one
// member says what the field holds in this row.
func (e *encoder) cellWithForms(row *entity.Row, field int, depth int64) {
	value := row.Values.At(field)
	edge, _ := row.Edge(field)
	switch embedding := row.Embedding(field); {
	case value.IsAbsent() || value.IsNull() && edge.To == nil:
		e.value(value)
		return
	case edge.To != nil:
		e.RawStr(`{"ref":[`)
		e.Str(edge.To.Table.Name)
		e.Comma()
		e.key(edge.To, depth)
		e.ArrEnd()
	case embedding != nil:
		e.RawStr(`{"parts":`)
		e.embedding(embedding)
	default:
		e.RawStr(`{"value":`)
		e.value(value)
	}
	e.ObjEnd()
}

// embedding writes the texts around the ids, and between them each id as its form's position and a key.
func (e *encoder) embedding(embedding *entity.Embedding) {
	e.ArrStart()
	piece, rest := embedding.Around.Cut()
	e.value(piece)
	for _, id := range embedding.IDs {
		e.RawStr(",[")
		e.Int(id.Form)
		e.Comma()
		e.key(id.To, 1)
		e.RawStr("],")
		piece, rest = rest.Cut()
		e.value(piece)
	}
	e.ArrEnd()
}
