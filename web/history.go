package web

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/auth"
	"transport/internal/browse"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/views"
)

const linesPerPage = 50

// pageAndFilter reads which page of a searched list is asked for, and one line more.
func pageAndFilter(r *http.Request) (paging, database.Search) {
	page := paging{r.URL.Path, "page", r.URL.Query(), linesPerPage}
	return page, database.Search{Text: r.Form.Get("q"), Skip: page.skip(), Limit: linesPerPage + 1}
}

func (s *server) importsPage(w http.ResponseWriter, r *http.Request) error {
	page, filter := pageAndFilter(r)
	imports, err := history.List(r.Context(), s.Importer.DB, filter)
	if err != nil {
		return err
	}
	v := views.Imports{Search: filter.Text}
	v.Imports, v.Pager = pageAhead(page, imports)
	return s.page(w, r, http.StatusOK, views.Frame{Title: "History", Section: "History"}, views.ImportsPage(v))
}

func (s *server) record(r *http.Request) (history.Record, error) {
	id, err := importID(r)
	if err != nil {
		return history.Record{}, err
	}
	return s.Importer.Record(r.Context(), id)
}

func recordedChoices(d history.Details) (plan.Choices, error) {
	return plan.ParseChoices("The recorded choices", d.Choices)
}

func (s *server) recordPage(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	choices, err := recordedChoices(record.Details)
	if err != nil {
		return err
	}
	file, err := choices.YAML()
	if err != nil {
		return err
	}
	v := views.Record{
		Import: record.Import, CanUndo: visitOf(r).user.Role == auth.Admin && record.Summary.Changes() > 0,
		Mappings: record.Mappings, Secrets: record.Secrets, Choices: cut(string(file), 4000), Search: r.Form.Get("q"),
	}
	changes := record.Changes()
	var changed, created []int
	for n, c := range changes {
		switch {
		case v.Search != "" && !browse.MatchesSearch(c.Row().Table.Name, c.Row().Key(), v.Search):
		case c.Action == plan.Create:
			created = append(created, n)
		default:
			changed = append(changed, n)
		}
	}
	var positions []int
	positions, v.Pager = pageOf(paging{r.URL.Path, "page", r.URL.Query(), entitiesPerPage}, append(changed, created...))
	for _, n := range positions {
		e, _ := api.Recorded(record, changes[n])
		v.Items = append(v.Items, views.Item{Entity: e, URL: address(r.URL.Path+"/entity", nil, "n", strconv.Itoa(n))})
	}
	return s.page(w, r, http.StatusOK, views.Frame{Title: fmt.Sprint("Import ", record.ID), Section: "History"}, views.RecordPage(v))
}

func (s *server) recordedEntity(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	n, entities := count(r.Form.Get("n")), record.Changes()
	if n >= len(entities) {
		return fault.New(fault.NotFound, "Import %d has no such change. Pick one from its page.", record.ID)
	}
	e, changes := api.Recorded(record, entities[n])
	from := min(count(r.Form.Get("from")), len(changes))
	detail := &views.Detail{Rows: rowsFrom(changes[from:], nil)}
	if next := from + len(detail.Rows); next < len(changes) {
		detail.MoreURL = address(r.URL.Path, url.Values{"n": {strconv.Itoa(n)}}, "from", strconv.Itoa(next))
	}
	if len(changes) == 0 {
		detail.Remark = "Only a secret changed, and history keeps none."
	}
	body := changesOf(r, views.Item{Entity: e, Detail: detail}, fmt.Sprint("/history/", record.ID))
	return s.page(w, r, http.StatusOK, views.Frame{Title: fmt.Sprint("Import ", record.ID), Section: "History"}, body)
}

func (s *server) recordedChoices(w http.ResponseWriter, r *http.Request) error {
	id, err := importID(r)
	if err != nil {
		return err
	}
	details, err := history.GetDetails(r.Context(), s.Importer.DB, id)
	if err != nil {
		return err
	}
	choices, err := recordedChoices(details)
	if err != nil {
		return err
	}
	return sendChoices(w, choices)
}

func (s *server) auditPage(w http.ResponseWriter, r *http.Request) error {
	page, filter := pageAndFilter(r)
	events, err := audit.List(r.Context(), s.Importer.DB, filter)
	if err != nil {
		return err
	}
	v := views.Audit{Search: filter.Text}
	v.Events, v.Pager = pageAhead(page, events)
	return s.page(w, r, http.StatusOK, views.Frame{Title: "Audit trail", Section: "Audit"}, views.AuditPage(v))
}

// auditFile sends the trail whole or not at all, since a short one would pass for whole.
func (s *server) auditFile(w http.ResponseWriter, r *http.Request) error {
	var file bytes.Buffer
	if err := audit.WriteCSV(r.Context(), s.Importer.DB, &file, r.Form.Get("q")); err != nil {
		return err
	}
	attach(w, "audit.csv")
	send(w, http.StatusOK, "text/csv; charset=utf-8", file.Bytes())
	return nil
}
