package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Users returns the rows that refer to any of rows, other than as their owner. Some users are only
// counted, by table: those outside the catalog, and those of a foreign key that has more than maxListed.
func (r *Reader) Users(
	ctx context.Context, rows []*entity.Row, maxListed int,
) (users []*entity.Row, counted map[string]int, err error) {
	uses, err := r.Uses(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	referredBy := map[*schema.ForeignKey][]*entity.Row{}
	userCounts := map[*schema.ForeignKey]int{}
	for row, usesOfRow := range uses {
		for _, use := range usesOfRow {
			referredBy[use.ForeignKey] = append(referredBy[use.ForeignKey], row)
			userCounts[use.ForeignKey] += use.Count
		}
	}
	counted = map[string]int{}
	for fk, referred := range referredBy {
		table, field := r.fieldOf(fk)
		inCatalog := table != nil
		if inCatalog && field == table.Owner {
			continue
		}
		if !inCatalog || userCounts[fk] > maxListed {
			counted[fk.From.Label()] += userCounts[fk]
			continue
		}
		filters := referringTo(fk, referred, table.Link(field).Referred)
		candidates, err := r.readLinked(ctx, table, filters)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range candidates {
			if slices.Contains(referred, row.Ref(field)) {
				users = append(users, row)
			}
		}
	}
	return users, counted, nil
}

// readLinked returns at least the rows that pass the filters, with all of their references linked.
func (r *Reader) readLinked(
	ctx context.Context, table *catalog.Table, filters []dialect.Filter,
) ([]*entity.Row, error) {
	rows, err := r.read(ctx, table, filters...)
	if err != nil {
		return nil, err
	}
	if err := r.linkKeys(ctx, rows); err != nil {
		return nil, err
	}
	referred, err := r.link(ctx, rows, othersLinked)
	if err != nil {
		return nil, err
	}
	return rows, r.linkKeys(ctx, referred)
}

// fieldOf finds a foreign key among the references that travel. The table is nil if it is none of them.
func (r *Reader) fieldOf(fk *schema.ForeignKey) (*catalog.Table, int) {
	for _, table := range r.catalog.Tables {
		for ref, link := range table.Links {
			if link.To == fk.To && slices.Equal(link.Columns, fk.Columns) {
				return table, table.RefFields[ref]
			}
		}
	}
	return nil, 0
}
