// Package diff is the planner's stage that compares the three versions of each entity: the
// incoming one, the one here in the target, and the base that the last import left.
package diff

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// Entities compares each incoming entity with the target's. The entities that should go come last.
func Entities(incoming []entity.Entity, matches *match.Result) []*plan.Difference {
	differences := make([]*plan.Difference, 0, len(incoming)+len(matches.Removals))
	c := comparer{Result: matches}
	for _, e := range incoming {
		differences = append(differences, c.compare(e))
	}
	for _, removal := range matches.Removals {
		differences = append(differences, c.ofRemoval(removal))
	}
	return differences
}

// comparer is the state of one run of the stage.
type comparer struct {
	*match.Result
	// matchedBy has, at the position of a target's row, the last entity that had a row for it.
	matchedBy []*plan.Difference
	keys      entity.KeyCache
}

func (c *comparer) compare(e entity.Entity) *plan.Difference {
	d := &plan.Difference{
		Table:    e.Table.Name,
		Key:      c.keys.Of(c.Source[e.N]),
		Selected: e.Selected,
		Source:   c.Source[e.N],
		Incoming: e.Row,
		Here:     c.Match(e.Row),
		Intent:   plan.Unchanged,
		Mapping:  c.MappingOf[e.Row],
	}
	if e.Table.Mapped && d.Here != nil {
		// A mapped entity belongs to its environment, so it is never overwritten.
		return d
	}
	differs := false
	for row := range e.Tree() {
		d.Waiting = d.Waiting || c.waits(row)
		here := c.Match(row)
		if here != nil && !c.Displaced[row] {
			c.markMatched(here, d)
		}
		if here != nil && d.OtherIdentity == nil && !c.Renamed[here] && c.HasOtherIdentity(row, here) {
			d.OtherIdentity = here
		}
		differs = differs || here == nil || c.Displaced[row] || len(c.ChangedFields(row)) > 0
	}
	for here := range d.Here.Tree() {
		if int(here.N) >= len(c.matchedBy) || c.matchedBy[here.N] != d {
			d.Dropped = append(d.Dropped, here)
		}
	}
	switch {
	case d.Here == nil:
		d.Intent = plan.Create
	case differs || len(d.Dropped) > 0:
		d.Intent = plan.Update
	}
	return d
}

func (c *comparer) markMatched(here *entity.Row, d *plan.Difference) {
	if missing := int(here.N) + 1 - len(c.matchedBy); missing > 0 {
		c.matchedBy = append(c.matchedBy, make([]*plan.Difference, missing)...)
	}
	c.matchedBy[here.N] = d
}

// waits reports whether a row, or one that a written reference leads to, is not matched yet.
func (c *comparer) waits(row *entity.Row) bool {
	for edge := range row.Edges() {
		if edge.To != nil && c.Waiting(edge.To) && c.Writes(row, edge.Field) {
			return true
		}
	}
	return c.Waiting(row)
}

func (c *comparer) ofRemoval(removal match.Removal) *plan.Difference {
	d := &plan.Difference{
		Table:    removal.Source.Table.Name,
		Key:      c.keys.Of(removal.Source),
		Selected: true,
		Source:   removal.Source,
		Intent:   plan.Unchanged,
	}
	if len(removal.Here) > 0 {
		d.Here = removal.Here[0]
		d.Intent = plan.Delete
		d.Dropped = slices.Collect(d.Here.Tree())
	}
	return d
}

// RowsWhoseUsesMatter returns the target's rows of which later stages must know what refers to
// them: those that may be deleted, those whose referred value changes, and those of a differing
// dependency.
func RowsWhoseUsesMatter(differences []*plan.Difference, matches *match.Result) []*entity.Row {
	var rows []*entity.Row
	for _, d := range differences {
		if d.Waiting {
			continue
		}
		rows = append(rows, d.Dropped...)
		if d.Intent != plan.Update {
			continue
		}
		for row := range d.Incoming.Tree() {
			here := matches.Match(row)
			if here != nil && (!d.Selected || matches.ChangesReferredField(row)) {
				rows = append(rows, here)
			}
		}
	}
	return rows
}
