package undo

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// restoresLess reports whether a plan leaves some of the import's changes although it skips nothing.
// That happens where a table or a column has become mapped, local, ignored or secret since.
func (u *Undo) restoresLess(p *plan.Plan) bool {
	if slices.ContainsFunc(p.Secrets, func(s plan.Secret) bool { return !s.Replaced && !s.ByPlace }) {
		return true
	}
	isMappedNow := func(e entity.Entity) bool { return p.Catalog.Table(e.Table.Name).Mapped }
	if slices.ContainsFunc(u.Source.Removed.Entities, isMappedNow) {
		return true
	}
	hasher := plan.NewHasher()
	var comparer plan.Comparer
	for _, e := range u.Source.Entities {
		left := u.updated[hasher.ID(e.Row)]
		if left == nil {
			continue
		}
		if isMappedNow(e) {
			return true
		}
		for _, change := range comparer.Compare(e.Row, left, u.renames...) {
			if !canRestore(p.Catalog, change) {
				return true
			}
		}
	}
	return false
}

// canRestore reports whether the catalog lets a plan overwrite each value of a change.
func canRestore(c *catalog.Catalog, change plan.RowChange) bool {
	recorded := change.Row().Table
	table := c.Table(recorded.Name)
	return !slices.ContainsFunc(change.Fields, func(field int) bool {
		at := table.Field(recorded.Fields[field].Name)
		return at < 0 || table.Fields[at].Local
	})
}
