package bundle

import (
	"slices"

	"transport/internal/entity"
)

// formatNeeded returns 2 if a reader of format 1 would misread the content, whose rows must have been counted.
// Only the tables that can affect an import count: those with rows, those that they own, and the keys of those
// that they refer to.
func (c *Content) formatNeeded() int {
	var atStake []*entity.Table
	for _, table := range c.Tables {
		if c.Manifest.Counts[table.Name] > 0 {
			atStake = append(atStake, table)
		}
	}
	for i := 0; i < len(atStake); i++ {
		if hasRules(atStake[i]) {
			return 2
		}
		for _, other := range c.Tables {
			if slices.Contains(other.OwnerTables(), atStake[i]) && !slices.Contains(atStake, other) {
				atStake = append(atStake, other)
			}
		}
	}
	return 1
}

// hasRules reports whether a table's rows travel under any rule that format 1 lacks.
func hasRules(table *entity.Table) bool {
	if table.IsList() || len(table.Owners) > 1 || len(table.Where) > 0 || table.IdentityField() >= 0 {
		return true
	}
	seen := map[*entity.Table]bool{}
	return slices.ContainsFunc(table.Fields, func(f entity.Field) bool {
		return f.Forms != nil || f.SecretWhen != nil || keyHasRules(f.To, seen)
	})
}

func keyHasRules(table *entity.Table, seen map[*entity.Table]bool) bool {
	if table == nil || seen[table] {
		return false
	}
	seen[table] = true
	return table.IsList() || slices.ContainsFunc(table.Key, func(field int) bool {
		return table.Fields[field].Forms != nil || keyHasRules(table.Fields[field].To, seen)
	})
}
