package review

import (
	"crypto/subtle"

	"transport/internal/plan"
)

// Consent to deletes is given to the rows that a plan deletes. It holds through other choices for
// as long as the plan deletes no other row.

func deletedRows(p *plan.Plan) map[plan.Hash]bool {
	ids := map[plan.Hash]bool{}
	hasher := plan.NewHasher()
	for _, e := range p.Entities {
		for _, row := range e.Deleted {
			ids[hasher.ID(row)] = true
		}
	}
	return ids
}

// DeletesID stands for the set of rows that a plan deletes.
func DeletesID(p *plan.Plan) string {
	var all plan.Hash
	for id := range deletedRows(p) {
		subtle.XORBytes(all[:], all[:], id[:])
	}
	return all.String()
}

// AllowDeletes notes consent to the deletes with a [DeletesID]. If those are not the plan's, it has lapsed already.
func (r *Review) AllowDeletes(p *plan.Plan, deletesID string) {
	r.allowedDeletes = map[plan.Hash]bool{}
	if deletesID == DeletesID(p) {
		r.allowedDeletes = deletedRows(p)
	}
}

// ForbidDeletes takes the consent back.
func (r *Review) ForbidDeletes() { r.allowedDeletes = nil }

// DeletesAllowed reports whether the user has consented to every delete of a plan.
func (r *Review) DeletesAllowed(p *plan.Plan) bool {
	if r.allowedDeletes == nil {
		return false
	}
	for id := range deletedRows(p) {
		if !r.allowedDeletes[id] {
			return false
		}
	}
	return true
}

// DeletesLapsed reports whether the user has consented to deletes, but not to all of a plan's.
func (r *Review) DeletesLapsed(p *plan.Plan) bool {
	return r.allowedDeletes != nil && !r.DeletesAllowed(p)
}

// revokeDeletesInMoved ends the consent for the entities that have just moved, whose rows may hold other values now.
func (r *Review) revokeDeletesInMoved(p *plan.Plan) {
	hasher := plan.NewHasher()
	for _, e := range p.Entities {
		if r.movedIn[Of(e)] != r.round {
			continue
		}
		for _, row := range e.Dropped {
			delete(r.allowedDeletes, hasher.ID(row))
		}
	}
}
