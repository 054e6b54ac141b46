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
	"transport/internal/target"
	"transport/internal/yamlfile"
)

// mostExamples is the most repeated keys that one problem quotes.
const mostExamples = 3

// checker tests a catalog on all the rows of its tables.
type checker struct {
	tx       *database.Tx
	bound    *catalog.Catalog
	problems *yamlfile.File
	// canLink is false for a catalog with problems of its own, under which rows cannot be read.
	canLink bool
}

// Check returns the bound catalog, and one fault with every problem of the file, of its fit to the tables
// and of the keys in their data. Beside that fault, the catalog is as much as could be bound.
func Check(ctx context.Context, tx *database.Tx, file *catalog.File) (*catalog.Catalog, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	bound, problems, err := file.Review(inspected)
	if err != nil {
		return nil, err
	}
	c := checker{tx: tx, bound: bound, problems: problems, canLink: problems.Err() == nil}
	checksOfRows := []func(context.Context, *catalog.Table) error{c.checkKeys, c.checkIdentity, c.checkCounter}
	for _, table := range bound.Tables {
		c.checkSecrets(table)
		for _, check := range checksOfRows {
			if err := check(ctx, table); err != nil {
				return nil, err
			}
		}
	}
	return bound, problems.Err()
}

// Warnings says what a catalog that fits keeps an import from doing.
func Warnings(bound *catalog.Catalog) []string {
	const unfilled = "line %d: %s.%s does not travel and has no default, so no row can be created in this database. " +
		"Set `new_id` if it is an id, give it a value under `on_create`, or take it out of `ignore`."
	var warnings []string
	for _, table := range bound.Tables {
		for _, column := range table.Unfilled {
			warnings = append(warnings, fmt.Sprintf(unfilled, table.Line, table.Name, column.Name))
		}
	}
	return warnings
}

// checkSecrets adds a problem for each column that is surely secret by its name, unless the catalog says whether it is.
func (c checker) checkSecrets(table *catalog.Table) {
	for _, column := range table.Schema.Columns {
		if isSurelySecret(column) && isUndeclaredSecret(table, column) {
			c.problems.Problem(table.Line,
				"%s.%s looks like a secret, and would be exported and shown. "+
					"Put it under `secret`, or under `not_secret` if it is none.",
				table.Name, column.Name)
		}
	}
}

// checkKeys adds a problem if several rows that are configuration have the same key.
func (c checker) checkKeys(ctx context.Context, table *catalog.Table) error {
	// A key that has a problem says nothing about the data, and the rows of a list may repeat.
	if !table.KeyIsValid || table.IsList() {
		return nil
	}
	columns := table.Columns(table.KeyColumns)
	repeats, err := repeatedValues(ctx, c.tx, dialect.Query{Table: table.Schema, Columns: columns})
	if err != nil {
		return err
	}
	// The database has counted hidden rows too, and has taken equal ids of different tables for one.
	hasForms := func(field int) bool { return table.Fields[field].Forms != nil }
	if len(repeats) > 0 && (table.MayHide() || slices.ContainsFunc(table.Key, hasForms)) {
		rows, err := c.linkedRows(ctx, table)
		if err != nil {
			return err
		}
		repeats = nil
		for _, twins := range target.Twins(rows) {
			values := make([]entity.Value, len(columns))
			for i, at := range table.KeyColumns {
				values[i] = twins[0].Values.At(at)
			}
			repeats = append(repeats, describeRepeat(table.Schema, columns, entity.TupleOf(values...), len(twins)))
		}
		slices.Sort(repeats)
	}
	if len(repeats) > 0 {
		c.problems.Problem(table.Line,
			"In table %s, %s more than once: %s. Add a column to `key`, or rename or remove those rows.",
			table.Name, entity.Count(len(repeats), "key occurs", "keys occur"), examplesOf(repeats))
	}
	return nil
}

func examplesOf(repeats []string) string {
	return strings.Join(repeats[:min(len(repeats), mostExamples)], "; ")
}

// linkedRows returns the rows of a table that are configuration, or none if the catalog cannot tell them yet.
func (c checker) linkedRows(ctx context.Context, table *catalog.Table) ([]*entity.Row, error) {
	if !c.canLink {
		return nil, nil
	}
	return target.NewReader(c.tx, c.bound).Table(ctx, table)
}

// checkCounter adds a problem if the condition of a table's counter matches more than one row.
func (c checker) checkCounter(ctx context.Context, table *catalog.Table) error {
	counter := table.Counter
	if counter == nil {
		return nil
	}
	query := dialect.Query{Table: counter.Table}
	query.Columns = append(query.Columns, counter.Column)
	for _, test := range counter.Where {
		query.Columns = append(query.Columns, counter.Table.Column(test.Column))
	}
	matches := 0
	err := c.tx.Select(ctx, query, func(row entity.Tuple) error {
		verdict := counter.Where.Judge(func(name string) entity.Cell {
			column := counter.Table.Column(name)
			return entity.Cell{Value: row.At(slices.Index(query.Columns, column)), Type: column.Type}
		})
		if verdict == entity.Holds {
			matches++
		}
		return nil
	})
	if matches > 1 {
		c.problems.Problem(counter.Line,
			"The counter of table %s matches %d rows of %s, and may match one at most. Narrow it with `where`.",
			table.Name, matches, counter.Table.Label())
	}
	return err
}
