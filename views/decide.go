package views

import "transport/internal/plan"

// Decision offers the choices for one entity.
type Decision struct {
	// Current is what the user has chosen, if anything.
	Current      plan.Decision
	CanOverwrite bool
	CanSkip      bool
	CanCopy      bool
	// CanCreateAgain is set for an entity that was removed here, and is being skipped.
	CanCreateAgain bool
	// CopyAs fills the field for the name of a copy.
	CopyAs string
}

// Rename offers to say that a row is one of the target's, renamed.
type Rename struct {
	// RowID names the row in the form.
	RowID string
	// OldKey is the target's key, if the user has said so already.
	OldKey string
	// Candidates are the rows that it could be. Without any, the user types a key, starting from ExampleKey.
	Candidates []Option
	ExampleKey string
}

// PageBytes is about how many bytes of a page the offer takes. A nil offer takes none.
func (r *Rename) PageBytes() int {
	if r == nil {
		return 0
	}
	const formMarkupBytes, optionMarkupBytes = 700, 30
	size := formMarkupBytes + len(r.RowID) + len(r.OldKey) + len(r.ExampleKey)
	for _, option := range r.Candidates {
		size += optionMarkupBytes + len(option.Value) + len(option.Label)
	}
	return size
}
