package api

import (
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
