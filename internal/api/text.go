package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/plan"
)

// Line is one line of a diff, safe to print.
type Line struct {
	// Mark is "+", "-", " " for context, or "…" for lines left out.
	Mark, Text string
}

// Multiline reports whether a column is better shown by [Column.Lines].
func (c Column) Multiline() bool { return strings.Contains(c.Before.Text+c.After.Text, "\n") }

// SpaceOnly reports whether the two sides differ in white space alone.
func (c Column) SpaceOnly() bool {
	bare := func(cell Cell) string { return strings.Join(strings.Fields(cell.Text), "") }
	return c.Before.Kind == TextCell && c.After.Kind == TextCell && bare(c.Before) == bare(c.After)
}

// Lines returns the changed lines with three of context.
func (c Column) Lines() []Line {
	before, after := c.Before.Text, c.After.Text
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 3) // the edits were made for before
	spaceOnly, endsDiffer := c.SpaceOnly(), before != "" && after != "" && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n")
	var lines []Line
	for _, hunk := range diff.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, Line{"…", fmt.Sprintf("line %d", hunk.FromLine)})
		}
		for _, l := range hunk.Lines {
			text, ended := strings.CutSuffix(l.Content, "\n")
			line := Line{Mark: map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}[l.Kind], Text: ShowSpace(text, spaceOnly)}
			switch {
			case l.Kind == udiff.Equal || before == "" || after == "":
				line.Text = Plain(text)
			case ended && endsDiffer:
				line.Text += "↵"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// Plain returns a line that is not being compared, safe to print.
func Plain(line string) string {
	return entity.Visible(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
}

// ShowSpace makes tabs, carriage returns and trailing spaces visible, and with
// all set every space.
func ShowSpace(text string, all bool) string {
	body := strings.TrimRight(text, " \t\r")
	if all {
		body = ""
	}
	text = body + strings.ReplaceAll(text[len(body):], " ", "·")
	return entity.Visible(strings.NewReplacer("\t", "⇥", "\r", "␍").Replace(text))
}

// WithoutLineEnd drops the one line end that an editor puts after a secret.
func WithoutLineEnd(text string) string {
	if text, ended := strings.CutSuffix(text, "\n"); ended {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}

// Totals says what a summary counts.
func Totals(s plan.Summary) string {
	text := fmt.Sprintf("%s to create, %s to update", entity.Number(s.Create), entity.Number(s.Update))
	if s.Delete > 0 {
		text += ", " + entity.Number(s.Delete) + " to delete"
	}
	return text + fmt.Sprintf(", %s unchanged, %s skipped, %s blocked", entity.Number(s.Unchanged), entity.Number(s.Skip), entity.Number(s.Blocked))
}

// Done says what an applied plan did.
func Done(s plan.Summary) string {
	var parts []string
	for i, count := range []int{s.Create + s.MappedCreated, s.Update, s.Delete} {
		if count > 0 {
			parts = append(parts, entity.Number(count)+[]string{" created", " updated", " deleted"}[i])
		}
	}
	if parts == nil {
		return "nothing changed"
	}
	return strings.Join(parts, ", ")
}

// Time writes a time as every page and command shows it. The zero time is "never".
func Time(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.UTC().Format("2006-01-02 15:04:05 UTC")
}

// Origin says where an import came from.
func Origin(i history.Import) string {
	if i.Undoes != 0 {
		return fmt.Sprintf("undo of import %d", i.Undoes)
	}
	return i.Source
}
