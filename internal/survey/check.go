package survey

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// mostExamples is the most repeated keys that one problem quotes.
const mostExamples = 3

// Check returns the bound catalog, or one fault with every problem of the file, of
// its fit to the tables and of the keys in their data.
func Check(ctx context.Context, tx *database.Tx, file *catalog.File) (*catalog.Catalog, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	bound, problems, err := file.Review(inspected)
	if err != nil {
		return nil, err
	}
	for _, table := range bound.Tables {
		checkSecrets(table, problems)
		if err := checkKeys(ctx, tx, table, problems); err != nil {
			return nil, err
		}
	}
	return bound, problems.Err()
}

// Warnings says what a catalog that fits keeps an import from doing.
func Warnings(bound *catalog.Catalog) []string {
	const unfilled = "line %d: %s.%s does not travel and has no default, so no row can be created in this database. " +
		"Set `new_id` if it is an id, or take it out of `ignore`."
	var warnings []string
	for _, table := range bound.Tables {
		for _, column := range table.Unfilled {
			warnings = append(warnings, fmt.Sprintf(unfilled, table.Line, table.Name, column.Name))
		}
	}
	return warnings
}

// checkSecrets adds a problem for each column that looks secret, unless the catalog says whether it is.
func checkSecrets(table *catalog.Table, problems *yamlfile.File) {
	for i, field := range table.Fields {
		column := table.Stored[i]
		if field.To != nil || !looksSecret(column) {
			continue
		}
		if secret.InColumn(table.Table, i) || slices.Contains(table.NotSecret, column) {
			continue
		}
		problems.Problem(table.Line,
			"%s.%s looks like a secret, and would be exported and shown. "+
				"Put it under `secret`, or under `not_secret` if it is none.",
			table.Name, field.Name)
	}
}

// checkKeys adds a problem if several rows have the same key.
func checkKeys(ctx context.Context, tx *database.Tx, table *catalog.Table, problems *yamlfile.File) error {
	if !table.KeyIsValid {
		// The key already has a problem, and a part of it says nothing about the data.
		return nil
	}
	repeats, err := repeatedValues(ctx, tx, table.Schema, table.Columns(table.KeyColumns))
	if err != nil {
		return err
	}
	if len(repeats) > 0 {
		examples := repeats[:min(len(repeats), mostExamples)]
		problems.Problem(table.Line,
			"In table %s, %s more than once: %s. Add a column to `key`, or rename or remove those rows.",
			table.Name, entity.Count(len(repeats), "key occurs", "keys occur"), strings.Join(examples, "; "))
	}
	return nil
}
