package postgres

import (
	"fmt"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// IS NOT DISTINCT FROM can use neither an index nor a hash, so the server would hold every row against every other.
// Rows are therefore looked for in groups, within which the same columns are NULL and the others can use "=".

// nullGroup is the rows that are NULL in the same of the columns by which they are found.
type nullGroup struct {
	isNull []bool
	rows   []entity.Tuple
	// isOfFew is set if all groups together have few rows.
	isOfFew bool
}

// groupByNulls sorts rows into groups by some of their values, which begin at the position first.
func groupByNulls(rows []entity.Tuple, first, count int) []*nullGroup {
	// An insert finds no rows, so its values need not be looked at.
	if count == 0 {
		return []*nullGroup{{rows: rows}}
	}
	var groups []*nullGroup
	byPattern := map[string]*nullGroup{}
	var values []entity.Value
	pattern := make([]byte, count)
	for _, row := range rows {
		values = row.Split(values)
		for i := range pattern {
			pattern[i] = byte(min(len(values[first+i]), 1))
		}
		group := byPattern[string(pattern)]
		if group == nil {
			group = &nullGroup{isOfFew: len(rows) <= fewRows}
			for _, value := range values[first : first+count] {
				group.isNull = append(group.isNull, value.IsNull())
			}
			byPattern[string(pattern)] = group
			groups = append(groups, group)
		}
		group.rows = append(group.rows, row)
	}
	return groups
}

// fewRows is how many rows there may be for it not to matter in which order the server joins.
const fewRows = 100

// matchSQL tests columns of t against those of v from the first on.
func (g *nullGroup) matchSQL(columns []*schema.Column, first int) string {
	return dialect.List(columns, " AND ", func(i int, c *schema.Column) string {
		name := "t." + dialect.Quote(c.Name)
		switch {
		case !g.isNull[i]:
			return name + " = " + valueSQL(first+i, c)
		case g.isOfFew:
			return name + " IS NULL"
		default:
			// Without fresh statistics the server takes it that hardly any row is NULL, and joins in a loop.
			// As a condition of the join, the test does not lower that guess, but can use no index.
			return fmt.Sprintf("(%s IS NULL) = (v.c%d IS NULL)", name, first+i)
		}
	})
}
