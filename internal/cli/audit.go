package cli

import (
	"context"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/database/dialect"
	"transport/internal/entity"
)

func (a *app) auditCommand() *cobra.Command {
	return groupCommand("audit", "Check the audit trail", a.auditVerifyCommand())
}

func (a *app) auditVerifyCommand() *cobra.Command {
	var head string
	command := &cobra.Command{
		Use:   "verify (--db DSN | --server URL) [--head HASH]",
		Short: "Look for tampering with the audit trail and the imports' records; exit 6 if there is any",
		Args:  cobra.NoArgs,
	}
	a.runOnControl(command, dialect.ReadOnly, func(ctx context.Context, target api.Target, _ []string) error {
		if command.Flags().Changed("head") && head == "" {
			return audit.ErrBadHead()
		}
		verdict, err := target.VerifyAudit(ctx, head)
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(verdict)
		} else {
			a.printVerdict(verdict)
		}
		if !verdict.Intact {
			return errDiffers
		}
		return nil
	})
	command.Flags().StringVar(&head, "head", "", "also require that the trail still has this earlier `HASH`")
	return command
}

func (a *app) printVerdict(verdict audit.Verdict) {
	for _, finding := range verdict.Findings {
		printLines(a.stdout, "%s", finding.Message)
	}
	if more := verdict.FindingCount - len(verdict.Findings); more > 0 {
		printLines(a.stdout, "And %s more.", entity.Number(more))
	}
	printLines(a.stdout, "%s", verdict.Summary())
	if note := verdict.EarlierNote(); note != "" {
		printLines(a.stdout, "%s", note)
	}
	// A hash of a trail that was tampered with is not one to keep.
	if verdict.Intact {
		printLines(a.stdout, "Newest hash: %s", verdict.Head)
	}
}
