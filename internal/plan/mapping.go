package plan

import (
	"slices"

	"transport/internal/entity"
)

// MappingStatus says how a mapped row was resolved, or why it is not.
type MappingStatus string

// The statuses of a mapping.
const (
	Matched    MappingStatus = "matched" // by its key
	Chosen     MappingStatus = "chosen"
	Remembered MappingStatus = "remembered"
	Creating   MappingStatus = "create"
	Unresolved MappingStatus = "unresolved"
	Waiting    MappingStatus = "waiting" // for the mapping of its parent
)

// Mapping is a mapped row that the import needs.
type Mapping struct {
	Table    string
	From, To entity.Key
	Status   MappingStatus
	// Creatable is false where the bundle only refers to the row.
	Creatable bool
	// Exists is set where the target has a row with the same key.
	Exists bool
	Entity *Entity

	row *entity.Row
}

// Resolved reports whether the mapping needs nothing more from the user.
func (m *Mapping) Resolved() bool { return m.Status != Unresolved && m.Status != Waiting }

func (d *Draft) matchMapped(row *entity.Row, n *node) {
	if n.entity == nil {
		n.entity = &Entity{Table: row.Table.Name, Key: d.sourceKey(row), After: row}
	}
	m := &Mapping{Table: row.Table.Name, From: n.entity.Key, Creatable: !row.Stub, Entity: n.entity, row: row}
	n.entity.mapping = m
	var s slot
	if !n.waiting {
		s = *d.slots.of(d.identity(row))
	}
	choice := d.mapped[row]
	found := d.pick(row, choice)
	m.Status, m.Exists = Unresolved, s.have != nil
	switch {
	case len(found) == 1 && choice.Remembered:
		m.Status, n.match = Remembered, found[0]
	case len(found) == 1:
		m.Status, n.match = Chosen, found[0]
	case len(found) > 1:
		d.ambiguous(row, found[0], found[1])
	case choice.To != nil && !choice.Remembered && !choice.Picked:
		d.flaw(row, UnresolvedMapping, wholeRow, "%s is mapped to “%s”, which this environment does not have. Give the whole key of an existing row.", nameHere, choice.To)
	case n.waiting:
		m.Status = Waiting
	case s.twin != nil:
		d.ambiguous(row, s.twin, s.have)
	case s.have != nil:
		m.Status, n.match = Matched, s.have
	case row.Stub && d.undo != nil:
		d.flaw(row, UnresolvedMapping, wholeRow, "%s was renamed or removed since import %d. Put it back under that name, or skip what needs it.", nameHere, d.undo.Import)
	case row.Stub:
		d.flaw(row, UnresolvedMapping, wholeRow, "%s is in neither the bundle nor this environment. Map it to an existing row (--map), or export with dependencies.", nameHere)
	case choice.Create || d.choices.CreateMissing:
		m.Status = Creating
		d.land(row)
	default:
		d.flaw(row, UnresolvedMapping, wholeRow, "%s has no match here. Map it to an existing row (--map), or create it (--create-missing).", nameHere)
	}
	if n.waiting = !m.Resolved(); n.match != nil {
		m.To = n.match.Key()
	}
}

// pick returns the rows that a choice names, unless the choice has lapsed.
func (d *Draft) pick(row *entity.Row, choice MappingChoice) []*entity.Row {
	if choice.To == nil {
		return nil
	}
	found := d.targetKeys.find(row.Table, choice.To)
	parentChanged := slices.ContainsFunc(keyRefs(row), func(parent *entity.Row) bool {
		n := d.nodes[parent.N]
		return n.match == nil || parent.Table.Mapped && n.entity.mapping.Status == Chosen
	})
	if len(found) == 1 && (choice.Picked || choice.Remembered && parentChanged) && !d.sameParents(row, found[0]) {
		return nil
	}
	return found
}

func keyRefs(row *entity.Row) []*entity.Row {
	var refs []*entity.Row
	for _, field := range row.Table.Key {
		if row.Table.Fields[field].To != nil && row.Ref(field) != nil {
			refs = append(refs, row.Ref(field))
		}
	}
	return refs
}

func (d *Draft) sameParents(row, have *entity.Row) bool {
	return !slices.ContainsFunc(row.Table.Key, func(field int) bool {
		return row.Table.Fields[field].To != nil && d.stored(row.Ref(field)) != have.Ref(field)
	})
}

// Candidates returns the keys of the target's rows under the same parents as a
// mapped row.
func (p *Plan) Candidates(m *Mapping) []entity.Key {
	var rows []*entity.Row
	for _, have := range p.draft.have.Rows {
		if have.Table == m.row.Table && !have.Stub && (p.draft.sameParents(m.row, have) || have == p.Stored(m.row)) {
			rows = append(rows, have)
		}
	}
	slices.SortFunc(rows, entity.Compare)
	keys := make([]entity.Key, len(rows))
	for i, row := range rows {
		keys[i] = row.Key()
	}
	return keys
}

// listMappings puts parents before their children.
func (d *Draft) listMappings() {
	rank := map[*entity.Table]int{}
	for i, t := range d.catalog.InKeyOrder() {
		rank[t.Table] = i
	}
	slices.SortFunc(d.plan.Mappings, func(a, b *Mapping) int {
		if a.row.Table != b.row.Table {
			return rank[a.row.Table] - rank[b.row.Table]
		}
		return entity.Compare(d.source.Set.Rows[a.row.N], d.source.Set.Rows[b.row.N])
	})
}

// Replayable returns choices that make this plan again wherever the target is the
// same: remembered mappings are spelt out, and lapsed ones dropped.
func (p *Plan) Replayable(c Choices) Choices {
	c = c.WithoutSecrets()
	c.RememberedMappings = false
	c.Mappings = slices.DeleteFunc(slices.Clone(c.Mappings), func(m MappingChoice) bool {
		t := p.Catalog.Table(m.Table)
		return t == nil || t.Mapped
	})
	for _, m := range p.Mappings {
		if m.Status == Chosen || m.Status == Remembered || m.Status == Creating {
			c.Mappings = append(c.Mappings, MappingChoice{Table: m.Table, From: m.From, To: m.To, Create: m.Status == Creating})
		}
	}
	return c
}
