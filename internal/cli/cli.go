// Package cli is Transport's commands and flags, and wires the other packages together.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/fault"
)

// Options are what tests change of the program.
type Options struct {
	// WorkFactor lowers the cost of encryption. Zero is the real one.
	WorkFactor int
}

// app is one run of the program.
type app struct {
	Options
	stdin  *os.File
	stdout *standardOutput
	stderr *os.File
	log    *slog.Logger
	// json is set while a command with --json has yet to print its one object.
	json bool
	// argumentsAccepted tells a command's own failure from a mistake in its arguments.
	argumentsAccepted bool
}

// Main runs the program's arguments and returns its exit code.
func Main(options Options) int {
	ctx, stop := signal.NotifyContext(fault.Correlate(context.Background()), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Only the first signal is caught, so that a second one ends the process.
	context.AfterFunc(ctx, stop)
	a := &app{Options: options, stdin: os.Stdin, stdout: &standardOutput{Writer: os.Stdout}, stderr: os.Stderr}
	a.log = fault.Logger(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if a.stdout.err != nil && fault.As(err) == nil {
		err = errOutputLost(command, a.stdout.err)
	}
	if errors.Is(err, errDiffers) {
		return exitDiffers
	}
	if err != nil {
		return a.reportFailure(ctx, command, err)
	}
	return 0
}

// reportFailure tells the user why a command failed, and returns the exit code.
func (a *app) reportFailure(ctx context.Context, command *cobra.Command, err error) int {
	switch {
	case errors.Is(err, context.Canceled):
		err = errInterrupted()
	case !a.argumentsAccepted && fault.As(err) == nil:
		err = errUsage(command, err)
	}
	failure := fault.Report(ctx, a.log, err)
	failure.Message = withoutPasswordsOf(os.Args[1:], failure.Message)
	if a.json {
		a.printJSON(api.ProblemOf(ctx, failure))
	}
	a.note("transport: %s", failure.Message)
	return failure.Code.Exit()
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "transport",
		Short: "Move configuration from one environment's SQL database to another's",
		Long: "Transport moves configuration from one environment's SQL database to another's, as an\n" +
			"encrypted bundle. Every change is shown first, and is applied whole or not at all.\n\n" +
			"New here? Run `transport demo`.",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(
				readVariables(command.Flags()),
				command.ValidateRequiredFlags(),
				command.ValidateFlagGroups(),
			)
			a.argumentsAccepted = err == nil
			return err
		},
	}
	root.SetOut(a.stdout)
	explainVersion(root)
	root.AddCommand(
		a.demoCommand(),
		a.serveCommand(),
		a.serviceCommand(),
		a.exportCommand(),
		a.packCommand(),
		a.signCommand(),
		a.inspectCommand(),
		a.previewCommand(),
		a.importCommand(),
		a.driftCommand(),
		a.diffCommand(),
		a.historyCommand(),
		a.undoCommand(),
		a.requestCommand(),
		a.requestsCommand(),
		a.answerCommand(control.Approve, "Approve another account's request, for exactly its plan"),
		a.answerCommand(control.Reject, "Reject a request, which ends it"),
		a.answerCommand(control.Withdraw, "Withdraw your own request, which ends it"),
		a.policyCommand(),
		a.signerCommand(),
		a.auditCommand(),
		a.catalogCommand(),
		a.userCommand(),
		a.tokenCommand(),
		a.migrateCommand(),
		a.doctorCommand(),
	)
	return root
}

// groupCommand returns a command that only holds others.
func groupCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	group.AddCommand(commands...)
	return group
}
