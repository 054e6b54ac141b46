package views

import (
	"github.com/a-h/templ"

	"transport/internal/draft"
	"transport/internal/plan"
)

// Map is the third step.
type Map struct {
	Wizard
	Groups []MappingGroup
	Pager  Pager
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
	// From is the row's key in the bundle.
	From    string
	Status  plan.MappingStatus
	List    draft.Field
	Options []Option
	// Typed takes a key where there are too many rows to list. ExampleKey is set then, to one that is not listed.
	Typed      draft.Field
	ExampleKey string
	// Problem says why what was typed is not taken.
	Problem string
}

func (m Mapping) listAttributes(table string) templ.Attributes {
	return templ.Attributes{"class": "wide", "aria-label": table + " " + m.From, "data-saves": true}
}

func (m Mapping) problemID() string { return m.Typed.Name + "-problem" }

func (m Mapping) typedAttributes() templ.Attributes {
	attributes := templ.Attributes{
		"class":       "wide",
		"aria-label":  "Key of another row for " + m.From,
		"placeholder": "Or type the key of another, such as " + m.ExampleKey,
	}
	if m.Problem != "" {
		attributes["aria-invalid"] = "true"
		attributes["aria-describedby"] = m.problemID()
	}
	return attributes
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
