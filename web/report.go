package web

import (
	"cmp"
	"net/http"

	"transport/internal/api"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// reportPage shows the whole plan on one page, to print.
func (s *server) reportPage(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return nil, err
	}
	detail, err := parseDetail(cmp.Or(r.Form.Get("detail"), string(api.ChangedRows)))
	if err != nil {
		return nil, err
	}
	view := views.Report{
		Plan:       api.Describe(importer.OutcomeOf(session), s.environment, detail),
		Manifest:   session.Content.Manifest,
		PreparedBy: visitorOf(r).user.Name,
		PreparedAt: api.Time(s.Importer.Now()),
		Warnings:   warningsOf(session.Plan),
	}
	for _, blocker := range session.Plan.Obstacles() {
		view.Blockers = append(view.Blockers, blocker.Message())
	}
	if detail == api.ChangedRows && view.Plan.Summary.Create > 0 {
		view.FullURL = buildURL("/import/report", nil, "session", session.ID, "detail", string(api.AllRows))
	}
	for _, position := range positionsToReview(session.Plan) {
		view.Items = append(view.Items, reportItem(view.Plan.Entities[position]))
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		frame := views.Frame{Title: "Plan " + view.Plan.Digest, Section: "Import"}
		return s.sendPage(w, r, http.StatusOK, frame, views.ReportPage(view))
	}, nil
}

// reportItem returns an entity with all of its changes, none cut short.
func reportItem(described api.Entity) views.Item {
	budget := unlimitedBudget
	detail := &views.Detail{Drift: described.Drift}
	if described.Drift != nil {
		for _, change := range described.Drift.Changes {
			row := budget.fitRow(change)
			row.ChangedHere = true
			detail.Rows = append(detail.Rows, row)
		}
	}
	if described.Action != plan.Skipped {
		for _, change := range described.Changes {
			detail.Rows = append(detail.Rows, budget.fitRow(change))
		}
	}
	return views.Item{Entity: described, Detail: detail}
}
