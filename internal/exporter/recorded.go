package exporter

import (
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// longestSelection leaves room for the tables in a bundle's first line, of which every release reads 4 MiB.
const longestSelection = 2 << 20

const selectionIsNotRecorded = "The selection is too long for a bundle to record, or is not UTF-8, so an import " +
	"cannot prune by it. To allow that, select with fewer patterns."

// recorded returns a selection as a bundle records it, which is the same for any order of its flags.
// It is nil if the bundle could not hold it exactly.
func recorded(selection Selection) *Selection {
	isNotText := func(text string) bool { return !utf8.ValidString(text) }
	for _, list := range []*[]string{&selection.Patterns, &selection.Exclude, &selection.With} {
		if slices.ContainsFunc(*list, isNotText) {
			return nil
		}
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	if encoded, err := json.Marshal(selection); err != nil || len(encoded) > longestSelection {
		return nil
	}
	return &selection
}
