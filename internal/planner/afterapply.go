package planner

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// stepsAfterApply returns the catalog's steps whose tables the decisions write.
func stepsAfterApply(pairing *plan.Pairing, decisions *decide.Result) []plan.AfterApply {
	if len(pairing.Catalog.AfterApply) == 0 {
		return nil
	}
	written := map[*entity.Table]bool{}
	for here := range decisions.DeletedBy {
		written[here.Table] = true
	}
	for _, row := range decisions.RowsToWrite() {
		written[row.Table] = written[row.Table] || pairing.IsNew(row) || len(pairing.ChangedFields(row)) > 0
	}
	var steps []plan.AfterApply
	for _, listed := range pairing.Catalog.AfterApply {
		step := plan.AfterApply{SQL: listed.SQL, Tell: listed.Tell, Line: listed.Line}
		for _, table := range listed.Tables {
			if written[table.Table] {
				step.Tables = append(step.Tables, table.Name)
			}
		}
		if step.Tables != nil {
			steps = append(steps, step)
		}
	}
	return steps
}
