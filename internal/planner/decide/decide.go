// Package decide is the planner's stage that applies the user's choices. It gives each entity its
// action, finds the rows to delete, and lists the answers and the consent that the user still owes.
package decide

import (
	"iter"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/match"
)

// Result is what the import would do if nothing else blocked it. An entity that only lacks the
// user's decision has the action that overwriting gives, so that its other blockers are found too.
type Result struct {
	// Entities are in the source's order, the mapped ones among them.
	Entities []*plan.Entity
	// Mapped are the mapped rows that the import needs, parents first.
	Mapped []*plan.Entity
	// NamedParents are the user's mappings of rows that are not needed, but are in the key of one that is.
	NamedParents []*plan.Mapping
	// DeletedBy gives the entity that deletes a row of the target.
	DeletedBy map[*entity.Row]*plan.Entity
	// Moved are the target's rows that one entity drops and another takes over.
	Moved map[*entity.Row]bool
	// Overwritten are the roots of the target's entities that are updated or deleted.
	Overwritten map[*entity.Row]bool
	// Findings are the questions that the user must answer, mappings first.
	Findings plan.Findings
	// ConsentOwed are blockers that stop no entity, and that consent alone clears.
	ConsentOwed []plan.Blocker

	entityOf []*plan.Entity
}

// EntityOf returns the entity that an incoming row is part of. It is nil for a row that the source
// only refers to, unless that is a mapped row which the import needs.
func (r *Result) EntityOf(row *entity.Row) *plan.Entity { return r.entityOf[row.N] }

// RowsToWrite yields the incoming rows of each entity that is certain to be created or overwritten.
// Some of those rows may be unchanged.
func (r *Result) RowsToWrite() iter.Seq2[*plan.Entity, *entity.Row] {
	return func(yield func(*plan.Entity, *entity.Row) bool) {
		for _, e := range r.Entities {
			if !e.Written() || e.Undecided {
				continue
			}
			for row := range e.Incoming.Tree() {
				if !yield(e, row) {
					return
				}
			}
		}
	}
}

// decider is the state of one run of the stage.
type decider struct {
	*Result
	choices conform.Choices
	matches *match.Result
	// rowNeeded is set at the position of each incoming row that an imported entity refers to.
	rowNeeded []bool
}

// Entities decides the selected entities, and all that those need. Any other is left as it is.
func Entities(differences []*plan.Difference, choices conform.Choices, matches *match.Result, uses plan.Uses) *Result {
	d := &decider{
		Result:    &Result{entityOf: make([]*plan.Entity, len(matches.Incoming))},
		choices:   choices,
		matches:   matches,
		rowNeeded: make([]bool, len(matches.Incoming)),
	}
	for _, difference := range differences {
		d.addEntity(difference, uses)
	}
	for _, e := range d.Entities {
		if e.Selected && !d.keepsAway(e) && !d.lostItsParent(e) {
			d.requireEntity(e)
		}
	}
	d.askAboutMappings()
	d.findNamedParents()
	d.findDeletes()
	if len(d.DeletedBy) > 0 && !choices.AllowDeletes {
		d.ConsentOwed = append(d.ConsentOwed, plan.DeletesAreNotAllowed(len(d.DeletedBy)))
	}
	return d.Result
}

// addEntity lists an entity as unneeded, which it stays unless it is required.
func (d *decider) addEntity(difference *plan.Difference, uses plan.Uses) {
	choice := d.choices.DecisionOf[difference.Source]
	e := &plan.Entity{
		Difference: difference,
		Action:     plan.Skipped,
		Choice:     choice.Action,
		CopyAs:     choice.As,
		Unneeded:   true,
	}
	if e.Intent == plan.Unchanged && !e.Waiting {
		e.Action = plan.Unchanged
	}
	if e.Conflicts() && !e.Selected {
		e.UsedBy = usesFromOutside(e.Here, uses)
	}
	d.Entities = append(d.Entities, e)
	for row := range e.Incoming.Tree() {
		d.entityOf[row.N] = e
	}
}

// usesFromOutside counts the rows that refer to an entity of the target without being part of it.
func usesFromOutside(root *entity.Row, uses plan.Uses) int {
	count := 0
	for row := range root.Tree() {
		for _, use := range uses[row] {
			count += use.Count
		}
		for edge := range row.DistinctEdges() {
			if len(uses[edge.To]) > 0 && edge.To.Root() == root {
				count--
			}
		}
	}
	return count
}

// requireEntity decides an entity, and then all that it needs.
func (d *decider) requireEntity(e *plan.Entity) {
	if !e.Unneeded {
		return
	}
	e.Unneeded = false
	switch {
	case e.Mapping != nil:
		d.decideMapped(e)
	case e.Merged != nil:
		d.decideMerged(e)
	case e.Removal != nil:
		d.decideRemoval(e)
	default:
		d.decide(e)
	}
	if !Imports(e) {
		return
	}
	for row := range e.Incoming.Tree() {
		for edge := range row.Edges() {
			if d.matches.Writes(row, edge.Field) {
				d.requireRow(e, edge.To)
			}
		}
	}
}

