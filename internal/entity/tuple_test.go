package entity

import (
	"strings"
	"testing"
)

func TestATupleGivesEachValueWhateverTheLengthsBeforeIt(t *testing.T) {
	// A text of 127 bytes is the shortest whose length, with its kind, takes two bytes.
	values := []Value{nil, Text("")}
	for _, length := range []int{126, 127, 1, 20_000, 2} {
		values = append(values, Text(strings.Repeat("é", length/2)+strings.Repeat("x", length%2)))
	}
	tuple := TupleOf(values...)
	for i, want := range values {
		if got := tuple.At(i); !got.Equal(want) {
			t.Errorf("value %d has %d bytes, want %d", i, len(got), len(want))
		}
	}
}
