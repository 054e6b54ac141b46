package web

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"transport/internal/audit"
	"transport/views"
)

func (s *server) auditRoutes(r chi.Router) {
	r.Get("/audit", s.handle(s.auditPage))
	r.Get("/audit/verify", s.handle(s.verdictPage))
	r.Get("/audit.csv", s.handle(s.auditFile))
}

func (s *server) auditPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Audit{Search: r.Form.Get("q")}
	page := requestedPage(r, linesPerPage)
	events, err := audit.List(r.Context(), s.Importer.DB, page.searchWithLookahead(view.Search))
	if err != nil {
		return err
	}
	view.Events, view.Pager = pageOfLookahead(page, events)
	return s.sendPage(w, r, http.StatusOK, views.Frame{Title: "Audit trail", Section: "Audit"}, views.AuditPage(view))
}

// verdictPage checks the trail each time that it is asked for.
func (s *server) verdictPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Verdict{Head: strings.TrimSpace(r.Form.Get("head")), Checked: s.Importer.Now()}
	verdict, err := s.service(r).VerifyAudit(r.Context(), view.Head)
	if err == nil {
		view.Found = &verdict
	}
	status, message := s.statusAndMessage(w, r, err)
	view.Message = message
	frame := views.Frame{Title: "Check of the audit trail", Section: "Audit"}
	return s.sendPage(w, r, status, frame, views.VerdictPage(view))
}

// auditFile sends the trail whole or not at all, since a part of it would pass for the whole.
func (s *server) auditFile(w http.ResponseWriter, r *http.Request) error {
	var file bytes.Buffer
	if err := audit.WriteCSV(r.Context(), s.Importer.DB, &file, r.Form.Get("q")); err != nil {
		return err
	}
	sendFile(w, "audit.csv", "text/csv; charset=utf-8", file.Bytes())
	return nil
}
