package cli

import (
	"context"
	"io"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importer"
)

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
		a.printJSON(outcomeOf(p, failure))
	} else {
		a.printOutcome(p, shownDigest, verbose)
		if failure == nil {
			a.printNextStep(p)
		}
	}
	if p.ImportID != 0 && a.stdout.err != nil {
		return errAppliedUnreported(p, a.stdout.err)
	}
	return failure
}

// outcome is a plan as --json prints it, with the fault that has refused it, if one has.
type outcome struct {
	*api.Plan
	Code   fault.Code `json:"code,omitempty"`
	Detail string     `json:"detail,omitempty"`
}

func outcomeOf(p *api.Plan, failure error) outcome {
	if refusal := fault.As(failure); refusal != nil {
		return outcome{Plan: p, Code: refusal.Code, Detail: refusal.Message}
	}
	return outcome{Plan: p}
}

// printNextStep follows a plan that has not been refused.
func (a *app) printNextStep(p *api.Plan) {
	switch {
	case p.ImportID != 0:
	case p.RequestID != 0:
		printLines(a.stdout, "\nRequest %d waits for approval, and nothing was changed. Once it is approved, "+
			"apply it with `transport import --request %[1]d`.", p.RequestID)
	default:
		printWhatIsNeeded(a.stdout, p)
	}
}

func (a *app) printOutcome(p *api.Plan, shownDigest string, verbose bool) {
	if p.Digest != shownDigest {
		printPlan(a.stdout, p, verbose)
	}
	if p.ImportID != 0 {
		printLines(a.stdout, "\nApplied to %s as import %d: %s.", p.Target, p.ImportID, api.Done(p.Summary))
	}
	if p.Emergency {
		printLines(a.stdout, "It is marked as an emergency.")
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
