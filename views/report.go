package views

import (
	"strings"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/plan"
)

// Report is a whole plan, for a change ticket.
type Report struct {
	Source, Target string
	Undoes         int64
	Manifest       bundle.Manifest
	PreparedBy     string
	PreparedAt     string
	Summary        plan.Summary
	Digest         string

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
	Values       []*StartingValue
	UnsetSecrets api.UnsetSecrets
	// FullURL is set if this report only counts the rows of new entities. It leads to one that lists them.
	FullURL string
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

// StartingValue is a value that new rows have in one column.
type StartingValue struct {
	Table, Column string
	Value         api.Cell
	// Keys are those of the first of the Rows that have it.
	Keys []string
	Rows int
}

func (v StartingValue) where() string {
	keys := strings.Join(v.Keys, ", ")
	if more := v.Rows - len(v.Keys); more > 0 {
		return entity.Number(v.Rows) + " rows: " + keys + ", and " + entity.Number(more) + " more"
	}
	return keys
}
