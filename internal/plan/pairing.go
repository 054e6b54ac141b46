package plan

import (
	"cmp"
	"encoding/binary"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// Rows is a source's rows in the shape of the target's tables.
type Rows struct {
	Catalog *catalog.Catalog
	// Incoming has each of the Source rows at the same position, which is the row's N.
	Incoming, Source []*entity.Row

	settingsOnlyInMapped bool
}

// IsIncoming tells an incoming row from one of the target, and from nil.
func (r *Rows) IsIncoming(row *entity.Row) bool {
	return row != nil && int(row.N) < len(r.Incoming) && r.Incoming[row.N] == row
}

// SourceKey returns an incoming row's key as the source spells it.
func (r *Rows) SourceKey(row *entity.Row) entity.Key { return r.Source[row.N].Key() }

// SourceName names an incoming row in a message, as the source spells it.
func (r *Rows) SourceName(row *entity.Row) Name {
	return Name{Table: row.Table.Name, Key: r.SourceKey(row), Incoming: row}
}

// Settable reports whether the user may give a field its value, should the incoming row be new.
func (r *Rows) Settable(row *entity.Row, field int) bool {
	f := &row.Table.Fields[field]
	// A typed text could only hold this environment's ids, which nothing would check.
	holdsReferences := f.To != nil && !secret.Is(row, field) || row.Embedding(field) != nil
	if holdsReferences || row.Table.InKey(field) {
		return false
	}
	sourceLacksIt := r.Source[row.N].Table.FieldLike(row.Table, field) < 0
	return f.Local || secret.Is(row, field) || row.Root().Table.Mapped || sourceLacksIt
}

// Pairing says which row of the target each incoming row is.
type Pairing struct {
	Rows
	// Matches has the target's row at the position of each incoming row, or nil where there is none.
	Matches []*entity.Row
	// Displaced are the incoming rows that their match's id would put in the wrong place of a list, with
	// those whose own id is that one. If their entity is written, they are made again.
	Displaced map[*entity.Row]bool
	// Predecessors has the target's row for each incoming one that is made again, and so has no match.
	Predecessors map[*entity.Row]*entity.Row
	// Respelt has the target's row for each copy that a finished plan refers to, whose key has its parents' new names.
	Respelt map[*entity.Row]*entity.Row

	// changes is nil until they are noted.
	changes *notedChanges
}

// Match returns the target's row that an incoming row stands for, or nil.
func (p *Pairing) Match(row *entity.Row) *entity.Row { return p.Matches[row.N] }

// Counterpart is [Pairing.Match], or else the row that an incoming one is made again from.
func (p *Pairing) Counterpart(row *entity.Row) *entity.Row {
	return cmp.Or(p.Match(row), p.Predecessors[row])
}

// IsNew reports whether a row is incoming, and has no match in the target.
func (p *Pairing) IsNew(row *entity.Row) bool { return p.IsIncoming(row) && p.Match(row) == nil }

// Stored returns the match of an incoming row. Any other row stands for itself: a new one,
// one of the target, and nil.
func (p *Pairing) Stored(row *entity.Row) *entity.Row {
	if p.IsIncoming(row) && p.Match(row) != nil {
		return p.Match(row)
	}
	if len(p.Respelt) > 0 && p.Respelt[row] != nil {
		return p.Respelt[row]
	}
	return row
}

// Writes reports whether importing a row writes or compares a field. A local field is written
// only when its row is new.
func (p *Pairing) Writes(row *entity.Row, field int) bool {
	return !row.Table.Fields[field].Local || p.Match(row) == nil
}

// SameValue reports whether a field of an incoming row means what that of a target's row does.
func (p *Pairing) SameValue(row, here *entity.Row, field int) bool {
	edge, _ := row.Edge(field)
	edgeHere, _ := here.Edge(field)
	if edge.To != nil || edgeHere.To != nil {
		return p.Stored(edge.To) == edgeHere.To
	}
	identify := func(to *entity.Row) []byte { return p.AppendRef(nil, to) }
	return row.Table.Fields[field].Type.Same(here.Comparable(field, identify), row.Comparable(field, identify))
}

// CellAfter returns a column of an incoming row as a condition will see it once the row is written.
// Its value is absent where the database is to choose one.
func (p *Pairing) CellAfter(row *entity.Row, column string) entity.Cell {
	table, here := p.Catalog.Of(row), p.Counterpart(row)
	field := table.Field(column)
	if field >= 0 && !row.Values.At(field).IsAbsent() && (here == nil || !table.Fields[field].Local) {
		cell := row.Cell(column)
		cell.To = p.KeyedAsAfter(cell.To)
		return cell
	}
	if here != nil {
		return table.CellOf(here, column)
	}
	stored := table.Schema.Column(column)
	if stored == nil {
		return entity.Cell{}
	}
	if at := slices.Index(table.Stored, stored); at >= 0 && row.Brings(at) {
		return entity.Cell{Value: row.Values.At(at), Type: stored.Type}
	}
	value, isGiven := table.OnCreateIgnored[stored]
	if !isGiven && (stored.HasDefault || stored.Identity || stored.Computed || !stored.Nullable) {
		value = entity.Absent()
	}
	return entity.Cell{Value: value, Type: stored.Type}
}

// KeyedAsAfter returns a row with the key that an incoming one will have in the target.
func (p *Pairing) KeyedAsAfter(row *entity.Row) *entity.Row {
	if !p.IsIncoming(row) {
		return row
	}
	if here := p.Match(row); here != nil && (row.Stub || row.Table.Mapped) {
		return here
	}
	return row.StubUnder(p.KeyedAsAfter)
}

// KeyInTarget returns a stub with an incoming row's own key, under the parents that it has in the target.
func (p *Pairing) KeyInTarget(row *entity.Row) *entity.Row { return p.KeysInTarget()(row) }

// KeysInTarget returns [Pairing.KeyInTarget] for many rows, which then share the stubs of their parents.
func (p *Pairing) KeysInTarget() func(row *entity.Row) *entity.Row {
	stubs := map[*entity.Row]*entity.Row{}
	var inTarget func(parent *entity.Row) *entity.Row
	inTarget = func(parent *entity.Row) *entity.Row {
		if !p.IsNew(parent) {
			return p.Stored(parent)
		}
		if stubs[parent] == nil {
			stubs[parent] = parent.StubUnder(inTarget)
		}
		return stubs[parent]
	}
	return func(row *entity.Row) *entity.Row { return row.StubUnder(inTarget) }
}

// ChangesReferredField reports whether updating a row changes a value by which other rows refer to it.
func (p *Pairing) ChangesReferredField(row *entity.Row) bool {
	table := p.Catalog.Of(row)
	return len(table.Inbound) > 0 && slices.ContainsFunc(p.ChangedFields(row), table.IsReferredTo)
}

// SameParents reports whether the references in an incoming row's key lead where those of a
// target's row do.
func (p *Pairing) SameParents(row, here *entity.Row) bool {
	for edge := range row.KeyEdges() {
		if p.Stored(edge.To) != here.Ref(edge.Field) {
			return false
		}
	}
	return true
}

// AppendRef appends bytes that stand for the row that a reference leads to. An incoming row
// and its match give the same bytes.
func (p *Pairing) AppendRef(id []byte, to *entity.Row) []byte {
	// Both sides number their rows from zero, so new rows get odd numbers and the target's even ones.
	to = p.Stored(to)
	switch {
	case to == nil:
		return append(id, 0)
	case p.IsIncoming(to):
		return binary.AppendUvarint(id, 2*uint64(to.N)+1)
	default:
		return binary.AppendUvarint(id, 2*uint64(to.N)+2)
	}
}
