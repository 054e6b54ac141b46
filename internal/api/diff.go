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
	// The texts are compared piece by piece, for as long as a piece ends with lines that both have.
	mostLinesInPiece = 200_000
	mostBytesInPiece = 8 << 20
	mostPieces       = 8
	// Of lines that are removed or added one after another, so much is shown.
	mostLinesInRun = 10_000
	mostBytesInRun = 1 << 20
)

const contextLines = 3

// Lines returns the changed lines with three of context. Where it leaves changes out, a line says so.
func (c Column) Lines() []Line {
	shown := shownLines{
		spaceOnly:           c.SpaceOnly(),
		hasBothSides:        c.Before.Text != "" && c.After.Text != "",
		finalNewlineDiffers: strings.HasSuffix(c.Before.Text, "\n") != strings.HasSuffix(c.After.Text, "\n"),
	}
	linesPassed, before, after := withoutCommonStart(c.Before.Text, c.After.Text)
	before, after = withoutCommonEnd(before, after)
	for pieces, inStep := 0, true; before != after; pieces++ {
		if !inStep || pieces == mostPieces {
			shown.addGap("the rest differs too, and is too long to compare (%s before, %s after); %s",
				countLines(before), countLines(after), whereToSeeAll)
			break
		}
		next := firstPiece(before, after)
		shown.addPiece(next, linesPassed)
		var skipped int
		skipped, before, after = withoutCommonStart(before[len(next.before):], after[len(next.after):])
		linesPassed += strings.Count(next.before, "\n") + skipped
		inStep = next.endsInStep
	}
	return shown.lines
}

const whereToSeeAll = "--json has both texts whole"

// piece is the start of two texts, with the edits between them.
type piece struct {
	before, after string
	edits         []udiff.Edit
	// endsInStep is set if both end with the same line.
	endsInStep bool
}

func firstPiece(before, after string) piece {
	p := piece{before: firstLines(before), after: firstLines(after), endsInStep: true}
	p.edits = udiff.Lines(p.before, p.after)
	isWhole := len(p.before) == len(before) && len(p.after) == len(after)
	if isWhole || len(p.edits) == 0 || p.edits[len(p.edits)-1].End < len(p.before) {
		return p
	}
	// The cuts may have made the last edit, so the next piece begins with it, unless there is no other.
	last := p.edits[len(p.edits)-1]
	if p.endsInStep = len(p.edits) > 1; p.endsInStep {
		p.before, p.after = p.before[:last.Start], p.after[:len(p.after)-len(last.New)]
		p.edits = p.edits[:len(p.edits)-1]
	}
	return p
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

// firstLines cuts a text after a whole line, once that makes a piece.
func firstLines(text string) string {
	size, lines := 0, 0
	for line := range strings.Lines(text) {
		if size >= mostBytesInPiece || lines == mostLinesInPiece {
			break
		}
		size += len(line)
		lines++
	}
	return text[:size]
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

func (s *shownLines) addPiece(p piece, linesPassed int) {
	// This fails only for edits that do not fit the text, and these were made for it.
	diff, _ := udiff.ToUnifiedDiff("", "", p.before, p.edits, contextLines)
	for _, hunk := range diff.Hunks {
		if linesPassed+hunk.FromLine > 1 {
			s.addGap("line %d", linesPassed+hunk.FromLine)
		}
		for rest := hunk.Lines; len(rest) > 0; {
			rest = s.addRun(rest)
		}
	}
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
			s.addGap("%s like these; %s", entity.Count(length-i, "more line", "more lines"), whereToSeeAll)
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
