package plan

import (
	"slices"

	"transport/internal/entity"
)

// KeysAfterwards spells the target's rows as they will be once a plan has made its renames.
type KeysAfterwards struct {
	// rows has the incoming row for each row that is overwritten, and each other row that has been spelt.
	// It is nil if the plan renames nothing.
	rows        map[*entity.Row]*entity.Row
	overwritten map[*entity.Row]bool
}

// KeysAfterwards returns a speller for the plan, which must be finished.
func (p *Plan) KeysAfterwards() KeysAfterwards {
	if len(p.Renames) == 0 {
		return KeysAfterwards{}
	}
	rows := map[*entity.Row]*entity.Row{nil: nil}
	overwritten := map[*entity.Row]bool{}
	for _, e := range p.Entities {
		if !e.Written() {
			continue
		}
		overwritten[e.Here] = true
		for row := range e.Incoming.Tree() {
			if here := p.Match(row); here != nil {
				rows[here] = row
			}
		}
	}
	return KeysAfterwards{rows: rows, overwritten: overwritten}
}

// Entity returns an entity that the plan does not write, with its references under their new keys.
func (k KeysAfterwards) Entity(root *entity.Row) *entity.Row {
	// Another entity of the plan may land on this one, and overwrite it.
	if k.rows == nil || k.overwritten[root] {
		return root
	}
	for row := range root.Tree() {
		spelt := k.Row(row)
		for edge := range row.Edges() {
			if !edge.Embedded {
				spelt.Refs[row.Table.Fields[edge.Field].Ref] = k.Row(edge.To)
			}
		}
		spelt.Embedded = row.Embedded
		spelt.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return k.Row(edge.To) })
		spelt.Owned = make([]*entity.Row, len(row.Owned))
		for i, owned := range row.Owned {
			spelt.Owned[i] = k.Row(owned)
		}
	}
	return k.Row(root)
}

// Row returns a row of the target, or a copy of it, with the key that it will have.
func (k KeysAfterwards) Row(row *entity.Row) *entity.Row {
	if k.rows == nil {
		return row
	}
	if spelt, known := k.rows[row]; known {
		return spelt
	}
	spelt := *row
	spelt.Refs = slices.Clone(row.Refs)
	for edge := range row.KeyEdges() {
		spelt.Refs[row.Table.Fields[edge.Field].Ref] = k.Row(edge.To)
	}
	k.rows[row] = &spelt
	return &spelt
}
