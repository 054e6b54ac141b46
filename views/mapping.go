package views

import "transport/internal/plan"

// Map is the third step.
type Map struct {
	Wizard
	FormURL string
	Groups  []MappingGroup
	Pager   Pager
	// Unresolved counts the mappings that still need a choice, on all pages.
	Unresolved int
	Values     Values
}

// MappingGroup is the mappings of one table.
type MappingGroup struct {
	Table    string
	Mappings []Mapping
}

// Mapping offers the rows to which one row may be mapped.
type Mapping struct {
	// Field is the name of its list in the form.
	Field string
	// From is the row's key in the bundle.
	From    string
	Status  plan.MappingStatus
	Options []Option
	// Current is the value of the option that is selected.
	Current string
	// CanTypeKey is set where there are too many rows to list.
	CanTypeKey bool
}

func statusClassAndLabel(status plan.MappingStatus) (class, label string) {
	switch status {
	case plan.Matched:
		return "good", "Matched by name"
	case plan.Chosen:
		return "good", "Chosen"
	case plan.Remembered:
		return "update", "Remembered"
	case plan.Creating:
		return "update", "Will be created"
	case plan.Waiting:
		return "", "Waiting"
	}
	return "warning", "Needs a choice"
}
