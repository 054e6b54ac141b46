package api

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChangeInWhiteSpaceAloneIsVisible(t *testing.T) {
	cases := []struct{ before, after, want string }{
		{before: "a b\r\n", after: "a b\n", want: "-a·b␍ +a·b"},
		{before: "if a\n\tb\n", after: "if a\n  b\n", want: " if a -⇥b +··b"},
		{before: "a\nb", after: "a\nb\n", want: " a -b +b↵"},
		{before: "x = 1\ny\n", after: "x = 2\ny \n", want: "-x = 1 -y +x = 2 +y·"},
		{before: "a\n", after: "a\u00a0\x1b\n", want: `-a +a\u00a0\x1b`},
	}
	for _, c := range cases {
		column := Column{
			Before: Cell{Kind: TextCell, Text: c.before},
			After:  Cell{Kind: TextCell, Text: c.after},
		}
		var lines []string
		for _, line := range column.Lines() {
			lines = append(lines, line.Mark+line.Text)
		}
		if got := strings.Join(lines, " "); got != c.want {
			t.Errorf("%q to %q shows %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func numberedLines(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i+1)
	}
	return text.String()
}

func diffOf(before, after string) (lines []string) {
	column := Column{Before: Cell{Kind: TextCell, Text: before}, After: Cell{Kind: TextCell, Text: after}}
	for _, line := range column.Lines() {
		lines = append(lines, line.Mark+line.Text)
	}
	return lines
}

func TestASmallChangeInAHugeTextIsShownAtItsLine(t *testing.T) {
	before := numberedLines("line %d", 3*mostLinesInPiece)
	after := strings.Replace(before, "line 250000\n", "line 250000\nnew\n", 1)
	want := "…line 249998| line 249998| line 249999| line 250000|+new| line 250001| line 250002| line 250003"
	if got := strings.Join(diffOf(before, after), "|"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATextWithEveryLineChangedShowsBothSidesAndCountsTheRest(t *testing.T) {
	const count = mostLinesInPiece + 5
	lines := diffOf(numberedLines("old %d", count), numberedLines("new %d", count+1))
	want := map[int]string{
		0:                  "-old 1",
		mostLinesInRun:     "…190,000 more lines like these; " + whereToSeeAll,
		mostLinesInRun + 1: "+new 1",
		2*mostLinesInRun + 2: "…the rest differs too, and is too long to compare (5 lines before, 6 lines after); " +
			whereToSeeAll,
	}
	if len(lines) != 2*mostLinesInRun+3 {
		t.Fatalf("got %d lines", len(lines))
	}
	for at, line := range want {
		if lines[at] != line {
			t.Errorf("line %d is %q, want %q", at, lines[at], line)
		}
	}
}

func TestOnlyWhiteSpaceCountsAsAChangeInSpaceAlone(t *testing.T) {
	for after, want := range map[string]bool{"a\tbé ": true, "abé": true, "a bè": false, "a b": false, "a béc": false} {
		column := Column{Before: Cell{Kind: TextCell, Text: "a bé"}, After: Cell{Kind: TextCell, Text: after}}
		if column.SpaceOnly() != want {
			t.Errorf("%q: got %t", after, !want)
		}
	}
}

func TestChangesFarApartAreAllShownAndNoOtherLine(t *testing.T) {
	middle := numberedLines("line %d", 2*mostLinesInPiece+50)
	got := strings.Join(diffOf(middle+"limit=1\n", "first\n"+middle+"limit=2\n"), "|")
	want := "+first| line 1| line 2| line 3|…line 400048| line 400048| line 400049| line 400050|-limit=1|+limit=2"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
