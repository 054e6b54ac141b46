package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/plant"
)

func (a *app) migrateCommand() *cobra.Command {
	var settings targetSettings
	var scriptDialect string
	var withPlant bool
	command := &cobra.Command{
		Use:   "migrate (--db DSN | --script DIALECT)",
		Short: "Make or update Transport's tables, or print the SQL that does",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if c.Flags().Changed("script") {
				return a.printScript(scriptDialect, withPlant)
			}
			outliveClosedPipe()
			return settings.withDBToMigrate(c.Context(), func(db *database.DB, file *catalog.File) error {
				if err := settings.migrate(c.Context(), db, file); err != nil {
					return err
				}
				if err := a.trailOf(db).SealEarlier(c.Context(), time.Now()); err != nil {
					return err
				}
				printLines(a.stdout, "Transport's tables in %s are up to date.", db.Name)
				return nil
			})
		},
	}
	settings.addDatabaseAndCatalogFlags(command)
	f := command.Flags()
	f.StringVar(&scriptDialect, "script", "", "print a script for this `DIALECT`: sqlserver, postgres or sqlite")
	f.BoolVar(&withPlant, "plant", false, "add the built-in plant catalog's tables to the script")
	command.MarkFlagsMutuallyExclusive("db", "script")
	command.MarkFlagsMutuallyExclusive("db", "plant")
	return command
}

// migrationSeries returns Transport's own migrations, and those of the built-in catalog's tables if asked.
func migrationSeries(withPlant bool) []database.Migrations {
	if withPlant {
		return []database.Migrations{database.OwnMigrations, plant.Migrations}
	}
	return []database.Migrations{database.OwnMigrations}
}

func (a *app) printScript(dialectName string, withPlant bool) error {
	script, err := database.Script(dialectName, migrationSeries(withPlant)...)
	if err != nil {
		return err
	}
	_, err = io.WriteString(a.stdout, script)
	return err
}

// withDBToMigrate reads the catalog, and runs work on the database. It creates a missing database
// only for the built-in catalog, since Transport cannot make the tables of any other.
func (t *targetSettings) withDBToMigrate(ctx context.Context, work func(*database.DB, *catalog.File) error) error {
	file, err := t.readCatalog()
	if err != nil {
		return err
	}
	access := dialect.ReadWrite
	if t.usesBuiltInCatalog() {
		access = dialect.Create
	}
	return t.withDB(ctx, access, func(db *database.DB) error { return work(db, file) })
}

// migrate touches a database only once the catalog is known to fit it.
func (t *targetSettings) migrate(ctx context.Context, db *database.DB, file *catalog.File) error {
	// Pending refuses a database that a newer release has migrated.
	if _, err := db.Pending(ctx, database.OwnMigrations); err != nil {
		return err
	}
	if t.usesBuiltInCatalog() {
		if err := plant.Migrate(ctx, db); err != nil {
			return err
		}
	}
	if err := t.checkCatalog(ctx, db, file); err != nil {
		return err
	}
	return db.Migrate(ctx, database.OwnMigrations)
}

// checkMigrated says what a database lacks, where Transport may not change its tables.
func (t *targetSettings) checkMigrated(ctx context.Context, db *database.DB, file *catalog.File) error {
	tables, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	withPlant := t.usesBuiltInCatalog() && plant.OwnsTables(tables)
	for _, series := range migrationSeries(withPlant) {
		pending, err := db.Pending(ctx, series)
		if err != nil {
			return err
		}
		if pending > 0 {
			return errSchemaBehind(db, series, pending, withPlant)
		}
	}
	return t.checkCatalog(ctx, db, file)
}
