package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
)

// planPrinter prints plans and records of history. It writes one line at a time, so that no name
// can begin a line of its own. It leaves failures to write to the output, which keeps them.
type planPrinter struct {
	out *bufio.Writer
	// listsMappedRows adds all rows of the mapped rows that are created, to their values.
	listsMappedRows bool
}

func newPlanPrinter(w io.Writer) planPrinter { return planPrinter{out: bufio.NewWriter(w)} }

func (p planPrinter) flush() { _ = p.out.Flush() }

func (p planPrinter) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p.out, entity.Visible(fmt.Sprintf(format, args...)))
}

// heading begins a list, unless that has no items.
func (p planPrinter) heading(title string, items int) {
	if items > 0 {
		p.line("")
		p.line("%s", title)
	}
}

func (p planPrinter) list(title string, items []string) {
	p.heading(title, len(items))
	for _, item := range items {
		p.line("  %s", item)
	}
}

func printPlan(w io.Writer, described *api.Plan, verbose bool) {
	p := newPlanPrinter(w)
	defer p.flush()
	p.plan(described, verbose)
}

const mostBlockersInSummary = 20

func (p planPrinter) plan(described *api.Plan, verbose bool) {
	if described.Undoes != 0 {
		p.line("Plan to undo import %d in %s", described.Undoes, described.Target)
	} else {
		p.line("Plan to import from %s into %s", described.Source, described.Target)
	}
	p.list("Warnings", described.Warnings)
	p.heading("Mappings", len(described.Mappings))
	for _, mapping := range described.Mappings {
		p.mapping(mapping)
		if verbose || p.listsMappedRows {
			p.rows(mapping.Rows)
		}
	}
	isSummary := described.Undoes != 0 && !verbose && described.IsLong()
	if isSummary {
		p.tallies(described.Tallies())
	} else {
		p.entities(described.Entities, verbose)
	}
	p.secrets(described.Secrets)
	p.afterApply(described.AfterApply, "Runs", "For you to do afterwards")
	notes := described.OtherNotes()
	if unset := described.UnsetSecrets().Note(); unset != "" {
		notes = append(notes, unset)
	}
	p.list("Notes", notes)
	p.heading("Blockers", len(described.Blockers))
	for i, blocker := range described.Blockers {
		if isSummary && i == mostBlockersInSummary {
			p.line("  There are %s more, which --verbose lists.", entity.Number(len(described.Blockers)-i))
			break
		}
		p.line("  ! %s", blocker.Message)
	}
	p.line("")
	p.line("Entities: %s.", api.Totals(described.Summary))
	if n := described.Summary.MappedCreated; n > 0 {
		p.line("Mapped rows to create: %s.", entity.Number(n))
	}
	if n := described.Summary.RowsDeleted; n > 0 {
		p.line("Rows to delete: %s.", entity.Number(n))
	}
	if described.Undoes == 0 {
		p.line("Signed by %s.", described.Signer.Words())
	}
	p.line("Digest: %s", described.Digest)
}

func printRecord(w io.Writer, record *api.Record, verbose bool) {
	p := newPlanPrinter(w)
	defer p.flush()
	p.line("Import %d (%s): %s", record.ID, api.Origin(record.Import), api.Done(record.Summary))
	p.line("Applied %s by %s from %s", api.Time(record.Time), record.Actor, record.Address)
	p.control(record.Control)
	p.line("Bundle %s", record.ContentHash)
	if record.Undoes == 0 {
		p.line("Signed by %s", record.Signer.Words())
	}
	if words, by := api.TakenBack(record.Import); by != 0 {
		p.line("It was %s by import %d.", words, by)
	}
	if record.Trimmed {
		p.line("%s", api.RecordTrimmed)
	}
	p.heading("Mappings", len(record.Mappings))
	for _, m := range record.Mappings {
		p.mapping(api.Mapping{Mapping: m})
	}
	p.entities(record.Entities, verbose)
	p.heading("Skipped", len(record.Skipped))
	for _, skipped := range record.Skipped {
		p.line("  %s %s: %s", skipped.Table, skipped.Key, skipped.Reason.Words())
	}
	p.secrets(record.Secrets)
	p.afterApply(record.AfterApply, "Ran", "Left to do")
	p.list("Notes of its plan", record.Notes)
}

