package web

import (
	"cmp"
	"net/http"

	"transport/internal/api"
	"transport/internal/history"
	"transport/internal/importsession"
	"transport/views"
)

// reportPage shows the plan under review on one page, to print.
func (s *server) reportPage(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.saveEdits(r, session); err != nil {
		return nil, err
	}
	detail, err := detailOfReport(r)
	if err != nil {
		return nil, err
	}
	p := session.Plan
	session.Review.Begin(p)
	view := views.Report{
		Source:   session.Content.Manifest.Environment,
		Target:   s.environment,
		Undoes:   session.Undoes(),
		Manifest: new(session.Content.Manifest),
		Control: history.Control{
			Reason: session.Draft.Show(reasonField, "").Text,
			Ticket: session.Draft.Show(ticketField, "").Text,
			Signer: session.Vetting.Signer,
		},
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
	view.Values, view.UnsetSecrets = api.StartingValues(p, detail)
	wording := newBlockerWording(p)
	for _, blocker := range p.Obstacles() {
		view.Blockers = append(view.Blockers, wording.of(blocker))
	}
	for _, planned := range p.Created {
		addToReport(&view, views.Item{Entity: api.DescribeEntity(p, planned, api.AllRows), IsMapped: true})
	}
	for _, position := range positionsToReview(session) {
		planned := p.Entities[position]
		item := plannedItem(session, planned, nil)
		item.Entity = api.DescribeEntity(p, planned, detail)
		addToReport(&view, item)
	}
	if detail != api.AllRows && p.Summary.Create > 0 {
		view.FullURL = buildURL("/import/report", nil, "session", session.ID, "detail", string(api.AllRows))
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		frame := views.Frame{Title: "Plan " + view.Digest, Section: "Import"}
		return s.sendPage(w, r, http.StatusOK, frame, views.ReportPage(view))
	}, nil
}

func detailOfReport(r *http.Request) (api.Detail, error) {
	return parseDetail(cmp.Or(r.Form.Get("detail"), string(api.ChangedRows)))
}

// sendStoredReport completes the report of a request or of a past import, and sends it.
func (s *server) sendStoredReport(
	w http.ResponseWriter, r *http.Request, frame views.Frame, view views.Report, detail api.Detail,
) error {
	view.Target, view.PreparedBy, view.PreparedAt = s.environment, visitorOf(r).user.Name, api.Time(s.Importer.Now())
	if detail != api.AllRows && view.Summary.Create > 0 {
		view.FullURL = buildURL(r.URL.Path, nil, "detail", string(api.AllRows))
	}
	return s.sendPage(w, r, http.StatusOK, frame, views.ReportPage(view))
}

// requestReportPage shows what a request asks for on one page, with who asked and who approved.
func (s *server) requestReportPage(w http.ResponseWriter, r *http.Request) error {
	detail, err := detailOfReport(r)
	if err != nil {
		return err
	}
	request, err := s.requestedRequest(r)
	if err != nil {
		return err
	}
	stored := request.Review
	view := views.Report{
		Request:      &request.Request,
		Control:      request.Control(),
		Source:       request.Source,
		Undoes:       request.Undoes,
		Manifest:     request.Bundle,
		Summary:      request.Summary,
		Digest:       request.Digest,
		Consents:     request.Consents(),
		Warnings:     stored.Plan.Warnings,
		Notes:        stored.Plan.OtherNotes(),
		Secrets:      stored.Plan.Secrets,
		Mappings:     mappingsOf(stored),
		AfterApply:   stored.Plan.AfterApply,
		Values:       stored.Values,
		UnsetSecrets: stored.UnsetSecrets,
	}
	if request.ImportID != 0 {
		applied, err := history.Get(r.Context(), s.Importer.DB, request.ImportID)
		if err != nil {
			return err
		}
		view.Control = applied.Control
	}
	isToReview := func(position int) bool { return isStoredOnTab(stored.Entities[position], toReviewTab) }
	for e, err := range stored.EntitiesAt(isToReview) {
		if err != nil {
			return err
		}
		item := storedItem(e)
		item.Entity = e.At(detail)
		addToReport(&view, item)
	}
	return s.sendStoredReport(w, r, requestFrame(request.ID), view, detail)
}

// recordReportPage shows what an import did on one page.
func (s *server) recordReportPage(w http.ResponseWriter, r *http.Request) error {
	detail, err := detailOfReport(r)
	if err != nil {
		return err
	}
	id, err := importIDOf(r)
	if err != nil {
		return err
	}
	record, err := s.service(r).Record(r.Context(), id, detail)
	if err != nil {
		return err
	}
	view := views.Report{
		Applied:    &record.Import,
		Control:    record.Control,
		Source:     record.Source,
		Undoes:     record.Undoes,
		Summary:    record.Summary,
		Digest:     record.Digest,
		Notes:      record.Notes,
		Secrets:    record.Secrets,
		Mappings:   record.Mappings,
		AfterApply: record.AfterApply,
	}
	if record.Trimmed {
		view.Warnings = []string{api.RecordTrimmed}
	}
	for _, e := range record.Entities {
		addToReport(&view, views.Item{Entity: e})
	}
	return s.sendStoredReport(w, r, recordFrame(id), view, detail)
}
