package plan

import (
	"slices"

	"transport/internal/entity"
)

// origin is what a column will hold: a value, or the id that a new row is yet to get.
type origin struct {
	value string
	of    *entity.Row
}

// refAfter returns the row that a reference leads to once the plan is applied.
func (d *Draft) refAfter(row *entity.Row, ref int) *entity.Row {
	if field := row.Table.Refs[ref]; d.nodes[row.N].match != nil && (!d.writes(row, field) || row.Values.At(field).IsAbsent()) {
		return d.nodes[row.N].match.Refs[ref]
	}
	return row.Refs[ref]
}

// originOf follows a stored column through the references that fill it.
func (d *Draft) originOf(row *entity.Row, at, depth int) origin {
	t, n := d.catalog.Of(row), d.node(row)
	if n != nil && (n.match == nil || n.entity != nil && n.entity.Written()) {
		for i, link := range t.Links {
			if part := slices.Index(link.Own, at); part >= 0 && d.refAfter(row, i) != nil && depth < len(d.catalog.Tables) {
				return d.originOf(d.refAfter(row, i), link.Referred[part], depth+1)
			}
		}
		if at < len(t.Fields) && !row.Values.At(at).IsAbsent() {
			return origin{value: t.Stored[at].Plain(row.Values.At(at)).String()}
		}
		if n.match == nil {
			return origin{of: row}
		}
	}
	return origin{value: t.Stored[at].Plain(d.stored(row).Values.At(at)).String()}
}

// checkSharedColumns blocks a row of which two references need different values in
// one column, as when a tenant's row is mapped to another tenant's.
func (d *Draft) checkSharedColumns(e *Entity, row *entity.Row) {
	t := d.catalog.Of(row)
	for i := range t.Links {
		for j := range i {
			for part, at := range t.Links[i].Own {
				shared := slices.Index(t.Links[j].Own, at)
				if shared < 0 {
					continue
				}
				one, other := d.refAfter(row, j), d.refAfter(row, i)
				if one != nil && other != nil && d.originOf(one, t.Links[j].Referred[shared], 0) != d.originOf(other, t.Links[i].Referred[part], 0) {
					d.block(e, ValueDoesNotFit, "%s refers to %s and to %s, which need different values in its one column %s. Map them under the same parent, or skip the entity.",
						d.name(row), d.stored(one), d.stored(other), t.Stored[at].Name)
				}
			}
		}
	}
}
