package cli

import (
	"io"
	"strings"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/entity"
	"transport/internal/history"
)

// control prints why a change was made, and on whose word.
func (p planPrinter) control(c history.Control) {
	if c.Emergency {
		p.line("It was an %s: an administrator passed over whatever approval was missing.", history.EmergencyWord)
	}
	if c.Reason != "" {
		p.line("Reason: %s", c.Reason)
	}
	if c.Ticket != "" {
		p.line("Ticket: %s", c.Ticket)
	}
	if c.RequestID != 0 {
		p.line("Requested %s by %s, as request %d", api.Time(c.RequestedAt), c.RequestedBy, c.RequestID)
	}
	for _, approval := range c.Approvals {
		p.line("Approved %s by %s%s", api.Time(approval.Time), approval.By, commentText(approval.Comment))
	}
}

func commentText(comment string) string {
	if comment == "" {
		return ""
	}
	return ": “" + comment + "”"
}

func printRequest(w io.Writer, request *api.Request, verbose bool) {
	p := newPlanPrinter(w)
	p.listsMappedRows = true
	defer p.flush()
	p.line("Request %d (%s): %s", request.ID, request.What(), request.State)
	p.control(request.Control())
	if request.EndedBy != "" {
		p.line("It became %s %s, by %s%s",
			request.State, api.Time(request.EndedAt), request.EndedBy, commentText(request.Comment))
	}
	if request.Bundle != nil {
		p.line("Bundle %s", request.Bundle.ContentHash)
		p.line("Exported: %s", request.Bundle.Made(api.Time))
	}
	if consents := request.Consents(); consents != nil {
		p.line("Consent: %s", strings.Join(consents, ", "))
	}
	p.list("Cautions", request.Cautions)
	p.heading("Typed secrets", len(request.TypedSecrets))
	for _, secret := range request.TypedSecrets {
		p.line("  %s: %s", secret.Name(), control.NotReviewed)
	}
	p.line("")
	p.plan(request.Plan, verbose)
	if request.Differences != nil {
		p.differences(request.Differences)
	}
	p.line("")
	p.line("%s", api.NextStep(request.Request))
}

func (p planPrinter) differences(found *api.Differences) {
	p.line("")
	p.line("What differs now")
	for _, note := range found.Notes {
		p.line("  %s", note)
	}
	side := func(title string, rows []api.RowChange) {
		if len(rows) > 0 {
			p.line("    %s:", title)
			p.rows(rows)
		}
	}
	for _, d := range found.Entities {
		p.line("  %s %s: %s", d.Table, d.Key, d.Words())
		side("Only in the request", d.RowsBefore)
		side("Only in the new plan", d.RowsNow)
	}
	if more := found.EntityCount - len(found.Entities); more > 0 {
		p.line("  And %s.", entity.Count(more, "more entity", "more entities"))
	}
	if found.EntityCount+len(found.Notes) == 0 {
		p.line("  %s", api.NothingShownDiffers)
	}
	p.heading("Blockers of the new plan", len(found.Blockers))
	for _, blocker := range found.Blockers {
		p.line("  ! %s", blocker.Message)
	}
}

// printWhatIsNeeded ends a preview, unless the policy asks for nothing that is still to come.
func printWhatIsNeeded(w io.Writer, p *api.Plan) {
	switch {
	case p.Policy == nil:
	case p.Policy.Approvals > 0:
		printLines(w, "\nA change to %s needs %s. Ask with `transport request`.", p.Target, p.Policy.Words())
	case p.Policy.RequireReason:
		printLines(w, "\nA change to %s needs a reason. Give it with --reason.", p.Target)
	}
}
