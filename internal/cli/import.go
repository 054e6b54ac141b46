package cli

import (
	"bytes"
	"context"
	"io"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importer"
)

// importOptions is what the flags and arguments of a preview, an import or an undo ask for.
type importOptions struct {
	settings       targetSettings
	choices        choiceFlags
	passphraseFile string
	verbose        bool
	// job is what the target is given. It is filled in as the command goes.
	job api.Job
}

func (o *importOptions) addApplyFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&o.job.Consent.Confirmed, "yes", "y", false, "apply without asking")
	command.Flags().StringVar(&o.job.Expect, "expect-plan", "", "apply only the plan with this `DIGEST`")
}

func (o *importOptions) addRehearseFlag(command *cobra.Command) {
	command.Flags().BoolVar(&o.job.Rehearse, "rehearse", false,
		"also write the plan and roll it back, to learn whether the database would take it")
}

func (a *app) previewCommand() *cobra.Command {
	options := &importOptions{}
	command := a.bundleCommand("preview", "Show what importing a bundle would change", options)
	options.addRehearseFlag(command)
	return command
}

func (a *app) importCommand() *cobra.Command {
	options := &importOptions{}
	options.job.Apply = true
	command := a.bundleCommand("import", "Show a bundle's plan, ask, and apply it whole or not at all", options)
	options.addApplyFlags(command)
	return command
}

// bundleCommand returns a command that plans the import of the bundle or folder that its argument names.
func (a *app) bundleCommand(name, short string, options *importOptions) *cobra.Command {
	command := &cobra.Command{
		Use:   name + " (BUNDLE | DIR) (--db DSN | --server URL)",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			data, err := readBundleOrFolder(args[0], options.settings.limits)
			if err != nil {
				return err
			}
			options.job.Bundle = bytes.NewReader(data)
			options.job.Passphrase, err = a.passphraseOf(c.Context(), data, options)
			if err != nil {
				return err
			}
			return a.runImport(c, options)
		},
	}
	options.settings.addTargetFlags(command)
	options.settings.addLimitFlags(command)
	options.choices.addImportFlags(command)
	a.addOutputFlags(command, &options.verbose)
	command.Flags().StringVar(&options.passphraseFile, "passphrase-file", "",
		"a `FILE` with the bundle's passphrase (or set TRANSPORT_PASSPHRASE)")
	return command
}

func (a *app) undoCommand() *cobra.Command {
	options := &importOptions{}
	var previewOnly bool
	command := &cobra.Command{
		Use:   "undo ID (--db DSN | --server URL)",
		Short: "Take an import back",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			id, err := parseImportID(args[0])
			if err != nil {
				return err
			}
			options.job.Undo = id
			options.job.Apply = !previewOnly && !options.job.Rehearse
			return a.runImport(c, options)
		},
	}
	options.settings.addTargetFlags(command)
	options.choices.addUndoFlags(command)
	options.addApplyFlags(command)
	a.addOutputFlags(command, &options.verbose)
	command.Flags().BoolVar(&previewOnly, "preview", false, "only show the plan")
	options.addRehearseFlag(command)
	command.MarkFlagsMutuallyExclusive("preview", "yes")
	command.MarkFlagsMutuallyExclusive("rehearse", "yes")
	return command
}

// passphraseOf returns a bundle's passphrase from a file or the environment. Failing those, it asks
// if there is a terminal and the bundle is encrypted. Otherwise the passphrase is empty.
func (a *app) passphraseOf(ctx context.Context, bundleData []byte, options *importOptions) (string, error) {
	passphrase, err := secretFrom("passphrase", options.passphraseFile, "TRANSPORT_PASSPHRASE")
	if err != nil {
		return "", err
	}
	if passphrase != "" || !isTerminal(a.stdin) {
		return passphrase, nil
	}
	file, err := bundle.Read(bytes.NewReader(bundleData), options.settings.limits)
	if err != nil {
		return "", err
	}
	if !file.Encrypted {
		return "", nil
	}
	return a.askSecret(ctx, "Passphrase of the bundle: ")
}

