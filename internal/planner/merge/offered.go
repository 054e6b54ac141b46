package merge

import (
	"slices"

	"transport/internal/entity"
)

// The bundle's version of a merged entity is the next base, so that what is kept from here still counts as drift.

// keepOffered copies the bundle's version before the outcome takes its place.
func (m *entityMerge) keepOffered() {
	m.offered = map[*entity.Row]*entity.Row{}
	for row := range m.Incoming.Tree() {
		offered := *row
		offered.Refs, offered.Owned = slices.Clone(row.Refs), slices.Clone(row.Owned)
		m.offered[row] = &offered
	}
	for _, offered := range m.offered {
		m.replaceWithOffered(offered.Owned)
	}
	m.merged.Offered = m.offered[m.Incoming]
	for _, conflict := range m.merged.Conflicts {
		m.replaceWithOffered(conflict.Bundle)
	}
}

func (m *entityMerge) replaceWithOffered(rows []*entity.Row) {
	for i, row := range rows {
		rows[i] = m.offered[row]
	}
}

// Finish gives the bundle's versions what the later stages have settled for the incoming rows, and makes
// each of their references to another entity lead to the row that staying gives.
func (r *Result) Finish(arena *entity.Arena, staying func(incoming *entity.Row) *entity.Row) {
	if r == nil {
		return
	}
	for _, m := range r.entities {
		redirect := func(to *entity.Row) *entity.Row {
			if to == nil || m.offered[to] != nil {
				return m.offered[to]
			}
			return staying(to)
		}
		for row, offered := range m.offered {
			for i, to := range offered.Refs {
				offered.Refs[i] = redirect(to)
			}
			offered.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return redirect(edge.To) })
			takeSettledValues(offered, row, m.nodeOf[row].kept, arena)
		}
	}
}

// takeSettledValues takes over what is secret in this plan, the local values, and the target's spelling of a key.
func takeSettledValues(offered, row *entity.Row, kept []int, arena *entity.Arena) {
	offered.Veiled = row.Veiled
	for field, f := range row.Table.Fields {
		isSettled := f.To == nil && f.Forms == nil && (f.Local || row.Table.InKey(field))
		value := row.Values.At(field)
		if isSettled && !slices.Contains(kept, field) && !value.Equal(offered.Values.At(field)) {
			offered.SetValue(field, value, arena)
		}
	}
}
