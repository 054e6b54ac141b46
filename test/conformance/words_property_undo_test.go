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
	triesFirst, redoes := d.chance(50), d.chance(15)
	if triesFirst && !slices.Equal(h.here.restorable(), last.after.restorable()) {
		// With a hand's changes in its way an undo may be blocked, but it must not do harm.
		h.store()
		r := &wordRun{undone: last, choices: plan.Choices{Version: 1, AllowDeletes: true}}
		if h.carryOut(r) {
			h.noteUndo(r)
			return
		}
	}
	undo := h.undoExactly(last)
	if redoes {
		h.undoExactly(undo)
		h.imports = append(h.imports, last)
		h.seen["undo undone"]++
	}
}

// undoExactly first takes back by hand what hands have changed since a run, after which nothing may block its undo.
func (h *wordHistory) undoExactly(undone *wordRun) *wordRun {
	h.setByHand(undone.after)
	h.store()
	r := &wordRun{undone: undone, choices: plan.Choices{Version: 1, AllowDeletes: true}}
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
