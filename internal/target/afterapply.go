package target

import (
	"context"

	"transport/internal/fault"
)

// runAfterApply runs the SQL of the catalog's steps that the plan calls for.
func (w *Writer) runAfterApply(context.Context) error {
	for _, step := range w.Plan.AfterApply {
		if step.SQL != "" {
			return fault.New(fault.ApplyRefused, "Nothing was changed: this Transport cannot run the SQL of after_apply.")
		}
	}
	return nil
}
