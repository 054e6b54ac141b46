package plan

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Questions is what a matched draft still needs to know of the target.
type Questions struct {
	// Uses asks what refers to each of these rows.
	Uses []*entity.Row
	// Baselines asks how an import last left each of these entities.
	Baselines []*entity.Row
}

// Answers holds the answers to [Questions]. A row that has none is left out.
type Answers struct {
	Uses      map[*entity.Row][]Use
	Baselines map[*entity.Row]Baseline
}

// Use counts the rows that refer to one row by one foreign key.
type Use struct {
	*schema.ForeignKey
	Count int
}

// Questions returns what [Draft.Finish] must be told.
func (d *Draft) Questions() Questions {
	var q Questions
	for _, e := range d.entities {
		if e.Intent == Unchanged || e.Waiting {
			continue
		}
		q.Uses = append(q.Uses, e.left...)
		if e.Intent != Update {
			continue
		}
		if d.undo == nil {
			q.Baselines = append(q.Baselines, e.Before)
		}
		for row := range e.After.Tree() {
			if have := d.nodes[row.N].match; have != nil && (!e.Selected || d.rekeyed(row)) {
				q.Uses = append(q.Uses, have)
			}
		}
	}
	return q
}

// rekeyed reports whether an update changes a column by which others refer to the row.
func (d *Draft) rekeyed(row *entity.Row) bool {
	return len(d.catalog.Of(row).Inbound) > 0 && slices.ContainsFunc(d.changed(row), func(field int) bool { return d.referred(row, field) })
}

// Finish applies the choices, finds the blockers and orders the writes.
func (d *Draft) Finish(a Answers) *Plan {
	for _, e := range d.entities {
		if e.Intent == Update && !e.Waiting {
			e.Drift = drift(e, a.Baselines[e.Before])
			if !e.Selected {
				e.UsedBy = usedBy(e.Before, a.Uses)
			}
		}
	}
	for _, e := range d.entities {
		if e.Selected {
			d.require(e)
		}
	}
	for _, e := range d.entities {
		if !e.needed {
			if e.Unneeded, e.Action = true, Skipped; e.Intent == Unchanged && !e.Waiting {
				e.Action = Unchanged
			}
		}
		if e.mapping == nil {
			d.plan.Entities = append(d.plan.Entities, e)
		}
	}
	d.listMappings()
	d.check(a.Uses)
	if len(d.stopped) == 0 {
		d.schedule()
	}
	d.conclude()
	return d.plan
}

func usedBy(root *entity.Row, uses map[*entity.Row][]Use) int {
	n := 0
	for row := range root.Tree() {
		for _, use := range uses[row] {
			n += use.Count
		}
		for _, ref := range row.Refs {
			if len(uses[ref]) > 0 && ref.Root() == root {
				n--
			}
		}
	}
	return n
}

// require decides an entity, and then all that it needs.
func (d *Draft) require(e *Entity) {
	if e.needed {
		return
	}
	e.needed = true
	d.decide(e)
	if e.After == nil || e.After.Stub || e.Action == Skipped || e.mapping != nil && e.Action != Create {
		return
	}
	for row := range e.After.Tree() {
		for ref, field := range row.Table.Refs {
			if row.Refs[ref] != nil && d.writes(row, field) {
				d.need(e, row.Refs[ref])
			}
		}
	}
}

// need notes that an entity refers to a row, which must therefore be found.
func (d *Draft) need(by *Entity, row *entity.Row) {
	n := &d.nodes[row.N]
	if n.needed {
		return
	}
	n.needed = true
	if n.entity != nil {
		d.require(n.entity)
	}
	if row.Table.Mapped {
		return
	}
	if n.waiting {
		d.raise(by, row, func(int) bool { return false })
	}
	for _, parent := range keyRefs(row) {
		d.need(by, parent)
	}
}

