package conformance

import (
	"slices"

	"transport/internal/api"
	"transport/test/kit"
)

// mergeOracle knows each row by its stamp, which the engine cannot see. It judges the rows of which any reading of
// keys, identities and places must say the same.
type mergeOracle struct {
	*syncHistory
	run *wordRun
	// there is the source, with its sites under their names here.
	there wordRows
	// twinOf gives the stamp here of a source's row that was in step.
	twinOf map[string]string
}

func newMergeOracle(h *syncHistory, r *wordRun) mergeOracle {
	o := mergeOracle{syncHistory: h, run: r, there: r.there.withSouthAsWorks(), twinOf: map[string]string{}}
	agreed := h.agreedThere.withSouthAsWorks()
	for _, row := range agreed.visible() {
		if twin := h.agreedHere.named(row.table.name, agreed.name(row)); twin != nil {
			o.twinOf[row.stamp()] = twin.stamp()
		}
	}
	return o
}

// versions is one row as it was in step, as each side had it before the merge, and as the merge left it.
type versions struct{ base, here, there, after *wordRow }

func (o mergeOracle) versionsOf(stamp string) versions {
	return versions{
		base:  o.agreedHere.visible().stamped(stamp),
		here:  o.run.before.visible().stamped(stamp),
		there: o.there.visible().first(func(r *wordRow) bool { return o.twinOf[r.stamp()] == stamp }),
		after: o.run.after.visible().stamped(stamp),
	}
}

// hasKeptItsName reports whether a row is on both sides under the key and the identity that it had. A list's row has
// kept its name if no row of its list has come, gone or moved, and at most itself was changed.
func (o mergeOracle) hasKeptItsName(v versions) bool {
	if v.base == nil || v.here == nil || v.there == nil {
		return false
	}
	name := o.agreedHere.name(v.base)
	if o.run.before.name(v.here) != name || o.there.name(v.there) != name {
		return false
	}
	if v.here.identity() != v.base.identity() || v.there.identity() != v.base.identity() {
		return false
	}
	for _, parent := range o.agreedHere.referred(v.base, slices.Concat(v.base.table.key, v.base.table.owners)...) {
		if parent.table.name != "site" && !o.hasKeptItsName(o.versionsOf(parent.stamp())) {
			return false
		}
	}
	return v.base.table.list == "" || o.listIsCalm(v.base)
}

func (o mergeOracle) listIsCalm(row *wordRow) bool {
	owner := o.versionsOf(o.agreedHere.owner(row).stamp())
	list := o.agreedHere.listOf(owner.base, row.table)
	here, there := o.run.before.listOf(owner.here, row.table), o.there.listOf(owner.there, row.table)
	if len(here) != len(list) || len(there) != len(list) {
		return false
	}
	for i, sibling := range list {
		v := o.versionsOf(sibling.stamp())
		if v.here != here[i] || v.there != there[i] || sibling != row && o.isEdited(v) {
			return false
		}
		// An edit that makes two rows alike may be read as a move.
		own := o.versionsOf(row.stamp())
		if sibling != row && (sibling.looksLike(own.here) || v.there.looksLike(own.there)) {
			return false
		}
	}
	return true
}

func (o mergeOracle) isEdited(v versions) bool {
	return slices.ContainsFunc(v.base.table.columns, func(c wordColumn) bool {
		base := o.cell(o.agreedHere, v.base, c)
		return v.base.isCompared(c) && (o.cell(o.run.before, v.here, c) != base || o.cell(o.there, v.there, c) != base)
	})
}

// cell spells a value with a name in place of each id.
func (o mergeOracle) cell(rows wordRows, row *wordRow, c wordColumn) string {
	return row.rewritten(c, func(link wordLink) string { return rows.name(rows.find(link.table, link.id)) })
}

// refersToCalmRows reports whether each version of a value leads only to rows that have kept their names.
func (o mergeOracle) refersToCalmRows(v versions, c wordColumn) bool {
	referred := slices.Concat(o.agreedHere.referred(v.base, c.name), o.run.before.referred(v.here, c.name),
		o.there.referred(v.there, c.name))
	return !slices.ContainsFunc(referred, func(to *wordRow) bool {
		stamp := to.stamp()
		if slices.Contains(o.there, to) {
			stamp = o.twinOf[stamp]
		}
		return to.table.name != "site" && !o.hasKeptItsName(o.versionsOf(stamp))
	})
}

