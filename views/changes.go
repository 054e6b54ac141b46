package views

import (
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
)

// Item is one entity in a list of changes.
type Item struct {
	api.Entity
	Undecided bool
	// Detail is set if the item is shown unfolded. Otherwise its changes are fetched from URL.
	Detail *Detail
	URL    string
	// Focused is set on the entity that the user has just decided about, or was led to.
	Focused bool
}

func (i Item) remarks() string {
	var parts []string
	if !i.Selected {
		parts = append(parts, "dependency")
	}
	if rows := i.Rows.String(); rows != "" && i.Action != plan.Skipped {
		parts = append(parts, rows)
	}
	return strings.Join(parts, " · ")
}

// Detail is one page of an entity's changes, and what the user may decide of it.
type Detail struct {
	// Session and FormURL are for the forms of Decision and of each Rename.
	Session  string
	FormURL  string
	Blockers []string
	Remark   string
	Decision *Decision
	Rename   *Rename
	Drift    *api.Drift
	Rows     []Row
	// MoreURL has the rows that follow, if there are any.
	MoreURL string
}

// needsHeading reports whether the i-th row is the first of those changed here, or of those that overwriting changes.
func (d Detail) needsHeading(i int) bool {
	if d.Drift == nil || d.Drift.Removed {
		return false
	}
	return i == 0 || d.Rows[i].ChangedHere != d.Rows[i-1].ChangedHere
}

// Row is a row as it is shown.
type Row struct {
	// Action is empty for a row that is only looked at.
	Action plan.Action
	Table  string
	Key    string
	// ChangedHere is set on a change made in the target since the last import.
	ChangedHere bool
	Columns     []Column
	Rename      *Rename
}

// IsTruncated reports whether any value is shown only in part.
func (r Row) IsTruncated() bool {
	return slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Truncated })
}

// Column is one value of a row, before and after.
type Column struct {
	api.Column
	// Lines is set for a value that is compared line by line.
	Lines []api.Line
	// Truncated is set where a long value is shown only in part.
	Truncated bool
}

var actionLabels = map[plan.Action]string{
	plan.Create:    "Create",
	plan.Update:    "Update",
	plan.Delete:    "Delete",
	plan.Move:      "Moves out",
	plan.Unchanged: "Unchanged",
	plan.Skipped:   "Skip",
	plan.Blocked:   "Blocked",
}

// lineClasses has the class for each mark of a line. An unchanged line has none.
var lineClasses = map[string]string{"+": "added", "-": "removed", "…": "gap"}
