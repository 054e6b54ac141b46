package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
)

// printer writes one line at a time, so that no name can begin a line of its own.
type printer struct{ *bufio.Writer }

func (p printer) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p, entity.Visible(fmt.Sprintf(format, args...))) // a closed output has no reader to tell
}

func (p printer) heading(title string, items int) {
	if items > 0 {
		p.line("")
		p.line("%s", title)
	}
}

func (p printer) done() { _ = p.Flush() } // as in line

func printPlan(w io.Writer, m *api.Plan, verbose bool) {
	p := printer{bufio.NewWriter(w)}
	defer p.done()
	if m.Undoes != 0 {
		p.line("Plan to undo import %d in %s", m.Undoes, m.Target)
	} else {
		p.line("Plan to import from %s into %s", m.Source, m.Target)
	}
	p.heading("Mappings", len(m.Mappings))
	for _, mapping := range m.Mappings {
		p.mapping(mapping)
	}
	p.entities(m.Entities, verbose)
	p.secrets(m.Secrets)
	p.heading("Notes", len(m.Notes))
	for _, note := range m.Notes {
		p.line("  %s", note)
	}
	p.heading("Blockers", len(m.Blockers))
	for _, b := range m.Blockers {
		p.line("  ! %s", b.Message)
	}
	p.line("")
	p.line("Entities: %s.", api.Totals(m.Summary))
	if n := m.Summary.MappedCreated; n > 0 {
		p.line("Mapped rows to create: %s.", entity.Number(n))
	}
	if n := m.Summary.RowsDeleted; n > 0 {
		p.line("Rows to delete: %s.", entity.Number(n))
	}
	p.line("Digest: %s", m.Digest)
}

func (p printer) mapping(m api.Mapping) {
	to := ""
	if m.To != nil && !m.To.Equal(m.From) {
		to = " -> " + m.To.String()
	}
	p.line("  %-10s %s %s%s", m.Status, m.Table, m.From, to)
	p.values(m.Values, m.From)
}

func (p printer) secrets(secrets []plan.Secret) {
	p.heading("Secrets that differ", len(secrets))
	for _, s := range secrets {
		p.line("  %s %s: %s is %s", s.Table, s.Key, s.Column, map[bool]string{true: "replaced", false: "kept (--overwrite-secrets replaces it)"}[s.Replaced])
	}
}

func (p printer) entities(entities []api.Entity, verbose bool) {
	first := true
	for _, e := range entities {
		if e.Action == plan.Unchanged && !verbose {
			continue
		}
		if first {
			p.heading("Changes", 1)
		}
		first = false
		p.line("  %-10s %s %s%s", e.Action, e.Table, e.Name(), remarks(e))
		if e.Drift != nil {
			p.line("    Since import %d, %s. What was changed here:", e.Drift.Import, e.Drift.Words())
			p.rows(e.Drift.Changes)
			p.line("    What overwriting would change:")
		}
		if e.Action != plan.Skipped || verbose || e.Drift != nil {
			p.rows(e.Changes)
		}
		p.values(e.Values, e.Key)
	}
}

func remarks(e api.Entity) string {
	var parts []string
	if !e.Selected {
		parts = append(parts, "dependency")
	}
	if e.UsedBy > 0 {
		parts = append(parts, "used by "+entity.Count(e.UsedBy, "row", "rows"))
	}
	if rows := e.Rows.String(); rows != "" && e.Action != plan.Skipped {
		parts = append(parts, rows)
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

func (p printer) values(values []api.Value, of entity.Key) {
	for _, v := range values {
		where := ""
		if !v.Key.Equal(of) {
			where = v.Table + " " + v.Key.String() + ": "
		}
		p.line("      %s%s = %s", where, v.Column, cellText(v.Value, false))
	}
}

func (p printer) rows(rows []api.RowChange) {
	marks := map[plan.Action]string{plan.Create: "+", plan.Update: "~", plan.Delete: "-", plan.Move: "moves to another entity:"}
	for _, row := range rows {
		p.line("      %s %s %s", marks[row.Action], row.Table, row.Key)
		for _, c := range row.Columns {
			p.column(c)
		}
	}
}

func (p printer) column(c api.Column) {
	const indent = "          "
	switch {
	case c.Multiline():
		p.line(indent+"%s:", c.Name)
		for _, l := range c.Lines() {
			p.line(indent+"  %s %s", l.Mark, l.Text)
		}
	case c.Before.IsZero():
		p.line(indent+"%s: %s", c.Name, cellText(c.After, false))
	case c.After.IsZero():
		p.line(indent+"%s: %s", c.Name, cellText(c.Before, false))
	default:
		p.line(indent+"%s: %s -> %s", c.Name, cellText(c.Before, c.SpaceOnly()), cellText(c.After, c.SpaceOnly()))
	}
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

// printTable aligns rows under a heading.
func printTable(w io.Writer, rows ...[]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = entity.Visible(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush reports it
	}
	return table.Flush()
}
