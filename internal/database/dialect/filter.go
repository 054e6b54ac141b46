package dialect

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/schema"
)

var (
	conjunction = regexp.MustCompile(`(?i)\sAND\s`)
	notNullTest = regexp.MustCompile("(?i)^[\\s(]*[\"\\[`]?([^\"\\]`()]+?)[\"\\]`]?\\s+IS\\s+NOT\\s+NULL[\\s)]*$")
)

// OmitsOnlyNulls reports whether the condition of a partial index only asks that some of its own
// columns are not NULL. Such an index is a whole one in which NULLs never clash, and is how SQL
// Server's users make a nullable column unique. Any other condition is left to the database.
func OmitsOnlyNulls(condition string, columns []*schema.Column) bool {
	for _, test := range conjunction.Split(condition, -1) {
		match := notNullTest.FindStringSubmatch(test)
		isTested := func(column *schema.Column) bool { return strings.EqualFold(column.Name, match[1]) }
		if match == nil || !slices.ContainsFunc(columns, isTested) {
			return false
		}
	}
	return true
}
