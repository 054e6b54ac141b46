// Package browse reads an environment's configuration for people to look at.
package browse

import (
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/target"
)

// Browser reads one database under one catalog.
type Browser struct {
	DB      *database.DB
	Catalog *catalog.File
}

// Table is one table of the catalog.
type Table struct {
	Name   string
	Rows   int
	Mapped bool
	// PartOf names the table that owns its rows.
	PartOf string
	// Entities is set where its rows can be entities themselves.
	Entities bool
}

// Tables counts the rows of each table.
func (b Browser) Tables(ctx context.Context) (tables []Table, err error) {
	err = b.DB.Read(ctx, func(tx *database.Tx) error {
		c, err := target.Bind(ctx, tx, b.Catalog)
		if err != nil {
			return err
		}
		for _, t := range c.Tables {
			n, err := tx.Count(ctx, t.Schema, nil)
			if err != nil {
				return err
			}
			table := Table{Name: t.Name, Rows: int(n), Mapped: t.Mapped, Entities: true}
			if t.Owner != entity.NoOwner {
				table.PartOf, table.Entities = t.Link(t.Owner).Target.Name, t.Link(t.Owner).Nullable()
			}
			tables = append(tables, table)
		}
		return nil
	})
	return tables, err
}

// read zeroes what work read, secrets included, once it returns.
func (b Browser) read(ctx context.Context, table string, work func(*target.Reader, *catalog.Table) error) error {
	return b.DB.Read(ctx, func(tx *database.Tx) error {
		c, err := target.Bind(ctx, tx, b.Catalog)
		if err != nil {
			return err
		}
		t := c.Table(table)
		if t == nil {
			return fault.New(fault.NotFound, "The catalog has no table %q. %s", table, c.Suggest(table))
		}
		reader := target.NewReader(tx, c)
		defer reader.Set.Arena.Zero()
		return work(reader, t)
	})
}

// Keys returns a page of the keys that hold text, in order, and how many do.
func (b Browser) Keys(ctx context.Context, table, text string, skip, most int) (keys []entity.Key, total int, err error) {
	err = b.read(ctx, table, func(reader *target.Reader, t *catalog.Table) error {
		rows, err := reader.Table(ctx, t)
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(slices.Clone(rows), func(row *entity.Row) bool { return text != "" && !Holds(row.Table.Name, row.Key(), text) })
		slices.SortFunc(rows, entity.Compare)
		total = len(rows)
		for _, row := range rows[min(skip, total):min(skip+most, total)] {
			keys = append(keys, row.Key())
		}
		return nil
	})
	return keys, total, err
}

// Holds reports whether a search for text finds a row: by its table or its key, in
// any letter case, with or without the key's escapes.
func Holds(table string, key entity.Key, text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return strings.Contains(strings.ToLower(table+" "+key.String()), text) ||
		slices.ContainsFunc(key, func(p entity.Part) bool { return strings.Contains(strings.ToLower(p.Text), text) })
}

// Entity is one entity and its neighbours. Its rows are valid only during the call
// that is given it.
type Entity struct {
	Root *entity.Row
	// Twins describes the rows that share its key, if several do.
	Twins        string
	Uses, UsedBy []*entity.Row
	// Unnamed counts, by table, the other rows that use it: those outside the
	// catalog, and those too many to list.
	Unnamed map[string]int
}

// mostNamed is the most users of one kind that are read to be named.
const mostNamed = 500

// Entity passes show the entity that a row belongs to.
func (b Browser) Entity(ctx context.Context, table string, key entity.Key, show func(Entity)) error {
	return b.read(ctx, table, func(reader *target.Reader, t *catalog.Table) error {
		rows, err := reader.Like(ctx, nil, map[*entity.Table][]entity.Key{t.Table: {key}})
		if err != nil {
			return err
		}
		if rows = slices.DeleteFunc(rows, func(row *entity.Row) bool { return row.Table != t.Table || !row.Key().Equal(key) }); len(rows) == 0 {
			return fault.New(fault.NotFound, "This environment has no %s. It may have been renamed or removed: search its table.", entity.Name(t.Name, key))
		}
		roots, err := reader.Entities(ctx, rows[:1])
		if err != nil {
			return err
		}
		e := Entity{Root: roots[0]}
		if len(rows) > 1 {
			e.Twins = target.DescribeTwins(t, rows)
		}
		own := slices.Collect(e.Root.Tree())
		for _, row := range own {
			e.Uses = append(e.Uses, row.Refs...)
		}
		if e.UsedBy, e.Unnamed, err = reader.Users(ctx, own, mostNamed); err != nil {
			return err
		}
		e.Uses, e.UsedBy = others(e.Root, e.Uses), others(e.Root, e.UsedBy)
		show(e)
		return nil
	})
}

// others returns the entities that rows belong to, but for root.
func others(root *entity.Row, rows []*entity.Row) []*entity.Row {
	var roots []*entity.Row
	seen := map[*entity.Row]bool{root: true}
	for _, row := range rows {
		if row != nil && !row.Stub && !seen[row.Root()] {
			seen[row.Root()], roots = true, append(roots, row.Root())
		}
	}
	slices.SortFunc(roots, entity.Compare)
	return roots
}
