package browse

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/target"
)

// Table is one table of the catalog.
type Table struct {
	Name string
	// Rows leaves out those that a where hides.
	Rows   int
	Mapped bool
	// PartOf names the tables that own its rows.
	PartOf []string
}

// Tables counts the rows of each table.
func (b Browser) Tables(ctx context.Context) ([]Table, error) {
	return b.tables(ctx, func(context.Context, *reading) (bool, error) { return true, nil })
}

// EntityTables is [Browser.Tables] for those whose rows can be entities themselves.
func (b Browser) EntityTables(ctx context.Context) ([]Table, error) {
	return b.tables(ctx, hasEntities)
}

func (b Browser) tables(
	ctx context.Context, isWanted func(context.Context, *reading) (bool, error),
) (tables []Table, err error) {
	err = b.DB.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, b.Catalog)
		if err != nil {
			return err
		}
		r := newReading(tx, bound)
		defer r.zero()
		for _, r.table = range bound.Tables {
			wanted, err := isWanted(ctx, r)
			if err != nil {
				return err
			}
			if !wanted {
				continue
			}
			rows, err := r.count(ctx)
			if err != nil {
				return err
			}
			tables = append(tables, describeTable(r.table, rows))
		}
		return nil
	})
	return tables, err
}

// count reads the table if a where may hide some of it, since a condition is no SQL.
func (r *reading) count(ctx context.Context) (int, error) {
	if r.table.MayHide() {
		rows, err := r.reader.Table(ctx, r.table)
		return len(rows), err
	}
	count, err := r.tx.Count(ctx, r.table.Schema, nil)
	return int(count), err
}

// hasEntities reports whether a row of the table can be without an owner.
func hasEntities(ctx context.Context, r *reading) (bool, error) {
	table := r.table
	needsOwner := func(field int) bool { return !table.Link(field).Nullable() }
	switch {
	case table.IsList() || slices.ContainsFunc(table.Owners, needsOwner):
		return false, nil
	case !table.IsOwned() || len(table.Owners) == 1 && len(table.Where) == 0:
		return true, nil
	}
	// Each of several owners can be NULL, and yet a row mostly has one. A where may ask for one too.
	rows, err := r.reader.Table(ctx, table)
	return slices.ContainsFunc(rows, func(row *entity.Row) bool { return row.Owner() == nil }), err
}

func describeTable(table *catalog.Table, rows int) Table {
	described := Table{Name: table.Name, Rows: rows, Mapped: table.Mapped}
	for _, owner := range table.OwnerTables() {
		if !slices.Contains(described.PartOf, owner.Name) {
			described.PartOf = append(described.PartOf, owner.Name)
		}
	}
	return described
}
