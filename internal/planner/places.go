package planner

import (
	"cmp"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// warnOfPlaces warns of written references to rows of a list that the source does not hold. Such a row is
// found by its place alone, and the list may be in another order here.
func warnOfPlaces(pairing *plan.Pairing, decisions *decide.Result) []string {
	isList := func(table *catalog.Table) bool { return table.IsList() }
	if !slices.ContainsFunc(pairing.Catalog.Tables, isList) {
		return nil
	}
	var first *entity.Row
	byPlace := map[*entity.Row]bool{}
	for _, row := range decisions.RowsToWrite() {
		for edge := range row.Edges() {
			if edge.To == nil || !edge.To.Stub || !edge.To.IsKeyedByPlace() || pairing.IsNew(edge.To) {
				continue
			}
			if pairing.IsNew(row) || slices.Contains(pairing.ChangedFields(row), edge.Field) {
				first = cmp.Or(first, edge.To)
				byPlace[edge.To] = true
			}
		}
	}
	if first == nil {
		return nil
	}
	return []string{plan.FoundByPlaceAlone(pairing.SourceName(first), len(byPlace))}
}

// warnOfReplacedRows warns of the rows that are made again with other values, which would else pass for unharmed.
// The pairing is the one in which they still have their matches.
func warnOfReplacedRows(predecessors map[*entity.Row]*entity.Row, pairing *plan.Pairing) []string {
	var replaced []*entity.Row
	for row, here := range predecessors {
		if len(pairing.ChangedFields(row)) > 0 {
			replaced = append(replaced, here)
		}
	}
	if replaced == nil {
		return nil
	}
	return []string{plan.RowsMadeAgainChange(slices.MinFunc(replaced, entity.Compare), len(replaced))}
}
