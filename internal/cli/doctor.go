package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/doctor"
	"transport/internal/entity"
)

func (a *app) doctorCommand() *cobra.Command {
	var settings targetSettings
	var directory directorySettings
	command := &cobra.Command{
		Use:   "doctor --db DSN [--catalog FILE]",
		Short: "Check whether an import can work on a database, and change nothing",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if settings.dsn == "" {
				return errNoDatabase()
			}
			report := doctor.Examine(c.Context(), setupOf(&settings, &directory))
			if err := c.Context().Err(); err != nil {
				return err
			}
			return a.printReport(report)
		},
	}
	settings.addDatabaseAndCatalogFlags(command)
	addFlagsWithVariables(command, directory.defineFlags)
	a.addJSONFlag(command)
	return command
}

func setupOf(settings *targetSettings, directorySettings *directorySettings) doctor.Setup {
	setup := doctor.Setup{
		OpenDB: func(ctx context.Context) (*database.DB, error) {
			options := database.Options{Access: dialect.ReadWrite, Wait: settings.lockWait}
			return database.Open(ctx, settings.dsn, options)
		},
		ReadCatalog: settings.readCatalog,
		BuiltIn:     settings.usesBuiltInCatalog(),
		Now:         time.Now,
	}
	if directory, err := directorySettings.read(); err != nil {
		setup.VerifyDirectory = func(context.Context) error { return err }
	} else if directory != nil {
		setup.VerifyDirectory = directory.Verify
	}
	return setup
}

var verdictLabels = map[dialect.Verdict]string{
	dialect.Passed:  "ok",
	dialect.Warning: "warning",
	dialect.Failed:  "FAILED",
	doctor.NotRun:   "not run",
}

// printReport returns the error that the command ends with.
func (a *app) printReport(report doctor.Report) error {
	for i, finding := range report.Findings {
		report.Findings[i].Detail = withoutPasswordsOf(os.Args[1:], finding.Detail)
	}
	var failure error
	if !report.OK {
		failure = errImportCannotWork(report.Count(dialect.Failed))
	}
	if a.json {
		a.printJSON(report)
		return failure
	}
	for _, finding := range report.Findings {
		label, check := verdictLabels[finding.Verdict], finding.Check
		for line := range strings.SplitSeq(finding.Detail, "\n") {
			printLines(a.stdout, "%-8s %-11s %s", label, check, line)
			label, check = "", ""
		}
	}
	switch warnings := report.Count(dialect.Warning); {
	case !report.OK:
	case warnings > 0:
		printLines(a.stdout, "\nAn import can work here, with %s.", entity.Count(warnings, "warning", "warnings"))
	default:
		printLines(a.stdout, "\nAn import can work here.")
	}
	return failure
}
