package history

import (
	"cmp"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Skipped is an entity that an import left as it was, or did not create.
type Skipped struct {
	Table string `json:"table"`
	// Key is the target's, where that is known.
	Key    entity.Key `json:"key"`
	Reason SkipReason `json:"reason"`
}

// SkipReason says why an entity was skipped.
type SkipReason string

// The reasons.
const (
	Chosen      SkipReason = "chosen"
	ChangedHere SkipReason = "drift"
	RemovedHere SkipReason = "removed"
	NotNeeded   SkipReason = "unneeded"
	NotPruned   SkipReason = "kept"
)

// Words says the reason to a user.
func (r SkipReason) Words() string {
	switch r {
	case ChangedHere:
		return "what was changed here was kept"
	case RemovedHere:
		return "it was removed or renamed here, and stayed away"
	case NotNeeded:
		return "a dependency that nothing needed"
	case NotPruned:
		return "the bundle lacked it, and it was kept"
	default:
		return "by choice"
	}
}

func isSkippedChange(e *plan.Entity) bool {
	return e.Action == plan.Skipped && (e.Intent != plan.Unchanged || e.Waiting)
}

func skippedBy(p *plan.Plan) []Skipped {
	var skipped []Skipped
	for _, e := range p.Entities {
		if e.Action != plan.Skipped {
			continue
		}
		s := Skipped{Table: e.Table, Key: e.Key, Reason: reasonToSkip(e)}
		if root := cmp.Or(e.Here, e.Incoming); root != nil && !e.Waiting {
			s.Key = root.Key()
		}
		skipped = append(skipped, s)
	}
	return skipped
}

func reasonToSkip(e *plan.Entity) SkipReason {
	switch {
	case e.Unneeded:
		return NotNeeded
	case e.Removal != nil:
		return NotPruned
	case e.Drift != nil && e.Drift.Removed:
		return RemovedHere
	case e.Drift != nil:
		return ChangedHere
	default:
		return Chosen
	}
}
