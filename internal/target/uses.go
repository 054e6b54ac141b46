package target

import (
	"context"
	"slices"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// Uses counts what refers to each of rows, from any table of the database.
func (r *Reader) Uses(ctx context.Context, rows []*entity.Row) (_ plan.Uses, err error) {
	r.uses, err = r.countAllUses(ctx, rows, false)
	return r.uses, err
}

// countAllUses is [Reader.Uses]. With hold, no reference to the rows can be added until the transaction ends.
func (r *Reader) countAllUses(ctx context.Context, rows []*entity.Row, hold bool) (plan.Uses, error) {
	uses := plan.Uses{}
	for i, rows := range r.byTable(rows) {
		if len(rows) == 0 {
			continue
		}
		for _, fk := range r.catalog.Tables[i].Inbound {
			if err := r.countUses(ctx, fk, rows, hold, uses); err != nil {
				return nil, err
			}
		}
	}
	return uses, nil
}

// countUses adds the references by one foreign key to some rows of the table that it refers to.
func (r *Reader) countUses(
	ctx context.Context, fk *schema.ForeignKey, rows []*entity.Row, hold bool, uses plan.Uses,
) error {
	count := r.countByColumns
	if table, _ := r.catalog.FormsBehind(fk); table != nil {
		count = r.countByForms
	}
	counts, err := count(ctx, fk, rows, hold)
	if err != nil {
		return err
	}
	referred, _ := r.catalog.Of(rows[0]).Positions(fk.ToColumns)
	index := referenceIndex{columns: fk.ToColumns}
	for _, row := range rows {
		text, null := index.comparableText(row.Values, referred)
		count := counts[string(text)]
		// A row may be in the list twice.
		counted := slices.ContainsFunc(uses[row], func(u plan.Use) bool { return u.ForeignKey == fk })
		if !null && count > 0 && !counted {
			uses[row] = append(uses[row], plan.Use{ForeignKey: fk, Count: count})
		}
	}
	return nil
}

// countByColumns returns how many rows refer to each of rows, by the comparable text of what they store.
func (r *Reader) countByColumns(
	ctx context.Context, fk *schema.ForeignKey, rows []*entity.Row, hold bool,
) (map[string]int, error) {
	referred, _ := r.catalog.Of(rows[0]).Positions(fk.ToColumns)
	// The query yields the foreign key's columns, and then how many rows have those values.
	groupColumns := make([]int, len(fk.Columns))
	for i := range groupColumns {
		groupColumns[i] = i
	}
	index := referenceIndex{columns: fk.ToColumns}
	counts := map[string]int{}
	query := dialect.Query{Table: fk.From, Columns: fk.Columns, Count: true, Hold: hold}
	query.Filters = referringTo(fk, rows, referred)
	return counts, r.tx.Select(ctx, query, func(group entity.Tuple) error {
		if text, null := index.comparableText(group, groupColumns); !null {
			counts[string(text)] += int(group.At(len(groupColumns)).Int())
		}
		return nil
	})
}

// countByForms is [Reader.countByColumns] where it takes a row's other columns to know what it refers to.
func (r *Reader) countByForms(
	ctx context.Context, fk *schema.ForeignKey, rows []*entity.Row, hold bool,
) (map[string]int, error) {
	reader := r
	if hold {
		// This count is to find what has changed, so it cannot use what was read before.
		reader = NewReader(r.tx, r.catalog)
		reader.hold = true
		defer reader.Set.Arena.Zero()
	}
	counts := map[string]int{}
	return counts, reader.eachUserByForms(ctx, fk, rows, func(_ *entity.Row, id string) { counts[id]++ })
}
