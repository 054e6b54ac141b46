package target

import (
	"context"
	"slices"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Holders reads, for each question, at least the rows that have one of the wanted values in a unique index.
func (r *Reader) Holders(ctx context.Context, wanted []plan.HoldersWanted) ([]plan.Holders, error) {
	answers := make([]plan.Holders, len(wanted))
	for i, w := range wanted {
		rows, err := r.readHolders(ctx, w)
		if err != nil {
			return nil, err
		}
		answers[i] = plan.Holders{Rows: rows, Folds: plan.Folds{}}
		for _, part := range w.Parts {
			if part.Column.Collation == "" || w.Table.Fields[part.Field].To != nil {
				continue
			}
			values := slices.Clip(part.Values)
			for _, row := range rows {
				values = append(values, row.Values.At(part.Field))
			}
			if err := r.addFolds(ctx, answers[i].Folds, part.Column, values); err != nil {
				return nil, err
			}
		}
	}
	return answers, nil
}

func (r *Reader) readHolders(ctx context.Context, wanted plan.HoldersWanted) ([]*entity.Row, error) {
	table := wanted.Table
	var filters []dialect.Filter
	claims := 0
	for _, part := range wanted.Parts {
		if len(part.Values) == 0 {
			return nil, nil
		}
		claims = max(claims, len(part.Values))
	}
	for _, part := range wanted.Parts {
		var distinct distinctValues
		for _, value := range part.Values {
			distinct.add(value)
		}
		filter := dialect.Filter{Column: part.Column, Values: distinct.values}
		isReference := table.Fields[part.Field].To != nil
		switch {
		case table.Fields[part.Field].Forms != nil:
			filters = append(filters, filter)
		case isReference && len(table.Link(part.Field).Columns) == 1:
			filters = append(filters, asReference(filter, table.Link(part.Field).ToColumns[0]))
		case !isReference && searchable(part.Column):
			filters = append(filters, filter)
		}
	}
	return r.readLinked(ctx, table, usableFilters(filters, claims))
}
