package exporter

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// checkReference refuses a reference that a bundle cannot carry.
func (f *Found) checkReference(row *entity.Row, edge entity.Edge) error {
	switch {
	case edge.To == nil:
		return checkNullReference(f.catalog.Of(row), row, edge.Field)
	case edge.To.Stub:
		return f.brokenReference(row, edge.To)
	default:
		return nil
	}
}

// checkNullReference refuses a reference of several columns of which only some are NULL. It
// travels as one NULL, which would lose the other values, unless another reference carries them.
func checkNullReference(table *catalog.Table, row *entity.Row, field int) error {
	columns := table.Link(field).Own
	if len(columns) == 1 {
		return nil
	}
	for _, at := range columns {
		if !travelsInReference(table, row, at) && !row.Values.At(at).IsNull() {
			return halfReference(table, row, table.Stored[at])
		}
	}
	return nil
}

// travelsInReference reports whether a column is part of a reference of the row that is not NULL.
func travelsInReference(table *catalog.Table, row *entity.Row, column int) bool {
	for edge := range row.Edges() {
		if edge.To != nil && slices.Contains(table.Link(edge.Field).Own, column) {
			return true
		}
	}
	return false
}
