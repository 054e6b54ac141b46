package survey

import (
	"slices"

	"transport/internal/schema"
)

// findOwner takes the cascading reference that comes first in the key, or else the only one.
func (d *drafter) findOwner(table *tableDraft) {
	var candidates []*schema.ForeignKey
	for _, fk := range table.references {
		if d.mayLeadToOwner(table, fk) {
			candidates = append(candidates, fk)
		}
	}
	for _, column := range table.key {
		if fk := firstWithColumn(candidates, column); fk != nil {
			table.owner = fk
			return
		}
	}
	if len(candidates) == 1 {
		table.owner = candidates[0]
	}
}

func (d *drafter) mayLeadToOwner(table *tableDraft, fk *schema.ForeignKey) bool {
	if !fk.Cascades || !d.usableAsKey(table, fk.Columns) {
		return false
	}
	makesLoop := d.isOrOwns(table, d.draftOf(fk.To))
	return !makesLoop && table.columnThatNames(fk) != nil
}

// isOrOwns reports whether owner is the table itself or one of the owners above it.
func (d *drafter) isOrOwns(owner, table *tableDraft) bool {
	if table == owner {
		return true
	}
	return table.owner != nil && d.isOrOwns(owner, d.draftOf(table.owner.To))
}

// columnThatNames returns a column that is part of fk and of no other reference, or nil.
// A catalog needs such a column to name fk as the owner.
func (t *tableDraft) columnThatNames(fk *schema.ForeignKey) *schema.Column {
	for _, column := range fk.Columns {
		shared := slices.ContainsFunc(t.references, func(other *schema.ForeignKey) bool {
			return other != fk && slices.Contains(other.Columns, column)
		})
		if !shared {
			return column
		}
	}
	return nil
}
