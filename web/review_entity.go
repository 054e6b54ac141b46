package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"transport/internal/api"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/review"
	"transport/views"
)

// plannedEntityRows gives htmx a page of the changes that the plan makes to one entity, and leads anyone
// else to them in the review. It saves no edit, since the rest of the page would not show the new plan.
func (s *server) plannedEntityRows(r *http.Request, session *importsession.Session) (reply, error) {
	position, err := s.requestedPosition(r, session)
	if err != nil {
		return nil, err
	}
	from := numberOrZero(r.Form.Get("from"))
	if !fromHtmx(r) {
		return redirectToPlace(entityURL(listQuery(r), position, from)), nil
	}
	detail := plannedDetail(session, position, from, listQuery(r))
	// The rows before these are on the page already.
	detail.StartURL = ""
	sessionID := session.ID
	return func(w http.ResponseWriter, r *http.Request) error {
		return s.sendPage(w, r, http.StatusOK, s.wizardFrame(r, sessionID), views.Changes(*detail))
	}, nil
}

// rowsURL gives an entity's rows alone, from one on.
func rowsURL(session *importsession.Session, query url.Values, position, from int) string {
	return buildURL("/import/entity", query,
		"session", session.ID, "open", "", "n", strconv.Itoa(position), "from", numberOrNothing(from),
		"removal", removalID(session.Plan.Entities[position]))
}

// removalID goes with the position of a removal, which may be another one's in the next plan. It is empty for any
// other entity, whose position never changes.
func removalID(planned *plan.Entity) string {
	if planned.Removal == nil {
		return ""
	}
	return planned.Removal.ID.String()
}

// entityURL leads to the review with those rows unfolded.
func entityURL(query url.Values, position, from int) string {
	return stepURL(query, "open", strconv.Itoa(position), "from", numberOrNothing(from), "at", views.EntityID(position))
}

func numberOrNothing(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// requestedPosition returns the position in the plan of the entity that a request names in "n".
func (s *server) requestedPosition(r *http.Request, session *importsession.Session) (int, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return 0, err
	}
	entities, removal := session.Plan.Entities, r.Form.Get("removal")
	position, err := strconv.Atoi(r.Form.Get("n"))
	if err == nil && position >= 0 && position < len(entities) && removalID(entities[position]) == removal {
		return position, nil
	}
	if removal == "" {
		return 0, errUnexpectedForm()
	}
	position = slices.IndexFunc(entities, func(e *plan.Entity) bool { return removalID(e) == removal })
	if position < 0 {
		return 0, errNoLongerRemoved()
	}
	return position, nil
}

// plannedDetail returns a page of an entity's changes, from the given row on.
// The page that starts at 0 also has its blockers, and what the user may decide.
func plannedDetail(session *importsession.Session, position, from int, query url.Values) *views.Detail {
	planned := session.Plan.Entities[position]
	rows, start, total := plannedRows(session, planned, from)
	outline := api.Outline(planned, nil)
	detail := &views.Detail{
		EntityID: views.EntityID(position),
		DecideURL: buildURL("/import/decide", query,
			"open", "", "n", strconv.Itoa(position), "from", numberOrNothing(start), "removal", removalID(planned)),
		Drift:   outline.Drift,
		Outcome: outline.OutcomeHeading(),
		Rows:    rows,
	}
	if next := start + len(rows); next < total {
		detail.MoreURL = rowsURL(session, query, position, next)
		detail.MorePageURL = entityURL(query, position, next)
	}
	if start > 0 {
		detail.StartURL = entityURL(query, position, 0)
		return detail
	}
	detail.Moved = session.Review.HasMoved(review.Of(planned))
	detail.Blockers = blockerMessages(session.Plan, planned)
	detail.Remark = api.RemarkOn(planned)
	detail.Conflicts = conflictsView(planned, conflictsPerEntity, pageBudget)
	detail.Decision = decisionOffer(session, planned)
	detail.Rename = entityRenameOffer(session, planned)
	return detail
}

// changesToShow returns an entity's rows: first what was changed here, then what the import changes.
func changesToShow(p *plan.Plan, planned *plan.Entity) []plan.RowChange {
	if planned.Drift == nil {
		return p.Changes(planned)
	}
	return slices.Concat(planned.Drift.Changes, p.Changes(planned))
}

// plannedRows returns a page of [changesToShow].
// It also returns where the page starts, which is never past the end, and how many rows there are in all.
func plannedRows(session *importsession.Session, planned *plan.Entity, from int) (rows []views.Row, start, total int) {
	changes := changesToShow(session.Plan, planned)
	driftRows := 0
	if planned.Drift != nil {
		driftRows = len(planned.Drift.Changes)
	}
	candidates := renameCandidates(changes[driftRows:])
	madeAgain := api.RowsMadeAgain(session.Plan, planned)
	start = min(from, len(changes))
	rows = pageOfRows(changes[start:], func(i int, row *views.Row) {
		change := changes[start+i]
		row.ChangedHere = start+i < driftRows
		if madeAgain[change.Row()] {
			row.Remark = api.MadeAgainRemark
			return
		}
		// The entity's own row has its offer above the rows.
		if session.Plan.IsIncoming(change.After) && change.After != planned.Incoming {
			row.Rename = rowRenameOffer(session, change, candidates[change.After.Table])
		}
	})
	return rows, start, len(changes)
}
