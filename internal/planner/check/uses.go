package check

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// nothingInUseIsTakenAway blocks the delete of a row, or the change of a value by which rows refer
// to it, while any row still does. The database would refuse it, cascade it or leave a dangling reference.
func nothingInUseIsTakenAway(in *Input, found *plan.Findings) {
	if len(in.Uses) == 0 {
		return
	}
	isMadeAgain := map[*entity.Row]bool{}
	for _, here := range in.Matches.Predecessors {
		isMadeAgain[here] = true
	}
	uses := remainingUses(in)
	for _, e := range in.Decisions.Entities {
		for _, here := range e.Deleted {
			word := plan.DeletedRowIsUsed
			if isMadeAgain[here] {
				word = plan.RowMadeAgainIsUsed
			}
			for _, use := range uses[here] {
				found.Block(e, word(e.Name(), here, use))
			}
		}
	}
	for e, row := range in.Decisions.RowsToWrite() {
		here := in.Matches.Match(row)
		if len(uses[here]) == 0 {
			continue
		}
		table := in.Matches.Catalog.Of(row)
		for _, field := range in.Matches.ChangedFields(row) {
			for _, use := range uses[here] {
				if table.Reaches(use.ForeignKey, field) {
					found.Block(e, plan.ChangedFieldIsUsed(e.Name(), here, table.Fields[field].Name, use))
				}
			}
		}
	}
}

// referencesTo stands for all references to one row by one foreign key. The foreign key is told by
// its columns, because a database and a catalog may both declare it.
type referencesTo struct {
	row                     *entity.Row
	firstColumn, lastColumn *schema.Column
	firstReferred           *schema.Column
}

func referencesBy(fk *schema.ForeignKey, to *entity.Row) referencesTo {
	return referencesTo{
		row:           to,
		firstColumn:   fk.Columns[0],
		lastColumn:    fk.Columns[len(fk.Columns)-1],
		firstReferred: fk.ToColumns[0],
	}
}

// remainingUses returns the uses without the references that the plan itself deletes or changes.
func remainingUses(in *Input) plan.Uses {
	ended := map[referencesTo]int{}
	end := func(here *entity.Row, edge entity.Edge) {
		if len(in.Uses[edge.To]) > 0 {
			ended[referencesBy(in.Matches.Catalog.Of(here).LinkOf(edge).ForeignKey, edge.To)]++
		}
	}
	for here := range in.Decisions.DeletedBy {
		for edge := range here.DistinctEdges() {
			end(here, edge)
		}
	}
	for _, row := range in.Decisions.RowsToWrite() {
		here := in.Matches.Match(row)
		if here == nil {
			continue
		}
		changed := in.Matches.ChangedFields(row)
		for edge := range here.DistinctEdges() {
			if slices.Contains(changed, edge.Field) {
				end(here, edge)
			}
		}
	}

	remaining := plan.Uses{}
	for here, uses := range in.Uses {
		for _, use := range uses {
			use.Count -= ended[referencesBy(use.ForeignKey, here)]
			if use.Count > 0 {
				remaining[here] = append(remaining[here], use)
			}
		}
	}
	return remaining
}
