package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Users returns the rows that refer to any of rows, other than as their owner. It
// only counts, by table, those outside the catalog, and those of a reference that
// more than most rows make.
func (r *Reader) Users(ctx context.Context, rows []*entity.Row, most int) (users []*entity.Row, counted map[string]int, err error) {
	uses, err := r.Uses(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	used, counts := map[*schema.ForeignKey][]*entity.Row{}, map[*schema.ForeignKey]int{}
	for row, uses := range uses {
		for _, use := range uses {
			used[use.ForeignKey], counts[use.ForeignKey] = append(used[use.ForeignKey], row), counts[use.ForeignKey]+use.Count
		}
	}
	counted = map[string]int{}
	for fk, referred := range used {
		t, ref := r.linkOf(fk)
		switch {
		case t != nil && t.RefFields[ref] == t.Owner:
		case t == nil || counts[fk] > most:
			counted[fk.From.Label()] += counts[fk]
		default:
			found, err := r.read(ctx, t, referringTo(fk, referred, t.Links[ref].Referred)...)
			if err == nil {
				err = r.linkKeys(ctx, found)
			}
			if err == nil {
				_, err = r.link(ctx, found, allLinked)
			}
			if err != nil {
				return nil, nil, err
			}
			users = append(users, slices.DeleteFunc(slices.Clone(found), func(row *entity.Row) bool { return !slices.Contains(referred, row.Refs[ref]) })...)
		}
	}
	return users, counted, nil
}

// linkOf finds a foreign key among the references that travel.
func (r *Reader) linkOf(fk *schema.ForeignKey) (*catalog.Table, int) {
	for _, t := range r.catalog.Tables {
		if ref := slices.IndexFunc(t.Links, func(l catalog.Link) bool { return slices.Equal(l.Columns, fk.Columns) && l.To == fk.To }); ref >= 0 {
			return t, ref
		}
	}
	return nil, 0
}
