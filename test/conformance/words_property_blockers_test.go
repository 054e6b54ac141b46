package conformance

import (
	"slices"

	"transport/internal/plan"
)

// checkBlockers requires a possible cause for each blocker of an import, so that blocking is no way to pass.
func (h *wordHistory) checkBlockers(r *wordRun) {
	for _, b := range r.plan.Blockers {
		h.seen["blocker "+string(b.Kind)]++
		if !h.mayBlock(r, b.Kind) {
			h.t.Fatalf("nothing explains the blocker %s: %s", b.Kind, b.Message)
		}
	}
}

func (h *wordHistory) mayBlock(r *wordRun, kind plan.BlockerKind) bool {
	c := r.choices
	skips := c.Entities != nil || c.OnConflict != plan.Overwrite || c.OnDrift != plan.Overwrite
	// Rows that the import leaves alone can be in its way.
	leavesRows := skips || slices.ContainsFunc(r.before, func(row *wordRow) bool { return r.leavesAlone(row) })
	switch kind {
	case plan.DeletesNeedConsent:
		return !c.AllowDeletes
	case plan.UndecidedConflict:
		return c.OnConflict == ""
	case plan.UndecidedDrift:
		return c.OnDrift == ""
	case plan.MissingSecret:
		return !c.OverwriteSecrets
	case plan.MissingReference:
		return skips || r.export.NoDependencies
	case plan.StillReferenced, plan.KeyCollision, plan.ValueTaken, plan.OtherOwner:
		return leavesRows
	default:
		return false
	}
}

// leavesAlone reports whether a row here is hidden, or of an entity that the plan does not list.
func (r *wordRun) leavesAlone(row *wordRow) bool {
	if !r.before.isVisible(row) {
		return true
	}
	root := r.before.root(row)
	return root.table.name != "site" && !slices.ContainsFunc(r.there.roots(), func(source *wordRow) bool {
		return r.listed(r.plan, source) != nil && r.matchOf(source) == root
	})
}

// matchOf returns the row that one of the source is before the import: by its identity, or else by its key.
func (r *wordRun) matchOf(source *wordRow) *wordRow {
	if source.table.name == "site" {
		return r.before.named("site", r.siteHere(source.cells["name"]))
	}
	isStub := r.listed(r.plan, r.there.root(source)) == nil
	if here := r.before.identified(source, r.siteHere(r.there.siteOf(source))); here != nil && !isStub {
		return here
	}
	here := r.before.named(source.table.name, r.there.nameBy(source, func(parent *wordRow) string {
		if match := r.matchOf(parent); match != nil {
			return r.before.name(match)
		}
		return "new"
	}))
	if here == nil || r.isClaimed(here) {
		return nil
	}
	return here
}
