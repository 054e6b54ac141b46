package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// decisionOffer returns the decisions that the review offers for an entity, or nil if there are none.
func decisionOffer(session *importsession.Session, planned *plan.Entity) *views.Decision {
	hasChoice := planned.Choice != ""
	nothingToWrite := planned.Unneeded || planned.Action == plan.Unchanged && planned.Merged == nil
	if nothingToWrite && !hasChoice {
		return nil
	}
	offer := &views.Decision{Current: planned.Choice}
	offer.CanMerge = planned.CanMerge() && planned.Merged == nil && planned.Removal == nil
	if planned.Removal != nil {
		offer.IsRemoval = true
		offer.CanOverwrite = planned.Undecided || planned.Action == plan.Skipped
		return offer
	}
	offer.CanCreateAgain = planned.Drift != nil && planned.Drift.Removed && planned.Action == plan.Skipped
	offer.CanCreateAgain = offer.CanCreateAgain || planned.Merged != nil && planned.Here == nil
	differsHere := planned.Conflicts() || planned.Choice == plan.Copy || planned.Merged != nil && planned.Here != nil
	if !differsHere || session.Undo != nil {
		return offer
	}
	// Any other entity that differs is being overwritten already.
	offer.CanOverwrite = planned.Undecided || planned.Action == plan.Skipped || hasChoice || planned.Merged != nil
	if plan.CanCopy(planned.Offered()) && renamedFrom(session, planned.Incoming) == nil {
		name := session.Draft.Show(rowField(copyKind, planned.Incoming, ""), planned.CopyAs)
		offer.CopyName = &name
	}
	return offer
}

// decide takes a choice for one entity, or a rename of one of its rows. The page then moves to that entity.
func (s *server) decide(r *http.Request, session *importsession.Session) (reply, error) {
	position, err := s.requestedPosition(r, session)
	if err != nil {
		return nil, err
	}
	// The entity may have another place in the list afterwards, so the page is looked for anew.
	place := listQuery(r)
	place.Del("page")
	place.Set("open", strconv.Itoa(position))
	showErrorAt(r, place)
	switch button := r.PostForm.Get("do"); button {
	case "rename", "unrename":
		err = s.saveRename(r, session, position)
	case string(plan.Here), string(plan.Bundle), views.AllHere, views.AllBundle:
		err = s.saveSide(r, session, position, button)
	default:
		err = s.saveDecision(r, session, position, button)
	}
	if err != nil {
		return nil, err
	}
	return redirectToPlace(stepURL(place, "at", views.EntityID(position))), nil
}

func (s *server) saveDecision(r *http.Request, session *importsession.Session, position int, button string) error {
	planned := session.Plan.Entities[position]
	// A choice that is given no action clears the earlier one.
	choice := choiceFor(planned)
	if button != "clear" {
		choice.Action = plan.Decision(button)
	}
	offered := []plan.Decision{"", plan.Overwrite, plan.Skip}
	if session.Undo == nil && planned.Removal == nil {
		offered = append(offered, plan.Copy, plan.Merge)
	}
	if !slices.Contains(offered, choice.Action) || button == "" {
		return errUnexpectedForm()
	}
	if choice.Action == plan.Copy {
		return s.saveCopy(r, session, position)
	}
	if err := s.saveEntityChoice(r, session, choice); err != nil {
		return err
	}
	if planned.Incoming != nil {
		session.Draft.Settle(rowField(copyKind, planned.Source, ""))
	}
	return nil
}

// choiceFor returns a choice that names an entity, and has no action yet.
func choiceFor(planned *plan.Entity) plan.EntityChoice {
	return plan.EntityChoice{Table: planned.Table, Key: planned.Key, Removal: planned.Removal != nil}
}

// currentChoice is [choiceFor] with what the user has chosen so far.
func currentChoice(session *importsession.Session, planned *plan.Entity) plan.EntityChoice {
	choice := choiceFor(planned)
	if at := slices.IndexFunc(session.Choices.Entities, choice.IsAbout); at >= 0 {
		return session.Choices.Entities[at]
	}
	return choice
}

func (s *server) saveEntityChoice(r *http.Request, session *importsession.Session, choice plan.EntityChoice) error {
	return s.saveEditsAnd(r, session, func(choices *plan.Choices) { choices.Decide(choice) })
}

// positionOfEntityWith returns the position in the plan of the entity that has an incoming row, or -1.
func positionOfEntityWith(p *plan.Plan, row *entity.Row) int {
	root := p.Source[row.N].Root()
	return slices.IndexFunc(p.Entities, func(e *plan.Entity) bool { return e.Source == root })
}

// firstRowToShow returns where the page of an entity's rows starts that has the field for a copy's name
// or a row's old key. isShown is clear if the review no longer has that field, or its text is in use.
func firstRowToShow(
	session *importsession.Session, position int, kind string, row *entity.Row, text string,
) (from int, isShown bool) {
	if position < 0 {
		return 0, false
	}
	planned := session.Plan.Entities[position]
	switch {
	case kind == copyKind:
		offer := decisionOffer(session, planned)
		return 0, offer != nil && offer.CopyName != nil && strings.TrimSpace(text) != planned.CopyAs
	case row == planned.Incoming:
		offer := entityRenameOffer(session, planned)
		return 0, offer != nil && offer.OldKey == ""
	}
	changes := changesToShow(session.Plan, planned)
	from = slices.IndexFunc(changes, func(change plan.RowChange) bool { return change.After == row })
	if from < 0 {
		return 0, false
	}
	offer := rowRenameOffer(session, changes[from], renameCandidates(session.Plan.Changes(planned))[row.Table])
	return from, offer != nil && offer.OldKey == ""
}
