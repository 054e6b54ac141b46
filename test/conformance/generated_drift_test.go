package conformance

import (
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
	"transport/test/kit"
)

// checkDrift requires an import's plan to flag each entity that it would take a hand edit from, and no untouched one.
func (h *drawnHistory) checkDrift(r *drawnRun) {
	for _, e := range r.plan.Entities {
		here := h.pathHere(r, e)
		if r.bundle == nil || here == "" || len(e.Changes) == 0 {
			continue
		}
		entry := h.ledger[here]
		edits := h.handEdits(entry, h.schema.entityIn(r.before, here), r.catalog)
		touched := h.isTouched(entry) || h.isTouchedUnderFormerKey(r, here)
		switch {
		case e.Drift == nil && len(edits) > 0:
			h.t.Fatalf("%s shows no drift, though by hand %s", here, strings.Join(edits, " and "))
		case e.Drift != nil && !touched:
			h.t.Fatalf("%s shows drift, though no hand has touched what was compared: %s", here, h.json(e.Drift))
		case e.Drift != nil:
			h.seen["drift flagged"]++
		}
	}
}

func (h *drawnHistory) isTouched(entry ledgerEntry) bool {
	return slices.ContainsFunc(sortedKeys(entry.touched), func(topic string) bool {
		return entry.touched[topic] && h.target.catalog.covers(topic)
	})
}

// isTouchedUnderFormerKey takes each mapping for a rename by hand, behind which a plan may find drift.
func (h *drawnHistory) isTouchedUnderFormerKey(r *drawnRun, here string) bool {
	return slices.ContainsFunc(r.choices.Mappings, func(m plan.MappingChoice) bool {
		renamed := m.To.String()
		former := pathRenames{renamed: childPath(parentPath(renamed), lastName(m.From.String()))}.follow(here)
		return h.isTouched(h.ledger[former])
	})
}

// checkDecisions requires an applied import to have overwritten drift only where the user said so.
func (h *drawnHistory) checkDecisions(r *drawnRun) {
	for _, e := range r.plan.Entities {
		decision := r.decisionFor(e)
		if e.Action == plan.Skipped {
			h.seen["entity skipped"]++
		}
		switch {
		case decision == plan.Skip:
			written := e.Action != plan.Skipped && e.Action != plan.Unchanged
			kit.Equal(h.t, "the skipped "+e.Name()+" is written", written, false)
		case r.bundle == nil:
		case h.pathHere(r, e) == "":
			h.checkAbsent(r, e, decision)
		case e.Drift != nil && e.Action == plan.Skipped:
			h.seen["drift skipped"]++
		case e.Drift != nil:
			consented := decision == plan.Overwrite || r.choices.OnDrift == plan.Overwrite
			kit.Equal(h.t, "the user chose to overwrite the drift of "+e.Name(), consented, true)
			h.seen["drift overwritten"]++
		}
	}
}

// checkAbsent judges what became of an entity that the target lacked.
func (h *drawnHistory) checkAbsent(r *drawnRun, e api.Entity, decision plan.Decision) {
	_, back := h.renamesOf(r)
	path := childPath(back.follow(parentPath(e.Name())), lastName(e.Name()))
	entry, listed := h.ledger[path]
	// If a row is here under that key, the import itself renames it to make room.
	removedByHand := listed && !entry.absent && r.before[path] == nil
	mustSkip := removedByHand && r.choices.OnDrift == plan.Skip && decision == ""
	noted := slices.ContainsFunc(r.plan.Notes, func(note string) bool { return strings.Contains(note, e.Name()) })
	switch {
	case e.Drift != nil && !listed && h.isTouchedUnderFormerKey(r, path):
		// It was removed from a parent that was renamed by hand, and a mapping has led the plan there.
	case e.Drift != nil && !removedByHand:
		h.t.Fatalf("%s shows drift, though no hand has removed it: %s", e.Name(), h.json(e.Drift))
	case e.Action == plan.Create && mustSkip:
		h.t.Fatalf("%s was removed by hand, and is created again though drift is to be skipped", e.Name())
	case e.Action == plan.Create && removedByHand && !noted:
		h.t.Fatalf("%s was removed by hand, and is created again without a note: %q", e.Name(), r.plan.Notes)
	case e.Action == plan.Skipped && e.Selected && !mustSkip:
		h.t.Fatalf("the new %s is skipped, though nobody chose that", e.Name())
	case removedByHand:
		h.seen["removed by hand"]++
	}
}

// checkUndoable requires that the latest import is not said to have been changed since, unless it was.
func (h *drawnHistory) checkUndoable(r *drawnRun) {
	if r.undone == nil || r.undone != h.imports[len(h.imports)-1] {
		return
	}
	// A row that comes back needs its id, so a new row counts in any table, and so does a new id.
	ids := func(rows plainRows) (all []string) {
		for _, path := range sortedKeys(rows) {
			all = append(all, path+" "+rows[path]["id"])
		}
		return all
	}
	changed := h.schema.differences(h.withoutStrays(r.undone, r.undone.after), r.before, r.catalog)
	if len(changed) > 0 || !slices.Equal(ids(r.undone.after), ids(r.before)) {
		return
	}
	for _, blocker := range r.plan.Blockers {
		// Skipping one entity may keep a key or an id that another needs back.
		if blocker.Kind == plan.ChangedSince && len(r.choices.Entities) == 0 {
			h.t.Fatalf("nothing that was compared has changed, yet: %s", blocker.Message)
		}
	}
}

// checkUndone requires an applied undo to have lost no later change, and to have restored what it wrote.
func (h *drawnHistory) checkUndone(r *drawnRun) {
	for _, e := range r.plan.Entities {
		if r.undone == nil || e.Action == plan.Skipped {
			continue
		}
		if here := h.pathHere(r, e); here != "" && e.Action != plan.Unchanged {
			left := h.schema.entityIn(h.withoutStrays(r.undone, r.undone.after), here)
			lost := h.schema.differences(left, h.schema.entityIn(r.before, here), r.catalog)
			kit.Same(h.t, "the later changes to "+here+" that the undo lost", lost, nil)
		}
		if e.Action == plan.Update || e.Action == plan.Create {
			restored := h.withoutStrays(r, h.schema.entityIn(r.after, e.Name()))
			missed := h.schema.differences(h.schema.entityIn(r.undone.before, e.Name()), restored, r.catalog)
			if r.skipsAKind() {
				// A reference to that very row has another key, if its rename is what was skipped.
				missed = slices.DeleteFunc(missed, func(topic string) bool { return topic == "device.kind_id" })
			}
			kit.Same(h.t, "what the undo did not restore of "+e.Name(), missed, nil)
		}
	}
}

func (r *drawnRun) skipsAKind() bool {
	return slices.ContainsFunc(r.plan.Entities, func(e api.Entity) bool {
		return e.Table == "kind" && e.Action == plan.Skipped
	})
}
