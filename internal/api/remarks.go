package api

import (
	"fmt"

	"transport/internal/entity"
	"transport/internal/plan"
)

// This file has what a review says of an entity beside its rows, to the requester and to an approver alike.

// Origins say what an entity is called in the bundle, since blockers and choices go by that key.
func Origins(planned *plan.Entity, outline Entity) []string {
	switch {
	case planned.Choice == plan.Copy:
		return []string{"copy of " + planned.Key.Readable()}
	case outline.TargetKey != nil:
		return []string{planned.Key.Readable() + " in the bundle"}
	}
	return nil
}

// MadeAgainRemark goes with each of [RowsMadeAgain].
const MadeAgainRemark = "made again with a new id, to keep the order of its list"

// RowsMadeAgain returns both versions of each row of an entity that is deleted only to be created anew.
func RowsMadeAgain(p *plan.Plan, planned *plan.Entity) map[*entity.Row]bool {
	rows := map[*entity.Row]bool{}
	for row := range planned.Incoming.Tree() {
		if predecessor := p.Predecessors[row]; predecessor != nil {
			rows[row], rows[predecessor] = true, true
		}
	}
	return rows
}

// RemarkOn says what the plan does with an entity, where its action alone does not.
func RemarkOn(planned *plan.Entity) string {
	switch {
	case planned.Removal != nil && planned.Action == plan.Skipped:
		return "It is kept, so none of this is deleted."
	case planned.Removal != nil:
		return ""
	case planned.IsMerged():
		return fmt.Sprintf("It is merged against import %d. What was changed on one side alone is kept, and "+
			"what is kept from here still counts as drift.", planned.Merged.Base)
	case planned.Action == plan.Unchanged:
		return "This environment has it exactly as the plan would leave it."
	case planned.Unneeded:
		return "Nothing that is imported needs this dependency, so it is left out."
	case planned.Waiting:
		return "Its changes cannot be known until the rows that it refers to are mapped."
	case planned.OtherIdentity != nil:
		here := planned.OtherIdentity
		return fmt.Sprintf("%s has another %s here, so it may be another row of the same name. Overwriting "+
			"takes the two for one.", here, here.Table.Fields[here.Table.IdentityField()].Name)
	case planned.Drift != nil && planned.Drift.Removed:
		return fmt.Sprintf("Import %d left it here, and it has been removed or renamed since. "+
			"Skipping it keeps it away.", planned.Drift.Import)
	case planned.Drift != nil:
		remark := fmt.Sprintf("Since import %d it was %s. Overwriting loses what was changed here.",
			planned.Drift.Import, Drift{Both: planned.Drift.Both}.Words())
		if planned.CanMerge() {
			remark += " Merging keeps it."
		}
		return remark
	case planned.Action == plan.Skipped:
		return "It is skipped, so none of this is written."
	case !planned.Selected && planned.Intent == plan.Update:
		return fmt.Sprintf("It came along as a dependency, and differs here, where it is used by %s.",
			entity.Count(planned.UsedBy, "row", "rows"))
	}
	return ""
}
