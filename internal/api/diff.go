package api

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"transport/internal/entity"
)

// Line is one line of a diff, safe to print.
type Line struct {
	// Mark is "+", "-", " " for context, or "…" for lines left out.
	Mark string
	Text string
}

// Multiline reports whether a column is better shown by [Column.Lines].
func (c Column) Multiline() bool {
	return !c.OnlyIDs && strings.Contains(c.Before.Text+c.After.Text, "\n")
}

// SpaceOnly reports whether the two sides differ in white space alone.
func (c Column) SpaceOnly() bool {
	bothText := c.Before.Kind == TextCell && c.After.Kind == TextCell
	return bothText && withoutSpace(c.Before.Text) == withoutSpace(c.After.Text)
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// Lines returns the changed lines with three of context.
func (c Column) Lines() []Line {
	const contextLines = 3
	before, after := c.Before.Text, c.After.Text
	// This fails only for edits that do not fit the text, and these were made for it.
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	spaceOnly := c.SpaceOnly()
	hasBothSides := before != "" && after != ""
	finalNewlineDiffers := strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n")
	var lines []Line
	for _, hunk := range diff.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, Line{Mark: "…", Text: fmt.Sprintf("line %d", hunk.FromLine)})
		}
		for _, line := range hunk.Lines {
			text, hasNewline := strings.CutSuffix(line.Content, "\n")
			switch {
			case line.Kind == udiff.Equal || !hasBothSides:
				text = Plain(text)
			case hasNewline && finalNewlineDiffers:
				text = ShowSpace(text, spaceOnly) + "↵"
			default:
				text = ShowSpace(text, spaceOnly)
			}
			lines = append(lines, Line{Mark: lineMarks[line.Kind], Text: text})
		}
	}
	return lines
}

var lineMarks = map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}

// Plain returns a line that is not being compared, safe to print.
func Plain(line string) string {
	return entity.Visible(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
}

// ShowSpace makes tabs, carriage returns and trailing spaces visible.
// If all is set, it makes every space visible.
func ShowSpace(text string, all bool) string {
	markFrom := len(strings.TrimRight(text, " \t\r"))
	if all {
		markFrom = 0
	}
	text = text[:markFrom] + strings.ReplaceAll(text[markFrom:], " ", "·")
	return entity.Visible(strings.NewReplacer("\t", "⇥", "\r", "␍").Replace(text))
}
