// Package browse reads an environment's configuration for people to look at.
package browse

import (
	"context"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/target"
)

// Browser reads one database under one catalog.
type Browser struct {
	DB      *database.DB
	Catalog *catalog.File
}

// Table is one table of the catalog.
type Table struct {
	Name   string
	Rows   int
	Mapped bool
	// PartOf names the table that owns its rows.
	PartOf string
	// Entities is set where its rows can be entities themselves.
	Entities bool
}

// Tables counts the rows of each table.
func (b Browser) Tables(ctx context.Context) (tables []Table, err error) {
	err = b.DB.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, b.Catalog)
		if err != nil {
			return err
		}
		for _, table := range bound.Tables {
			rows, err := tx.Count(ctx, table.Schema, nil)
			if err != nil {
				return err
			}
			tables = append(tables, describeTable(table, int(rows)))
		}
		return nil
	})
	return tables, err
}

func describeTable(table *catalog.Table, rows int) Table {
	described := Table{Name: table.Name, Rows: rows, Mapped: table.Mapped, Entities: true}
	if table.IsOwned() {
		owner := table.Link(table.Owners[0])
		described.PartOf = owner.Target.Name
		// A row whose owner is NULL is an entity itself.
		described.Entities = owner.Nullable()
	}
	return described
}

// reading is one look at the database, which starts from one table.
type reading struct {
	tx      *database.Tx
	catalog *catalog.Catalog
	table   *catalog.Table
	reader  *target.Reader
}

// read calls work with a reading of the named table. It then zeroes all that work read,
// secrets included.
func (b Browser) read(ctx context.Context, tableName string, work func(*reading) error) error {
	return b.DB.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, b.Catalog)
		if err != nil {
			return err
		}
		table := bound.Table(tableName)
		if table == nil {
			return fault.New(fault.NotFound, "The catalog has no table %q. %s", tableName, bound.Suggest(tableName))
		}
		identifyByValues(bound)
		r := &reading{tx: tx, catalog: bound, table: table, reader: target.NewReader(tx, bound)}
		defer func() { r.reader.Set.Arena.Zero() }()
		return work(r)
	})
}

// startOver zeroes and forgets all that has been read.
func (r *reading) startOver() {
	r.reader.Set.Arena.Zero()
	r.reader = target.NewReader(r.tx, r.catalog)
}
