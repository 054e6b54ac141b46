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

// reading is one look at the database, which starts from one table.
type reading struct {
	tx      *database.Tx
	catalog *catalog.Catalog
	table   *catalog.Table
	reader  *target.Reader
}

func newReading(tx *database.Tx, bound *catalog.Catalog) *reading {
	identifyByValues(bound)
	return &reading{tx: tx, catalog: bound, reader: target.NewReader(tx, bound)}
}

func (r *reading) zero() { r.reader.Set.Arena.Zero() }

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
		r := newReading(tx, bound)
		defer r.zero()
		r.table = table
		return work(r)
	})
}

// startOver zeroes and forgets all that has been read.
func (r *reading) startOver() {
	r.zero()
	r.reader = target.NewReader(r.tx, r.catalog)
}
