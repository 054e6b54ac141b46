// Package merge is the planner's stage that joins what was changed here with what the source has changed, row by
// row and column by column, against the base that the last import left.
//
// Its outcome is another incoming version of each entity, which the later stages take as they would the source's.
package merge

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/match"
)

// Result is the merges of one plan. [Result.Replace] puts them in the place of the source's versions.
type Result struct {
	entities []*entityMerge
}

// IsEmpty reports whether nothing is merged.
func (r *Result) IsEmpty() bool { return len(r.entities) == 0 }

// IsAskedFor reports whether the choices say to merge an entity, provided that it has a base.
func IsAskedFor(d *plan.Difference, choices conform.Choices) bool {
	switch choice := choices.DecisionOf[d.Source].Action; {
	case choice == plan.Merge:
		return true
	case d.Drift == nil || choices.OnDrift != plan.Merge:
		return false
	case choice == plan.Copy:
		// That choice says what the copy is called, and nothing of its having been removed by hand.
		return d.Drift.Removed
	default:
		// An entity with another identity may be another one, which only a choice of its own can deny.
		return choice == "" && d.OtherIdentity == nil
	}
}

// Entities merges those that the choices ask for, that differ and that have a base.
func Entities(differences []*plan.Difference, choices conform.Choices, matches *match.Result) *Result {
	r := &Result{}
	for _, d := range differences {
		isEntityHere := d.Here == nil || d.Here.Owner() == nil
		if d.Mapping != nil || d.Waiting || !isEntityHere || d.MergeBase() == nil || !IsAskedFor(d, choices) {
			continue
		}
		m := newEntityMerge(d, choices.DecisionOf[d.Source].Take, matches)
		m.resolve()
		r.entities = append(r.entities, m)
	}
	return r
}

// Removal merges an entity that the source lacks, which comes down to whether it was changed here.
// It returns nil if no base is known.
func Removal(d *plan.Difference, choice plan.EntityChoice) *plan.Merged {
	base := d.MergeBase()
	if base == nil || d.Drift == nil {
		return nil
	}
	conflict := plan.Conflict{
		Kind:    plan.RemovedInBundle,
		Take:    plan.Take{Table: d.Table, Key: d.Key},
		Base:    []*entity.Row{base.Root},
		Here:    []*entity.Row{d.Here},
		Renames: base.Renames,
	}
	conflict.Side = sideTaken(choice.Take, conflict.Take)
	return &plan.Merged{
		Base:           base.Import,
		Conflicts:      []plan.Conflict{conflict},
		NothingWritten: conflict.Side == plan.Here,
	}
}

// sideTaken returns the side that a choice takes in a conflict, or else in its whole row.
func sideTaken(takes []plan.Take, conflict plan.Take) plan.Side {
	var ofRow plan.Side
	wholeRow := plan.Take{Table: conflict.Table, Key: conflict.Key}
	for _, take := range takes {
		if take.IsAbout(conflict) {
			return take.Side
		}
		if take.IsAbout(wholeRow) {
			ofRow = take.Side
		}
	}
	return ofRow
}

// Attach gives the differences of the merged entities their merges, with the base and the drift that those had.
// It changes the differences, which were made for one plan.
func (r *Result) Attach(differences []*plan.Difference) {
	if r == nil {
		return
	}
	byRoot := map[*entity.Row]*entityMerge{}
	for _, m := range r.entities {
		byRoot[m.Incoming] = m
	}
	for _, d := range differences {
		if m := byRoot[d.Incoming]; m != nil {
			d.Merged, d.Base, d.Drift = m.merged, m.Base, m.Drift
		}
	}
}
