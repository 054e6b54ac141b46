package match

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Where ids order a list, or settle its ties, a row can be put before another only by giving that one a new id.

// findDisplaced goes through each run of rows that only their ids keep in order.
func (m *matcher) findDisplaced() {
	for _, in := range m.lists.order {
		table := m.Catalog.Tables[in.table.Index]
		if !table.HasRisingIDs() {
			continue
		}
		rows := rowsIn(in.owner, in.table)
		for start := 0; start < len(rows); {
			end := start + 1
			for end < len(rows) && table.Tie(rows[start], rows[end]) {
				end++
			}
			m.findDisplacedIn(table, rows[start:end])
			start = end
		}
	}
}

func (m *matcher) findDisplacedIn(table *catalog.Table, run []*entity.Row) {
	at := table.Identity[0]
	isInOrder := true
	var previous *entity.Row
	for _, row := range run {
		here := m.Match(row)
		if row.Brings(at) {
			// An undo gives each row its old id back, and with that its old place.
			if here != nil && !table.Stored[at].Type.Same(here.Values.At(at), row.Values.At(at)) {
				m.displace(row)
			}
			continue
		}
		isInOrder = isInOrder && here != nil && (previous == nil || table.CompareIDs(previous.Values, here.Values) < 0)
		if !isInOrder && here != nil {
			m.displace(row)
		}
		previous = here
	}
}

// displace notes a row that needs a new id. What it owns moves along, unless that would change a value by
// which other rows refer to it, as where the owner's id is its own too.
func (m *matcher) displace(row *entity.Row) {
	if m.Displaced == nil {
		m.Displaced = map[*entity.Row]bool{}
	}
	m.Displaced[row] = true
	for _, owned := range row.Owned {
		if m.Match(owned) != nil && m.Catalog.Of(owned).IsReferredTo(owned.OwnerField()) {
			m.displace(owned)
		}
	}
}

// WithRowsMadeAgain returns the result in which each displaced row that is written has a predecessor in the
// place of its match. Any other keeps its match, so that references to it still lead there.
func (r *Result) WithRowsMadeAgain(isWritten func(row *entity.Row) bool) *Result {
	if len(r.Displaced) == 0 {
		return r
	}
	remade := *r
	remade.Matches = slices.Clone(r.Matches)
	remade.Predecessors = map[*entity.Row]*entity.Row{}
	for row := range r.Displaced {
		if isWritten(row) {
			remade.Predecessors[row] = r.Match(row)
			remade.Matches[row.N] = nil
		}
	}
	// A reference to a row that is made again has to be written too.
	remade.NoteChanges()
	return &remade
}
