package plan

import (
	"slices"

	"transport/internal/entity"
)

// notedChanges has the changed fields of each incoming row. Most rows share one of a few lists.
type notedChanges struct {
	// listOf has a position in lists at that of each row. The first list is the empty one.
	listOf []int32
	lists  [][]int
	// anyKey is set if any row but a mapped one has another key or place than its match.
	anyKey bool
}

// NoteChanges works out the changed fields of all rows once, since most later stages ask for them.
// It must be called again if the rows' values or matches change.
func (p *Pairing) NoteChanges() {
	noted := &notedChanges{listOf: make([]int32, len(p.Incoming)), lists: [][]int{nil}}
	positions := map[string]int32{}
	var changed []int
	var spelling entity.Tuple
	for i, row := range p.Incoming {
		if p.Matches[i] == nil {
			continue
		}
		changed = p.appendChangedFields(changed[:0], row)
		if !row.Table.Mapped && (row.Place != p.Matches[i].Place || slices.ContainsFunc(changed, row.Table.InKey)) {
			noted.anyKey = true
		}
		if len(changed) == 0 {
			continue
		}
		spelling = spelling[:0]
		for _, field := range changed {
			spelling = spelling.AppendInt(int64(field))
		}
		position, known := positions[string(spelling)]
		if !known {
			position = int32(len(noted.lists))
			positions[string(spelling)] = position
			noted.lists = append(noted.lists, slices.Clip(slices.Clone(changed)))
		}
		noted.listOf[i] = position
	}
	p.changes = noted
}

// MayChangeKeys reports false only if no row that could be written gets another key.
func (p *Pairing) MayChangeKeys() bool {
	return p.changes == nil || p.changes.anyKey || len(p.Predecessors) > 0
}

// ChangedFields returns the fields in which an incoming row differs from its match, which it must have.
// Unlike [Compare] it counts a secret, since one that is still in an incoming row is to be written.
// Other rows may share the list, so the caller must not write to it.
func (p *Pairing) ChangedFields(row *entity.Row) []int {
	if p.changes != nil {
		return p.changes.lists[p.changes.listOf[row.N]]
	}
	return p.appendChangedFields(nil, row)
}

func (p *Pairing) appendChangedFields(changed []int, row *entity.Row) []int {
	here := p.Match(row)
	hereValues, incomingValues := here.Values, row.Values
	for field := range row.Table.Fields {
		var old, incoming entity.Value
		old, hereValues = hereValues.Cut()
		incoming, incomingValues = incomingValues.Cut()
		f := &row.Table.Fields[field]
		if f.Local || incoming.IsAbsent() {
			continue
		}
		var same bool
		switch {
		case f.Forms != nil:
			same = p.SameValue(row, here, field)
		case f.To != nil:
			same = p.Stored(row.Ref(field)) == here.Ref(field)
		default:
			same = f.Type.Same(old, incoming)
		}
		if !same {
			changed = append(changed, field)
		}
	}
	return changed
}