// runImport carries out a preview, an import or an undo, whose job has its source already.
func (a *app) runImport(command *cobra.Command, options *importOptions) error {
	ctx := command.Context()
	job := &options.job
	choices, err := options.choices.read()
	if err != nil {
		return err
	}
	if command.Flags().Changed("expect-plan") && job.Expect == "" {
		return errEmptyExpectPlan()
	}
	if err := a.askForSecrets(ctx, choices); err != nil {
		return err
	}
	tuneCollectorForOnePlan()

	indicator := &progress{out: a.stderr}
	var shownDigest string
	mentionFindings := func() {}
	job.Choices = choices
	job.Detail = a.detail(options.verbose)
	job.Progress = indicator.showRowsWritten
	job.Confirm = func(p *api.Plan) error {
		indicator.stop()
		shownDigest = p.Digest
		if err := a.confirm(ctx, p, options.verbose, mentionFindings); err != nil {
			return err
		}
		indicator.spin("Applying")
		return nil
	}

	opening := targetOptions{access: dialect.ReadOnly, catalogCheck: checkedOnFailure}
	if job.Apply {
		outliveClosedPipe()
	}
	if job.Apply || job.Rehearse {
		opening.access = dialect.ReadWrite
	}
	return a.withTarget(ctx, &options.settings, opening, func(target api.Target) error {
		// The look must not run beside the writes, so it needs a pause before them.
		writesAtOnce := job.Rehearse || job.Apply && job.Consent.Confirmed
		if !writesAtOnce {
			mentionFindings = a.lookForFindings(ctx, target)
			defer mentionFindings()
		}
		indicator.spin("Planning")
		p, err := target.Run(ctx, *job)
		indicator.stop()
		return a.reportOutcome(p, err, shownDigest, options.verbose)
	})
}

// confirm shows a plan, and returns an error unless the user agrees to apply it.
func (a *app) confirm(ctx context.Context, p *api.Plan, verbose bool, beforeAsking func()) error {
	var out io.Writer = a.stdout
	if a.json {
		// Standard output is kept for the one JSON object.
		out = a.stderr
	}
	printPlan(out, p, verbose)
	if a.stdout.err != nil {
		return errPlanNotShown(a.stdout.err)
	}
	if !isTerminal(a.stdin) {
		return errCannotAskToConfirm()
	}
	beforeAsking()
	agreed, err := a.askYesOrNo(ctx, "\nApply this plan to "+entity.Visible(p.Target)+"?")
	if err == nil && !agreed {
		return errNotConfirmed()
	}
	return err
}

// reportOutcome prints the plan, unless the user has just been shown it, and says if it was applied.
// It returns the error that the command ends with. A preview that has blockers ends with one too.
func (a *app) reportOutcome(p *api.Plan, failure error, shownDigest string, verbose bool) error {
	if fault.Is(failure, fault.PassphraseRequired) {
		return errPassphraseRequired(failure)
	}
	if p == nil {
		return failure
	}
	if failure == nil && len(p.Blockers) > 0 {
		failure = importer.ErrBlocked(len(p.Blockers))
	}
	if a.json {
		a.printJSON(p)
	} else {
		a.printOutcome(p, shownDigest, verbose)
	}
	if p.ImportID != 0 && a.stdout.err != nil {
		return errAppliedUnreported(p, a.stdout.err)
	}
	return failure
}

func (a *app) printOutcome(p *api.Plan, shownDigest string, verbose bool) {
	if p.Digest != shownDigest {
		printPlan(a.stdout, p, verbose)
	}
	if p.ImportID != 0 {
		printLines(a.stdout, "\nApplied to %s as import %d: %s.", p.Target, p.ImportID, api.Done(p.Summary))
	}
	if p.Rehearsed {
		printLines(a.stdout, "\n%s", api.RehearsalPassed(p.Target))
	}
	for _, altered := range p.Altered {
		printLines(a.stdout, "%s", altered.Note())
	}
	if p.ImportID != 0 {
		printToDo(a.stdout, p.AfterApply)
	}
}