func (p planPrinter) mapping(m api.Mapping) {
	to := ""
	if m.To != nil && !m.To.Equal(m.From) {
		to = " -> " + m.To.String()
	}
	p.line("  %-10s %s %s%s", m.Status, m.Table, m.From, to)
	p.values(m.Values, m.From)
}

func (p planPrinter) secrets(secrets []plan.Secret) {
	differing, byPlace := api.SplitSecrets(secrets)
	p.heading("Secrets that differ", len(differing))
	for _, secret := range differing {
		outcome := "kept (--overwrite-secrets replaces it)"
		if secret.Replaced {
			outcome = "replaced"
		}
		p.line("  %s %s: %s is %s", secret.Table, secret.Key, secret.Column, outcome)
	}
	p.heading("Secrets to check", len(byPlace))
	for _, secret := range byPlace {
		p.line("  %s %s: %s", secret.Table, secret.Key, secret.Column)
	}
	if len(byPlace) > 0 {
		p.line("  %s", api.ByPlaceAdvice)
	}
}

// afterApply lists the catalog's steps. runs and toDo lead in their SQL and their words for the user.
func (p planPrinter) afterApply(steps []plan.AfterApply, runs, toDo string) {
	p.heading("After the writes", len(steps))
	for _, step := range steps {
		if step.SQL != "" {
			p.line("  %s the SQL on line %d of the catalog (for %s):", runs, step.Line, strings.Join(step.Tables, ", "))
			p.indented("      ", step.SQL)
		}
		if step.Tell != "" {
			p.line("  %s:", toDo)
			p.indented("      ", step.Tell)
		}
	}
}

func (p planPrinter) indented(indent, text string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		p.line("%s%s", indent, api.Plain(line))
	}
}

// printToDo says what is left to do once an import is committed.
func printToDo(w io.Writer, steps []plan.AfterApply) {
	p := newPlanPrinter(w)
	defer p.flush()
	texts := api.ToDo(steps)
	p.heading("To do now", len(texts))
	for _, text := range texts {
		p.indented("  ", text)
	}
}

// tallies stands in for the entities of a long undo.
func (p planPrinter) tallies(tallies []api.Tally) {
	p.heading("Changes", len(tallies))
	for _, t := range tallies {
		var rows []string
		if counts := t.Rows.String(); counts != "" {
			rows = append(rows, counts)
		}
		p.line("  %-10s %s: %s%s", t.Action, t.Table, entity.Count(t.Entities, "entity", "entities"), inBrackets(rows))
	}
	p.line("  These are only counted. With --verbose, each entity and row is listed.")
}

// entities lists the removals apart and first.
func (p planPrinter) entities(entities []api.Entity, verbose bool) {
	var removals, others []api.Entity
	for _, e := range entities {
		if e.Removal != nil {
			removals = append(removals, e)
		} else if e.Action != plan.Unchanged || e.Merge != nil || verbose {
			others = append(others, e)
		}
	}
	p.heading("Removals", len(removals))
	for _, e := range removals {
		p.entity(e, verbose)
	}
	p.heading("Changes", len(others))
	for _, e := range others {
		p.entity(e, verbose)
	}
}

func (p planPrinter) entity(e api.Entity, verbose bool) {
	p.line("  %-10s %s %s%s%s", e.Action, e.Table, e.Name(), labelText(e.Label), remarks(e))
	if e.Removal != nil {
		p.line("    %s", e.Removal.Reason)
	}
	p.conflicts(e.Merge)
	edited := e.Drift != nil && !e.Drift.Removed
	if edited {
		p.line("    Since import %d, %s. What was changed here:", e.Drift.Import, e.Drift.Words())
		p.rows(e.Drift.Changes)
		if e.Action == plan.Blocked && e.Drift.CanMerge && e.Merge == nil && e.Removal == nil {
			p.line("    A merge would keep that (--on-drift merge, or `action: merge` in a choices file).")
		}
	}
	switch {
	case !edited:
	case e.Merge == nil && e.Removal == nil:
		p.line("    What overwriting would change:")
	case len(e.Changes) > 0:
		p.line("    %s:", e.OutcomeHeading())
	}
	if e.Action != plan.Skipped || verbose || edited {
		p.rows(e.Changes)
	}
	p.values(e.Values, e.Key)
}

