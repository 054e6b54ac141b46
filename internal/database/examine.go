package database

import (
	"context"
	"regexp"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// Examine looks at the server and at the link to it.
func (db *DB) Examine(ctx context.Context) (dialect.Server, error) {
	server, err := db.dialect.Examine(ctx, db.DB, db.dsn)
	return server, db.Fault(err)
}

// CheckRights returns a finding for each right that is missing. The transaction must be a rehearsal.
func (tx *Tx) CheckRights(ctx context.Context, needs dialect.Needs) (missing []dialect.Finding, err error) {
	err = tx.unlessFailed(func() error {
		missing, err = tx.db.dialect.CheckRights(ctx, tx.tx, needs)
		return err
	})
	return missing, err
}

// Probes returns the temporary tables in which to try the database's types out.
func (tx *Tx) Probes(ctx context.Context) (probes []dialect.Probe, err error) {
	err = tx.unlessFailed(func() error {
		probes, err = tx.db.dialect.Probes(ctx, tx.tx)
		return err
	})
	return probes, err
}

// FirstColumnsOfIndexes names the column with which each of a table's indexes begins.
func (tx *Tx) FirstColumnsOfIndexes(ctx context.Context, table *schema.Table) (names []string, err error) {
	err = tx.unlessFailed(func() error {
		names, err = tx.db.dialect.FirstColumnsOfIndexes(ctx, tx.tx, table)
		return err
	})
	return names, err
}

// CreateIndexSQL returns a statement for a DBA to run.
func (db *DB) CreateIndexSQL(table *schema.Table, columns []*schema.Column) string {
	quote, names := db.dialect.Quote, schema.Names(columns)
	name := quote(table.Name + "_" + strings.Join(names, "_") + "_index")
	// The dialect's own way to name a table is for queries, and may say ONLY.
	on := quote(table.Name)
	if table.Schema != "" {
		on = quote(table.Schema) + "." + on
	}
	quoted := dialect.List(columns, ", ", func(_ int, column *schema.Column) string { return quote(column.Name) })
	return "CREATE INDEX " + name + " ON " + on + " (" + quoted + ")"
}

// IndexesForAWhile reports whether [Tx.WithIndexes] can make indexes.
func (db *DB) IndexesForAWhile() bool {
	_, canIndex := db.dialect.(dialect.Indexer)
	return canIndex
}

var createTable = regexp.MustCompile(`CREATE TABLE (?:IF NOT EXISTS )?(\w+)`)

// TablesOf returns the names of the tables that a series of migrations makes, that of its versions first.
func (db *DB) TablesOf(m Migrations) []string {
	names := []string{m.Table}
	for _, block := range m.blocks(db.dialect) {
		for _, match := range createTable.FindAllStringSubmatch(block, -1) {
			names = append(names, match[1])
		}
	}
	return names
}
