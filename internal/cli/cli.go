// Package cli is Transport's commands and flags, and wires the other packages together.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/fault"
)

// version is set when a release is built.
var version string

// Options are what tests change of the program.
type Options struct {
	// WorkFactor lowers the cost of encryption. Zero is the real one.
	WorkFactor int
}

// app is one run of the program.
type app struct {
	Options
	in       *os.File
	out, err *os.File
	log      *slog.Logger
	// json is set while a command with --json has yet to print its one object.
	json bool
	// started tells a command's own failure from a mistake in its arguments.
	started bool
}

// Main runs the program's arguments and returns its exit code.
func Main(options Options) int {
	ctx, stop := signal.NotifyContext(fault.Correlate(context.Background()), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process
	a := &app{Options: options, in: os.Stdin, out: os.Stdout, err: os.Stderr}
	a.log = fault.Logger(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	command, err := a.root().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		err = fault.New(fault.Internal, "Interrupted. An import that a server had begun still runs to its end; otherwise nothing was changed.")
	case !a.started && fault.As(err) == nil:
		err = fault.New(fault.Usage, "%s\nRun `%s --help` to see how it is used.", strings.TrimSpace(err.Error()), command.CommandPath())
	}
	f := fault.Report(ctx, a.log, err)
	if a.json {
		_ = a.printJSON(api.ProblemOf(ctx, f)) // the exit code says that it failed
	}
	a.note("transport: %s", f.Message)
	return f.Code.Exit()
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "transport", Short: "Move configuration from one environment's SQL database to another's",
		Long:    "Transport moves configuration from one environment's SQL database to another's, as an\nencrypted bundle. Every change is shown first, and is applied whole or not at all.\n\nNew here? Run `transport demo`.",
		Version: buildVersion(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(readSettings(command.Flags()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			a.started = err == nil
			return err
		},
	}
	root.SetVersionTemplate("transport {{.Version}}\n")
	root.AddCommand(a.demo(), a.serve(), a.export(), a.inspect(), a.preview(), a.importCommand(), a.history(), a.undo(), a.catalog(), a.user(), a.token(), a.migrate())
	return root
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	command.AddCommand(commands...)
	return command
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

const variableNote = "variable"

// settings lets each flag that define adds come from a variable too.
func settings(command *cobra.Command, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		name := "TRANSPORT_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		f.Annotations, f.Usage = map[string][]string{variableNote: {name}}, f.Usage+" [$"+name+"]"
	})
	command.Flags().AddFlagSet(flags)
}

// readSettings gives flags that were left out the value of their variable.
func readSettings(flags *pflag.FlagSet) (err error) {
	// A target named by a flag is the target, whatever the variables say of another.
	overruled := map[string]bool{"db": flags.Changed("server"), "catalog": flags.Changed("server"), "server": flags.Changed("db")}
	flags.VisitAll(func(f *pflag.Flag) {
		for _, name := range f.Annotations[variableNote] {
			if value := os.Getenv(name); value != "" && !f.Changed && !overruled[f.Name] {
				if failed := f.Value.Set(value); failed != nil {
					err = fault.New(fault.Usage, "%s is no value for --%s: %v. Correct or unset it.", name, f.Name, failed)
				}
			}
		}
	})
	return err
}

// say prints lines in which nothing can act on a terminal.
func say(w io.Writer, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		_, _ = fmt.Fprintln(w, entity.Visible(line)) // a closed output has no reader to tell
	}
}

// note tells the user something that is not the command's result.
func (a *app) note(format string, args ...any) { say(a.err, format, args...) }

func (a *app) printJSON(message any) error {
	a.json = false
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(message)
}
