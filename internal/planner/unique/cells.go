package unique

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// cell is what a row has in one part of an index: a value, or the row that a reference leads to.
type cell struct {
	value entity.Value
	to    *entity.Row
}

// The three functions below refill a buffer with a row's cells. It is left empty where they cannot
// clash with another row's, or are not known.

// storedCells gives what a row of the target holds now.
func storedCells(buffer []cell, x *index, here *entity.Row) []cell {
	return x.cells(buffer, func(int) *entity.Row { return here })
}

// finalCells gives what an incoming row holds once the plan is applied.
func (c *Claims) finalCells(buffer []cell, x *index, row *entity.Row) []cell {
	return x.cells(buffer, func(field int) *entity.Row {
		if c.Writes(row, field) && !row.Values.At(field).IsAbsent() {
			return row
		}
		return c.Stored(row)
	})
}

// passingCells gives what a row holds after a step that puts NULL in the place of some of its values.
func (c *Claims) passingCells(buffer []cell, x *index, passing passingValue) []cell {
	return x.cells(buffer, func(field int) *entity.Row {
		switch {
		case slices.Contains(passing.step.Placeholders, field):
			return nil
		case slices.Contains(passing.step.Fields, field):
			return passing.row
		default:
			return c.Stored(passing.row)
		}
	})
}

// cells takes each field from the version of a row that versionFor names. Nil stands for NULL.
func (x *index) cells(buffer []cell, versionFor func(field int) *entity.Row) []cell {
	buffer = buffer[:0]
	for _, p := range x.parts {
		var held cell
		if version := versionFor(p.field); version != nil {
			if edge, isReference := version.Edge(p.field); !isReference || edge.To == nil {
				held.value = version.Values.At(p.field)
			} else {
				held.to = edge.To
			}
		}
		if held.value.IsAbsent() {
			if p.column.HasDefault || !p.column.Nullable {
				return buffer[:0]
			}
			held.value = nil
		}
		// A reference of several columns is NULL if any of them is, so the others are not known.
		isNull := held.to == nil && held.value.IsNull()
		isWide := len(x.table.ColumnsOf(p.field)) > 1
		if held.to == nil && isWide || isNull && !x.NullsClash {
			return buffer[:0]
		}
		buffer = append(buffer, held)
	}
	return buffer
}

// appendCells appends bytes that are the same for two rows only if the index holds them equal.
func (c *Claims) appendCells(spelling []byte, x *index, cells []cell, folds plan.Folds) []byte {
	for i, p := range x.parts {
		if f := &x.table.Fields[p.field]; f.To != nil {
			spelling = c.AppendRef(spelling, cells[i].to)
			// Under forms, a column that leads to no row may hold a value all the same.
			if cells[i].to != nil || f.Forms == nil {
				continue
			}
		}
		value := cells[i].value
		if folded, ok := folds[p.column][string(value)]; ok {
			value = folded
		}
		// A column that takes any type compares what is stored, and not what that means.
		if !p.column.AcceptsAnyType {
			value = p.column.Type.Canonical(value)
		}
		spelling = entity.Tuple(spelling).Append(value)
	}
	return spelling
}