// conflictsOf returns those that the plan had in the entity of a row that was in step.
func (o mergeOracle) conflictsOf(base *wordRow) []api.Conflict {
	root := o.agreedHere.root(base)
	for _, e := range o.run.plan.Entities {
		if e.Merge != nil && e.Table == root.table.name && e.KeyHere().String() == o.agreedHere.name(root) {
			return e.Merge.Conflicts
		}
	}
	return nil
}

func (o mergeOracle) check() {
	for _, base := range o.agreedHere.visible() {
		v := o.versionsOf(base.stamp())
		if base.table.name == "site" || !o.hasKeptItsName(v) {
			continue
		}
		conflicts := o.conflictsOf(base)
		if slices.ContainsFunc(conflicts, func(c api.Conflict) bool { return c.Column == "" }) {
			// A side that is taken for a whole row or list rightly loses the other's changes in it.
			continue
		}
		if v.after == nil {
			o.t.Fatalf("the merge has lost %s", base)
		}
		o.checkValues(v, conflicts)
		o.checkParts(v)
	}
}

func (o mergeOracle) checkValues(v versions, conflicts []api.Conflict) {
	for _, c := range v.base.table.columns {
		isCompared := v.base.isCompared(c) && v.here.isCompared(c) && v.there.isCompared(c) && v.after.isCompared(c)
		if !isCompared || !o.refersToCalmRows(v, c) {
			continue
		}
		base := o.cell(o.agreedHere, v.base, c)
		here, there := o.cell(o.run.before, v.here, c), o.cell(o.there, v.there, c)
		want := here
		switch {
		case here == there:
		case here == base:
			want = there
			o.seen["value taken from the bundle"]++
		case there == base:
			o.seen["value kept from here"]++
		default:
			isAsked := slices.ContainsFunc(conflicts, func(asked api.Conflict) bool {
				return asked.Table == v.base.table.name && asked.Column == c.name
			})
			kit.Equal(o.t, "a conflict is raised in "+c.name+" of "+v.base.String(), isAsked, true)
			continue
		}
		kit.Equal(o.t, "the merged "+c.name+" of "+v.after.String(), o.cell(o.run.after, v.after, c), want)
	}
}

// checkParts judges the rows that one side has added to an owner or removed from it, where the other has left that
// owner's rows of the table alone.
func (o mergeOracle) checkParts(owner versions) {
	for _, t := range wordTables {
		partsOf := func(rows wordRows, row *wordRow) (parts []string) {
			isPart := func(r *wordRow) bool { return rows.owner(r) == row }
			for _, part := range rows.visible().in(t.name).where(isPart) {
				parts = append(parts, rows.name(part))
			}
			return slices.Sorted(slices.Values(parts))
		}
		base, here := partsOf(o.agreedHere, owner.base), partsOf(o.run.before, owner.here)
		there, after := partsOf(o.there, owner.there), partsOf(o.run.after, owner.after)
		switch {
		case o.haveSameParts(o.there, owner.there, owner.base, t):
			kit.Same(o.t, "the "+t.name+" rows of "+owner.after.String(), after, here)
			o.seen["row kept from here"] += max(len(here)-len(base), 0)
			o.seen["row stays removed"] += max(len(base)-len(here), 0)
		case o.haveSameParts(o.run.before, owner.here, owner.base, t):
			kit.Same(o.t, "the "+t.name+" rows of "+owner.after.String(), after, there)
		}
	}
}

// haveSameParts reports whether a side's owner has in a table just what it had when the sides were in step.
func (o mergeOracle) haveSameParts(rows wordRows, owner, agreed *wordRow, t *wordTable) bool {
	spell := func(rows wordRows, owner *wordRow) (parts []string) {
		for _, part := range rows.visible().in(t.name).where(func(r *wordRow) bool { return rows.owner(r) == owner }) {
			line := rows.name(part)
			for _, c := range t.columns {
				if part.isCompared(c) {
					line += " " + o.cell(rows, part, c)
				}
			}
			parts = append(parts, line)
		}
		return slices.Sorted(slices.Values(parts))
	}
	return slices.Equal(spell(rows, owner), spell(o.agreedHere, agreed))
}
