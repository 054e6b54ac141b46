package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database/dialect"
)

// errDiffers ends a command that has reported a difference. That is its result and no failure, so nothing is added.
var errDiffers = errors.New("there are differences")

// exitDiffers is the exit code of such a command.
const exitDiffers = 6

func (a *app) driftCommand() *cobra.Command {
	var settings targetSettings
	var patterns []string
	command := &cobra.Command{
		Use:   "drift (--db DSN | --server URL) [--select TABLE:GLOB...]",
		Short: "Show what was changed or removed here since an import left it",
		Long: "Show what was changed or removed here since an import left it.\n\n" +
			"It only reads, and exits with 0 if there is no drift and with 6 if there is some.",
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			tuneCollectorForOnePlan(whileReading)
			options := targetOptions{access: dialect.ReadOnly, catalogCheck: checkedOnFailure}
			var report *api.DriftReport
			err := a.withTarget(c.Context(), &settings, options, func(target api.Target) (err error) {
				spinner := &progress{out: a.stderr}
				spinner.spin("Looking for drift")
				defer spinner.stop()
				report, err = target.Drift(c.Context(), patterns)
				return err
			})
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(report)
			} else {
				printDrift(a.stdout, report, patterns)
			}
			return differsIf(len(report.Entities) > 0)
		},
	}
	settings.addTargetFlags(command)
	a.addJSONFlag(command)
	command.Flags().StringArrayVar(&patterns, "select", nil, "only the entities whose key fits, as `TABLE:GLOB`")
	return command
}

func differsIf(differs bool) error {
	if differs {
		return errDiffers
	}
	return nil
}
