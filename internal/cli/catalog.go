package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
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
	f.StringArrayVar(&globs, "table", nil,
		"start from the tables that fit this `GLOB`, and add their parts and what they refer to")
	f.StringVar(&name, "name", "application", "the catalog's `NAME`")
	return command
}

func (a *app) catalogCheckCommand() *cobra.Command {
	var settings targetSettings
	var strict bool
	command := &cobra.Command{
		Use:   "check --db DSN --catalog FILE",
		Short: "Report every problem of a catalog against a database and its data",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return a.checkCatalog(c.Context(), &settings, strict)
		},
	}
	settings.addDatabaseAndCatalogFlags(command)
	command.Flags().BoolVar(&strict, "strict", false, "exit with 2 on a warning too")
	return command
}

func (a *app) checkCatalog(ctx context.Context, settings *targetSettings, strict bool) error {
	file, err := settings.readCatalog()
	if err != nil {
		return err
	}
	var bound *catalog.Catalog
	var databaseName string
	checkErr := settings.withReadTx(ctx, func(db *database.DB, tx *database.Tx) (err error) {
		databaseName = db.Name
		bound, err = survey.Check(ctx, tx, file)
		return err
	})
	if bound == nil {
		return checkErr
	}
	warnings := findingsAsWarnings(ctx, settings, file)
	if checkErr == nil {
		warnings = append(survey.Warnings(bound), warnings...)
	}
	for _, warning := range warnings {
		a.note("Warning: %s", warning)
	}
	if checkErr != nil {
		return checkErr
	}
	for _, advice := range adviceOnIndexes(ctx, settings, bound) {
		a.note("Note: %s", advice)
	}
	verdict := fmt.Sprintf("The catalog “%s” fits %s: %s, no problems",
		bound.Name, databaseName, entity.Count(len(bound.Tables), "table", "tables"))
	count := entity.Count(len(warnings), "warning", "warnings")
	switch {
	case len(warnings) == 0:
		printLines(a.stdout, "%s.", verdict)
	case strict:
		return fault.New(fault.Usage, "The catalog “%s” has %s, and --strict allows none. Write what each one says.",
			bound.Name, count)
	default:
		printLines(a.stdout, "%s, %s.", verdict, count)
	}
	return nil
}

// adviceOnIndexes is about speed alone, so it is no warning that --strict would refuse.
func adviceOnIndexes(ctx context.Context, settings *targetSettings, bound *catalog.Catalog) (advice []string) {
	err := settings.withDB(ctx, dialect.ReadOnly, func(db *database.DB) error {
		missing, err := survey.MissingIndexes(ctx, db, bound)
		large, others := survey.AdviseOnIndexes(db, missing)
		if advice = large; others != "" && !db.IndexesForAWhile() {
			advice = append(advice, others)
		}
		return err
	})
	if err != nil {
		return []string{"The indexes could not be listed. Run `transport doctor` to learn why."}
	}
	return advice
}

// findingsAsWarnings turns a failure into a warning too, since findings must not change the exit code.
func findingsAsWarnings(ctx context.Context, settings *targetSettings, file *catalog.File) []string {
	findings, err := findWith(ctx, settings, file, survey.FindingsFromAllTables)
	if fault.Is(err, fault.Forbidden) {
		findings, err = findWith(ctx, settings, file, survey.Findings)
	}
	if err != nil {
		return []string{"The rows could not be searched for what the catalog has missed. " + fault.As(err).Message}
	}
	warnings := make([]string, len(findings))
	for i, finding := range findings {
		warnings[i] = fmt.Sprintf("line %d: %s", finding.Line, finding.Message)
	}
	return warnings
}

// findWith has a transaction of its own, because one is given up at the first table that it may not read.
func findWith(
	ctx context.Context, settings *targetSettings, file *catalog.File,
	find func(context.Context, *database.Tx, *catalog.Catalog) ([]survey.Finding, error),
) (findings []survey.Finding, err error) {
	err = settings.withReadTx(ctx, func(_ *database.DB, tx *database.Tx) error {
		tables, err := tx.Inspect(ctx)
		if err != nil {
			return err
		}
		bound, _, err := file.Review(tables)
		if err != nil {
			return err
		}
		findings, err = find(ctx, tx, bound)
		return err
	})
	return findings, err
}
