package api

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	return !c.OnlyIDs && (strings.Contains(c.Before.Text, "\n") || strings.Contains(c.After.Text, "\n"))
}

// SpaceOnly reports whether the two sides differ in white space alone.
func (c Column) SpaceOnly() bool {
	if c.Before.Kind != TextCell || c.After.Kind != TextCell {
		return false
	}
	for before, after := c.Before.Text, c.After.Text; ; {
		before, after = strings.TrimLeftFunc(before, unicode.IsSpace), strings.TrimLeftFunc(after, unicode.IsSpace)
		_, size := utf8.DecodeRuneInString(before)
		if size == 0 || !strings.HasPrefix(after, before[:size]) {
			return before == after
		}
		before, after = before[size:], after[size:]
	}
}

// These bound the time and the memory of a diff, whatever the size of the texts.
const (
	// Of each side, from where the two begin to differ, so much is compared.
	mostLinesCompared = 200_000
	mostBytesCompared = 8 << 20
	// Of lines that are removed or added one after another, so much is shown.
	mostLinesInRun = 10_000
	mostBytesInRun = 1 << 20
)

const contextLines = 3

// Lines returns the changed lines with three of context. Where it leaves changes out, a line says so.
func (c Column) Lines() []Line {
	skipped, before, after := withoutCommonStart(c.Before.Text, c.After.Text)
	before, after = withoutCommonEnd(before, after)
	before, restBefore := cutForComparing(before)
	after, restAfter := cutForComparing(after)
	// This fails only for edits that do not fit the text, and these were made for it.
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	shown := shownLines{
		spaceOnly:           c.SpaceOnly(),
		hasBothSides:        c.Before.Text != "" && c.After.Text != "",
		finalNewlineDiffers: strings.HasSuffix(c.Before.Text, "\n") != strings.HasSuffix(c.After.Text, "\n"),
	}
	for _, hunk := range diff.Hunks {
		if skipped+hunk.FromLine > 1 {
			shown.addGap("line %d", skipped+hunk.FromLine)
		}
		for rest := hunk.Lines; len(rest) > 0; {
			rest = shown.addRun(rest)
		}
	}
	if restBefore != restAfter {
		shown.addGap("the rest differs too, and is too long to compare (%s before, %s after)",
			countLines(restBefore), countLines(restAfter))
	}
	return shown.lines
}

// withoutCommonStart drops the lines with which both texts begin, but for those of the context. It counts them.
func withoutCommonStart(before, after string) (skipped int, restBefore, restAfter string) {
	common := 0
	for common < min(len(before), len(after)) && before[common] == after[common] {
		common++
	}
	start := strings.LastIndexByte(before[:common], '\n') + 1
	for range contextLines {
		start = strings.LastIndexByte(before[:max(start-1, 0)], '\n') + 1
	}
	return strings.Count(before[:start], "\n"), before[start:], after[start:]
}

// withoutCommonEnd drops the lines with which both texts end, but for those of the context.
func withoutCommonEnd(before, after string) (restBefore, restAfter string) {
	common := 0
	for common < min(len(before), len(after)) && before[len(before)-1-common] == after[len(after)-1-common] {
		common++
	}
	// The first of these lines may be the end of one that differs.
	dropped := before[len(before)-common:]
	for range 1 + contextLines {
		_, dropped, _ = strings.Cut(dropped, "\n")
	}
	return strings.TrimSuffix(before, dropped), strings.TrimSuffix(after, dropped)
}

// cutForComparing cuts a text after a whole line, once that has reached a bound.
func cutForComparing(text string) (compared, rest string) {
	size, lines := 0, 0
	for line := range strings.Lines(text) {
		if size >= mostBytesCompared || lines == mostLinesCompared {
			break
		}
		size += len(line)
		lines++
	}
	return text[:size], text[size:]
}

func countLines(text string) string {
	count := 0
	for range strings.Lines(text) {
		count++
	}
	return entity.Count(count, "line", "lines")
}

// shownLines collects the lines of one diff.
type shownLines struct {
	lines                                        []Line
	spaceOnly, hasBothSides, finalNewlineDiffers bool
}

func (s *shownLines) addGap(format string, args ...any) {
	s.lines = append(s.lines, Line{Mark: "…", Text: fmt.Sprintf(format, args...)})
}

// addRun adds the first lines that are all of one kind, and returns the others.
func (s *shownLines) addRun(lines []udiff.Line) (rest []udiff.Line) {
	kind := lines[0].Kind
	length := slices.IndexFunc(lines, func(line udiff.Line) bool { return line.Kind != kind })
	if length < 0 {
		length = len(lines)
	}
	size := 0
	for i, line := range lines[:length] {
		if kind != udiff.Equal && (i == mostLinesInRun || size >= mostBytesInRun) {
			s.addGap("%s like these, too many to show", entity.Count(length-i, "more line", "more lines"))
			break
		}
		size += len(line.Content)
		s.lines = append(s.lines, Line{Mark: lineMarks[kind], Text: s.textOf(line)})
	}
	return lines[length:]
}

func (s *shownLines) textOf(line udiff.Line) string {
	switch text, hasNewline := strings.CutSuffix(line.Content, "\n"); {
	case line.Kind == udiff.Equal || !s.hasBothSides:
		return Plain(text)
	case hasNewline && s.finalNewlineDiffers:
		return ShowSpace(text, s.spaceOnly) + "↵"
	default:
		return ShowSpace(text, s.spaceOnly)
	}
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
	return entity.Visible(controlMarks.Replace(text))
}

var controlMarks = strings.NewReplacer("\t", "⇥", "\r", "␍")
