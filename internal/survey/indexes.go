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
)

// For each row that is deleted, the database itself searches every table that refers to it by a foreign key.
// Without an index it reads that whole table each time, and no way of writing the delete can spare it that.

// manyRows is the size from which reading a table for each deleted row begins to take seconds.
const manyRows = 1000

// MissingIndex is a foreign key without an index, that leads to a table from which an import may delete.
type MissingIndex struct {
	*schema.ForeignKey
	// IsLarge is set if the table that lacks the index has many rows, or may not be read.
	IsLarge bool
	// SQL makes the index.
	SQL string
}

// MissingIndexes returns those of a catalog, in the order of its tables.
func MissingIndexes(ctx context.Context, db *database.DB, bound *catalog.Catalog) (missing []MissingIndex, err error) {
	err = db.Read(ctx, func(tx *database.Tx) error {
		for _, table := range bound.Tables {
			for _, fk := range table.Inbound {
				if table.Mapped || !fk.IsDeclared() {
					continue
				}
				isIndexed, err := hasIndex(ctx, tx, fk)
				if err != nil {
					return err
				}
				if !isIndexed || fk.UsesNoIndex {
					missing = append(missing, MissingIndex{ForeignKey: fk, SQL: db.CreateIndexSQL(fk.From, fk.Columns)})
				}
			}
		}
		return nil
	})
	for i := range missing {
		missing[i].IsLarge = mayBeLarge(ctx, db, missing[i].ForeignKey)
	}
	return missing, err
}

// hasIndex reports whether any index begins with one of a foreign key's columns.
func hasIndex(ctx context.Context, tx *database.Tx, fk *schema.ForeignKey) (bool, error) {
	beginsWithOne := func(unique *schema.Unique) bool { return slices.Contains(fk.Columns, unique.Columns[0]) }
	if slices.ContainsFunc(fk.From.Uniques, beginsWithOne) {
		return true, nil
	}
	names, err := tx.FirstColumnsOfIndexes(ctx, fk.From)
	isFirst := func(column *schema.Column) bool { return slices.Contains(names, column.Name) }
	return slices.ContainsFunc(fk.Columns, isFirst), err
}

// mayBeLarge has a transaction of its own, because one is given up at the first table that it may not read.
func mayBeLarge(ctx context.Context, db *database.DB, fk *schema.ForeignKey) bool {
	rows := 0
	err := db.Read(ctx, func(tx *database.Tx) error {
		query := dialect.Query{Table: fk.From, Columns: fk.Columns, Limit: manyRows}
		return tx.Select(ctx, query, func(entity.Tuple) error {
			rows++
			return nil
		})
	})
	return err != nil || rows >= manyRows
}

func (m MissingIndex) name() string {
	return m.From.Label() + " (" + strings.Join(schema.Names(m.Columns), ", ") + ")"
}

// AdviseOnIndexes returns a sentence and its way out for each large table, and one for all the others if there are any.
func AdviseOnIndexes(db *database.DB, missing []MissingIndex) (large []string, others string) {
	const readsWholeTable = "so each row of %s that an import or an undo deletes " +
		"makes the database read that whole table"
	cost := readsWholeTable
	if db.IndexesForAWhile() {
		cost = "so Transport has to make one, and drop it again, whenever it deletes many rows of %s"
	}
	var small []string
	for _, m := range missing {
		advice := fmt.Sprintf("The foreign key %s has no index, "+cost+". Have a DBA run: %s;",
			m.name(), m.To.Label(), m.SQL)
		if m.UsesNoIndex {
			advice = fmt.Sprintf("The foreign key %s refers to numbers and is not declared as one. No index can "+
				"serve it, "+readsWholeTable+". Have a DBA give it the type of what it refers to.",
				m.name(), m.To.Label())
		}
		if m.IsLarge {
			large = append(large, entity.Visible(advice))
		} else {
			small = append(small, m.name())
		}
	}
	if small == nil {
		return large, ""
	}
	const mostNamed = 5
	if len(small) > mostNamed {
		small = append(small[:mostNamed], fmt.Sprintf("and %d more", len(small)-mostNamed))
	}
	others = fmt.Sprintf(
		"These foreign keys have no index, which slows deletes once their tables have over %s rows: %s.",
		entity.Number(manyRows), strings.Join(small, ", "))
	return large, entity.Visible(others)
}
