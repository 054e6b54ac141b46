package decide

import (
	"cmp"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// mappedEntity returns the entity of a mapped row. A row that the source only refers to gets one
// here, since it too must be resolved.
func (d *decider) mappedEntity(row *entity.Row) *plan.Entity {
	if d.entityOf[row.N] == nil {
		mapping := d.matches.MappingOf[row]
		d.entityOf[row.N] = &plan.Entity{
			Difference: &plan.Difference{Table: mapping.Table, Key: mapping.From, Incoming: row, Mapping: mapping},
			Unneeded:   true,
		}
	}
	return d.entityOf[row.N]
}

// keepsAway reports whether an entity is a mapped one that was removed here by hand, while drift is
// skipped. That it was selected is then no reason to create it.
func (d *decider) keepsAway(e *plan.Entity) bool {
	return e.Mapping != nil && e.Drift != nil && d.choices.OnDrift == plan.Skip
}

// lostItsParent reports whether an entity is a mapped one that has no match, under a row that was removed
// here by hand, while drift is skipped. No choice can skip a mapped row, so it stays away with that parent.
func (d *decider) lostItsParent(e *plan.Entity) bool {
	if e.Mapping == nil || d.choices.OnDrift != plan.Skip {
		return false
	}
	choice := d.choices.MappingOf[e.Incoming]
	askedFor := choice.Create || choice.To != nil && !choice.Remembered
	return !askedFor && d.matches.IsNew(e.Incoming) && d.isUnderRemovedRow(e.Incoming)
}

func (d *decider) isUnderRemovedRow(row *entity.Row) bool {
	for edge := range row.KeyEdges() {
		if !d.matches.IsNew(edge.To) {
			continue
		}
		parent := d.EntityOf(edge.To)
		staysRemoved := parent != nil && parent.Drift != nil && parent.Drift.Removed && parent.Choice != plan.Overwrite
		if staysRemoved || d.isUnderRemovedRow(edge.To) {
			return true
		}
	}
	return false
}

// decideMapped gives a mapped entity its action, which is never to overwrite it.
func (d *decider) decideMapped(e *plan.Entity) {
	d.Mapped = append(d.Mapped, e)
	switch {
	case d.keepsAway(e):
		e.Action = plan.Blocked
		d.Findings.Block(e, plan.RemovedMappedRowIsNeeded(e.Name(), e.Drift.Import))
	case e.Mapping.Status == plan.Creating:
		e.Action = plan.Create
		if e.Waiting {
			// One of its own references is unresolved.
			d.Findings.Stop(e)
		}
	case e.Mapping.Resolved():
		e.Action = plan.Unchanged
	default:
		e.Action = plan.Blocked
		d.Findings.Stop(e)
	}
	// A row that the user has named is found without its parents.
	if !e.Mapping.Status.NamedByUser() {
		d.requireParents(e, e.Incoming)
	}
}

// findNamedParents follows the keys of the needed mapped rows.
func (d *decider) findNamedParents() {
	seen := map[*entity.Row]bool{}
	var rows []*entity.Row
	for _, e := range d.Mapped {
		seen[e.Incoming] = true
		rows = append(rows, e.Incoming)
	}
	for next := 0; next < len(rows); next++ {
		for edge := range rows[next].KeyEdges() {
			if edge.To == nil || seen[edge.To] {
				continue
			}
			seen[edge.To] = true
			rows = append(rows, edge.To)
			if mapping := d.matches.MappingOf[edge.To]; mapping != nil && mapping.Status.NamedByUser() {
				d.NamedParents = append(d.NamedParents, mapping)
			}
		}
	}
}

// askAboutMappings orders the needed mapped rows, and blocks those that are not resolved.
func (d *decider) askAboutMappings() {
	d.sortMapped()
	for _, e := range d.Mapped {
		if e.Mapping.Resolved() {
			continue
		}
		for _, problem := range d.matches.Problems.Of(e.Incoming) {
			// What is wrong with the row's values matters only once the user asks to create it.
			aboutValues := problem.Kind == plan.ValueDoesNotFit || problem.Kind == plan.ColumnMismatch
			if !aboutValues || d.matches.Unmatchable[e.Incoming] {
				d.Findings.Block(e, problem.Blocker)
			}
		}
	}
	// Mappings come first, since the other blockers may follow from them.
	rank := func(b plan.Blocker) int {
		if b.Kind == plan.UnresolvedMapping {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(d.Findings.Blockers, func(a, b plan.Blocker) int { return cmp.Compare(rank(a), rank(b)) })
}

// sortMapped puts parents' tables before their children's, and each table in the order of its keys.
func (d *decider) sortMapped() {
	rank := map[*entity.Table]int{}
	for i, table := range d.matches.Catalog.InKeyOrder() {
		rank[table.Table] = i
	}
	slices.SortFunc(d.Mapped, func(a, b *plan.Entity) int {
		one, other := a.Incoming, b.Incoming
		if one.Table != other.Table {
			return cmp.Compare(rank[one.Table], rank[other.Table])
		}
		return entity.Compare(d.matches.Source[one.N], d.matches.Source[other.N])
	})
}
