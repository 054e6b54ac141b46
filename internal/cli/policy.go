package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/database/dialect"
)

// controlWork is what a command does with a target's change control, given its arguments.
type controlWork func(ctx context.Context, target api.Target, args []string) error

// runOnControl gives a command the flags that name a target and ask for JSON, and has it run work there.
func (a *app) runOnControl(command *cobra.Command, access dialect.Access, work controlWork) {
	var settings targetSettings
	settings.addTargetFlags(command)
	a.addJSONFlag(command)
	command.RunE = func(c *cobra.Command, args []string) error {
		if access != dialect.ReadOnly {
			outliveClosedPipe()
		}
		options := targetOptions{access: access, catalogCheck: notChecked}
		return a.withTarget(c.Context(), &settings, options, func(target api.Target) error {
			return work(c.Context(), target, args)
		})
	}
}

func (a *app) policyCommand() *cobra.Command {
	return groupCommand("policy", "Show or set what a change to an environment needs",
		a.policyShowCommand(),
		a.policySetCommand(),
	)
}

func (a *app) policyShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show (--db DSN | --server URL)",
		Short: "Show the policy",
		Args:  cobra.NoArgs,
	}
	a.runOnControl(command, dialect.ReadOnly, func(ctx context.Context, target api.Target, _ []string) error {
		policy, err := target.Policy(ctx)
		if err != nil {
			return err
		}
		return a.printPolicy(policy)
	})
	return command
}

func (a *app) policySetCommand() *cobra.Command {
	var given control.Policy
	command := &cobra.Command{
		Use:   "set (--db DSN | --server URL) [--approvals N] [--require-reason=BOOL] [--require-signature=BOOL]",
		Short: "Change the settings that are given, for every node and for --db",
		Args:  cobra.NoArgs,
	}
	f := command.Flags()
	a.runOnControl(command, dialect.ReadWrite, func(ctx context.Context, target api.Target, _ []string) error {
		var change control.PolicyChange
		if f.Changed("approvals") {
			change.Approvals = &given.Approvals
		}
		if f.Changed("require-reason") {
			change.RequireReason = &given.RequireReason
		}
		if f.Changed("require-signature") {
			change.RequireSignature = &given.RequireSignature
		}
		policy, err := target.SetPolicy(ctx, change)
		if err != nil {
			return err
		}
		return a.printPolicy(policy)
	})
	f.IntVar(&given.Approvals, "approvals", 0, "need `N` approvals, each from another account; 0 is none")
	f.BoolVar(&given.RequireReason, "require-reason", false, "need a reason; =false ends that")
	f.BoolVar(&given.RequireSignature, "require-signature", false, "need a trusted signature; =false ends that")
	command.MarkFlagsOneRequired("approvals", "require-reason", "require-signature")
	return command
}

func (a *app) printPolicy(policy api.Policy) error {
	if a.json {
		a.printJSON(policy)
		return nil
	}
	err := printTable(a.stdout,
		[]string{"Approvals", strconv.Itoa(policy.Approvals)},
		[]string{"Require a reason", yesOrNo(policy.RequireReason)},
		[]string{"Require a signature", yesOrNo(policy.RequireSignature)},
	)
	printLines(a.stdout, "\n%s", policy.Sentence())
	for _, caution := range policy.Cautions {
		a.note("Warning: %s", caution)
	}
	return err
}
