package target

import (
	"cmp"
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// list is the rows that one owner has in a table that is a list.
type list struct {
	owner *entity.Row
	table *entity.Table
}

// readSiblings reads the other rows of each list that one of rows is in, since a row's place depends on them.
func (r *Reader) readSiblings(ctx context.Context, rows []*entity.Row) ([]*entity.Row, error) {
	var siblings []*entity.Row
	for i, rows := range r.byTable(rows) {
		table := r.catalog.Tables[i]
		if !table.IsList() {
			continue
		}
		var owners []*entity.Row
		for _, row := range rows {
			in := list{owner: row.Owner(), table: row.Table}
			if in.owner == nil || in.owner.Stub {
				continue
			}
			if r.expectList(in) {
				owners = append(owners, in.owner)
			}
			r.lists[in] = append(r.lists[in], row)
		}
		found, err := r.readByOwner(ctx, table, r.byTable(owners))
		if err != nil {
			return nil, err
		}
		siblings = append(siblings, found...)
	}
	return siblings, nil
}

// expectList notes that all rows of a list are about to be read, and reports whether that is news.
func (r *Reader) expectList(in list) bool {
	_, known := r.lists[in]
	if !known {
		r.lists[in] = nil
	}
	return !known
}

// place numbers each list that one of rows is in. A hidden row has no place.
func (r *Reader) place(rows []*entity.Row) {
	for _, row := range rows {
		if !row.Table.IsList() || row.Place != 0 || row.Hidden() {
			continue
		}
		siblings := withoutHidden(r.lists[list{owner: row.Owner(), table: row.Table}])
		table := r.catalog.Of(row)
		slices.SortFunc(siblings, func(a, b *entity.Row) int { return compareInList(table, a, b) })
		for i, sibling := range siblings {
			sibling.Place = int32(i + 1)
		}
	}
}

// compareInList orders stored rows by their list's column, and ties by id. An id that is no number has no
// order that another database could keep, so the rows' content comes before it.
func compareInList(table *catalog.Table, a, b *entity.Row) int {
	order := table.CompareOrder(a, b)
	for field := 0; order == 0 && field < len(table.Fields) && !table.HasRisingIDs(); field++ {
		order = compareField(a, b, field)
	}
	for _, at := range table.Identity {
		order = cmp.Or(order, table.Stored[at].Type.Compare(a.Values.At(at), b.Values.At(at)))
	}
	return order
}

// compareField passes over what may differ in another database: secret and local values, ids within a text,
// and references to rows whose own places may not be known yet.
func compareField(a, b *entity.Row, field int) int {
	f := &a.Table.Fields[field]
	if !secret.Compared(a.Table, field) || f.Forms.HaveEmbedded() {
		return 0
	}
	one, _ := a.Edge(field)
	other, _ := b.Edge(field)
	switch {
	case one.To == nil && other.To == nil:
		return f.Type.Compare(a.Values.At(field), b.Values.At(field))
	case one.To != nil && other.To != nil && (one.To.IsKeyedByPlace() || other.To.IsKeyedByPlace()):
		return 0
	default:
		return entity.Compare(one.To, other.To)
	}
}
