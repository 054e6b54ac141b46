package plan

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

// check finds the blockers of the decided entities.
func (d *Draft) check(uses map[*entity.Row][]Use) {
	for _, m := range d.plan.Mappings {
		if !m.Resolved() {
			d.raiseOnly(m.Entity, m.row, UnresolvedMapping, AmbiguousKey)
		}
	}
	// A mapping comes first, since what else blocks may follow from it.
	slices.SortStableFunc(d.plan.Blockers, func(a, b Blocker) int { return rank(a) - rank(b) })
	d.doom()
	rewritten := map[*entity.Row]bool{}
	for _, e := range d.entities {
		rewritten[e.Before] = rewritten[e.Before] || e.Written()
	}
	for _, e := range d.entities {
		if e.After == nil || !e.needed || e.Action == Skipped || e.mapping != nil && e.Action != Create {
			continue
		}
		for row := range e.After.Tree() {
			d.checkRow(e, row, rewritten)
		}
	}
	for _, pair := range d.collisions {
		one, other := d.nodes[pair[0].N].entity, d.nodes[pair[1].N].entity
		if one.Taken() && other.Taken() {
			d.stopped = append(d.stopped, one)
			d.block(other, KeyCollision, "%s and %s land on one key here. Skip or copy one of them, or map their parents apart.", d.name(pair[0]), d.name(pair[1]))
		}
	}
	d.checkUses(uses)
	if d.undo != nil {
		d.checkUndo()
	}
}

func rank(b Blocker) int {
	if b.Kind == UnresolvedMapping {
		return 0
	}
	return 1
}

// raiseOnly raises the flaws that keep a row from being found, and drops the rest.
func (d *Draft) raiseOnly(e *Entity, row *entity.Row, kinds ...BlockerKind) {
	d.flaws[row] = slices.DeleteFunc(d.flaws[row], func(f flaw) bool { return !slices.Contains(kinds, f.kind) })
	d.raise(e, row, func(int) bool { return false })
}

// doom marks the rows to delete: those that an overwritten entity lacks, unless
// another entity takes them over.
func (d *Draft) doom() {
	clear(d.marks)
	for _, e := range d.entities {
		if !e.Written() || e.After == nil {
			continue
		}
		for row := range e.After.Tree() {
			if have := d.nodes[row.N].match; have != nil {
				d.marks[have.N] = e
			}
		}
	}
	for _, e := range d.entities {
		for _, row := range e.left {
			if e.Written() && !e.Undecided && d.marks[row.N] == nil {
				d.doomed[row] = e
			}
		}
	}
}

func (d *Draft) checkRow(e *Entity, row *entity.Row, rewritten map[*entity.Row]bool) {
	n := d.nodes[row.N]
	if len(d.flaws) > 0 {
		d.raise(e, row, func(field int) bool { return !n.waiting && d.writes(row, field) && !row.Values.At(field).IsAbsent() })
	}
	if !e.Written() || e.Waiting {
		return
	}
	switch {
	case n.match == nil:
		d.checkColumns(e, row)
	case (row.Owner() == nil) != (n.match.Owner() == nil):
		d.block(e, OtherOwner, "%s has an owner on one side and none on the other. Make the two agree by hand, or skip the entity.", d.name(row))
	case n.match.Root() != e.Before && e.Choice.Action == Copy:
		d.block(e, KeyCollision, "%s cannot be copied, since the key of its row %s would stay the same. Overwrite or skip it.", e.Name(), d.name(row))
	case n.match.Root() != e.Before && !rewritten[n.match.Root()]:
		d.block(e, OtherOwner, "%s is part of %s here, which this import does not overwrite. Import that too, or skip %s.", d.name(row), n.match.Root(), e.Name())
	}
	d.checkSharedColumns(e, row)
	for i, ref := range row.Refs {
		if ref == nil || !d.writes(row, row.Table.Refs[i]) {
			continue
		}
		switch to := d.nodes[ref.N]; {
		case to.match != nil && d.doomed[to.match] != nil:
			d.block(e, MissingReference, "%s refers to %s, which this import deletes. Skip one of the two entities.", e.Name(), to.match)
		case to.match != nil:
		case ref.Stub:
			d.block(e, MissingReference, "%s refers to %s, which is in neither the bundle nor this environment. Export it too, or create it here first.", e.Name(), d.name(ref))
		case to.entity.Action == Skipped || to.entity.Action == Unchanged:
			d.block(e, MissingReference, "%s refers to %s, which is not in this environment, and %s is left as it is. Import that too, or skip this.", e.Name(), d.name(ref), to.entity.Name())
		}
	}
}

// edge names the references to one row by one foreign key.
type edge struct {
	to          *entity.Row
	first, last *schema.Column
}

func edgeOf(to *entity.Row, fk *schema.ForeignKey) edge {
	return edge{to, fk.Columns[0], fk.Columns[len(fk.Columns)-1]}
}

// checkUses blocks a delete, or a change of a stored key, that would cascade or dangle.
func (d *Draft) checkUses(uses map[*entity.Row][]Use) {
	if len(uses) == 0 {
		return
	}
	leaving := map[edge]int{}
	leave := func(have *entity.Row, field int) {
		if have.Table.Fields[field].To != nil && len(uses[have.Ref(field)]) > 0 {
			leaving[edgeOf(have.Ref(field), d.catalog.Of(have).Link(field).ForeignKey)]++
		}
	}
	for have := range d.doomed {
		for _, field := range have.Table.Refs {
			leave(have, field)
		}
	}
	d.eachWritten(func(_ *Entity, row, have *entity.Row) {
		if have != nil {
			for _, field := range d.changed(row) {
				leave(have, field)
			}
		}
	})
	stillUsed := func(e *Entity, have *entity.Row, what string, counts func(Use) bool) {
		for _, use := range uses[have] {
			if n := use.Count - leaving[edgeOf(have, use.ForeignKey)]; n > 0 && counts(use) {
				d.block(e, StillReferenced, "%s cannot be %s, since it is still used by %s in %s. Remove or change those first, or skip %s.", have, what, entity.Count(n, "row", "rows"), use.From.Label(), e.Name())
			}
		}
	}
	for _, e := range d.entities {
		for _, have := range e.left {
			if d.doomed[have] == e {
				stillUsed(e, have, "deleted", func(Use) bool { return true })
			}
		}
	}
	d.eachWritten(func(e *Entity, row, have *entity.Row) {
		if len(uses[have]) == 0 {
			return
		}
		t := d.catalog.Of(row)
		for _, field := range d.changed(row) {
			stillUsed(e, have, "given another "+t.Fields[field].Name, func(use Use) bool {
				return slices.ContainsFunc(t.Columns(t.ColumnsOf(field)), func(c *schema.Column) bool { return slices.Contains(use.ToColumns, c) })
			})
		}
	})
}

// eachWritten visits the rows of the entities that are created or overwritten,
// each with its match or nil.
func (d *Draft) eachWritten(visit func(e *Entity, row, have *entity.Row)) {
	for _, e := range d.entities {
		if e.Written() && e.After != nil && !e.Undecided {
			for row := range e.After.Tree() {
				visit(e, row, d.nodes[row.N].match)
			}
		}
	}
}
