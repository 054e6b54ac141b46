// Package review remembers what a user has been shown of the target in the wizard, and what they
// have consented to. A plan that is made anew is held against that, so that it takes in nobody's edit unseen.
package review

import (
	"maps"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Review is one user's review of one source. The zero value has not begun.
type Review struct {
	// shown is the target as the latest plan has it.
	shown *Sighting
	// versions has each entity of the target that any plan has matched, as the latest of those found it.
	versions map[plan.Hash]version
	// movedIn has the round in which each entity or mapped row was last found to have moved.
	movedIn map[Subject]int
	// round counts the times that the target was found to have moved, and seenRound those that the user knows of.
	round, seenRound int
	// allowedDeletes has the ids of the rows whose deletion the user has allowed. It is nil without consent.
	allowedDeletes map[plan.Hash]bool
}

// Subject is an entity or a mapped row, and is the same in every plan.
type Subject struct {
	source *entity.Row
	// removal stands in for the source's row where there is none.
	removal plan.Hash
}

// Of returns the subject of an entity.
func Of(e *plan.Entity) Subject {
	if e.Removal != nil {
		return Subject{removal: e.Removal.ID}
	}
	return Subject{source: e.Source}
}

// OfMapping returns that of a plan's mapped row.
func OfMapping(p *plan.Plan, m *plan.Mapping) Subject { return Subject{source: p.Source[m.Row.N]} }

// Begun reports whether a plan has been shown.
func (r *Review) Begun() bool { return r.shown != nil }

// Begin notes the first plan that is shown. Later calls do nothing.
func (r *Review) Begin(p *plan.Plan) {
	if r.Begun() {
		return
	}
	r.shown = Sight(p)
	r.versions = maps.Clone(r.shown.versions)
	r.movedIn = map[Subject]int{}
}

// MatchesAlike reports whether a plan pairs the source with the same rows of the target as the one
// shown. If it does not, either the target has moved or the choices have led to other rows.
func (r *Review) MatchesAlike(now *Sighting) bool { return len(r.shown.otherMatches(now)) == 0 }

// Follow notes a new plan, and what has moved since the one shown. control is the same target under
// the choices of the plan shown, so that nothing but the target can make it differ.
func (r *Review) Follow(p *plan.Plan, now, control *Sighting) {
	moved := r.shown.otherMatches(control)
	moved = append(moved, control.otherVersions(r.versions)...)
	moved = append(moved, now.otherVersions(r.versions)...)
	r.shown = now
	maps.Copy(r.versions, control.versions)
	maps.Copy(r.versions, now.versions)
	if len(moved) == 0 {
		return
	}
	r.round++
	for _, subject := range moved {
		r.movedIn[subject] = r.round
	}
	r.revokeDeletesInMoved(p)
}

// FollowDecision notes a plan that was made on the basis of the one shown, so that nothing has moved.
// It may need other mapped rows than that one did.
func (r *Review) FollowDecision(p *plan.Plan) {
	if r.Begun() {
		r.shown.addMappings(p, plan.NewHasher())
	}
}

// Round counts the times that the target was found to have moved.
func (r *Review) Round() int { return r.round }

// Acknowledge notes that the user has seen what had moved by a round.
func (r *Review) Acknowledge(round int) { r.seenRound = max(r.seenRound, min(round, r.round)) }

// HasMoved reports whether the target's side of an entity or a mapped row has changed during the review.
func (r *Review) HasMoved(s Subject) bool { return r.movedIn[s] > 0 }

// IsNews reports whether it has done so since the user last acknowledged a round.
func (r *Review) IsNews(s Subject) bool { return r.movedIn[s] > r.seenRound }

// WritesUnseen reports whether a plan acts on a move that the user has not acknowledged.
func (r *Review) WritesUnseen(p *plan.Plan) bool {
	for _, e := range p.Entities {
		if e.Written() && r.IsNews(Of(e)) {
			return true
		}
	}
	for _, m := range p.Mappings {
		if r.IsNews(OfMapping(p, m)) {
			return true
		}
	}
	return false
}
