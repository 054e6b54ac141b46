package web

import (
	"net/http"
	"strconv"

	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// decisionOffer returns the decisions that the review offers for an entity, or nil if there are none.
func decisionOffer(planned *plan.Entity, isUndo bool) *views.Decision {
	hasChoice := planned.Choice != ""
	nothingToWrite := planned.Unneeded || planned.Action == plan.Unchanged
	if nothingToWrite && !hasChoice {
		return nil
	}
	offer := &views.Decision{Current: planned.Choice, CanSkip: true, CopyAs: planned.CopyAs}
	differsHere := planned.Conflicts() || planned.Choice == plan.Copy
	if differsHere && !isUndo {
		// Any other entity that differs is being overwritten already.
		offer.CanOverwrite = planned.Undecided || planned.Action == plan.Skipped || hasChoice
		offer.CanCopy = plan.CopyField(planned.Incoming.Table) >= 0
	}
	offer.CanCreateAgain = planned.Drift != nil && planned.Drift.Removed && planned.Action == plan.Skipped
	return offer
}

// decide takes a choice for one entity, or a rename of one of its rows. The entity stays unfolded.
func (s *server) decide(r *http.Request, session *importsession.Session) (reply, error) {
	position, err := s.requestedPosition(r, session)
	if err != nil {
		return nil, err
	}
	switch r.PostForm.Get("do") {
	case "rename", "unrename":
		err = s.saveRename(r, session, position)
	default:
		err = s.saveDecision(r, session, session.Plan.Entities[position])
	}
	if err != nil {
		return nil, err
	}
	return redirectTo(buildURL("/import", listQuery(r), "open", strconv.Itoa(position))), nil
}

func (s *server) saveDecision(r *http.Request, session *importsession.Session, planned *plan.Entity) error {
	// A choice that is given no action clears the earlier one.
	choice := plan.EntityChoice{Table: planned.Table, Key: planned.Key}
	if button := r.PostForm.Get("do"); button != "clear" {
		choice.Action = plan.Decision(button)
		choice.As = r.PostForm.Get("as")
		if choice.Action != plan.Overwrite && choice.Action != plan.Skip && choice.Action != plan.Copy {
			return errUnexpectedForm()
		}
	}
	choices := session.Choices
	choices.Decide(choice)
	return s.Importer.Plan(r.Context(), session, choices)
}
