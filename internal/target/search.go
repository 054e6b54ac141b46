package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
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
	return c.Type == entity.TypeText || c.Type == entity.TypeInteger || c.Type == entity.TypeUUID && !c.Loose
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

// Large reports whether so many rows of one table are worth reading ahead for.
func Large(rows int) bool { return rows >= 20_000 }

// Ahead reads the large tables that have little more than the rows that a bundle
// counts. It reads none where that would hold the application's writers up.
func (r *Reader) Ahead(ctx context.Context, counts map[string]int) error {
	for name, wanted := range counts {
		t := r.catalog.Table(name)
		if t == nil || !Large(wanted) || r.tx.Caveat != "" {
			continue
		}
		rows, err := r.tx.Count(ctx, t.Schema, nil)
		if err == nil && rows/2 <= int64(wanted) {
			_, err = r.Table(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Match reads what a draft wants, and gives it to the draft.
func (r *Reader) Match(ctx context.Context, draft *plan.Draft) error {
	want, keys := draft.Wanted()
	rows, err := r.Like(ctx, want, keys)
	if err != nil {
		return err
	}
	if _, err := r.Entities(ctx, rows); err != nil {
		return err
	}
	for _, t := range r.catalog.Tables {
		if !t.Mapped {
			continue
		}
		// The user picks among these.
		if _, err := r.Table(ctx, t); err != nil {
			return err
		}
	}
	for i, restored := range r.byTable(draft.WithOldIDs()) {
		if len(restored) == 0 {
			continue
		}
		t := r.catalog.Tables[i]
		holders, err := r.read(ctx, t, filtersOf(t.Columns(t.Identity), restored, t.Identity)...)
		if err == nil {
			err = r.linkKeys(ctx, holders)
		}
		if err != nil {
			return err
		}
	}
	folds, err := r.folds(ctx, want)
	if err == nil {
		draft.Match(&r.Set, folds)
	}
	return err
}

// folds asks the database which texts of each key column it holds equal.
func (r *Reader) folds(ctx context.Context, want []*entity.Row) (plan.Folds, error) {
	folds := plan.Folds{}
	for _, t := range r.catalog.Tables {
		for _, field := range t.Key {
			column := t.Stored[field]
			if t.Fields[field].To != nil || column.Collation == "" {
				continue
			}
			texts := textsOf(t, field, r.Rows(t), want)
			if len(texts) < 2 {
				continue
			}
			first, err := r.tx.Fold(ctx, column, texts)
			if err != nil {
				return nil, err
			}
			for i, at := range first {
				if at == i {
					continue
				}
				if folds[column] == nil {
					folds[column] = map[string]entity.Value{}
				}
				folds[column][string(texts[i])] = texts[at]
			}
		}
	}
	return folds, nil
}

func textsOf(t *catalog.Table, field int, sets ...[]*entity.Row) []entity.Value {
	unlimited := *t.Stored[field]
	unlimited.Length = 0
	var d distinct
	for _, rows := range sets {
		for _, row := range rows {
			if row.Table != t.Table {
				continue
			}
			if v, err := unlimited.Fit(row.Values.At(field), unlimited.Type); err == nil && v.Kind() == entity.KindText {
				d.add(v)
			}
		}
	}
	return d.values
}

// Uses counts what refers to each of rows, from any table of the database.
func (r *Reader) Uses(ctx context.Context, rows []*entity.Row) (map[*entity.Row][]plan.Use, error) {
	uses := map[*entity.Row][]plan.Use{}
	for i, rows := range r.byTable(rows) {
		for _, fk := range r.catalog.Tables[i].Inbound {
			if len(rows) == 0 {
				break
			}
			if err := r.count(ctx, fk, rows, uses); err != nil {
				return nil, err
			}
		}
	}
	return uses, nil
}

func (r *Reader) count(ctx context.Context, fk *schema.ForeignKey, rows []*entity.Row, uses map[*entity.Row][]plan.Use) error {
	referred, _ := r.catalog.Of(rows[0]).Positions(fk.ToColumns)
	index, counts := lookup{columns: fk.ToColumns}, map[string]int{}
	positions := make([]int, len(fk.Columns))
	for i := range positions {
		positions[i] = i
	}
	query := dialect.Query{Table: fk.From, Columns: fk.Columns, Filters: referringTo(fk, rows, referred), Count: true}
	err := r.tx.Select(ctx, query, func(group entity.Tuple) error {
		if id, null := index.id(group, positions); !null {
			counts[string(id)] += int(group.At(len(positions)).Int())
		}
		return nil
	})
	for _, row := range rows {
		id, null := index.id(row.Values, referred)
		counted := slices.ContainsFunc(uses[row], func(u plan.Use) bool { return u.ForeignKey == fk })
		if n := counts[string(id)]; !null && n > 0 && !counted {
			uses[row] = append(uses[row], plan.Use{ForeignKey: fk, Count: n})
		}
	}
	return err
}
