package views

import (
	"net/url"

	"transport/internal/draft"
	"transport/internal/plan"
)

// Decision offers the choices for one entity. Any that has one can be skipped.
type Decision struct {
	// Current is what the user has chosen, if anything.
	Current      plan.Decision
	CanOverwrite bool
	CanMerge     bool
	// IsRemoval is set for an entity that a pruning bundle lacks, which overwriting removes.
	IsRemoval bool
	// CanCreateAgain is set for an entity that was removed here, and is being skipped.
	CanCreateAgain bool
	// CopyName is nil if the entity cannot be copied.
	CopyName *draft.Field
}

// chosen says in a word or two what the user has chosen.
func (d Decision) chosen() string {
	ofRemoval := map[plan.Decision]string{plan.Overwrite: "to remove it", plan.Skip: "to keep it"}
	if words := ofRemoval[d.Current]; d.IsRemoval && words != "" {
		return words
	}
	return string(d.Current)
}

func (d Decision) overwriteLabel() string { return ifElse(d.IsRemoval, "Remove it", "Overwrite") }

func (d Decision) skipLabel() string {
	if d.IsRemoval {
		return "Skip: keep it"
	}
	return ifElse(d.CanOverwrite, "Skip: keep what is here", "Skip")
}

// Rename offers to say that a row is one of the target's, renamed.
type Rename struct {
	// Field takes the old key, and names the row to the server.
	Field draft.Field
	// OldKey is the target's key, if the user has said so already.
	OldKey string
	// Candidates are the rows that it could be. Without any, the user types a key like ExampleKey.
	Candidates []Option
	ExampleKey string
}

func (r Rename) buttonID() string { return r.Field.Name + "-button" }

func (r Rename) url(detail Detail) string {
	return detail.DecideURL + "&field=" + url.QueryEscape(r.Field.Name)
}

// PageBytes is about how many bytes of a page the offer takes. A nil offer takes none.
func (r *Rename) PageBytes() int {
	if r == nil {
		return 0
	}
	const markupBytes, optionMarkupBytes = 700, 30
	size := markupBytes + len(r.Field.Text) + len(r.OldKey) + len(r.ExampleKey)
	for _, option := range r.Candidates {
		size += optionMarkupBytes + len(option.Value) + len(option.Label)
	}
	return size
}
