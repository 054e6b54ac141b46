// Package plant is the built-in catalog of a SCADA system, and the demo's data.
package plant

import (
	"context"
	_ "embed"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/schema"
)

//go:embed catalog.yaml
var catalogFile []byte

// Migrations make the catalog's tables.
var Migrations = database.Migrations{Folder: "plant", Table: "transport_plant_version"}

// Catalog returns the built-in catalog.
func Catalog() (*catalog.File, error) { return catalog.Parse("The built-in catalog", catalogFile) }

// OwnsTables reports whether the plant's tables are Transport's to make or migrate: it
// made them, or the database has no table of an application.
func OwnsTables(s *schema.Schema) bool {
	return madeByTransport(s) || !hasApplicationTable(s)
}

func madeByTransport(s *schema.Schema) bool { return s.Table(Migrations.Table) != nil }

func hasApplicationTable(s *schema.Schema) bool {
	return slices.ContainsFunc(s.Tables, func(t *schema.Table) bool { return !t.Own() })
}

// Check refuses a database that the built-in catalog does not fit.
func Check(s *schema.Schema) error {
	file, err := Catalog()
	if err != nil {
		return err
	}
	_, err = file.Bind(s)
	switch {
	case err == nil:
		return nil
	case madeByTransport(s):
		return err
	case hasApplicationTable(s):
		return errAnotherApplication()
	default:
		return errNoTables()
	}
}

// Migrate makes or updates the plant's tables, where Transport [OwnsTables] them.
func Migrate(ctx context.Context, db *database.DB) error {
	s, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	if !OwnsTables(s) {
		return Check(s)
	}
	return db.Migrate(ctx, Migrations)
}

func errNoTables() error {
	const message = "The database has no tables yet. " +
		"Check that it is the right one, or make the built-in plant tables with `transport migrate`."
	return fault.New(fault.Usage, message)
}

func errAnotherApplication() error {
	const message = "The database holds another application's tables, not those of the built-in plant catalog. " +
		"Give its catalog with --catalog; `transport catalog init` drafts one."
	return fault.New(fault.Usage, message)
}
