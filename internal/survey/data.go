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

// repeatedValues describes each combination of values in columns that several rows have.
func repeatedValues(
	ctx context.Context, tx *database.Tx, table *schema.Table, columns []*schema.Column,
) ([]string, error) {
	// PostgreSQL cannot always group by a JSON column, so such columns are not tested.
	if slices.ContainsFunc(columns, isStrictJSON) {
		return nil, nil
	}
	var repeats []string
	query := dialect.Query{Table: table, Columns: columns, Count: true}
	err := tx.Select(ctx, query, func(group entity.Tuple) error {
		if rows := group.At(len(columns)).Int(); rows > 1 {
			repeats = append(repeats, fmt.Sprintf("%s (%d rows)", describeValues(columns, group), rows))
		}
		return nil
	})
	slices.Sort(repeats)
	return repeats, err
}

func isStrictJSON(column *schema.Column) bool {
	return column.Type == entity.TypeJSON && !column.AcceptsAnyType
}

func describeValues(columns []*schema.Column, values entity.Tuple) string {
	return dialect.List(columns, ", ", func(i int, column *schema.Column) string {
		value := entity.Key{entity.PartOf(values.At(i))}
		return column.Name + " “" + value.String() + "”"
	})
}

// leadsToRows reports whether every value of a supposed reference leads to a row.
// The reference must have one column.
func leadsToRows(ctx context.Context, tx *database.Tx, fk *schema.ForeignKey) (bool, error) {
	unmatched := map[string]bool{}
	distinctValues := dialect.Query{Table: fk.From, Columns: fk.Columns, Count: true}
	err := tx.Select(ctx, distinctValues, func(group entity.Tuple) error {
		if value := group.At(0); !value.IsNull() {
			unmatched[value.String()] = true
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if len(unmatched) == 0 {
		return true, nil
	}
	ids := dialect.Query{Table: fk.To, Columns: fk.ToColumns}
	err = tx.Select(ctx, ids, func(row entity.Tuple) error {
		delete(unmatched, row.At(0).String())
		return nil
	})
	return len(unmatched) == 0, err
}
