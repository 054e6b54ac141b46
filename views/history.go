package views

import (
	"transport/internal/history"
	"transport/internal/plan"
)

// Imports is a page of history.
type Imports struct {
	// Message confirms a change of role to a user who has lost the accounts page by it.
	Message Message
	Search  string
	Imports []history.Import
	Pager   Pager
	// UnderWay is set while an import is being applied.
	UnderWay bool
}

// Record is one import.
type Record struct {
	history.Import
	CanUndo bool
	// PageToken goes with the request for an undo.
	PageToken  string
	Mappings   []history.Mapping
	Secrets    []plan.Secret
	AfterApply []plan.AfterApply
	// Choices is the start of its choices file.
	Choices string
	Search  string
	Items   []Item
	Pager   Pager

	Skipped      []history.Skipped
	SkippedPager Pager
	Notes        []string
	NotesPager   Pager
}

func importURL(id int64) string { return "/history/" + digits(id) }

// at makes a pager's links lead to one section of a long page.
func (p Pager) at(section string) Pager {
	p.Previous = ifElse(p.Previous == "", "", p.Previous+"#"+section)
	p.Next = ifElse(p.Next == "", "", p.Next+"#"+section)
	return p
}
