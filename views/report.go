package views

import (
	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/control"
	"transport/internal/history"
	"transport/internal/plan"
)

// Report is a whole plan, for a change ticket: one under review, that of a Request, or one that was Applied.
type Report struct {
	Source, Target string
	Undoes         int64
	// Manifest is nil for a past import.
	Manifest   *bundle.Manifest
	Request    *control.Request
	Applied    *history.Import
	Control    history.Control
	Consents   []string
	PreparedBy string
	PreparedAt string
	Summary    plan.Summary
	Digest     string

	// Warnings are the review's, with what a rehearsal has found.
	Warnings []string
	Notes    []string
	// Blockers leave out the consent to deletes, which the review asks for with Apply.
	Blockers []string
	// Moved is what has changed in the target during the review.
	Moved      []Mention
	Secrets    []plan.Secret
	Mappings   []history.Mapping
	AfterApply []plan.AfterApply

	// Items are the entities that are shown with their changes, and New those that are only named.
	Items        []Item
	New          []*NewEntities
	Values       []*api.StartingValue
	UnsetSecrets api.UnsetSecrets
	// FullURL is set if this report only counts the rows of new entities. It leads to one that lists them.
	FullURL string
}

func (r Report) title() string {
	switch {
	case r.Applied != nil:
		return "Import " + digits(r.Applied.ID) + " (" + originPhrase(*r.Applied) + ") in " + visible(r.Target)
	case r.Undoes != 0:
		return "Plan to undo import " + digits(r.Undoes) + " in " + visible(r.Target)
	}
	return "Plan to import from " + visible(r.Source) + " into " + visible(r.Target)
}

// standing says where the plan stood when the report was prepared.
func (r Report) standing() string {
	switch {
	case r.Request != nil:
		return "The state of request " + digits(r.Request.ID) + " was then: " + visible(r.Request.Standing()) + "."
	case r.Applied == nil:
		return "It had not been applied then."
	}
	if words, by := r.Applied.TakenBack(); by != 0 {
		return "It had been " + words + " by import " + digits(by) + " then."
	}
	return ""
}

// NewEntities are those that a plan creates in one table.
type NewEntities struct {
	Table string
	// Lines has a line for each.
	Lines []string
}

// AddNew names an entity that the plan creates.
func (r *Report) AddNew(item Item) {
	if len(r.New) == 0 || r.New[len(r.New)-1].Table != item.Table {
		r.New = append(r.New, &NewEntities{Table: item.Table})
	}
	group := r.New[len(r.New)-1]
	group.Lines = append(group.Lines, item.KeyHere().Readable()+" ("+item.description()+")")
}