func (d *Draft) decide(e *Entity) {
	if e.mapping != nil {
		d.decideMapped(e)
		return
	}
	decision := e.Choice.Action
	if decision == "" && e.Intent == Update && !e.Waiting {
		decision = d.standingDecision(e)
	}
	switch e.Action = e.Intent; {
	case decision == Skip:
		e.Action = Skipped
	case e.Waiting:
		e.Action, d.stopped = Blocked, append(d.stopped, e)
	case e.Intent != Update || decision == Overwrite:
	case decision == Copy:
		d.block(e, KeyCollision, "%s cannot be copied as “%s”, since this environment already has a different %s. Choose another name.", e.Name(), e.Choice.As, e.Before)
	case e.Drift != nil:
		e.Undecided = true
		d.block(e, UndecidedDrift, "%s was changed here since import %d. Decide whether to overwrite or skip it (--on-drift).", e.Name(), e.Drift.Import)
	default:
		e.Undecided = true
		d.block(e, UndecidedConflict, "%s is a dependency that differs here, where it is used by %s. Decide whether to overwrite, skip or copy it (--on-conflict).",
			e.Name(), entity.Count(e.UsedBy, "row", "rows"))
	}
}

// standingDecision is the choice for all that covers a differing entity, if any.
func (d *Draft) standingDecision(e *Entity) Decision {
	switch c := d.choices; {
	case e.Drift != nil && c.OnDrift != "":
		return c.OnDrift
	case e.Drift != nil && c.OnConflict != Skip:
		return ""
	case c.OnConflict == "" && e.Selected:
		return Overwrite
	default:
		return c.OnConflict
	}
}

func (d *Draft) decideMapped(e *Entity) {
	m := e.mapping
	d.plan.Mappings = append(d.plan.Mappings, m)
	switch {
	case m.Status == Creating && !e.Waiting:
		e.Action = Create
	case m.Status == Creating: // one of its own references is unresolved
		e.Action, d.stopped = Create, append(d.stopped, e)
	case m.Resolved():
		e.Action = Unchanged
	default:
		e.Action, d.stopped = Blocked, append(d.stopped, e)
	}
	if m.Status != Chosen && m.Status != Remembered {
		for _, parent := range keyRefs(m.row) {
			d.need(e, parent)
		}
	}
}

// conclude fixes the actions, and sums the plan up.
func (d *Draft) conclude() {
	p := d.plan
	d.rewire()
	for _, e := range d.entities {
		if e.Drift != nil {
			e.Drift.Both = len(Diff(e.Drift.since.Left, e.After, e.Drift.since.Renames...)) > 0
		}
		if e.Taken() {
			p.Secrets = append(p.Secrets, d.secrets[e]...)
		}
		if e.Written() && e.After != nil {
			d.listRenames(e)
		}
	}
	for _, e := range d.stopped {
		e.Action = Blocked
	}
	counts := map[Action]*int{
		Create: &p.Summary.Create, Update: &p.Summary.Update, Delete: &p.Summary.Delete,
		Unchanged: &p.Summary.Unchanged, Skipped: &p.Summary.Skip, Blocked: &p.Summary.Blocked,
	}
	for _, e := range p.Entities {
		*counts[e.Action]++
	}
	p.Summary.MappedCreated, p.Summary.RowsDeleted = len(p.Created()), len(d.doomed)
	// Consent is left out of the digest, so that it can be given to a plan once seen.
	p.Digest = d.digest()
	if len(d.doomed) > 0 && !d.choices.AllowDeletes {
		d.block(nil, DeletesNeedConsent, "The plan deletes %s. Allow that (--allow-deletes), or skip the entities that lose them.", entity.Count(len(d.doomed), "row", "rows"))
	}
}

// rewire points references at the target's rows wherever those stay as they are,
// so that every key reads as it will once the plan is applied.
func (d *Draft) rewire() {
	for _, row := range d.sourceKeys.rows {
		for i, ref := range row.Refs {
			if n := d.node(ref); n != nil && n.match != nil && (n.entity == nil || !n.entity.Taken()) && ref != row.Owner() {
				row.Refs[i] = n.match
			}
		}
	}
}

func (d *Draft) listRenames(e *Entity) {
	for row := range e.After.Tree() {
		if have := d.nodes[row.N].match; have != nil && slices.ContainsFunc(d.changed(row), row.Table.InKey) {
			d.plan.Renames = append(d.plan.Renames, Rename{row.Table.Name, have.Key(), row.Key(), d.hasher.ID(have), d.hasher.ID(row)})
		}
	}
}
