package folder

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
)

// valueOrReference reads a field of a row or of a key.
func (r *reader) valueOrReference(node *yaml.Node, f *entity.Field, depth int64) (c cell) {
	switch {
	case isNull(node):
	case f.To != nil && f.Forms == nil:
		c.to, c.err = r.key(node, f.To, depth)
	case f.To != nil && node.Kind == yaml.MappingNode && len(node.Content) == 2:
		targets := slices.DeleteFunc(f.Targets(), func(table *entity.Table) bool { return !f.CanLeadTo(table) })
		at := indexByName(targets, node.Content[0].Value, func(table *entity.Table) string { return table.Name })
		if at < 0 {
			return cell{err: errNotByForms(f)}
		}
		c.to, c.err = r.key(node.Content[1], targets[at], depth)
	default:
		c.value, c.err = valueIn(node, f.Type)
		mustRefer := f.To != nil && !f.Forms.AllowOrdinary()
		if mustRefer && (c.err != nil || !f.Forms.IsEmpty(c.value)) {
			c.err = errNotByForms(f)
		}
	}
	return c
}

// indexByName prefers the exact name to one in another letter case.
func indexByName[T any](items []T, name string, nameOf func(T) string) int {
	if at := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) })
}

// key returns the row that a key names.
func (r *reader) key(node *yaml.Node, table *entity.Table, depth int64) (*entity.Row, error) {
	parts := node.Content
	if node.Kind == yaml.ScalarNode && hasSimpleKey(table) && !isNull(node) {
		parts = []*yaml.Node{node}
	}
	length := len(table.Key)
	if table.IsList() {
		length++
	}
	if node.Kind == yaml.MappingNode || len(parts) != length || !r.withinLimits(depth) {
		return nil, errNotKey(table)
	}
	cells := slices.Repeat([]cell{{value: entity.Absent()}}, len(table.Fields))
	for i, field := range table.Key {
		f := &table.Fields[field]
		c := r.valueOrReference(parts[i], f, depth+1)
		if c.err != nil && f.To == nil {
			return nil, errInKey(table, f, c.err)
		} else if c.err != nil {
			return nil, c.err
		}
		cells[field] = c
	}
	var place int64
	if table.IsList() {
		value, err := valueIn(parts[length-1], entity.TypeInteger)
		if err != nil || value.Kind() != entity.KindInt || value.Int() < 1 || value.Int() > math.MaxInt32 {
			return nil, errNotKey(table)
		}
		place = value.Int()
	}
	return r.findOrStub(r.draftOf(table, cells, int32(place))), nil
}

// findOrStub returns the row that has a draft's key, or else a new stub with the draft's values.
func (r *reader) findOrStub(draft *entity.Row) *entity.Row {
	table := draft.Table
	id := binary.AppendUvarint(make(entity.Tuple, 0, 64), uint64(table.Index))
	for _, field := range table.Key {
		switch f := &table.Fields[field]; {
		case f.To != nil && draft.Ref(field) != nil:
			id = binary.AppendUvarint(id, uint64(draft.Ref(field).N)+1)
		case f.To != nil && !f.Forms.AllowOrdinary():
			id = entity.Tuple(append(id, 0)).Append(nil)
		default:
			id = entity.Tuple(append(id, 0)).Append(f.Type.Canonical(draft.Values.At(field)))
		}
	}
	key := entity.MapKeyOf(binary.AppendUvarint(id, uint64(draft.Place)))
	row := r.rowsByKey[key]
	if row == nil {
		row = r.content.Set.New(table, draft.Values)
		row.Refs, row.Place, row.Stub = draft.Refs, draft.Place, true
		r.rowsByKey[key] = row
	}
	return row
}

// textWithIDs reads a text in which keys stand for ids.
func (r *reader) textWithIDs(node *yaml.Node, field int, forms []idForm) cell {
	whole, err := valueIn(node, entity.TypeText)
	if err != nil || !whole.HasData() {
		return cell{value: whole, err: err}
	}
	c := cell{value: entity.Value{byte(whole.Kind())}}
	embedding := entity.Embedding{Field: field}
	pieceStart := 0
	for rest := string(whole.Data()); rest != ""; {
		before, within, after, err := cutAtID(rest)
		if err != nil {
			return cell{err: err}
		}
		c.value, rest = append(c.value, before...), after
		if within == "" {
			break
		}
		id, text, err := r.idOrLiteral(within, forms)
		if err != nil {
			return cell{err: err}
		}
		start := len(c.value.Data())
		if id.To != nil {
			embedding.Around = entity.AppendData(embedding.Around, whole.Kind(), c.value.Data()[pieceStart:])
			embedding.IDs = append(embedding.IDs, id)
			pieceStart = start + len(text)
		}
		c.value = append(c.value, text...)
		c.accountedFor = append(c.accountedFor, span{start: start, end: start + len(text)})
	}
	if embedding.IDs != nil {
		embedding.Around = entity.AppendData(embedding.Around, whole.Kind(), c.value.Data()[pieceStart:])
		c.embedding = &embedding
	}
	return c
}

// idOrLiteral reads what stands within the brackets of an id, and returns the text that takes their place.
func (r *reader) idOrLiteral(within string, forms []idForm) (id entity.EmbeddedID, text string, err error) {
	list := parse([]byte("["+within+"]"), &problems{})
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) != 1 {
		return id, "", errBadID
	}
	node := list.Content[0]
	if node.Kind == yaml.ScalarNode && !scalarIn(node).bare {
		text, err = scalarIn(node).exactText()
		return id, text, err
	}
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 {
		return id, "", errBadID
	}
	id.Form = indexByName(forms, node.Content[0].Value, func(form idForm) string { return form.name })
	if id.Form < 0 {
		return id, "", errIDOfOtherTable(forms)
	}
	id.To, err = r.key(node.Content[1], forms[id.Form].To, 1)
	return id, blankID, err
}
