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
	// Each of these can come of an entity that is not written.
	skips := c.Entities != nil || c.OnConflict != plan.Overwrite || c.OnDrift != plan.Overwrite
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
	case plan.StillReferenced:
		return skips || slices.ContainsFunc(r.before, r.holdsARow)
	case plan.KeyCollision:
		return skips || slices.ContainsFunc(r.incoming(), r.needsAHeldKey)
	case plan.OtherOwner:
		return skips || slices.ContainsFunc(r.incoming(), r.leavesAnEntityThatStays)
	case plan.ValueTaken:
		return skips || slices.ContainsFunc(r.before, func(row *wordRow) bool {
			hasTuning := func(source *wordRow) bool { return source.cells["tuning"] == row.cells["tuning"] }
			return h.schema.hasIndex(row.table) && r.before.isHidden(row) ||
				h.schema.tunesOnce && row.table.name == "step" && slices.ContainsFunc(r.there, hasTuning)
		})
	case plan.AmbiguousKey:
		// A mapping can bring an identity to a second row.
		return r.mappedFrom != nil
	default:
		return false
	}
}

// leavesAlone reports whether a row here is hidden, or of an entity that the bundle lacks.
func (r *wordRun) leavesAlone(row *wordRow) bool {
	root := r.before.root(row)
	return !r.before.isVisible(row) || !slices.ContainsFunc(r.there.roots(), func(source *wordRow) bool {
		return source.table == root.table && r.listed(source) != nil && r.matchOf(source) == root
	})
}

// holdsARow reports whether a row refers to one that the import may delete or make again, and cannot follow it.
func (r *wordRun) holdsARow(row *wordRow) bool {
	return slices.ContainsFunc(r.before.allReferred(row), func(to *wordRow) bool {
		if to == nil || r.before.owner(to) == nil || r.leavesAlone(to) {
			return false
		}
		if to.table.list != "" {
			return r.before.root(row) != r.before.root(to) || r.leavesAlone(row)
		}
		isKept := func(source *wordRow) bool { return source.table == to.table && r.matchOf(source) == to }
		return r.leavesAlone(row) && !slices.ContainsFunc(r.incoming(), isKept)
	})
}

// needsAHeldKey reports whether a row is renamed to the key of one that stays.
func (r *wordRun) needsAHeldKey(source *wordRow) bool {
	if r.claimOf(source) == nil {
		return false
	}
	holder := r.namesakeOf(source)
	return holder != nil && !r.isClaimed(holder) && r.leavesAlone(holder)
}

func (r *wordRun) leavesAnEntityThatStays(source *wordRow) bool {
	here := r.claimOf(source)
	return here != nil && r.leavesAlone(here)
}
