package exporter

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// checkReference notes a reference that a bundle cannot carry.
func (f *Found) checkReference(row *entity.Row, edge entity.Edge) {
	switch {
	case edge.To == nil:
		f.checkNullReference(row, edge.Field)
	case edge.To.Stub:
		f.noteBrokenReference(row, edge)
	case edge.To.Hidden():
		f.noteHiddenReference(row, edge)
	}
}

// noteHiddenReference notes a reference to a row that is no configuration.
func (f *Found) noteHiddenReference(row *entity.Row, edge entity.Edge) {
	if noted := [2]*entity.Row{row, edge.To}; !f.notedHidden[noted] {
		f.notedHidden[noted] = true
		f.Broken = append(f.Broken, hiddenReference(f.catalog, row, edge))
	}
}

// noteBrokenReference notes a reference to a stub, which stands for a row that cannot be found.
func (f *Found) noteBrokenReference(row *entity.Row, edge entity.Edge) {
	if !f.notedStubs[edge.To] {
		f.notedStubs[edge.To] = true
		describe := brokenReference
		if f.reader.IsUncovered(edge.To) {
			describe = uncoveredValue
		}
		f.Broken = append(f.Broken, describe(f.catalog.Of(row), row, edge, f.reader.Why(edge.To)))
	}
}

// checkNullReference notes a reference of several columns of which only some are NULL. It
// travels as one NULL, which would lose the other values, unless another reference carries them.
func (f *Found) checkNullReference(row *entity.Row, field int) {
	table := f.catalog.Of(row)
	columns := table.Link(field).Own
	if len(columns) == 1 {
		return
	}
	for _, at := range columns {
		if !travelsInReference(table, row, at) && !row.Values.At(at).IsNull() {
			f.Broken = append(f.Broken, halfReference(table, row, table.Stored[at]))
			return
		}
	}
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
