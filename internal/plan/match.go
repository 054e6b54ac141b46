package plan

import (
	"encoding/binary"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// slot is one key of the target: the rows that hold it, and the first row of the
// bundle that lands on it.
type slot struct {
	have, twin, want *entity.Row
}

// slots finds the slot of a key.
type slots struct {
	at  map[entity.Mark]int32
	all []slot
}

// of returns a key's slot, which is valid until the next call.
func (s *slots) of(id []byte) *slot {
	mark := entity.MarkOf(id)
	at, known := s.at[mark]
	if !known {
		at = int32(len(s.all))
		s.at[mark], s.all = at, append(s.all, slot{})
	}
	return &s.all[at]
}

// Match finds each wanted row among the target's, and compares the entities.
// have holds at least every row that [Draft.Wanted] asked for, with all that it
// owns and refers to. The draft now owns it.
func (d *Draft) Match(have *entity.Set, folds Folds) {
	d.have, d.folds, d.marks = have, folds, make([]*Entity, len(have.Rows))
	d.targetKeys = keyIndex{rows: have.Rows, keyOf: (*entity.Row).Key}
	size := max(len(have.Rows), len(d.sourceKeys.rows))
	size += size / 16
	d.slots = &slots{make(map[entity.Mark]int32, size), make([]slot, 0, size)}
	for _, row := range have.Rows {
		if row.Stub {
			continue
		}
		s := d.slots.of(d.identity(row))
		s.have, s.twin = row, s.have
	}
	// Renames claim their rows first, which frees the old keys for new rows.
	for _, row := range d.sourceKeys.rows {
		if m, chosen := d.mapped[row]; chosen && !row.Table.Mapped {
			d.claim(row, m)
		}
	}
	for _, row := range d.sourceKeys.rows {
		d.match(row)
	}
	d.slots = nil
	for _, e := range d.entities {
		d.compare(e)
	}
	if d.undo != nil {
		d.matchUndo()
	}
}

// identity spells a key as the target compares it. It is valid until the next call.
func (d *Draft) identity(row *entity.Row) []byte {
	d.id = binary.AppendUvarint(d.id[:0], uint64(row.Table.Index))
	for _, field := range row.Table.Key {
		f := &row.Table.Fields[field]
		if f.To != nil {
			d.id = d.appendRef(d.id, row.Refs[f.Ref])
			continue
		}
		v := row.Values.At(field)
		if len(d.folds) > 0 {
			if folded, ok := d.folds[d.catalog.Of(row).Stored[field]][string(v)]; ok {
				v = folded
			}
		}
		d.id = entity.Tuple(d.id).Append(f.Type.Canonical(v))
	}
	return d.id
}

func (d *Draft) appendRef(id []byte, row *entity.Row) []byte {
	switch row = d.stored(row); {
	case row == nil:
		return append(id, 0)
	case d.node(row) != nil:
		return binary.AppendUvarint(id, 2*uint64(row.N)+1)
	default:
		return binary.AppendUvarint(id, 2*uint64(row.N)+2)
	}
}

func (d *Draft) claim(row *entity.Row, m MappingChoice) {
	n := &d.nodes[row.N]
	switch found := d.targetKeys.find(row.Table, m.To); {
	case len(found) > 1:
		d.ambiguous(row, found[0], found[1])
	case len(found) == 1 && d.renamed[found[0]]:
		n.waiting = true
		d.flaw(row, KeyCollision, wholeRow, "%s and another row are both renames of %s. Keep one of the two mappings.", nameHere, found[0])
	case len(found) == 1:
		if n.match = found[0]; !row.Stub {
			d.renamed[n.match] = true
		}
	}
}

func (d *Draft) match(row *entity.Row) *node {
	n := &d.nodes[row.N]
	if n.seen {
		return n
	}
	n.seen = true
	for _, field := range row.Table.Key {
		if row.Table.Fields[field].To != nil && row.Ref(field) != nil && d.match(row.Ref(field)).waiting {
			n.waiting = true
		}
	}
	if row.Table.Mapped {
		d.matchMapped(row, n)
	} else if !n.waiting {
		d.matchByKey(row, n)
	}
	switch {
	case row.Stub || n.waiting:
	case n.match == nil:
		d.start(row)
	default:
		d.keep(row, n.match)
	}
	return n
}

func (d *Draft) matchByKey(row *entity.Row, n *node) {
	s := d.land(row)
	if d.renamed[s.have] {
		s.have, s.twin = s.twin, nil
	}
	m, rename := d.mapped[row]
	switch {
	case n.match != nil && s.have != nil && !row.Stub && d.undo != nil:
		d.displaced = append(d.displaced, [2]*entity.Row{row, s.have})
	case n.match != nil && s.have != nil && !row.Stub:
		d.flaw(row, KeyCollision, wholeRow, "%s cannot be a rename of %s, since this environment already has %s. Remove the mapping, or one of those two rows.", nameHere, n.match, s.have)
	case n.match != nil:
	case s.twin != nil:
		d.ambiguous(row, s.twin, s.have)
	case s.have == nil && rename:
		n.waiting = true
		d.flaw(row, UnresolvedMapping, wholeRow, "%s is mapped to “%s”, which this environment does not have. Correct the mapping, or remove it.", nameHere, m.To)
	default:
		n.match = s.have // a rename that was applied before now matches by key
	}
	if n.match != nil && !row.Stub && len(d.folds) > 0 && !d.renamed[n.match] {
		d.keepSpelling(row, n.match)
	}
}

// land returns a row's slot, and notes whether another row got there first.
func (d *Draft) land(row *entity.Row) slot {
	s := d.slots.of(d.identity(row))
	switch {
	case row.Stub:
	case s.want != nil:
		d.collisions = append(d.collisions, [2]*entity.Row{s.want, row})
	default:
		s.want = row
	}
	return *s
}

// keepSpelling leaves alone a key that other rows store, where the collation
// holds the two spellings equal.
func (d *Draft) keepSpelling(row, have *entity.Row) {
	for _, field := range row.Table.Key {
		if row.Table.Fields[field].To == nil && d.referred(row, field) && !row.Values.At(field).Equal(have.Values.At(field)) {
			d.set(row, field, have.Values.At(field))
		}
	}
}

// referred reports whether other rows store a field's columns to refer to this one.
func (d *Draft) referred(row *entity.Row, field int) bool {
	t := d.catalog.Of(row)
	return slices.ContainsFunc(t.Inbound, func(fk *schema.ForeignKey) bool {
		return slices.ContainsFunc(t.ColumnsOf(field), func(at int) bool { return slices.Contains(fk.ToColumns, t.Stored[at]) })
	})
}

func (d *Draft) ambiguous(row, one, other *entity.Row) {
	d.nodes[row.N].waiting = true
	t := d.catalog.Of(row)
	d.flaw(row, AmbiguousKey, wholeRow, "%s fits more than one row here: “%s” (%s) and “%s” (%s). Rename or remove one of them, or skip what needs it.",
		nameHere, one.Key(), t.Locate(one), other.Key(), t.Locate(other))
}

// compare works out an entity's intent, and which of the target's rows it lacks.
func (d *Draft) compare(e *Entity) {
	e.Before, e.Intent = d.nodes[e.After.N].match, Unchanged
	if e.After.Table.Mapped && e.Before != nil {
		return
	}
	for row := range e.After.Tree() {
		n := &d.nodes[row.N]
		e.Waiting = e.Waiting || n.waiting
		for _, field := range row.Table.Refs {
			if ref := row.Ref(field); ref != nil && d.nodes[ref.N].waiting && d.writes(row, field) {
				e.Waiting = true
			}
		}
		if n.match != nil {
			d.marks[n.match.N] = e
		}
		if e.Intent == Unchanged && (n.match == nil || len(d.changed(row)) > 0) {
			e.Intent = Update
		}
	}
	if e.Before == nil {
		e.Intent = Create
		return
	}
	for row := range e.Before.Tree() {
		if d.marks[row.N] != e {
			e.left, e.Intent = append(e.left, row), Update
		}
	}
}

// writes reports whether an import of row would write or compare a field.
func (d *Draft) writes(row *entity.Row, field int) bool {
	return !row.Table.Fields[field].Local || d.nodes[row.N].match == nil
}

// changed returns the fields in which a wanted row differs from its match.
func (d *Draft) changed(row *entity.Row) []int {
	have := d.nodes[row.N].match
	var fields []int
	old, rest := have.Values, row.Values
	for field := range row.Table.Fields {
		var was, v entity.Value
		was, old = old.Cut()
		v, rest = rest.Cut()
		switch f := &row.Table.Fields[field]; {
		case f.Local || v.IsAbsent():
		case f.To != nil && d.stored(row.Refs[f.Ref]) != have.Refs[f.Ref], f.To == nil && !f.Type.Same(was, v):
			fields = append(fields, field)
		}
	}
	return fields
}

// raise turns a needed row's flaws into blockers.
func (d *Draft) raise(e *Entity, row *entity.Row, counts func(field int) bool) {
	for _, f := range d.flaws[row] {
		if f.field == wholeRow || counts(f.field) {
			d.block(e, f.kind, "%s", strings.Replace(f.message, nameHere, d.name(row), 1))
		}
	}
}
