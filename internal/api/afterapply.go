package api

import "transport/internal/plan"

// ToDo returns what the steps of an applied import tell the user to do.
func ToDo(steps []plan.AfterApply) []string {
	var texts []string
	for _, step := range steps {
		if step.Tell != "" {
			texts = append(texts, step.Tell)
		}
	}
	return texts
}
