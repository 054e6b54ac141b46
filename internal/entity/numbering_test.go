package entity

import (
	"testing"

	"pgregory.net/rapid"
)

func TestANumberingAgreesWithAMapAsItGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbering := NewNumbering(rapid.IntRange(0, 8).Draw(t, "size"))
		numbers := map[string]int{}
		for _, key := range rapid.SliceOfN(rapid.StringMatching("[a-f]{0,3}"), 0, 300).Draw(t, "keys") {
			want, known := numbers[key]
			if got, found := numbering.Find([]byte(key)); found != known || found && got != want {
				t.Fatalf("Find(%q) = %d, %t; want %d, %t", key, got, found, want, known)
			}
			if !known {
				want = len(numbers)
				numbers[key] = want
			}
			if got, isNew := numbering.Add([]byte(key)); got != want || isNew == known {
				t.Fatalf("Add(%q) = %d, %t; want %d, %t", key, got, isNew, want, !known)
			}
		}
	})
}
