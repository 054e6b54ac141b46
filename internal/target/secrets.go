package target

import (
	"context"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
)

// EachSecret passes every value of the catalog's secret columns to visit, which must not keep it.
func EachSecret(ctx context.Context, tx *database.Tx, c *catalog.Catalog, visit func(entity.Value)) error {
	for _, table := range c.Tables {
		query := dialect.Query{Table: table.Schema, Columns: c.SecretsIn(table)}
		if len(query.Columns) == 0 {
			continue
		}
		err := tx.Select(ctx, query, func(row entity.Tuple) error {
			for _, value := range row.Split(nil) {
				visit(value)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
