package cli

import (
	"bytes"
	"context"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database/dialect"
)

// importOptions is what the flags and arguments of a preview, an import or an undo ask for.
type importOptions struct {
	settings       targetSettings
	choices        choiceFlags
	passphraseFile string
	verbose        bool
	// request is the text of --request.
	request string
	// job is what the target is given. It is filled in as the command goes.
	job api.Job
}

func (o *importOptions) addApplyFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&o.job.Consent.Confirmed, "yes", "y", false, "apply without asking")
	command.Flags().StringVar(&o.job.Expect, "expect-plan", "", "apply only the plan with this `DIGEST`")
	command.Flags().StringVar(&o.request, "request", "", "apply the approved request with this `ID`")
	command.Flags().BoolVar(&o.job.Emergency, "emergency", false,
		"pass over missing approvals, as an administrator and with --reason; the import is marked")
	o.addReasonFlags(command)
}

func (o *importOptions) addReasonFlags(command *cobra.Command) {
	command.Flags().StringVar(&o.job.Reason, "reason", "", "`TEXT` that says why, for history and the audit trail")
	command.Flags().StringVar(&o.job.Ticket, "ticket", "", "`TEXT` that names the change's ticket")
}

// completeJob gives the job the choices that the flags make.
func (o *importOptions) completeJob(command *cobra.Command) (err error) {
	if o.job.Choices, err = o.choices.read(); err != nil {
		return err
	}
	if command.Flags().Changed("expect-plan") && o.job.Expect == "" {
		return errEmptyExpectPlan()
	}
	return nil
}

// argumentOrRequest lets --request stand in for the bundle.
func argumentOrRequest(command *cobra.Command, args []string) error {
	if command.Flags().Changed("request") {
		return cobra.MaximumNArgs(1)(command, args)
	}
	return cobra.ExactArgs(1)(command, args)
}

func (o *importOptions) addRehearseFlag(command *cobra.Command) {
	command.Flags().BoolVar(&o.job.Rehearse, "rehearse", false,
		"also write the plan and roll it back, to learn whether the database would take it")
}

func (a *app) previewCommand() *cobra.Command {
	options := &importOptions{}
	command := &cobra.Command{
		Use:   "preview (BUNDLE | DIR) (--db DSN | --server URL)",
		Short: "Show what importing a bundle would change",
		Args:  cobra.ExactArgs(1),
		RunE:  func(c *cobra.Command, args []string) error { return a.runBundle(c, args[0], options) },
	}
	a.addBundleFlags(command, options)
	options.addRehearseFlag(command)
	return command
}

func (a *app) importCommand() *cobra.Command {
	options := &importOptions{}
	options.job.Apply = true
	command := &cobra.Command{
		Use:   "import (BUNDLE | DIR | --request ID) (--db DSN | --server URL)",
		Short: "Show a bundle's plan, ask, and apply it whole or not at all",
		Args:  argumentOrRequest,
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case !c.Flags().Changed("request"):
				return a.runBundle(c, args[0], options)
			case len(args) > 0:
				return errBundleWithRequest()
			}
			return a.runApproved(c, options)
		},
	}
	a.addBundleFlags(command, options)
	options.addApplyFlags(command)
	return command
}

// runBundle is [app.runImport] for the bundle or folder at a path.
func (a *app) runBundle(command *cobra.Command, path string, options *importOptions) error {
	data, err := readBundleOrFolder(path, options.settings.limits)
	if err != nil {
		return err
	}
	options.job.Bundle = bytes.NewReader(data)
	options.job.Passphrase, err = a.passphraseIf(command.Context(), options, func() (isEncrypted bool, err error) {
		file, err := bundle.Read(bytes.NewReader(data), options.settings.limits)
		return err == nil && file.Encrypted, err
	})
	if err != nil {
		return err
	}
	return a.runImport(command, options)
}

// addBundleFlags adds the flags of a command that plans the import of a bundle.
func (a *app) addBundleFlags(command *cobra.Command, options *importOptions) {
	options.settings.addTargetFlags(command)
	options.settings.addLimitFlags(command)
	options.choices.addImportFlags(command)
	a.addOutputFlags(command, &options.verbose)
	command.Flags().StringVar(&options.passphraseFile, "passphrase-file", "",
		"a `FILE` with the bundle's passphrase (or set TRANSPORT_PASSPHRASE)")
}

func (a *app) undoCommand() *cobra.Command {
	options := &importOptions{}
	var previewOnly bool
	command := &cobra.Command{
		Use:   "undo ID (--db DSN | --server URL) [--request ID]",
		Short: "Take an import back",
		Args:  cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			id, err := parseImportID(args[0])
			if err != nil {
				return err
			}
			options.job.Undo = id
			options.job.Apply = !previewOnly && !options.job.Rehearse
			switch {
			case !c.Flags().Changed("request"):
				return a.runImport(c, options)
			case !options.job.Apply:
				return errRequestIsOnlyApplied()
			}
			return a.runApproved(c, options)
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

// passphraseIf returns a bundle's passphrase from a file or the environment. Failing those, it asks
// if there is a terminal and the bundle is encrypted. Otherwise the passphrase is empty.
func (a *app) passphraseIf(
	ctx context.Context, options *importOptions, isEncrypted func() (bool, error),
) (string, error) {
	passphrase, err := secretFrom("passphrase", options.passphraseFile, "TRANSPORT_PASSPHRASE")
	if err != nil {
		return "", err
	}
	if passphrase != "" || !isTerminal(a.stdin) {
		return passphrase, nil
	}
	if needsOne, err := isEncrypted(); !needsOne {
		return "", err
	}
	return a.askSecret(ctx, "Passphrase of the bundle: ")
}

// runImport carries out a preview, an import, an undo or a request for approval, whose job has its source already.
func (a *app) runImport(command *cobra.Command, options *importOptions) error {
	ctx := command.Context()
	job := &options.job
	if err := options.completeJob(command); err != nil {
		return err
	}
	if err := a.askForSecrets(ctx, job.Choices); err != nil {
		return err
	}

	indicator := &progress{out: a.stderr}
	var shownDigest string
	mentionFindings := func() {}
	job.Detail = a.detailOf(*job, options.verbose)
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
	if job.Apply || job.AskApproval {
		outliveClosedPipe()
	}
	if job.Apply || job.Rehearse {
		opening.access = dialect.ReadWrite
		tuneCollectorForOnePlan(whileWriting)
	} else {
		tuneCollectorForOnePlan(whileReading)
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
