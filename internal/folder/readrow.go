package folder

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/secret"
)

// rowPlace is where a row stands within its entity.
type rowPlace struct {
	table *entity.Table
	owner *entity.Row
	// place is that of a list's row, counted from 1.
	place int32
	depth int64
}

// given is what a row's mapping has under one member of its layout. It is zero if the mapping lacks that.
type given struct{ name, value *yaml.Node }

// cell is what one field holds.
type cell struct {
	value entity.Value
	to    *entity.Row
	// embedding and accountedFor are those of a text that can have ids within it.
	embedding    *entity.Embedding
	accountedFor []span
	// err says why the field cannot be read. Its value is absent then.
	err error
}

// row reads a row with all that it owns. It returns nil if not even its key can be read.
func (r *reader) row(node *yaml.Node, at rowPlace) (row *entity.Row, isDependency bool) {
	if node.Kind != yaml.MappingNode {
		r.report.notARow(node.Line, at.table)
	}
	if node.Kind != yaml.MappingNode || !r.withinLimits(at.depth) || r.report.isFull() {
		r.lacksRows = true
		return nil, false
	}
	l := r.layouts[at.table]
	members := r.members(node, at)
	cells := make([]cell, len(at.table.Fields))
	ownerField := r.ownerField(members, at)
	for field := range cells {
		if field == ownerField {
			cells[field].to = at.owner
		} else {
			cells[field] = r.cell(members[field], at.table, field)
		}
	}
	draft := r.draftOf(at.table, cells, at.place)
	r.checkRow(node, draft, members, cells, ownerField)
	if slices.ContainsFunc(at.table.Key, func(field int) bool { return cells[field].value.IsAbsent() }) {
		r.lacksRows = true
	} else {
		row = r.keep(draft, node.Line)
	}

	// The rows of an owner that cannot be kept are still read, for their own mistakes.
	owner := row
	if owner == nil {
		owner = r.content.Set.New(at.table, draft.Values)
	}
	for i := len(cells); i < l.dependency(); i++ {
		r.ownedRows(members[i], rowPlace{table: l.members[i].owned, owner: owner, depth: at.depth + 1})
	}
	slices.SortStableFunc(owner.Owned, entity.Compare)
	return row, r.isDependency(members[l.dependency()])
}

// members sorts a row's mapping by its layout.
func (r *reader) members(node *yaml.Node, at rowPlace) []given {
	l := r.layouts[at.table]
	members := make([]given, len(l.members))
	for pair := range slices.Chunk(node.Content, 2) {
		switch i := l.find(pair[0].Value); {
		case i < 0 || i == l.dependency() && at.owner != nil:
			r.report.unknownName(pair[0], pair[1], "column of "+at.table.Name, l.names()[:l.dependency()])
			r.lacksRows = r.lacksRows || pair[1].Kind == yaml.SequenceNode
		case members[i].name != nil:
			r.report.givenTwice(pair[0].Line, l.members[i].name, members[i].name.Line)
			r.lacksRows = r.lacksRows || l.members[i].owned != nil
		default:
			members[i] = given{name: pair[0], value: pair[1]}
		}
	}
	return members
}

// ownerField returns the field that leads to the row's owner, or -1 for an entity. Of those that could, it is
// the one that the file leaves out.
func (r *reader) ownerField(members []given, at rowPlace) int {
	if at.owner == nil {
		return -1
	}
	first := -1
	for _, field := range at.table.Owners {
		if !at.table.Fields[field].CanLeadTo(at.owner.Table) {
			continue
		}
		if members[field].name == nil {
			return field
		}
		if first < 0 {
			first = field
		}
	}
	r.report.ownerGiven(members[first].name.Line, at.table.Fields[first].Name)
	return first
}

func (r *reader) cell(g given, table *entity.Table, field int) cell {
	f := &table.Fields[field]
	var c cell
	forms := r.layouts[table].forms[field]
	switch {
	case g.name == nil, isLeftOut(g.value) && secret.InAnyRow(table, field):
		c.value = entity.Absent()
	case isCutAtHash(g.name, g.value) && (f.Type == entity.TypeText || f.Type == entity.TypeAny || f.To != nil):
		c.err = errCutAtHash
	case forms != nil && g.value.Kind == yaml.ScalarNode:
		c = r.textWithIDs(g.value, field, forms)
	default:
		c = r.valueOrReference(g.value, f, 1)
	}
	if c.err != nil {
		return cell{value: entity.Absent(), err: c.err}
	}
	return c
}

// draftOf returns a row that is in no set yet.
func (r *reader) draftOf(table *entity.Table, cells []cell, place int32) *entity.Row {
	draft := &entity.Row{Table: table, Refs: make([]*entity.Row, len(table.RefFields)), Place: place}
	draft.Values = make(entity.Tuple, 0, 16*len(cells))
	for field, c := range cells {
		draft.Values = draft.Values.Append(c.value)
		if c.to != nil {
			draft.Refs[table.Fields[field].Ref] = c.to
		}
		if c.embedding != nil {
			draft.Embed(*c.embedding)
		}
		if c.value.IsAbsent() {
			// This takes memory and nothing of the file, so it counts towards the limits.
			r.size.Content += int64(len(c.value)) + 1
		}
	}
	return draft
}

// keep stores a row, in its stub if it has one. It returns nil if another row has the same key.
func (r *reader) keep(draft *entity.Row, line int) *entity.Row {
	row := r.findOrStub(draft)
	if !row.Stub {
		r.report.sameKey(line, row, r.places[row.N])
		return nil
	}
	row.Stub = false
	row.Values = r.content.Set.Arena.Keep(draft.Values)
	row.Refs, row.Embedded = draft.Refs, draft.Embedded
	r.places = append(r.places, make([]place, len(r.content.Set.Rows)-len(r.places))...)
	r.places[row.N] = place{path: r.report.path, line: line}
	return row
}

func (r *reader) ownedRows(g given, at rowPlace) {
	if g.name == nil || isNull(g.value) {
		return
	}
	if g.value.Kind != yaml.SequenceNode {
		r.report.badValue(g.name.Line, at.table.Name, errNotRows)
		r.lacksRows = true
		return
	}
	var previous *entity.Row
	for _, node := range g.value.Content {
		if at.table.IsList() {
			at.place++
		}
		if row, _ := r.row(node, at); row != nil {
			r.checkOrder(previous, row, node.Line)
			at.owner.Owned = append(at.owner.Owned, row)
			previous = row
		}
	}
}

func (r *reader) isDependency(g given) bool {
	if g.name == nil {
		return false
	}
	value, err := valueIn(g.value, entity.TypeBoolean)
	if err != nil || value.Kind() != entity.KindBool {
		r.report.badValue(g.name.Line, g.name.Value, errNotBoolean)
		return false
	}
	return value.Bool()
}
