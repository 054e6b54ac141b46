package cli

import (
	"io"

	"github.com/spf13/cobra"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/survey"
)

func (a *app) catalogCommand() *cobra.Command {
	return groupCommand("catalog", "Draft or check the catalog of an application's database",
		a.catalogInitCommand(),
		a.catalogCheckCommand(),
	)
}

func (a *app) catalogInitCommand() *cobra.Command {
	var settings targetSettings
	var name string
	var globs []string
	command := &cobra.Command{
		Use:   "init --db DSN",
		Short: "Print a commented draft of a catalog",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return settings.withReadTx(c.Context(), func(_ *database.DB, tx *database.Tx) error {
				draft, err := survey.Draft(c.Context(), tx, name, globs)
				if err != nil {
					return err
				}
				_, err = io.WriteString(a.stdout, draft)
				return err
			})
		},
	}
	settings.addDatabaseFlags(command)
	f := command.Flags()
	f.StringArrayVar(&globs, "table", nil, "draft only the tables that fit this `GLOB`, and those that they refer to")
	f.StringVar(&name, "name", "application", "the catalog's `NAME`")
	return command
}

func (a *app) catalogCheckCommand() *cobra.Command {
	var settings targetSettings
	command := &cobra.Command{
		Use:   "check --db DSN --catalog FILE",
		Short: "Report every problem of a catalog against a database and its data",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			file, err := settings.readCatalog()
			if err != nil {
				return err
			}
			return settings.withReadTx(c.Context(), func(db *database.DB, tx *database.Tx) error {
				bound, err := survey.Check(c.Context(), tx, file)
				if err != nil {
					return err
				}
				a.printCatalogFits(bound, db.Name)
				return nil
			})
		},
	}
	settings.addDatabaseAndCatalogFlags(command)
	return command
}

func (a *app) printCatalogFits(bound *catalog.Catalog, databaseName string) {
	for _, warning := range survey.Warnings(bound) {
		a.note("Warning: %s", warning)
	}
	tables := entity.Count(len(bound.Tables), "table", "tables")
	printLines(a.stdout, "The catalog “%s” fits %s: %s, no problems.", bound.Name, databaseName, tables)
}
