package survey

import (
	"context"
	"fmt"
	"slices"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// repeatedValues describes each combination of values in a query's columns that several of its rows have.
func repeatedValues(ctx context.Context, tx *database.Tx, query dialect.Query) ([]string, error) {
	return repeatsAmong(ctx, tx, query, func(entity.Tuple) bool { return true })
}

// repeatedFilledValues is [repeatedValues] for one column, in which NULL and empty text may repeat.
func repeatedFilledValues(ctx context.Context, tx *database.Tx, query dialect.Query) ([]string, error) {
	return repeatsAmong(ctx, tx, query, func(group entity.Tuple) bool { return !isBlank(group.At(0)) })
}

func repeatsAmong(
	ctx context.Context, tx *database.Tx, query dialect.Query, counts func(entity.Tuple) bool,
) ([]string, error) {
	// PostgreSQL cannot always group by a JSON column, so such columns are not tested.
	if slices.ContainsFunc(query.Columns, isStrictJSON) {
		return nil, nil
	}
	var repeats []string
	query.Count = true
	err := tx.Select(ctx, query, func(group entity.Tuple) error {
		if rows := group.At(len(query.Columns)).Int(); rows > 1 && counts(group) {
			repeats = append(repeats, describeRepeat(query.Table, query.Columns, group, int(rows)))
		}
		return nil
	})
	slices.Sort(repeats)
	return repeats, err
}

func isStrictJSON(column *schema.Column) bool {
	return column.Type == entity.TypeJSON && !column.AcceptsAnyType
}

func describeRepeat(table *schema.Table, columns []*schema.Column, values entity.Tuple, rows int) string {
	described := dialect.List(columns, ", ", func(i int, column *schema.Column) string {
		if looksSecret(table, column) || secretsInTexts([]string{values.At(i).String()}) != nil {
			return column.Name + " (hidden)"
		}
		return column.Name + " “" + entity.Key{entity.PartOf(values.At(i))}.String() + "”"
	})
	return fmt.Sprintf("%s (%d rows)", described, rows)
}
