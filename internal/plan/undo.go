package plan

import (
	"fmt"
	"slices"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/entity"
)

// Undo turns a plan into the reverse of an import. The plan's source is then the
// entities as they were before it.
type Undo struct {
	Import int64
	// After holds the entities as the import left them; those it changed are selected.
	After   *bundle.Content
	Renames []Rename
}

// undoing is the state of one plan of an undo.
type undoing struct {
	*Undo
	restored map[Hash]*entity.Entity // by the id that each had before
	created  []*entity.Row
	skipped  []EntityChoice
	changed  []*Entity
}

func (d *Draft) beginUndo() error {
	u := d.undo
	d.choices.Mappings = slices.Clone(d.choices.Mappings)
	for _, r := range u.Renames {
		d.choices.Mappings = append(d.choices.Mappings, MappingChoice{Table: r.Table, From: r.From, To: r.To})
	}
	existed, was := map[Hash]bool{}, NewHasher(u.Renames...)
	for _, e := range d.source.Entities {
		existed[d.hasher.ID(e.Row)] = true
	}
	u.restored = map[Hash]*entity.Entity{}
	for _, e := range u.After.Entities {
		switch id := was.ID(e.Row); {
		case !e.Selected:
		case existed[id]:
			u.restored[id] = &e
		case e.Table.Mapped:
			d.plan.Notes = append(d.plan.Notes, fmt.Sprintf("%s was created by import %d and stays, as every mapped row does.", e.Row, u.Import))
		default:
			u.created = append(u.created, e.Row)
		}
	}
	d.plan.Notes = append(d.plan.Notes, "History keeps no secrets, so none is restored: an existing row keeps the ones that it has now.")
	// These rows are wanted only so that the target is searched for their keys.
	return d.conform(u.After)
}

// choose takes a choice that skips one of the entities to remove.
func (u *undoing) choose(c *catalog.Catalog, choice EntityChoice) bool {
	t := c.Table(choice.Table)
	ours := t != nil && choice.Action == Skip && slices.ContainsFunc(u.created, func(row *entity.Row) bool {
		return sameRow(row.Table.Name, row.Key(), t.Name, choice.Key)
	})
	if ours {
		choice.Table = t.Name
		u.skipped = append(u.skipped, choice)
	}
	return ours
}

func (d *Draft) matchUndo() {
	u := d.undo
	for _, e := range d.entities {
		left := u.restored[d.hasher.ID(d.source.Set.Rows[e.After.N])]
		asLeft := left == nil && e.Before == nil || left != nil && e.Before != nil && len(Diff(left.Row, e.Before)) == 0
		if !asLeft && e.Intent != Unchanged {
			u.changed = append(u.changed, e)
		}
	}
	roots := map[Hash][]*entity.Row{}
	for _, row := range d.have.Rows {
		if !row.Stub && row.Owner() == nil {
			roots[d.hasher.ID(row)] = append(roots[d.hasher.ID(row)], row)
		}
	}
	for _, left := range u.created {
		e := &Entity{Table: left.Table.Name, Key: left.Key(), Selected: true, Intent: Unchanged}
		if found := roots[d.hasher.ID(left)]; len(found) > 0 {
			e.Intent, e.Before, e.left = Delete, found[0], slices.Collect(found[0].Tree())
			if len(found) > 1 || len(Diff(left, e.Before)) > 0 {
				u.changed = append(u.changed, e)
			}
		} else {
			u.changed = append(u.changed, e)
		}
		for _, choice := range u.skipped {
			if sameRow(e.Table, e.Key, choice.Table, choice.Key) {
				e.Choice = choice
			}
		}
		d.entities = append(d.entities, e)
	}
}

// WithOldIDs returns the wanted rows that an undo would give their old ids. The
// target must be searched for whatever has those now.
func (d *Draft) WithOldIDs() (rows []*entity.Row) {
	for _, row := range d.sourceKeys.rows {
		if d.undo == nil {
			break
		}
		t := d.catalog.Of(row)
		if !row.Stub && !slices.ContainsFunc(t.Identity, func(at int) bool { return at < len(t.Fields) || row.Values.At(at).IsAbsent() }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// renamedSince reports whether a later import has renamed a row of an entity, or
// one that it refers to. Its key may then stand for another row than it did.
func (d *Draft) renamedSince(e *Entity, later *Hasher) bool {
	moved := func(row *entity.Row) bool { return later.ID(row) != d.hasher.ID(row) }
	var rows []*entity.Row
	if e.Before != nil {
		rows = slices.AppendSeq(rows, e.Before.Tree())
	}
	if e.After != nil {
		rows = slices.AppendSeq(rows, e.After.Tree())
	}
	return slices.ContainsFunc(rows, func(row *entity.Row) bool { return moved(row) || slices.ContainsFunc(row.Refs, moved) })
}

func (d *Draft) checkUndo() {
	later := NewHasher(d.earlier...)
	for _, e := range d.entities {
		if len(d.earlier) > 0 && e.Action != Skipped && d.renamedSince(e, later) {
			d.block(e, ChangedSince, "%s has or uses a row that an import after %d renamed. Undo that import first, or skip this entity.", e.Name(), d.undo.Import)
		}
	}
	for _, pair := range d.displaced {
		if e := d.nodes[pair[0].N].entity; e.Written() && d.doomed[pair[1]] == nil {
			d.block(e, ChangedSince, "%s cannot get its old name back, since another row has it now. Remove that row, or skip this entity.", d.name(pair[0]))
		}
	}
	for _, e := range d.undo.changed {
		switch {
		case e.Action == Skipped:
		case e.Before == nil:
			d.block(e, ChangedSince, "%s was renamed or removed since import %d. Undo the later change first, or skip this entity.", e.Name(), d.undo.Import)
		default:
			d.block(e, ChangedSince, "%s has changed since import %d. Undo the later change first, or skip this entity.", e.Name(), d.undo.Import)
		}
	}
	restored := map[string]*entity.Row{}
	place := func(row *entity.Row) string { return row.Table.Name + " " + d.catalog.Of(row).Locate(row) }
	for _, row := range d.WithOldIDs() {
		if n := d.nodes[row.N]; n.match == nil && n.entity.Written() {
			restored[place(row)] = row
		}
	}
	for _, have := range d.have.Rows {
		if len(restored) == 0 || have.Stub || d.doomed[have] != nil {
			continue
		}
		if row := restored[place(have)]; row != nil {
			d.block(d.nodes[row.N].entity, ChangedSince, "%s cannot get its old %s back, since %s has it now. Skip this entity, and import its earlier version from a bundle.",
				d.name(row), d.catalog.Of(row).Locate(row), have)
		}
	}
}
