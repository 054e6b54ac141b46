package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// mostListed is how many names a suggestion lists before it trails off.
const mostListed = 12

// Suggest returns a sentence that offers the known name nearest to a wrong one,
// or else lists the known names.
func Suggest(wrong string, known []string) string {
	known = slices.Sorted(slices.Values(known))
	if nearest := nearestName(wrong, known); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "There are none to choose from."
	}
	if len(known) > mostListed {
		known = append(known[:mostListed], "…")
	}
	return "Choose from: " + strings.Join(known, ", ") + "."
}

// nearestName returns the first of the names that take the fewest edits, or "" if none is close.
// A longer word is allowed more edits.
func nearestName(wrong string, known []string) string {
	nearest := ""
	editsToBeat := len(wrong)/3 + 2
	for _, name := range known {
		edits := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name))
		if edits < editsToBeat {
			nearest = name
			editsToBeat = edits
		}
	}
	return nearest
}
