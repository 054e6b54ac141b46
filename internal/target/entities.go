package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Entities completes the entities that rows belong to: all that they own, and
// the keys of all that those refer to. It returns them, each once, and passes over hidden rows.
func (r *Reader) Entities(ctx context.Context, rows []*entity.Row) ([]*entity.Row, error) {
	if err := r.linkKeys(ctx, rows); err != nil {
		return nil, err
	}
	roots := rootsOf(rows)
	level := roots
	for len(level) > 0 {
		owned, err := r.completeLevel(ctx, level)
		if err != nil {
			return nil, err
		}
		level = owned
	}
	return roots, nil
}

// rootsOf returns the entities that rows belong to, each once.
func rootsOf(rows []*entity.Row) []*entity.Row {
	var roots []*entity.Row
	seen := map[*entity.Row]bool{}
	for _, row := range rows {
		if root := row.Root(); !seen[root] && !row.Hidden() {
			seen[root] = true
			roots = append(roots, root)
		}
	}
	return roots
}

// completeLevel links all references of one level of the entities' trees, and returns the level below.
// It passes over stubs, and rows that were completed before.
func (r *Reader) completeLevel(ctx context.Context, level []*entity.Row) ([]*entity.Row, error) {
	incomplete := make([]*entity.Row, 0, len(level))
	for _, row := range level {
		if !row.Stub && r.mark(row, ownedRead) {
			incomplete = append(incomplete, row)
		}
	}
	if err := r.linkOthers(ctx, incomplete); err != nil {
		return nil, err
	}
	return r.readOwned(ctx, incomplete)
}

// readOwned fills in the rows that owners own directly, and returns them.
func (r *Reader) readOwned(ctx context.Context, owners []*entity.Row) ([]*entity.Row, error) {
	var owned []*entity.Row
	ownersByTable := r.byTable(owners)
	isWantedOwner := map[*entity.Row]bool{}
	for _, table := range r.catalog.Tables {
		if !table.IsOwned() || table.LeftAlone {
			continue
		}
		for _, link := range table.OwnerLinks() {
			for _, owner := range ownersByTable[link.Target.Index] {
				isWantedOwner[owner] = true
				if table.IsList() {
					r.expectList(list{owner: owner, table: table.Table})
				}
			}
		}
		rows, err := r.readByOwner(ctx, table, ownersByTable)
		if err != nil {
			return nil, err
		}
		if err := r.linkKeys(ctx, rows); err != nil {
			return nil, err
		}
		for _, row := range rows {
			// Rows without a primary key that share a key come back as one row, twice. It is listed once.
			if owner := row.Owner(); isWantedOwner[owner] && !row.Hidden() && r.mark(row, listedByOwner) {
				owner.Owned = append(owner.Owned, row)
				owned = append(owned, row)
			}
		}
	}
	for owner := range isWantedOwner {
		slices.SortFunc(owner.Owned, entity.Compare)
	}
	return owned, nil
}

// readByOwner returns at least the rows of a table that belong to one of some owners. A row may come twice.
func (r *Reader) readByOwner(
	ctx context.Context, table *catalog.Table, ownersByTable [][]*entity.Row,
) (rows []*entity.Row, err error) {
	for _, link := range table.OwnerLinks() {
		owners := ownersByTable[link.Target.Index]
		if len(owners) == 0 {
			continue
		}
		if known := r.tables[table.Index]; known.whole {
			return known.rows, nil
		}
		found, err := r.read(ctx, table, referringTo(link.ForeignKey, owners, link.Referred)...)
		if err != nil {
			return nil, err
		}
		if rows == nil {
			rows = slices.Clip(found)
		} else {
			rows = append(rows, found...)
		}
	}
	return rows, nil
}
