package web

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/browse"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/views"
)

// maxChoicesBytes is how much of its choices file an import's page shows.
const maxChoicesBytes = 4000

func (s *server) historyRoutes(r chi.Router) {
	r.Get("/history", s.handle(s.importsPage))
	r.Get("/history/{id}", s.handle(s.recordPage))
	r.Get("/history/{id}/entity", s.handle(s.recordedEntityPage))
	r.Get("/history/{id}/report", s.handle(s.recordReportPage))
	r.Get("/history/{id}/choices.yaml", s.handle(s.recordedChoicesFile))
	r.Get("/history/{id}/undo", s.handle(redirectToRecord))
}

func (s *server) importsPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Imports{Search: r.Form.Get("q")}
	// This node's own apply may run for long, and needs no waiting to be told of.
	if view.UnderWay = s.Importer.IsApplying(); !view.UnderWay {
		var err error
		if view.UnderWay, err = s.Importer.AwaitHistory(r.Context()); err != nil {
			return err
		}
	}
	page := requestedPage(r, linesPerPage)
	imports, err := history.List(r.Context(), s.Importer.DB, page.searchWithLookahead(view.Search))
	if err != nil {
		return err
	}
	view.Imports, view.Pager = pageOfLookahead(page, imports)
	if view.Message, err = s.confirmationOf(r, r.Form.Get(receiptParameter)); err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, views.Frame{Title: "History", Section: "History"}, views.ImportsPage(view))
}

// redirectToRecord answers at the address of a refused undo, to which a new sign-in returns.
func redirectToRecord(w http.ResponseWriter, r *http.Request) error {
	id, err := importIDOf(r)
	if err != nil {
		return err
	}
	redirect(w, r, recordURL(id))
	return nil
}

func (s *server) requestedRecord(r *http.Request) (history.Record, error) {
	id, err := importIDOf(r)
	if err != nil {
		return history.Record{}, err
	}
	return s.Importer.Record(r.Context(), id)
}

func recordFrame(importID int64) views.Frame {
	return views.Frame{Title: fmt.Sprint("Import ", importID), Section: "History"}
}

func (s *server) recordPage(w http.ResponseWriter, r *http.Request) error {
	record, err := s.requestedRecord(r)
	if err != nil {
		return err
	}
	choicesFile, err := record.Choices.YAML()
	if err != nil {
		return err
	}
	view := views.Record{
		Import:     record.Import,
		CanUndo:    visitorOf(r).has(auth.ToOperate) && record.Summary.Changes() > 0 && !record.Trimmed,
		Mappings:   record.Mappings,
		Secrets:    record.Secrets,
		AfterApply: record.AfterApply,
		Choices:    truncate(string(choicesFile), maxChoicesBytes),
		Search:     r.Form.Get("q"),
	}
	page := requestedPage(r, entitiesPerPage)
	view.Notes, view.NotesPager = pageOfAll(page.by("notes"), record.Notes)
	view.Skipped, view.SkippedPager = pageOfAll(page.by("skipped"), record.Skipped)
	view.Items, view.Pager = pageOfRecordedItems(r, record, view.Search)
	frame := recordFrame(record.ID)
	// An undo's session opens before the wizard has a page, so it is this page that keeps it until then.
	if view.CanUndo {
		frame.PageToken = rand.Text()
		view.PageToken = frame.PageToken
	}
	return s.sendPage(w, r, http.StatusOK, frame, views.RecordPage(view))
}

// pageOfRecordedItems returns a page of an import's entities that fit a search, with the new ones last.
func pageOfRecordedItems(r *http.Request, record history.Record, search string) ([]views.Item, views.Pager) {
	changes := record.Changes()
	var existing, created []int
	for position, change := range changes {
		if search != "" && !browse.MatchesSearch(change.Row().Table.Name, change.Row().Key(), search) {
			continue
		}
		if change.Action == plan.Create {
			created = append(created, position)
		} else {
			existing = append(existing, position)
		}
	}
	positions, pager := pageOfAll(requestedPage(r, entitiesPerPage), slices.Concat(existing, created))
	var items []views.Item
	for _, position := range positions {
		described, _ := api.Recorded(record, changes[position])
		items = append(items, views.Item{
			Entity: described,
			URL:    buildURL(r.URL.Path+"/entity", nil, "n", strconv.Itoa(position)),
		})
	}
	return items, pager
}

// recordedEntityPage shows a page of the changes that an import made to one entity.
func (s *server) recordedEntityPage(w http.ResponseWriter, r *http.Request) error {
	record, err := s.requestedRecord(r)
	if err != nil {
		return err
	}
	position := numberOrZero(r.Form.Get("n"))
	entities := record.Changes()
	if position >= len(entities) {
		return errNoSuchChange(record.ID)
	}
	described, changes := api.Recorded(record, entities[position])
	start := min(numberOrZero(r.Form.Get("from")), len(changes))
	detail := &views.Detail{Rows: pageOfRows(changes[start:], nil)}
	if next := start + len(detail.Rows); next < len(changes) {
		detail.MoreURL = buildURL(r.URL.Path, nil, "n", strconv.Itoa(position), "from", strconv.Itoa(next))
	}
	if len(changes) == 0 {
		detail.Remark = "Only a secret changed, and history keeps none."
	}
	body := changesBody(r, views.Item{Entity: described, Detail: detail}, recordURL(record.ID))
	return s.sendPage(w, r, http.StatusOK, recordFrame(record.ID), body)
}

// changesBody gives htmx an entity's changes alone, to put in its list, and anyone else a page with a way back.
func changesBody(r *http.Request, item views.Item, backURL string) templ.Component {
	if fromHtmx(r) {
		return views.Changes(*item.Detail)
	}
	return views.ChangesPage(item, backURL)
}
