package conformance

import (
	"slices"

	"transport/internal/plan"
)

// wordLedger says what hands have done to each entity of the target, by the stamp of its first row.
type wordLedger map[string]wordEntry

type wordEntry struct {
	// touched is set if a hand has changed how the entity is spelt, and renamed if that includes its key.
	touched, renamed bool
	// byName and byID spell the entity as an import left it. They are nil if none has, or that is not known.
	byName, byID []string
}

func (rows wordRows) entryOf(root *wordRow) wordEntry {
	return wordEntry{byName: rows.spell(root, rows.name), byID: rows.spell(root, (*wordRow).id)}
}

// setByHand replaces the target's rows without an import.
func (h *wordHistory) setByHand(rows wordRows) {
	for _, root := range h.here.roots() {
		if now := rows.roots().stamped(root.stamp()); now == nil || rows.name(now) != h.here.name(root) {
			h.removed[root.table.name] = true
		}
	}
	for _, root := range rows.roots() {
		entry := h.ledger[root.stamp()]
		was := h.here.roots().stamped(root.stamp())
		entry.renamed = entry.renamed || was == nil || h.here.name(was) != rows.name(root)
		entry.touched = entry.touched || entry.renamed ||
			!slices.Equal(h.here.spell(was, h.here.name), rows.spell(root, rows.name))
		h.ledger[root.stamp()] = entry
	}
	h.here = rows
}

// checkDrift requires an import to flag each entity that it would take a hand's change from, and no untouched one.
func (h *wordHistory) checkDrift(r *wordRun) {
	for _, source := range r.exported {
		e := r.listed(source)
		here := r.matchOf(source)
		if source == r.copied {
			// The plan shows the drift of the entity that the copy is put beside.
			continue
		}
		if here == nil {
			if e.Drift != nil && !h.removed[e.Table] {
				h.t.Fatalf("%s %s shows drift, though no hand has removed it: %s", e.Table, e.Key, h.json(e.Drift))
			}
			continue
		}
		then, now := h.ledger[here.stamp()], r.before.entryOf(here)
		sameByName, sameByID := slices.Equal(then.byName, now.byName), slices.Equal(then.byID, now.byID)
		// History knows entities by their keys, so only an identity leads to one that a hand has renamed.
		isKnown := then.byName != nil && (!then.renamed || r.isClaimed(here) && here != r.mappedTo)
		isLost := r.overwrites(here) && then.touched && isKnown && !sameByName && !sameByID && !r.hidesAValueOf(here)
		switch {
		case e.Drift == nil && isLost:
			h.t.Fatalf("%s shows no drift, though a hand changed\n%q to\n%q", e.Key, then.byName, now.byName)
		case e.Drift != nil && (!then.touched || sameByName && sameByID):
			h.t.Fatalf("%s %s shows drift, though no hand has changed it: %s", e.Table, e.Key, h.json(e.Drift))
		case e.Drift != nil && e.Action == plan.Update && r.choices.OnDrift != plan.Overwrite:
			h.t.Fatalf("the drift of %s %s is overwritten without consent", e.Table, e.Key)
		case e.Drift != nil:
			h.seen["drift flagged"]++
		case then.byName != nil && !sameByName:
			h.seen["no drift after a rename or a move"]++
		case then.byName != nil && e.Action == plan.Update:
			h.seen["update without drift"]++
		}
	}
}

// hidesAValueOf reports whether a run has made one of an entity's values a secret. Drift would give that away.
func (r *wordRun) hidesAValueOf(root *wordRow) bool {
	return slices.ContainsFunc(r.before.entity(root), func(was *wordRow) bool {
		now := r.after.stamped(was.stamp())
		isHidden := func(c wordColumn) bool { return now.isSecret(c) && !was.isSecret(c) }
		return now != nil && slices.ContainsFunc(was.table.columns, isHidden)
	})
}

// overwrites reports whether a run has changed what is compared of an entity.
func (r *wordRun) overwrites(was *wordRow) bool {
	now := r.after.stamped(was.stamp())
	return now == nil || !slices.Equal(r.before.spell(was, (*wordRow).id), r.after.spell(now, (*wordRow).id))
}

func (h *wordHistory) noteImport(r *wordRun) {
	for _, source := range r.exported {
		if e := r.listed(source); e.Action != plan.Skipped {
			here := r.after.named(e.Table, r.nameHere(source))
			h.ledger[here.stamp()] = r.after.entryOf(here)
		}
	}
}

// noteUndo has a hand's change count again if an undo brings it back.
func (h *wordHistory) noteUndo(r *wordRun) {
	for _, root := range r.after.roots() {
		entry, earlier := h.ledger[root.stamp()], r.undone.ledgerBefore[root.stamp()]
		switch was := r.before.stamped(root.stamp()); {
		case was == nil:
			entry = wordEntry{touched: true}
		case r.overwrites(was):
			entry = earlier
		case earlier.touched:
			entry = wordEntry{touched: true}
		}
		h.ledger[root.stamp()] = entry
	}
	for _, root := range r.before.roots() {
		if r.after.stamped(root.stamp()) == nil && r.undone.undone != nil {
			h.removed[root.table.name] = true
		}
	}
}
