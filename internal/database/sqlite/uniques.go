package sqlite

import (
	"context"
	"regexp"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

const uniquesSQL = `SELECT l.name AS idx, coalesce(i.name, '') AS name, upper(i.coll) AS coll,
		CASE WHEN l.partial THEN (SELECT sql FROM sqlite_schema WHERE name = l.name) ELSE '' END AS partial
		FROM pragma_index_list(?) l, pragma_index_xinfo(l.name) i
		WHERE l."unique" AND i.key ORDER BY l.seq DESC, i.seqno`

// uniquePart is a row of uniquesSQL: one column or expression of a unique index.
type uniquePart struct {
	Index     string `db:"idx"`
	Column    string `db:"name"`
	Collation string `db:"coll"`
	// PartialSQL is the CREATE statement of a partial index.
	PartialSQL string `db:"partial"`
}

// beforeCondition matches a CREATE INDEX statement up to its condition.
var beforeCondition = regexp.MustCompile(`(?is)^.*?\)\s*WHERE\s`)

func inspectUniques(ctx context.Context, tx *sqlx.Tx, table *schema.Table) error {
	var parts []uniquePart
	if err := tx.SelectContext(ctx, &parts, uniquesSQL, table.Name); err != nil {
		return err
	}
	start := 0
	for i, part := range parts {
		if i+1 == len(parts) || parts[i+1].Index != part.Index {
			addUnique(table, parts[start:i+1])
			start = i + 1
		}
	}
	return nil
}

func addUnique(table *schema.Table, parts []uniquePart) {
	unique := &schema.Unique{OmitsNulls: parts[0].PartialSQL != ""}
	for _, part := range parts {
		collation := ""
		if part.Collation == "NOCASE" || part.Collation == "RTRIM" {
			collation = part.Collation
		}
		unique.Columns = append(unique.Columns, table.Column(part.Column)) // An expression gives nil.
		unique.Collations = append(unique.Collations, collation)
	}
	isPlain := !slices.Contains(unique.Columns, nil)
	condition := beforeCondition.ReplaceAllString(parts[0].PartialSQL, "")
	if unique.OmitsNulls && (!isPlain || !dialect.OmitsOnlyNulls(condition, unique.Columns)) {
		return
	}
	for i, column := range unique.Columns {
		if column == nil || unique.Collations[i] == "" {
			continue
		}
		// An index that leaves rows out for another column's NULL does not say how all values of this one compare.
		if !unique.OmitsNulls || dialect.OmitsOnlyNulls(condition, []*schema.Column{column}) {
			column.Collation = unique.Collations[i]
		}
	}
	if isPlain {
		table.Uniques = append(table.Uniques, unique)
	}
}
