package undo

import (
	"context"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// step is one later import's part in what stands in an undo's way.
type step struct {
	id, undoes int64
	// write is set in the trail of an entity, and gain in that of a count.
	write Write
	gain  int
}

// steps are those that still stand, oldest first.
type steps []step

// add appends a step, unless it takes the last one back. The two then leave nothing to undo.
func (s *steps) add(next step) {
	if last := len(*s) - 1; last >= 0 && (*s)[last].id == next.undoes {
		*s = (*s)[:last]
		return
	}
	*s = append(*s, next)
}

// entityTrail is what later imports wrote of one entity.
type entityTrail struct {
	// left is the entity as the import that is undone left it.
	left *entity.Row
	by   steps
}

// add notes a write. One that leaves the entity as it was left makes all earlier ones irrelevant.
func (t *entityTrail) add(next step) {
	t.by.add(next)
	if len(plan.Compare(t.left, next.write.After)) == 0 {
		t.by = nil
	}
}

// last returns the entity as the last of those imports left it.
func (t *entityTrail) last() *entity.Row {
	if len(t.by) == 0 {
		return t.left
	}
	return t.by[len(t.by)-1].write.After
}

// renameTrail is the later imports that renamed any of some rows.
type renameTrail struct {
	// ids has every id that those rows are known to have had.
	ids map[plan.Hash]bool
	by  steps
}

// counted is what later imports can add to or take from: a row itself, or one table's references to it.
type counted struct {
	row plan.Hash
	// usedBy is the table in lower case, or empty for the row itself.
	usedBy string
}

// countTrail is the later imports that changed a count.
type countTrail struct{ by steps }

// added returns the imports that raised the count, if they left it higher between them all.
func (t *countTrail) added() steps { return t.moved(1) }

// removed returns those that lowered it, if they left it lower.
func (t *countTrail) removed() steps { return t.moved(-1) }

func (t *countTrail) moved(direction int) steps {
	var moved steps
	total := 0
	for _, s := range t.by {
		total += s.gain * direction
		if s.gain*direction > 0 {
			moved = append(moved, s)
		}
	}
	if total <= 0 {
		return nil
	}
	return moved
}

// trails follows through history what an undo's blockers are about. They are all asked for first, and
// then filled in at once, so that each later record is read once. Rows go by the ids that they had
// when the import that is undone left them.
type trails struct {
	entities map[plan.Hash]*entityTrail
	counts   map[counted]*countTrail
	renamed  []*renameTrail
	// hasher is for what is asked for, while the rules run. The finished plan gives some rows other keys.
	hasher *plan.Hasher
}

// watchEntity follows the entity that has the key of root.
func (t *trails) watchEntity(root, left *entity.Row) *entityTrail {
	id := t.hasher.ID(root)
	if t.entities[id] == nil {
		t.entities[id] = &entityTrail{left: left}
	}
	return t.entities[id]
}

func (t *trails) watchRow(id plan.Hash) *countTrail { return t.watchUses(id, "") }

func (t *trails) watchUses(id plan.Hash, table string) *countTrail {
	what := counted{row: id, usedBy: strings.ToLower(table)}
	if t.counts[what] == nil {
		t.counts[what] = &countTrail{}
	}
	return t.counts[what]
}

// watchRenames follows some rows, and those in their keys.
func (t *trails) watchRenames(rows ...*entity.Row) *renameTrail {
	trail := &renameTrail{ids: map[plan.Hash]bool{}}
	for len(rows) > 0 {
		var inKeys []*entity.Row
		for _, row := range rows {
			if row == nil || trail.ids[t.hasher.ID(row)] {
				continue
			}
			trail.ids[t.hasher.ID(row)] = true
			for edge := range row.KeyEdges() {
				inKeys = append(inKeys, edge.To)
			}
		}
		rows = inKeys
	}
	t.renamed = append(t.renamed, trail)
	return trail
}

// follow fills the trails in from the imports after one.
func (t *trails) follow(ctx context.Context, history History, undone int64) error {
	for later, err := range history.ImportsAfter(ctx, undone) {
		if err != nil {
			return err
		}
		before := plan.NewHasher(history.RenamedBetween(undone, later.ID-1)...)
		after := plan.NewHasher(history.RenamedBetween(undone, later.ID)...)
		gains := map[*countTrail]int{}
		for _, write := range later.Writes {
			id := after.ID(write.After)
			if write.Before != nil {
				id = before.ID(write.Before)
			}
			if trail := t.entities[id]; trail != nil {
				trail.add(step{id: later.ID, undoes: later.Undoes, write: write})
			}
			t.count(gains, write.Before, before, -1)
			t.count(gains, write.After, after, 1)
		}
		for trail, gain := range gains {
			if gain != 0 {
				trail.by.add(step{id: later.ID, undoes: later.Undoes, gain: gain})
			}
		}
		t.followRenames(later, history.RenamedBetween(later.ID-1, later.ID))
	}
	return nil
}

// count adds the rows and references of one version of an entity to the gains.
func (t *trails) count(gains map[*countTrail]int, root *entity.Row, hasher *plan.Hasher, each int) {
	if len(t.counts) == 0 {
		return
	}
	for row := range root.Tree() {
		if trail := t.counts[counted{row: hasher.ID(row)}]; trail != nil {
			gains[trail] += each
		}
		for edge := range row.Edges() {
			use := counted{row: hasher.ID(edge.To), usedBy: strings.ToLower(row.Table.Name)}
			if trail := t.counts[use]; trail != nil {
				gains[trail] += each
			}
		}
	}
}

func (t *trails) followRenames(later LaterImport, renames []plan.Rename) {
	for _, trail := range t.renamed {
		var ids []plan.Hash
		for _, r := range renames {
			if trail.ids[r.FromID] || trail.ids[r.ToID] {
				ids = append(ids, r.FromID, r.ToID)
			}
		}
		for _, id := range ids {
			trail.ids[id] = true
		}
		if len(ids) > 0 {
			trail.by.add(step{id: later.ID, undoes: later.Undoes})
		}
	}
}
