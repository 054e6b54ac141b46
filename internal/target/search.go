package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// search is what the rows of one table are looked for by.
type search struct {
	rows  []*entity.Row
	parts []entity.Part // of flattened keys, any of which may be this table's
}

// Like reads at least every row that has the key of one of like, or one of keys.
// It leaves out owned rows whose owner is part of their key, which come with it.
func (r *Reader) Like(ctx context.Context, like []*entity.Row, keys map[*entity.Table][]entity.Key) ([]*entity.Row, error) {
	searches := make([]search, len(r.tables))
	for _, row := range like {
		if t := row.Table; !t.InKey(t.Owner) || row.Owner() == nil {
			searches[t.Index].rows = append(searches[t.Index].rows, row)
		}
	}
	for t, keys := range keys {
		spread(searches, t, slices.Concat(keys...), map[*entity.Table]bool{})
	}
	var all []*entity.Row
	found := map[*catalog.Table][]*entity.Row{}
	for _, t := range r.catalog.InKeyOrder() {
		s := searches[t.Index]
		if len(s.rows)+len(s.parts) == 0 {
			continue
		}
		rows, err := r.read(ctx, t, narrow(s.filters(t, found), len(s.rows))...)
		if err != nil {
			return nil, err
		}
		if all = append(all, rows...); !t.InKey(t.Owner) {
			found[t] = rows
		}
	}
	return all, r.linkKeys(ctx, all)
}

func spread(searches []search, t *entity.Table, parts []entity.Part, seen map[*entity.Table]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t], searches[t.Index].parts = true, append(searches[t.Index].parts, parts...)
	for _, field := range t.Key {
		spread(searches, t.Fields[field].To, parts, seen)
	}
}

// filters has one for each part of the key that SQL compares as the plan does.
func (s search) filters(t *catalog.Table, found map[*catalog.Table][]*entity.Row) []dialect.Filter {
	var filters []dialect.Filter
	for _, field := range t.Key {
		var d distinct
		column := t.Stored[field]
		if t.Fields[field].To == nil {
			if s.values(&d, field, column) {
				filters = append(filters, dialect.Filter{Column: column, Values: d.values})
			}
			continue
		}
		link := t.Link(field)
		parents, searched := found[link.Target]
		if !searched || len(link.Columns) > 1 {
			continue
		}
		for _, parent := range parents {
			d.add(parent.Values.At(link.Referred[0]))
		}
		if len(s.parts) > 0 || slices.ContainsFunc(s.rows, func(row *entity.Row) bool { return row.Ref(field) == nil }) {
			d.add(nil)
		}
		filters = append(filters, asReference(dialect.Filter{Column: column, Values: d.values}, link.ToColumns[0]))
	}
	return filters
}

// searchable reports whether values that mean the same are equal in SQL too.
func searchable(c *schema.Column) bool {
	return c.Type == entity.TypeText || c.Type == entity.TypeInteger || c.Type == entity.TypeUUID && !c.AcceptsAnyType
}

func (s search) values(d *distinct, field int, column *schema.Column) bool {
	if !searchable(column) {
		return false
	}
	for _, row := range s.rows {
		if v := row.Values.At(field); !v.IsAbsent() {
			d.add(v)
		}
	}
	for _, part := range s.parts {
		if part.Null {
			d.add(nil)
		} else {
			d.add(entity.Text(part.Text))
		}
	}
	return true
}
