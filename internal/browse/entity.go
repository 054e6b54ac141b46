package browse

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/target"
)

// Entity is one entity and its neighbours. Its rows are valid only during the call
// that is given it.
type Entity struct {
	Root *entity.Row
	// Twins describes the rows that share its key, if several do.
	Twins string
	// Uses holds the entities that it refers to, and UsedBy those that refer to it.
	Uses   []*entity.Row
	UsedBy []*entity.Row
	// OtherUsers counts, by table, the other rows that use it: those outside the
	// catalog, and those too many to list.
	OtherUsers map[string]int
}

// mostNamed is the most rows that are listed as users through one foreign key. More are only counted.
const mostNamed = 500

// Entity finds a row by its key, and calls show with the entity that the row belongs to.
func (b Browser) Entity(ctx context.Context, tableName string, key entity.Key, show func(Entity)) error {
	return b.read(ctx, tableName, func(reader *target.Reader, table *catalog.Table) error {
		rows, err := rowsWithKey(ctx, reader, table, key)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fault.New(fault.NotFound,
				"This environment has no %s. It may have been renamed or removed: search its table.",
				entity.Name(table.Name, key))
		}
		roots, err := reader.Entities(ctx, rows[:1])
		if err != nil {
			return err
		}
		found := Entity{Root: roots[0]}
		if len(rows) > 1 {
			found.Twins = target.DescribeTwins(table, rows)
		}
		ownRows := slices.Collect(found.Root.Tree())
		used := referredTo(ownRows)
		users, unnamed, err := reader.Users(ctx, ownRows, mostNamed)
		if err != nil {
			return err
		}
		found.Uses = otherEntities(found.Root, used)
		found.UsedBy = otherEntities(found.Root, users)
		found.OtherUsers = unnamed
		show(found)
		return nil
	})
}

// rowsWithKey returns the rows of a table that have exactly this key.
func rowsWithKey(
	ctx context.Context, reader *target.Reader, table *catalog.Table, key entity.Key,
) ([]*entity.Row, error) {
	candidates, err := reader.Like(ctx, nil, map[*entity.Table][]entity.Key{table.Table: {key}})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(candidates, func(row *entity.Row) bool {
		return row.Table != table.Table || !row.Key().Equal(key)
	}), nil
}

// referredTo returns the rows that the references of rows lead to.
func referredTo(rows []*entity.Row) []*entity.Row {
	var referred []*entity.Row
	for _, row := range rows {
		for edge := range row.Edges() {
			if edge.To != nil {
				referred = append(referred, edge.To)
			}
		}
	}
	return referred
}

// otherEntities returns the entities that rows belong to, in order and each once. It leaves out self.
func otherEntities(self *entity.Row, rows []*entity.Row) []*entity.Row {
	var roots []*entity.Row
	seen := map[*entity.Row]bool{self: true}
	for _, row := range rows {
		if row.Stub {
			continue
		}
		if root := row.Root(); !seen[root] {
			seen[root] = true
			roots = append(roots, root)
		}
	}
	slices.SortFunc(roots, entity.Compare)
	return roots
}
