package conformance

import (
	"slices"

	"transport/internal/plan"
	"transport/test/kit"
)

// undo takes the latest import back. At times it then takes that undo back too.
func (h *wordHistory) undo(d wordDice) {
	if len(h.imports) == 0 {
		return
	}
	last := h.imports[len(h.imports)-1]
	h.imports = h.imports[:len(h.imports)-1]
	triesFirst, skips, redoes := d.chance(50), d.chance(15), d.chance(15)
	if skips && h.undoPartly(last, d) {
		// Earlier imports may rightly be blocked by what stays of this one.
		h.imports = nil
		return
	}
	isEdited := !slices.Equal(h.here.restorable(), last.after.restorable())
	if triesFirst && isEdited && h.tryUndo(newWordUndo(last)) {
		return
	}
	if last.repairedAReference() || last.replacedANamesake() {
		h.tryUndo(newWordUndo(last))
		h.imports = nil
		return
	}
	undo := h.undoExactly(last)
	if redoes {
		h.undoExactly(undo)
		h.imports = append(h.imports, last)
		h.seen["undo undone"]++
	}
}

// replacedANamesake reports whether a run deleted a row and made another under its key. A record pairs its
// rows by key, so an undo puts the old values into the new row.
func (r *wordRun) replacedANamesake() bool {
	return slices.ContainsFunc(r.before, func(was *wordRow) bool {
		if was.table.key == nil || r.after.stamped(was.stamp()) != nil {
			return false
		}
		return slices.ContainsFunc(r.after.in(was.table.name), func(now *wordRow) bool {
			key := was.table.key
			return r.before.stamped(now.stamp()) == nil && r.after.traced(now, key) == r.before.traced(was, key)
		})
	})
}

// repairedAReference reports whether a run overwrote an id that led nowhere or to a hidden row, which no undo writes.
func (r *wordRun) repairedAReference() bool {
	return slices.ContainsFunc(r.before.visible(), func(row *wordRow) bool {
		isBroken := func(to *wordRow) bool { return to == nil || r.before.isHidden(to) }
		return slices.ContainsFunc(r.before.allReferred(row), isBroken) && r.overwrites(r.before.root(row))
	})
}

func newWordUndo(undone *wordRun) *wordRun {
	return &wordRun{undone: undone, choices: plan.Choices{Version: 1, AllowDeletes: true}}
}

// tryUndo lets an undo be blocked, but not lose a later change or write what its import did not.
func (h *wordHistory) tryUndo(r *wordRun) bool {
	h.store()
	if !h.carryOut(r) {
		return false
	}
	found, left := r.withoutNewSecrets(r.before), r.withoutNewSecrets(r.undone.after)
	for _, written := range r.before.roots().where(r.overwrites) {
		root, then := found.stamped(written.stamp()), left.stamped(written.stamp())
		if then == nil {
			// A hand has put another row in the place of one, which an entity's key cannot tell.
			then = left.named(root.table.name, found.name(root))
		}
		if then == nil {
			h.t.Fatalf("the undo has written an entity that a hand made: %s", root)
		}
		if !slices.Equal(found.entryOf(root).byID, left.entryOf(then).byID) {
			kit.Same(h.t, "what the undo overwrote", found.entryOf(root).byName, left.entryOf(then).byName)
		}
	}
	h.noteUndo(r)
	return true
}

// withoutNewSecrets blanks the values that a run has made secret. It leaves those alone, so no change to them is lost.
func (r *wordRun) withoutNewSecrets(rows wordRows) wordRows {
	rows = rows.clone()
	for _, row := range rows {
		if now := r.after.stamped(row.stamp()); now != nil && now.cells["kind"] != "" && now.isSecret(contentColumn) {
			row.cells["content"] = ""
		}
	}
	return rows
}

func (h *wordHistory) undoPartly(undone *wordRun, d wordDice) bool {
	h.store()
	r := newWordUndo(undone)
	entities := h.send(r, false).Entities
	if len(entities) == 0 {
		return false
	}
	e := oneOf(d, entities...)
	r.choices.Decide(plan.EntityChoice{Table: e.Table, Key: e.Key, Action: plan.Skip})
	if !h.tryUndo(r) {
		return false
	}
	h.seen["undo with a skip"]++
	return true
}

// undoExactly first takes back by hand what hands have changed since a run, after which nothing may block its undo.
func (h *wordHistory) undoExactly(undone *wordRun) *wordRun {
	h.setByHand(undone.after)
	h.store()
	r := newWordUndo(undone)
	if !h.carryOut(r) {
		h.giveValuesForSecrets(r)
		if r.choices.Values == nil || !h.carryOut(r) {
			h.t.Fatalf("nothing has changed, yet the undo is blocked: %s", kit.Blockers(r.plan))
		}
		h.seen["undo given a value for a secret"]++
	}
	kit.Same(h.t, "the rows after an undo", r.after.restorable(), undone.before.restorable())
	h.noteUndo(r)
	return r
}

// giveValuesForSecrets supplies what history lacks: the old value of a column that the import made secret.
func (h *wordHistory) giveValuesForSecrets(r *wordRun) {
	old := r.undone.before
	for _, row := range old.visible() {
		if row.cells["kind"] == "" || row.isSecret(contentColumn) {
			continue
		}
		if now := r.before.stamped(row.stamp()); now != nil && now.isSecret(contentColumn) {
			value := plan.SecretValue{Value: []byte(row.cells["content"])}
			r.choices.Values = append(r.choices.Values, plan.ValueChoice{
				Table: row.table.name, Key: h.keyOf(old, row), Secrets: map[string]plan.SecretValue{"content": value},
			})
		}
	}
}

// restorable returns all that an undo restores, which is all but secrets and ignored values.
func (rows wordRows) restorable() []string {
	rows = rows.clone()
	for _, r := range rows {
		delete(r.cells, "stamp")
		for _, c := range r.table.columns {
			if r.isSecret(c) {
				delete(r.cells, c.name)
			}
		}
	}
	return rows.lines()
}
