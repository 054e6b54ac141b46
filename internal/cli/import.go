package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importer"
)

// job is the flags of a preview, an import or an undo.
type job struct {
	place
	api.Job
	choices        choiceFlags
	passphraseFile string
	yes, verbose   bool
}

func (a *app) outputFlags(command *cobra.Command, verbose *bool) {
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
	command.Flags().BoolVarP(verbose, "verbose", "v", false, "list unchanged entities, and every row of new ones")
}

func (a *app) detail(verbose bool) api.Detail {
	if a.json || verbose {
		return api.AllRows
	}
	return api.ChangedRows
}

func (a *app) bundleCommand(name, short string, j *job) *cobra.Command {
	command := &cobra.Command{
		Use: name + " BUNDLE (--db DSN | --server URL)", Short: short, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := a.openBundle(c.Context(), j, args[0]); err != nil {
				return err
			}
			return a.run(c, j)
		},
	}
	j.targetFlags(command)
	j.limitFlags(command)
	j.choices.importFlags(command)
	a.outputFlags(command, &j.verbose)
	command.Flags().StringVar(&j.passphraseFile, "passphrase-file", "", "a `FILE` with the bundle's passphrase (or set TRANSPORT_PASSPHRASE)")
	return command
}

func (j *job) applyFlags(command *cobra.Command) {
	j.Apply = true
	command.Flags().BoolVarP(&j.yes, "yes", "y", false, "apply without asking")
	command.Flags().StringVar(&j.Expect, "expect-plan", "", "apply only the plan with this `DIGEST`")
}

func (a *app) preview() *cobra.Command {
	return a.bundleCommand("preview", "Show what importing a bundle would change", &job{})
}

func (a *app) importCommand() *cobra.Command {
	j := &job{}
	command := a.bundleCommand("import", "Show a bundle's plan, ask, and apply it whole or not at all", j)
	j.applyFlags(command)
	return command
}

func importID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, fault.New(fault.Usage, "%q is not the number of an import. Take it from `transport history`.", text)
	}
	return id, nil
}

func (a *app) undo() *cobra.Command {
	j, preview := &job{}, false
	command := &cobra.Command{
		Use: "undo ID (--db DSN | --server URL)", Short: "Take an import back", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) (err error) {
			if j.Undo, err = importID(args[0]); err != nil {
				return err
			}
			j.Apply = !preview
			return a.run(c, j)
		},
	}
	j.targetFlags(command)
	j.choices.undoFlags(command)
	j.applyFlags(command)
	a.outputFlags(command, &j.verbose)
	command.Flags().BoolVar(&preview, "preview", false, "only show the plan")
	command.MarkFlagsMutuallyExclusive("preview", "yes")
	return command
}

// readBundle reads one byte more than a bundle may have, so that the limit is named.
func readBundle(path string, limits bundle.Size) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileFault("bundle", path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limits.Bundle+1))
	if err != nil {
		return nil, fileFault("bundle", path, err)
	}
	return data, bundle.Size{Bundle: int64(len(data))}.CheckLimits(limits)
}

func (a *app) openBundle(ctx context.Context, j *job, path string) error {
	data, err := readBundle(path, j.limits)
	if err != nil {
		return err
	}
	j.Bundle = bytes.NewReader(data)
	if j.Passphrase, err = secretFrom("passphrase", j.passphraseFile, "TRANSPORT_PASSPHRASE"); err != nil || j.Passphrase != "" || !isTerminal(a.in) {
		return err
	}
	file, err := bundle.Read(bytes.NewReader(data), j.limits)
	if err == nil && file.Encrypted {
		j.Passphrase, err = a.ask(ctx, "Passphrase of the bundle: ", true)
	}
	return err
}

func (a *app) run(command *cobra.Command, j *job) (err error) {
	if j.Choices, err = j.choices.read(); err != nil {
		return err
	}
	if command.Flags().Changed("expect-plan") && j.Expect == "" {
		return fault.New(fault.Usage, "--expect-plan is empty, which would accept any plan. Give the digest that a preview showed.")
	}
	suitMemoryToOneJob()
	ctx, work, shown := command.Context(), &progress{out: a.err}, ""
	j.Detail, j.Progress = a.detail(j.verbose), work.rows
	j.Consent.Confirmed = j.yes
	j.Confirm = func(p *api.Plan) error {
		work.stop()
		shown = p.Digest
		if err := a.confirm(ctx, p, j.verbose); err != nil {
			return err
		}
		work.spin("Applying")
		return nil
	}
	u := use{access: dialect.ReadOnly, catalog: checkedOnFailure}
	if j.Apply {
		u.access = dialect.ReadWrite
	}
	return a.withTarget(ctx, &j.place, u, func(target api.Target) error {
		work.spin("Planning")
		p, err := target.Run(ctx, j.Job)
		work.stop()
		return a.conclude(p, err, shown, j.verbose)
	})
}

func (a *app) confirm(ctx context.Context, p *api.Plan, verbose bool) error {
	out := a.out
	if a.json {
		out = a.err
	}
	printPlan(out, p, verbose)
	if !isTerminal(a.in) {
		return fault.New(fault.Usage, "Nothing was changed: there is no terminal on which to ask. To apply this plan unattended, add --yes.")
	}
	answer, err := a.ask(ctx, "\nApply this plan to "+entity.Visible(p.Target)+"? [y/N] ", false)
	if answer = strings.ToLower(answer); err == nil && answer != "y" && answer != "yes" {
		err = fault.New(fault.PlanBlocked, "Nothing was changed: the plan was not confirmed. Answer yes to apply it.")
	}
	return err
}

// conclude prints the plan, unless it is the one that was shown, and how it ended.
func (a *app) conclude(p *api.Plan, failure error, shown string, verbose bool) error {
	switch {
	case fault.Is(failure, fault.PassphraseRequired):
		return fault.New(fault.PassphraseRequired, "%s Use --passphrase-file or TRANSPORT_PASSPHRASE.", failure)
	case p == nil:
		return failure
	case failure == nil && len(p.Blockers) > 0:
		failure = importer.ErrBlocked(len(p.Blockers))
	}
	if a.json {
		if err := a.printJSON(p); err != nil {
			return err
		}
		return failure
	}
	if p.Digest != shown {
		printPlan(a.out, p, verbose)
	}
	if p.ImportID != 0 {
		say(a.out, "\nApplied to %s as import %d: %s.", p.Target, p.ImportID, api.Done(p.Summary))
	}
	return failure
}
