package web

import (
	"cmp"
	"net/http"

	"transport/internal/api"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// reportPage shows the plan under review on one page, to print.
func (s *server) reportPage(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.saveEdits(r, session); err != nil {
		return nil, err
	}
	detail, err := parseDetail(cmp.Or(r.Form.Get("detail"), string(api.ChangedRows)))
	if err != nil {
		return nil, err
	}
	p := session.Plan
	session.Review.Begin(p)
	view := views.Report{
		Source:     session.Content.Manifest.Environment,
		Target:     s.environment,
		Undoes:     session.Undoes(),
		Manifest:   session.Content.Manifest,
		PreparedBy: visitorOf(r).user.Name,
		PreparedAt: api.Time(s.Importer.Now()),
		Summary:    p.Summary,
		Digest:     p.Digest,
		Warnings:   warningsOf(p),
		Notes:      p.Notes,
		Secrets:    p.Secrets,
		Moved:      movedRows(session, nil),
		AfterApply: p.AfterApply,
		Mappings:   history.Mappings(p),
	}
	view.Values, view.UnsetSecrets = reportValues(p, detail)
	wording := newBlockerWording(p)
	for _, blocker := range p.Obstacles() {
		view.Blockers = append(view.Blockers, wording.of(blocker))
	}
	addReportEntities(&view, session, detail)
	if detail == api.ChangedRows && p.Summary.Create > 0 {
		view.FullURL = buildURL("/import/report", nil, "session", session.ID, "detail", string(api.AllRows))
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		frame := views.Frame{Title: "Plan " + view.Digest, Section: "Import"}
		return s.sendPage(w, r, http.StatusOK, frame, views.ReportPage(view))
	}, nil
}

// addReportEntities adds each entity with its changes. One that is simply new is only named, unless
// all rows are wanted.
func addReportEntities(view *views.Report, session *importsession.Session, detail api.Detail) {
	for _, position := range positionsToReview(session) {
		planned := session.Plan.Entities[position]
		changes := session.Plan.Changes(planned)
		item := plannedItem(session, planned, changes)
		var rows []api.RowChange
		if planned.Action != plan.Skipped {
			rows = detail.DescribeRows(planned.Intent, changes)
		}
		if planned.Action == plan.Create && len(rows) == 0 && planned.Drift == nil && !item.Moved {
			view.AddNew(item)
			continue
		}
		item.Detail = reportDetail(planned, item, rows)
		view.Items = append(view.Items, item)
	}
}
