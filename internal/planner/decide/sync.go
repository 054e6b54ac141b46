package decide

import "transport/internal/plan"

// decideRemoval gives an entity that a pruning bundle lacks its action. One that does not go by default is drift.
func (d *decider) decideRemoval(e *plan.Entity) {
	decision := e.Choice
	switch {
	case decision == plan.Skip || decision == plan.Overwrite:
	case e.Removal.ByDefault:
		decision = plan.Overwrite
	case decision == "" && d.choices.OnDrift == "" && d.choices.OnConflict == plan.Skip:
		decision = plan.Skip
	case decision == "":
		decision = d.choices.OnDrift
	}
	e.Action = plan.Delete
	if decision == plan.Skip {
		e.Action = plan.Skipped
	} else if decision != plan.Overwrite {
		e.Undecided = true
		d.Findings.Block(e, plan.RemovalIsUndecided(e.Name(), e.Removal))
	}
}

// decideMerged gives a merged entity its action, and asks about each conflict that is open.
func (d *decider) decideMerged(e *plan.Entity) {
	e.Action = e.Intent
	if e.Merged.NothingWritten {
		e.Action = plan.Skipped
	}
	for _, conflict := range e.Merged.Open() {
		e.Undecided = true
		d.Findings.Block(e, plan.MergeConflicts(e.Name(), conflict))
	}
}
