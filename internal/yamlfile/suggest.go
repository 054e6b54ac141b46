package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a sentence that offers the known name nearest to a wrong one,
// or else lists the known names.
func Suggest(wrong string, known []string) string {
	known = slices.Sorted(slices.Values(known))
	best, nearest := "", len(wrong)/3+2
	for _, name := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); d < nearest {
			best, nearest = name, d
		}
	}
	const most = 12
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(known) == 0:
		return "There are none to choose from."
	case len(known) > most:
		known = append(known[:most], "…")
	}
	return "Choose from: " + strings.Join(known, ", ") + "."
}
