package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plant"
	"transport/internal/survey"
)

func (a *app) catalog() *cobra.Command {
	return group("catalog", "Draft or check the catalog of an application's database", a.catalogInit(), a.catalogCheck())
}

func (p *place) read(ctx context.Context, work func(*database.DB, *database.Tx) error) error {
	return p.withDB(ctx, dialect.ReadOnly, func(db *database.DB) error {
		return db.Read(ctx, func(tx *database.Tx) error { return work(db, tx) })
	})
}

func (a *app) catalogInit() *cobra.Command {
	var p place
	var name string
	var globs []string
	command := &cobra.Command{
		Use: "init --db DSN", Short: "Print a commented draft of a catalog", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return p.read(c.Context(), func(_ *database.DB, tx *database.Tx) error {
				draft, err := survey.Draft(c.Context(), tx, name, globs)
				if err == nil {
					_, err = io.WriteString(a.out, draft)
				}
				return err
			})
		},
	}
	p.dbFlag(command)
	command.Flags().StringArrayVar(&globs, "table", nil, "draft only the tables that fit this `GLOB`, and those that they refer to")
	command.Flags().StringVar(&name, "name", "application", "the catalog's `NAME`")
	return command
}

func (a *app) catalogCheck() *cobra.Command {
	var p place
	command := &cobra.Command{
		Use: "check --db DSN --catalog FILE", Short: "Report every problem of a catalog against a database and its data", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			file, err := p.readCatalog()
			if err != nil {
				return err
			}
			return p.read(c.Context(), func(db *database.DB, tx *database.Tx) error {
				bound, err := survey.Check(c.Context(), tx, file)
				if err == nil {
					a.printChecked(bound, db.Name)
				}
				return err
			})
		},
	}
	p.catalogFlags(command)
	return command
}

func (a *app) printChecked(c *catalog.Catalog, database string) {
	for _, t := range c.Tables {
		for _, column := range t.Unfilled {
			a.note("Warning: line %d: %s.%s does not travel and has no default, so no row can be created in this database. Set `new_id` if it is an id, or take it out of `ignore`.", t.Line, t.Name, column.Name)
		}
	}
	say(a.out, "The catalog “%s” fits %s: %s, no problems.", c.Name, database, entity.Count(len(c.Tables), "table", "tables"))
}

func (a *app) migrate() *cobra.Command {
	var p place
	var script string
	var withPlant bool
	command := &cobra.Command{
		Use: "migrate (--db DSN | --script DIALECT)", Short: "Make or update Transport's tables, or print the SQL that does", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if c.Flags().Changed("script") {
				return a.printScript(script, withPlant)
			}
			return p.withCatalog(c.Context(), func(db *database.DB, file *catalog.File) error {
				err := p.migrate(c.Context(), db, file)
				if err == nil {
					say(a.out, "Transport's tables in %s are up to date.", db.Name)
				}
				return err
			})
		},
	}
	p.catalogFlags(command)
	command.Flags().StringVar(&script, "script", "", "print a script for this `DIALECT`: sqlserver, postgres or sqlite")
	command.Flags().BoolVar(&withPlant, "plant", false, "add the built-in plant catalog's tables to the script")
	command.MarkFlagsMutuallyExclusive("db", "script")
	command.MarkFlagsMutuallyExclusive("db", "plant")
	return command
}

func (a *app) printScript(name string, withPlant bool) error {
	series := []database.Migrations{database.OwnMigrations}
	if withPlant {
		series = append(series, plant.Migrations)
	}
	script, err := database.Script(name, series...)
	if err == nil {
		_, err = io.WriteString(a.out, script)
	}
	return err
}

// withCatalog opens a database to migrate. Only the built-in catalog can fill a new one.
func (p *place) withCatalog(ctx context.Context, work func(*database.DB, *catalog.File) error) error {
	file, err := p.readCatalog()
	if err != nil {
		return err
	}
	access := dialect.ReadWrite
	if p.catalog == "" {
		access = dialect.Create
	}
	return p.withDB(ctx, access, func(db *database.DB) error { return work(db, file) })
}

// migrate touches a database only once the catalog is known to fit it.
func (p *place) migrate(ctx context.Context, db *database.DB, file *catalog.File) error {
	if _, err := db.Pending(ctx, database.OwnMigrations); err != nil {
		return err
	}
	if p.catalog == "" {
		if err := plant.Migrate(ctx, db); err != nil {
			return err
		}
	}
	if err := p.checkCatalog(ctx, db, file); err != nil {
		return err
	}
	return db.Migrate(ctx, database.OwnMigrations)
}

// checkMigrated says what a database lacks, where Transport may not change its tables.
func (p *place) checkMigrated(ctx context.Context, db *database.DB, file *catalog.File) error {
	s, err := db.Inspect(ctx)
	if err != nil {
		return err
	}
	series, flag := []database.Migrations{database.OwnMigrations}, ""
	if p.catalog == "" && plant.OwnsTables(s) {
		series, flag = append(series, plant.Migrations), " --plant"
	}
	for _, m := range series {
		if pending, err := db.Pending(ctx, m); err != nil {
			return err
		} else if pending > 0 {
			return fault.New(fault.Usage, "The database's schema is behind: %s lacks %s. Have a DBA run the output of `transport migrate --script %s%s`, then start again.",
				m.Table, entity.Count(pending, "migration", "migrations"), db.Dialect(), flag)
		}
	}
	return p.checkCatalog(ctx, db, file)
}
