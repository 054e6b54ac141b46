package plan

import (
	"cmp"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// Baseline is how an import left an entity.
//
// An import vouches only for what both its catalogs covered. For any other table or column, the
// baseline before it still holds.
type Baseline struct {
	Import int64
	// Root is nil if the import left the target without the entity.
	Root *entity.Row
	// Record is the snapshot that Root is part of, whose tables say what the import knew.
	Record *entity.Snapshot
	// Renames are those of later imports, which are no drift.
	Renames []Rename
	// Earlier is the baseline that this one replaced. It is looked for only where it is needed.
	Earlier *Baseline
}

// ChangesTo returns how a version of the entity departs from the baseline. It passes over the tables
// that no import of the entity knew, and those that the catalog now lacks or leaves alone.
func (b *Baseline) ChangesTo(root *entity.Row, c *catalog.Catalog) []RowChange {
	var changes []RowChange
	judges := b.judges()
	for layer := b; layer != nil; layer = layer.Earlier {
		for _, change := range Compare(layer.Root, root, layer.Renames...) {
			table := c.Table(change.Row().Table.Name)
			if table == nil || table.LeftAlone {
				continue
			}
			change.Fields = slices.DeleteFunc(change.Fields, func(field int) bool {
				return judges.ofField(table.Table, field) != layer
			})
			if len(change.Fields) > 0 || change.Action != Update && b.judgeOfRows(table.Name) == layer {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// Covers reports whether the baseline vouches for every row of an entity, and for each of its compared values.
func (b *Baseline) Covers(root *entity.Row) bool {
	seen := map[*entity.Table]bool{}
	for row := range root.Tree() {
		if seen[row.Table] {
			continue
		}
		seen[row.Table] = true
		if b.judgeOfRows(row.Table.Name) == nil {
			return false
		}
		for field := range row.Table.Fields {
			compared := secret.Compared(row.Table, field) && !row.Values.At(field).IsAbsent()
			if compared && b.firstCovering(row.Table, field) == nil {
				return false
			}
		}
	}
	return true
}

// knowsTablesOf reports whether the baseline can tell of each row of an entity whether it is new.
func (b *Baseline) knowsTablesOf(root *entity.Row) bool {
	var last *entity.Table
	for row := range root.Tree() {
		if row.Table != last && b.judgeOfRows(row.Table.Name) == nil {
			return false
		}
		last = row.Table
	}
	return true
}

// judgeOfRows returns the latest baseline that knows which rows of a table the entity had, or nil.
func (b *Baseline) judgeOfRows(table string) *Baseline {
	for layer := b; layer != nil; layer = layer.Earlier {
		if known := layer.Record.Table(table); known != nil && !known.LeftAlone {
			return layer
		}
	}
	return nil
}

// firstCovering returns the latest baseline whose import compared a field, or nil.
func (b *Baseline) firstCovering(table *entity.Table, field int) *Baseline {
	for layer := b; layer != nil; layer = layer.Earlier {
		if layer.compared(table.Name, table.Fields[field].Name) {
			return layer
		}
	}
	return nil
}

// compared reports whether this one import compared a column, and had values for it.
func (b *Baseline) compared(tableName, column string) bool {
	table := b.Record.Table(tableName)
	if table == nil || table.LeftAlone {
		return false
	}
	field := table.Field(column)
	if field < 0 || !secret.Compared(table, field) {
		return false
	}
	for row := range b.Root.Tree() {
		if row.Table == table && row.Values.At(field).IsAbsent() {
			return false
		}
	}
	return true
}

// fieldJudges remembers which baseline each field is held against, since finding that takes a walk of the entity.
type fieldJudges struct {
	latest *Baseline
	known  map[*entity.Field]*Baseline
}

func (b *Baseline) judges() fieldJudges {
	return fieldJudges{latest: b, known: map[*entity.Field]*Baseline{}}
}

// ofField falls back on the latest baseline, which has the values of a column that was local until now.
func (j fieldJudges) ofField(table *entity.Table, field int) *Baseline {
	f := &table.Fields[field]
	if j.known[f] == nil {
		j.known[f] = cmp.Or(j.latest.firstCovering(table, field), j.latest)
	}
	return j.known[f]
}
