package decide

import (
	"transport/internal/entity"
	"transport/internal/plan"
)

// findDeletes finds the rows to delete: those that a written entity drops, unless another takes them over.
func (d *decider) findDeletes() {
	d.Moved = d.findMoves()
	dropped := 0
	for _, e := range d.Entities {
		dropped += len(e.Dropped)
	}
	d.DeletedBy = make(map[*entity.Row]*plan.Entity, dropped)
	d.Overwritten = map[*entity.Row]bool{}
	for _, e := range d.Entities {
		if !e.Written() || e.Here == nil {
			continue
		}
		d.Overwritten[e.Here] = true
		for _, row := range e.Dropped {
			if !e.Undecided && !d.Moved[row] {
				d.DeletedBy[row] = e
			}
		}
	}
	// Two entities that collide drop the same rows, and each row is deleted only once.
	for _, e := range d.Entities {
		for _, row := range e.Dropped {
			if d.DeletedBy[row] == e {
				e.Deleted = append(e.Deleted, row)
			}
		}
	}
}

// findMoves returns the dropped rows that a written entity has a row for.
func (d *decider) findMoves() map[*entity.Row]bool {
	moved := map[*entity.Row]bool{}
	if len(d.matches.Incoming) == 0 {
		return moved
	}
	dropped := map[*entity.Row]bool{}
	for _, e := range d.Entities {
		for _, row := range e.Dropped {
			dropped[row] = true
		}
	}
	for _, e := range d.Entities {
		if len(dropped) == 0 || !e.Written() {
			continue
		}
		for row := range e.Incoming.Tree() {
			if here := d.matches.Match(row); dropped[here] && !d.matches.Displaced[row] {
				moved[here] = true
			}
		}
	}
	return moved
}
