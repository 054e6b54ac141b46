package bench

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/test/kit"
)

// BenchmarkTextWithEveryLineChanged times the diff that the pages and the command line show, at one and ten times.
func BenchmarkTextWithEveryLineChanged(b *testing.B) {
	text := func(word string, mebibytes int) api.Cell {
		var lines strings.Builder
		for i := 0; lines.Len() < mebibytes<<20; i++ {
			fmt.Fprintf(&lines, "\tthe %s value of line %d\n", word, i)
		}
		return api.Cell{Kind: api.TextCell, Text: lines.String()}
	}
	for _, mebibytes := range []int{4, 40} {
		column := api.Column{Before: text("old", mebibytes), After: text("new", mebibytes)}
		b.Run(fmt.Sprint(mebibytes, " MiB"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				kit.Equal(b, "the first line", column.Lines()[0].Mark, "-")
			}
		})
	}
}
