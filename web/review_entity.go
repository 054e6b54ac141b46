package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// plannedEntityPage shows a page of the changes that the plan makes to one entity.
func (s *server) plannedEntityPage(r *http.Request, session *importsession.Session) (reply, error) {
	position, err := s.requestedPosition(r, session)
	if err != nil {
		return nil, err
	}
	query := listQuery(r)
	query.Set("session", session.ID)
	item := views.Item{
		Entity: api.Outline(session.Plan.Entities[position], nil),
		Detail: plannedDetail(session, position, numberOrZero(r.Form.Get("from")), query),
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		body := changesBody(r, item, buildURL("/import", query))
		return s.sendPage(w, r, http.StatusOK, s.attachWizardPage(r), body)
	}, nil
}

// requestedPosition returns the position in the plan of the entity that a request names in "n".
func (s *server) requestedPosition(r *http.Request, session *importsession.Session) (int, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return 0, err
	}
	position, err := strconv.Atoi(r.Form.Get("n"))
	if err != nil || position < 0 || position >= len(session.Plan.Entities) {
		return 0, errUnexpectedForm()
	}
	return position, nil
}

// changesBody gives htmx an entity's changes alone, to put in its list, and anyone else a page with a way back.
func changesBody(r *http.Request, item views.Item, backURL string) templ.Component {
	if fromHtmx(r) {
		return views.Changes(*item.Detail)
	}
	return views.ChangesPage(item, backURL)
}

// plannedDetail returns a page of an entity's changes, from the given row on.
// The page that starts at 0 also has its blockers, and what the user may decide.
func plannedDetail(session *importsession.Session, position, from int, query url.Values) *views.Detail {
	planned := session.Plan.Entities[position]
	detail := &views.Detail{
		Session: session.ID,
		FormURL: buildURL("/import/decide", query, "n", strconv.Itoa(position)),
		Drift:   api.Outline(planned, nil).Drift,
	}
	rows, start, total := plannedRows(session, planned, from)
	detail.Rows = rows
	if next := start + len(rows); next < total {
		detail.MoreURL = buildURL("/import/entity", query, "n", strconv.Itoa(position), "from", strconv.Itoa(next))
	}
	if start > 0 {
		return detail
	}
	detail.Blockers = blockerMessages(session.Plan, planned)
	detail.Remark = remarkOn(planned)
	detail.Decision = decisionOffer(planned, session.Undo != nil)
	detail.Rename = entityRenameOffer(session, planned)
	isRenamed := detail.Rename != nil && detail.Rename.OldKey != ""
	if isRenamed && detail.Decision != nil {
		detail.Decision.CanCopy = false
	}
	return detail
}

// plannedRows returns a page of an entity's rows: first what was changed here, then what the import changes.
// It also returns where the page starts, which is never past the end, and how many rows there are in all.
func plannedRows(session *importsession.Session, planned *plan.Entity, from int) (rows []views.Row, start, total int) {
	changes := session.Plan.Changes(planned)
	candidates := renameCandidates(changes)
	driftRows := 0
	if planned.Drift != nil {
		driftRows = len(planned.Drift.Changes)
		changes = slices.Concat(planned.Drift.Changes, changes)
	}
	start = min(from, len(changes))
	rows = pageOfRows(changes[start:], func(i int, change plan.RowChange, row *views.Row) {
		row.ChangedHere = start+i < driftRows
		// The entity's own row has its offer above the rows.
		if session.Plan.IsIncoming(change.After) && change.After != planned.Incoming {
			row.Rename = rowRenameOffer(session, change, candidates[change.After.Table])
		}
	})
	return rows, start, len(changes)
}

func blockerMessages(p *plan.Plan, planned *plan.Entity) []string {
	var messages []string
	for _, blocker := range p.Blockers {
		if len(messages) == maxListed {
			break
		}
		if isAbout(blocker, planned) && !answeredByButtons(blocker) {
			messages = append(messages, truncate(blocker.Message(), maxBlockerBytes))
		}
	}
	return messages
}

// answeredByButtons reports whether a blocker's remedy is a decision, which an entity's detail
// offers as buttons in place of the message.
func answeredByButtons(b plan.Blocker) bool {
	return b.Offers(plan.DecideConflict) || b.Offers(plan.DecideDrift)
}

func remarkOn(planned *plan.Entity) string {
	switch {
	case planned.Action == plan.Unchanged:
		return "This environment has it exactly as the plan would leave it."
	case planned.Unneeded:
		return "Nothing that is imported needs this dependency, so it is left out."
	case planned.Waiting:
		return "Its changes cannot be known until the rows that it refers to are mapped."
	case planned.Drift != nil && planned.Drift.Removed:
		return fmt.Sprintf("Import %d left it here, and it has been removed or renamed since. "+
			"Skipping it keeps it away.", planned.Drift.Import)
	case planned.Drift != nil:
		return fmt.Sprintf("Since import %d it was %s. Overwriting loses what was changed here.",
			planned.Drift.Import, api.Drift{Both: planned.Drift.Both}.Words())
	case !planned.Selected && planned.Intent == plan.Update:
		return fmt.Sprintf("It came along as a dependency, and differs here, where it is used by %s.",
			entity.Count(planned.UsedBy, "row", "rows"))
	}
	return ""
}
