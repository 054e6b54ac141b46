package cli

import (
	"context"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// runApproved applies the request that --request names. What it shows first is the plan that was approved.
func (a *app) runApproved(command *cobra.Command, options *importOptions) (err error) {
	ctx, job := command.Context(), &options.job
	if job.RequestID, err = parseRequestID(options.request); err != nil {
		return err
	}
	if err := options.completeJob(command); err != nil {
		return err
	}
	job.Detail = a.detailOf(*job, options.verbose)
	tuneCollectorForOnePlan(whileWriting)
	outliveClosedPipe()
	opening := targetOptions{access: dialect.ReadWrite, catalogCheck: checkedOnFailure}
	return a.withTarget(ctx, &options.settings, opening, func(target api.Target) error {
		shownDigest, err := a.prepareApproved(ctx, target, options)
		if err != nil {
			return err
		}
		indicator := &progress{out: a.stderr}
		job.Progress = indicator.showRowsWritten
		indicator.spin("Applying")
		p, err := target.Run(ctx, *job)
		indicator.stop()
		return a.reportOutcome(p, err, shownDigest, options.verbose)
	})
}

// prepareApproved gets from the user what the job still lacks. It returns the digest of a plan that it has shown.
func (a *app) prepareApproved(ctx context.Context, target api.Target, options *importOptions) (string, error) {
	job := &options.job
	detail := api.ChangedRows
	if options.verbose {
		detail = api.AllRows
	}
	request, err := target.Request(ctx, job.RequestID, detail)
	if err != nil {
		return "", err
	}
	// Nobody is asked anything for a request that would be refused anyway.
	if err := request.Admits(job.Justification); err != nil {
		return "", err
	}
	if job.Undo != 0 && job.Undo != request.Undoes {
		return "", control.ErrOtherChange(request.ID)
	}
	isEncrypted := func() (bool, error) { return request.Encrypted, nil }
	if job.Passphrase, err = a.passphraseIf(ctx, options, isEncrypted); err != nil {
		return "", err
	}
	if err := a.askForTypedSecrets(ctx, request.Request, &job.Choices); err != nil || job.Consent.Confirmed {
		return "", err
	}
	if err := a.confirm(ctx, request.Plan, options.verbose, func() {}); err != nil {
		return "", err
	}
	job.Consent.Confirmed = true
	return request.Digest, nil
}

// askForTypedSecrets asks on the terminal for those of a request's secrets that the choices do not give.
func (a *app) askForTypedSecrets(ctx context.Context, request control.Request, choices *plan.Choices) error {
	if !isTerminal(a.stdin) {
		return nil
	}
	for _, secret := range request.SecretsMissingFrom(*choices) {
		text, err := a.askNewSecret(ctx, entity.Visible("Secret "+secret.Name()+": "))
		if err != nil {
			return err
		}
		secret.GiveTo(choices, text)
	}
	return nil
}

func errBundleWithRequest() error {
	return fault.New(fault.ApprovalRequired, "Nothing was changed: a request brings its own bundle, and no other is "+
		"approved. Name either a bundle or --request.")
}

func errRequestIsOnlyApplied() error {
	return fault.New(fault.Usage, "--request applies a request. To see its plan, use `transport requests ID`.")
}
