package survey

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
)

// Check returns the bound catalog, or one fault with every problem of the file, of
// its fit to the tables and of the keys in their data.
func Check(ctx context.Context, tx *database.Tx, file *catalog.File) (*catalog.Catalog, error) {
	s, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	c, problems, err := file.Review(s)
	if err != nil {
		return nil, err
	}
	for _, t := range c.Tables {
		for field, f := range t.Fields {
			if column := t.Stored[field]; f.To == nil && !secret.InColumn(t.Table, field) && looksSecret(column) && !slices.Contains(t.NotSecret, column) {
				problems.Problem(t.Line, "%s.%s looks like a secret, and would be exported and shown. Put it under `secret`, or under `not_secret` if it is none.", t.Name, f.Name)
			}
		}
		if !t.WholeKey {
			continue
		}
		twins, err := repeated(ctx, tx, t.Schema, t.Columns(t.KeyColumns))
		if err != nil {
			return nil, err
		}
		if len(twins) > 0 {
			problems.Problem(t.Line, "In table %s, %s more than once: %s. Add a column to `key`, or rename or remove those rows.",
				t.Name, entity.Count(len(twins), "key occurs", "keys occur"), strings.Join(twins[:min(len(twins), 3)], "; "))
		}
	}
	return c, problems.Err()
}

// repeated describes the values of columns that several rows have.
func repeated(ctx context.Context, tx *database.Tx, t *schema.Table, columns []*schema.Column) (twins []string, err error) {
	if slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Type == entity.TypeJSON && !c.Loose }) {
		return nil, nil // which PostgreSQL cannot always group
	}
	err = tx.Select(ctx, dialect.Query{Table: t, Columns: columns, Count: true}, func(group entity.Tuple) error {
		if n := group.At(len(columns)).Int(); n > 1 {
			values := dialect.List(columns, ", ", func(i int, c *schema.Column) string {
				return c.Name + " “" + entity.Key{entity.PartOf(group.At(i))}.String() + "”"
			})
			twins = append(twins, fmt.Sprintf("%s (%d rows)", values, n))
		}
		return nil
	})
	slices.Sort(twins)
	return twins, err
}
