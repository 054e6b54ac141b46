package target

import (
	"cmp"
	"context"
	"math"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// makeList gives the record's rows of a table their places in the list that it has become.
func (r *rereading) makeList(ctx context.Context, table *catalog.Table) error {
	recorded := r.tables[table.Table]
	here, err := r.findByOldKey(ctx, table)
	if err != nil {
		return err
	}
	id := table.Stored[table.Identity[0]]
	order := table.Stored[table.OrderColumn]
	compareIn := func(column *schema.Column, a, b *entity.Row) int {
		return column.Type.Compare(r.cellOf(a, column.Name).Value, r.cellOf(b, column.Name).Value)
	}
	placeHere := func(row *entity.Row) int32 {
		if here[row] == nil {
			return math.MaxInt32
		}
		return here[row].Place
	}
	// What an import left has no ids, so the order that its rows have here stands for theirs.
	r.renumber(recorded, func(a, b *entity.Row) int {
		return cmp.Or(compareIn(order, a, b), compareIn(id, a, b), cmp.Compare(placeHere(a), placeHere(b)))
	})
	for _, row := range r.rowsOf(recorded) {
		if row.Stub && here[row] != nil {
			row.Place = here[row].Place
			for _, field := range recorded.Owners {
				row.Refs[recorded.Fields[field].Ref] = r.rowFor(here[row].Cell(recorded.Fields[field].Name).To)
			}
		}
	}
	recorded.Key, recorded.ListOrder, recorded.HasNewPlaces = recorded.Owners, table.ListOrder, true
	return nil
}

// findByOldKey returns the target's row for each of the record's rows of a table that has its recorded key.
func (r *rereading) findByOldKey(ctx context.Context, table *catalog.Table) (map[*entity.Row]*entity.Row, error) {
	recorded := r.tables[table.Table]
	if recorded.IsList() || len(r.rowsOf(recorded)) == 0 {
		return nil, nil
	}
	rows, err := r.Table(ctx, table)
	if err == nil {
		err = r.LinkAll(ctx, rows)
	}
	oldKey := func(cellOf func(string) entity.Cell) string {
		var key entity.Key
		for _, field := range recorded.Key {
			if cell := cellOf(recorded.Fields[field].Name); cell.To != nil {
				key = append(key, cell.To.Key()...)
			} else {
				key = append(key, entity.PartOf(cell.Type.Canonical(cell.Value)))
			}
		}
		return key.String()
	}
	byOldKey := map[string]*entity.Row{}
	for _, row := range rows {
		byOldKey[oldKey(func(column string) entity.Cell { return table.CellOf(row, column) })] = row
	}
	here := map[*entity.Row]*entity.Row{}
	for _, row := range r.rowsOf(recorded) {
		here[row] = byOldKey[oldKey(row.Cell)]
	}
	return here, err
}

// renumber puts each owner's rows of a table in an order, and gives them their places.
func (r *rereading) renumber(recorded *entity.Table, compare func(a, b *entity.Row) int) {
	lists := map[*entity.Row][]*entity.Row{}
	for _, row := range r.rowsOf(recorded) {
		if !row.Stub && row.Owner() != nil {
			lists[row.Owner()] = append(lists[row.Owner()], row)
		}
	}
	for owner, rows := range lists {
		slices.SortStableFunc(rows, compare)
		for i, row := range rows {
			row.Place = int32(i + 1)
		}
		isInList := func(owned *entity.Row) bool { return owned.Table == recorded }
		owner.Owned = slices.Concat(slices.DeleteFunc(owner.Owned, isInList), rows)
	}
}
