package api

import (
	"strings"
	"testing"
)

func TestAChangeInWhiteSpaceAloneIsVisible(t *testing.T) {
	for _, c := range [][3]string{
		{"a b\r\n", "a b\n", "-a·b␍ +a·b"},
		{"if a\n\tb\n", "if a\n  b\n", " if a -⇥b +··b"},
		{"a\nb", "a\nb\n", " a -b +b↵"},
		{"x = 1\ny\n", "x = 2\ny \n", "-x = 1 -y +x = 2 +y·"},
		{"a\n", "a\u00a0\x1b\n", `-a +a\u00a0\x1b`},
	} {
		var lines []string
		for _, l := range (Column{Before: Cell{Kind: TextCell, Text: c[0]}, After: Cell{Kind: TextCell, Text: c[1]}}).Lines() {
			lines = append(lines, l.Mark+l.Text)
		}
		if got := strings.Join(lines, " "); got != c[2] {
			t.Errorf("%q to %q shows %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