// labelText returns what follows a key that has a label. The key itself stays as a flag takes it.
func labelText(label string) string {
	if label == "" {
		return ""
	}
	return " “" + label + "”"
}

// remarks returns what follows an entity's name in brackets, or nothing.
func remarks(e api.Entity) string {
	var parts []string
	// Blockers name the entity by the bundle's key, and a choice must give that.
	if e.TargetKey != nil {
		parts = append(parts, e.Key.String()+" in the bundle")
	}
	if e.RenamedFrom != nil {
		parts = append(parts, "renamed from "+e.RenamedFrom.String())
	}
	if e.Merge != nil {
		parts = append(parts, "merge")
	}
	if !e.Selected {
		parts = append(parts, "dependency")
	}
	if e.Drift != nil && e.Drift.Removed {
		parts = append(parts, fmt.Sprintf("%s after import %d", e.Drift.Words(), e.Drift.Import))
	}
	if e.UsedBy > 0 {
		parts = append(parts, "used by "+entity.Count(e.UsedBy, "row", "rows"))
	}
	if rows := e.Rows.String(); rows != "" && e.Action != plan.Skipped {
		parts = append(parts, rows)
	}
	return inBrackets(parts)
}

// values prints the values of a new entity. It names the row of each that is not the entity's own.
// Unset secrets are left to one note.
func (p planPrinter) values(values []api.Value, entityKey entity.Key) {
	for _, v := range values {
		if v.IsUnsetSecret() {
			continue
		}
		where := ""
		if !v.Key.Equal(entityKey) {
			where = v.Table + " " + v.Key.String() + ": "
		}
		p.line("      %s%s = %s", where, v.Column, cellText(v.Value, false))
	}
}

var rowMarks = map[plan.Action]string{
	plan.Create: "+",
	plan.Update: "~",
	plan.Delete: "-",
	plan.Move:   "moves to another entity:",
}

func (p planPrinter) rows(rows []api.RowChange) {
	for _, row := range rows {
		renamed := ""
		if row.RenamedFrom != nil {
			renamed = " (renamed from " + row.RenamedFrom.String() + ")"
		}
		p.line("      %s %s %s%s%s", rowMarks[row.Action], row.Table, row.Key, labelText(row.Label), renamed)
		for _, c := range row.Columns {
			p.column(c)
		}
	}
}

func (p planPrinter) column(c api.Column) {
	const indent = "          "
	switch {
	case c.Multiline():
		p.line(indent+"%s:", c.Name)
		for _, line := range c.Lines() {
			p.line(indent+"  %s %s", line.Mark, line.Text)
		}
	case c.Before.IsZero():
		p.line(indent+"%s: %s", c.Name, sideText(c.After, c.AfterRow, false))
	case c.After.IsZero():
		p.line(indent+"%s: %s", c.Name, sideText(c.Before, c.BeforeRow, false))
	case c.OnlyIDs:
		p.line(indent+"%s: %s (%s)", c.Name, sideText(c.After, c.AfterRow, false), api.OnlyIDsRemark)
	default:
		showSpaces := c.SpaceOnly()
		before, after := sideText(c.Before, c.BeforeRow, showSpaces), sideText(c.After, c.AfterRow, showSpaces)
		p.line(indent+"%s: %s -> %s", c.Name, before, after)
	}
}

// sideText is [cellText] with the table and the label of the row that a reference leads to.
func sideText(c api.Cell, referred api.Referred, showSpaces bool) string {
	text := cellText(c, showSpaces) + labelText(referred.Label)
	if referred.Table != "" {
		return referred.Table + " " + text
	}
	return text
}

func cellText(c api.Cell, showSpaces bool) string {
	switch c.Kind {
	case api.NoCell:
		return "(not given)"
	case api.NullCell:
		return "NULL"
	case api.SecretCell:
		return "(secret)"
	default:
		return `"` + api.ShowSpace(c.String(), showSpaces) + `"`
	}
}
