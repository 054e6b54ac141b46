package sqlite

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// SQLite reads a whole table for each row that it has to find there without an index, also to check a foreign key.
// An import is the only writer and can take back a change of the schema, so it makes such an index for a while.

const (
	// searchesWorthAnIndex is well above what making one costs, counted in readings of its table.
	searchesWorthAnIndex = 50
	// mostRowsToIndex bounds the memory that the sorting takes, since temporary data must stay off the disk.
	mostRowsToIndex = 5_000_000
)

// IndexForAWhile implements dialect.Indexer.
func (Dialect) IndexForAWhile(ctx context.Context, tx *sqlx.Tx, lookup dialect.Lookup) (dropSQL string, err error) {
	if lookup.Times < searchesWorthAnIndex {
		return "", nil
	}
	table := dialect.Quote(lookup.Table.Name)
	columns := make([]string, len(lookup.Columns))
	for i, column := range lookup.Columns {
		columns[i] = dialect.Quote(column.Name)
		if lookup.Referred != nil {
			// A foreign key compares by the collation of the column that it refers to.
			columns[i] += collateClause(lookup.Referred[i])
		}
	}
	if isIndexed, err := findsByIndex(ctx, tx, table, columns); isIndexed || err != nil {
		return "", err
	}
	var isTooLarge bool
	probe := fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s LIMIT 1 OFFSET %d)", table, mostRowsToIndex)
	if err := tx.GetContext(ctx, &isTooLarge, probe); isTooLarge || err != nil {
		return "", err
	}
	name := schema.OwnPrefix + "passing_" + rand.Text()
	_, err = tx.ExecContext(ctx, fmt.Sprintf("CREATE INDEX %s ON %s (%s)", name, table, strings.Join(columns, ", ")))
	return "DROP INDEX " + name, err
}

// findsByIndex asks SQLite whether it would search an index for every one of some columns.
func findsByIndex(ctx context.Context, tx *sqlx.Tx, table string, columns []string) (bool, error) {
	var step struct {
		ID, Parent, NotUsed int
		// Detail reads like "SEARCH t USING INDEX i (a=? AND b=?)".
		Detail string
	}
	query := fmt.Sprintf("EXPLAIN QUERY PLAN SELECT 1 FROM %s WHERE %s = 0", table, strings.Join(columns, " = 0 AND "))
	err := tx.GetContext(ctx, &step, query)
	return strings.Count(step.Detail, "=?") >= len(columns), err
}
