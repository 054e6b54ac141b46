package cli

import (
	"fmt"
	"io"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
)

func printDrift(w io.Writer, report *api.DriftReport, patterns []string) {
	p := newPlanPrinter(w)
	defer p.flush()
	defer p.line("%s", api.DriftLimits)
	if len(patterns) > 0 {
		p.line("Selected: %s", strings.Join(patterns, ", "))
	}
	if len(report.Entities) == 0 {
		p.line("%s", api.NoDrift(report.Target, !report.NoImports))
		return
	}
	p.line("Drift in %s", report.Target)
	p.line("")
	for _, e := range report.Entities {
		p.line("  %-10s %s %s%s (since import %d from %s, %s)",
			e.Status, e.Table, e.Key, labelText(e.Label), e.Import, e.Source, api.Time(e.Imported))
		p.rows(e.Changes)
	}
	p.line("")
	p.line("Entities: %s.", report.Summary)
}

func printComparison(w io.Writer, comparison *api.Comparison) {
	p := newPlanPrinter(w)
	defer p.flush()
	p.line("A: %s", comparison.A)
	p.line("B: %s", comparison.B)
	p.compared("Differences, from A to B", comparison.Entities)
	p.compared("Mapped rows, which belong to their environments and do not count", comparison.Mapped)
	p.list("Notes", comparison.Notes)
	p.line("")
	p.line("Entities: %s.", comparison.Summary)
}

var comparedWords = map[api.ComparedStatus]string{
	api.OnlyInA:   "only in A",
	api.OnlyInB:   "only in B",
	api.Different: "different",
}

func (p planPrinter) compared(title string, entities []api.ComparedEntity) {
	p.heading(title, len(entities))
	for _, e := range entities {
		var parts []string
		if e.KeyInB != nil {
			parts = append(parts, e.KeyInB.String()+" in B")
		}
		if rows := e.Rows.Create + e.Rows.Delete; e.Status != api.Different && rows > 1 {
			parts = append(parts, entity.Count(rows, "row", "rows"))
		}
		p.line("  %-10s %s %s%s%s", comparedWords[e.Status], e.Table, e.Key, labelText(e.Label), inBrackets(parts))
		if e.Problem != "" {
			p.line("      It cannot be compared: %s", e.Problem)
		}
		p.rows(e.Changes)
	}
}

func inBrackets(remarks []string) string {
	if remarks == nil {
		return ""
	}
	return " (" + strings.Join(remarks, "; ") + ")"
}

// conflicts prints each with the three values or the two changes.
func (p planPrinter) conflicts(merge *api.Merge) {
	if merge == nil {
		return
	}
	for _, c := range merge.Conflicts {
		p.line("    Conflict in %s %s: %s; %s.", c.Table, c.Key, c.Words(), c.Outcome())
		if c.Kind == plan.InValue {
			p.threeValues(merge.Base, c)
			continue
		}
		p.changesOfSide("Here", c.ChangesHere)
		p.changesOfSide("In the bundle", c.ChangesInBundle)
	}
}

func (p planPrinter) changesOfSide(side string, changes []api.RowChange) {
	if len(changes) == 0 {
		p.line("      %s: no change of its own.", side)
		return
	}
	p.line("      %s:", side)
	p.rows(changes)
}

func (p planPrinter) threeValues(base int64, c api.Conflict) {
	// Each is shown as the value of a new row is, so that a script keeps its lines.
	p.column(api.Column{Name: fmt.Sprint("import ", base), After: c.Base, AfterRow: c.BaseRow})
	p.column(api.Column{Name: "here", After: c.Here, AfterRow: c.HereRow})
	p.column(api.Column{Name: "bundle", After: c.Bundle, AfterRow: c.BundleRow})
	if contrast, isNeeded := c.Contrast(); isNeeded {
		p.column(contrast)
	}
}
