package views

import (
	"slices"
	"strconv"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
)

// Item is one entity in a list of changes.
type Item struct {
	api.Entity
	// ID is set in the review, which moves to an entity and keeps it unfolded.
	ID        string
	Undecided bool
	// Moved is set if the target's side of it has changed during the review.
	Moved bool
	// OtherIdentity is set if a row of it has a namesake here with another identity.
	OtherIdentity bool
	// IsMapped is set on a mapped row that is created.
	IsMapped bool
	// Origins say what it is called in the bundle, as in "copy of Pump".
	Origins []string
	// Detail is set if the item is shown unfolded. Otherwise its changes are fetched from URL.
	Detail *Detail
	URL    string
	// PageURL is set in a draft's form, where no link may stand. It leads to the page with the item unfolded.
	PageURL string
}

// EntityID returns the id in the review of the entity at a position in the plan.
func EntityID(position int) string { return "entity-" + strconv.Itoa(position) }

func (i Item) actionLabel() string { return ifElse(i.Undecided, "Decide", actionLabels[i.Action]) }

// flags are what the user must not miss of an entity.
func (i Item) flags() []string {
	var flags []string
	if i.Moved {
		flags = append(flags, "changed during this review")
	}
	if i.OtherIdentity {
		flags = append(flags, "another identity here")
	}
	if i.Drift != nil {
		flags = append(flags, i.Drift.Words())
	}
	return flags
}

// otherNames say what else the entity is called, or why it is a removal.
func (i Item) otherNames() []string {
	if i.Removal != nil {
		return []string{i.Removal.Reason}
	}
	if i.RenamedFrom == nil {
		return i.Origins
	}
	return append(slices.Clip(i.Origins), "renamed from "+i.RenamedFrom.Readable())
}

func (i Item) remarks() []string {
	var remarks []string
	if i.Merge != nil && i.Removal == nil {
		remarks = append(remarks, "merged")
	}
	if i.IsMapped {
		remarks = append(remarks, "mapped row")
	} else if !i.Selected {
		remarks = append(remarks, "dependency")
	}
	if rows := i.Rows.String(); rows != "" && i.Action != plan.Skipped {
		remarks = append(remarks, rows)
	}
	return remarks
}

// description is all that a list says of an entity beside its name and its action.
func (i Item) description() string {
	return joined(slices.Concat(i.flags(), i.otherNames(), i.remarks()))
}

// groupHeading returns what comes before an item that begins the removals of a list, or the entities after them.
func groupHeading(items []Item, i int) string {
	switch {
	case i == 0 && items[i].Removal != nil:
		return "Removals"
	case i > 0 && items[i].Removal == nil && items[i-1].Removal != nil:
		return "In the bundle"
	}
	return ""
}

func joined(parts []string) string { return strings.Join(parts, " · ") }

// Detail is one page of an entity's changes, and what the user may decide of it.
type Detail struct {
	// EntityID and DecideURL are for the buttons of Decision and of each Rename.
	EntityID  string
	DecideURL string
	// Failure says why one of those buttons did nothing.
	Failure  string
	Moved    bool
	Blockers []string
	Remark   string
	Decision *Decision
	Rename   *Rename
	Drift    *api.Drift
	// Outcome heads the rows that follow those changed here.
	Outcome   string
	Conflicts *Conflicts
	Rows      []Row
	// MoreURL has the rows that follow, if there are any.
	MoreURL string
	// MorePageURL and StartURL are to those rows and to the first ones what [Item.PageURL] is to an item.
	MorePageURL, StartURL string
}

// needsHeading reports whether the i-th row is the first of those changed here, or of those that the plan changes.
func (d Detail) needsHeading(i int) bool {
	if d.Drift == nil || d.Drift.Removed {
		return false
	}
	return i == 0 || d.Rows[i].ChangedHere != d.Rows[i-1].ChangedHere
}

func (d Detail) heading(first Row) string {
	if first.ChangedHere {
		return "Changed here since import " + digits(d.Drift.Import)
	}
	return d.Outcome
}

// Row is a row as it is shown.
type Row struct {
	// Action is empty for a row that is only looked at.
	Action plan.Action
	Table  string
	Key    string
	// Remark says what its action alone does not, such as its old name.
	Remark string
	// Alike is set in a report, on a row that stands for several with one change. It names them all.
	Alike []string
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