// Imports reports whether an entity's incoming rows count: it is needed and not skipped, and if it
// is mapped it is created. They count even where it is unchanged or still waits.
func Imports(e *plan.Entity) bool {
	if e.Mapping != nil {
		return e.Action == plan.Create
	}
	return !e.Unneeded && e.Action != plan.Skipped
}

// requireRow notes that an entity refers to a row, which must therefore be found in the target
// or be imported. A NULL reference requires nothing, and neither does one that a merge has settled.
func (d *decider) requireRow(by *plan.Entity, row *entity.Row) {
	if row == nil || d.rowNeeded[row.N] || row.Stub && d.matches.IsPinned(row) {
		return
	}
	d.rowNeeded[row.N] = true
	if row.Table.Mapped {
		d.requireEntity(d.mappedEntity(row))
		return
	}
	if e := d.EntityOf(row); e != nil {
		d.requireEntity(e)
	}
	if d.matches.Waiting(row) {
		for _, problem := range d.matches.Problems.Of(row) {
			if problem.Field == plan.WholeRow {
				d.Findings.Block(by, problem.Blocker)
			}
		}
	}
	d.requireParents(by, row)
}

// requireParents requires the rows that a row's key refers to, since it is found through them.
func (d *decider) requireParents(by *plan.Entity, row *entity.Row) {
	for edge := range row.KeyEdges() {
		d.requireRow(by, edge.To)
	}
}

// decide gives an entity of an unmapped table its action.
func (d *decider) decide(e *plan.Entity) {
	decision := e.Choice
	switch {
	case decision == plan.Copy && e.Here == nil && e.Drift != nil && d.choices.OnDrift == plan.Skip:
		// That choice says what the copy is called, and nothing of its having been removed by hand.
		decision = plan.Skip
	case decision != "":
	case e.Conflicts():
		decision = d.standingDecision(e)
	case e.Drift != nil:
		// It was removed here by hand. Creating it again loses no value, so that needs no answer.
		decision = d.choices.OnDrift
	}
	switch {
	case decision == plan.Skip:
		e.Action = plan.Skipped
	case decision == plan.Merge && e.Drift != nil && e.Drift.Removed:
		// With no base to merge against, nothing says whether the bundle has changed what was removed here.
		e.Action = plan.Create
		d.askAboutConflict(e, decision)
	case e.Waiting:
		// The blocker is that of the row which it waits for.
		e.Action = plan.Blocked
		d.Findings.Stop(e)
	case e.Intent == plan.Update && decision != plan.Overwrite:
		e.Action = plan.Update
		d.askAboutConflict(e, decision)
	default:
		e.Action = e.Intent
	}
}

// standingDecision returns the choice for all entities that covers a conflict, or nothing.
func (d *decider) standingDecision(e *plan.Entity) plan.Decision {
	switch {
	case e.OtherIdentity != nil && d.choices.OnConflict == "" && (e.Drift == nil || d.choices.OnDrift != plan.Skip):
		// Having selected an entity is no consent to overwriting another of the same name.
		return ""
	case e.Drift != nil && d.choices.OnDrift != "":
		return d.choices.OnDrift
	case e.Drift != nil && d.choices.OnConflict != plan.Skip:
		// Overwriting conflicts in general is no consent to losing a change made by hand.
		return ""
	case e.Selected && d.choices.OnConflict == "":
		return plan.Overwrite
	default:
		return d.choices.OnConflict
	}
}

// askAboutConflict blocks an entity that differs from the target's, and is neither to be
// overwritten nor skipped, nor was merged.
func (d *decider) askAboutConflict(e *plan.Entity, decision plan.Decision) {
	switch {
	case decision == plan.Copy:
		// A copy is matched under its new name, so it differs only if that name is taken.
		d.Findings.Block(e, plan.CopyNameIsHeld(e.Name(), e.CopyAs, e.Here))
		return
	case e.OtherIdentity != nil && d.choices.OnConflict == "":
		d.Findings.Block(e, plan.IdentityIsUndecided(e.Name(), e.OtherIdentity))
	case decision == plan.Merge && !e.CanMerge() && e.Drift != nil:
		d.Findings.Block(e, plan.NothingToMergeAgainst(plan.UndecidedDrift, e.Name()))
	case decision == plan.Merge && e.Drift == nil:
		d.Findings.Block(e, plan.NothingToMergeAgainst(plan.UndecidedConflict, e.Name()))
	case e.Drift != nil:
		d.Findings.Block(e, plan.DriftIsUndecided(e.Name(), e.Drift.Import))
	default:
		d.Findings.Block(e, plan.ConflictIsUndecided(e.Name(), e.UsedBy))
	}
	e.Undecided = true
}
