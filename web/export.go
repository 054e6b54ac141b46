package web

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"transport/internal/exportdraft"
	"transport/internal/fault"
	"transport/views"
)

func (s *server) exportRoutes(r chi.Router) {
	r.Get("/export", s.handle(s.exportPage))
	r.Post("/export", s.handle(s.submitExport))
	r.Post("/export/keep", s.handle(s.keepExportEdits))
	r.Get("/export/bundle", s.handle(s.sendHeldBundle))
}

// exportPage shows the browser's draft. Its URL says only which table and which pages of the lists are open.
func (s *server) exportPage(w http.ResponseWriter, r *http.Request) error {
	// The look at the data runs while the page's lists are read.
	s.catalogWatch.Refresh(r.Context())
	owner, lost := s.openExportDraft(w, r)
	place := exportPlace(r.URL.Query())
	listing, err := s.readPickerListing(r.Context(), place)
	if err != nil {
		return err
	}
	place.Set("table", listing.table)
	view := views.Export{URL: buildURL("/export", place)}
	var choices exportdraft.Choices
	var outcome exportdraft.Outcome
	// All that the page says of the draft is read at one moment, so that its fields and its lists agree.
	err = s.useExportDraft(owner, func(d *exportdraft.Draft) {
		view.Page, choices = d.Show()
		outcome, d.Outcome = d.Outcome, exportdraft.Outcome{}
		view.Picker = listing.picker(&d.Edits, choices)
		view.With = listing.withBoxes(&d.Edits, choices)
		fillExportFields(&view, &d.Edits, choices)
		view.Exported = describeHeld(d.Held)
	})
	if err != nil {
		return err
	}
	if err := s.fillBundleContents(r.Context(), choices, place, &view); err != nil {
		return err
	}
	s.exportDrafts.Use(owner, func(d *exportdraft.Draft) { d.Listed = view.Listing })
	view.KeepURL = buildURL("/export/keep", nil, "draft", view.Page.DraftID)
	view.Focus = outcome.Focus
	view.Findings = s.findingsView(r.Context())
	view.OverLimits = fault.Is(outcome.Refusal, fault.TooLarge)
	status, message := s.statusAndMessage(w, r, cmp.Or(outcome.Lost, outcome.Refusal))
	switch {
	case lost:
		view.Message = views.Message{Tone: views.Warning, Text: exportDraftGone}
	case outcome.Lost != nil:
		view.Message = message
	default:
		view.Refusal = message
	}
	return s.sendExportPage(w, r, status, view)
}

func (s *server) sendExportPage(w http.ResponseWriter, r *http.Request, status int, view views.Export) error {
	if fromHtmx(r) {
		w.Header().Set("HX-Replace-Url", view.URL)
	} else if view.Exported.Starts {
		w.Header().Set("Refresh", "0; url="+view.Exported.URL)
	}
	return s.sendPage(w, r, status, views.Frame{Title: "Export", Section: "Export"}, views.ExportPage(view))
}

// keepExportEdits notes what the page's script sends as it is typed.
func (s *server) keepExportEdits(w http.ResponseWriter, r *http.Request) error {
	kept := false
	s.exportDrafts.Use(s.exportOwner(r), func(d *exportdraft.Draft) {
		if kept = d.ID == r.URL.Query().Get("draft"); kept {
			d.Edits.Take(r.PostForm, exportControls...)
		}
	})
	if !kept {
		return errExportDraftEnded()
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// submitExport takes in the page's form, does what its button asks, and leads back to the page.
func (s *server) submitExport(w http.ResponseWriter, r *http.Request) error {
	if !r.PostForm.Has("draft") {
		return s.exportWithoutDraft(w, r)
	}
	form := readExportForm(r)
	owner, _ := s.openExportDraft(w, r)
	isNew := owner != s.exportOwner(r)
	var place url.Values
	var outcome exportdraft.Outcome
	err := s.useExportDraft(owner, func(d *exportdraft.Draft) {
		place, outcome = form.submitTo(d, isNew)
	})
	if err != nil {
		return err
	}
	if outcome.Lost == nil {
		if err := s.pressExportButton(r, owner, form, &outcome); err != nil {
			return err
		}
	}
	s.exportDrafts.Use(owner, func(d *exportdraft.Draft) { d.Outcome = outcome })
	target := buildURL("/export", place)
	if outcome.Focus != "" && !fromHtmx(r) {
		target += "#" + outcome.Focus
	}
	redirect(w, r, target)
	return nil
}

// pressExportButton does what a form's button asks, beyond opening another list.
func (s *server) pressExportButton(
	r *http.Request, owner exportdraft.Owner, form exportForm, outcome *exportdraft.Outcome,
) error {
	editor := selectionEditor{server: s, owner: owner, pageID: form.page.ID}
	switch {
	case form.downloads():
		outcome.Focus = "message"
		outcome.Refusal = s.exportAndHold(r, owner, form)
		// Whoever has given up the request is not told later that it failed.
		return r.Context().Err()
	case form.Get("do") == "another":
		return s.useExportDraft(owner, (*exportdraft.Draft).NewPassphrase)
	case form.Get("do") == "reset":
		outcome.Focus = "title"
		return s.useExportDraft(owner, (*exportdraft.Draft).StartAgain)
	case form.Get("do") == "put-back":
		outcome.Focus = "contents"
		return s.useExportDraft(owner, func(d *exportdraft.Draft) { d.Change(form.page.ID).PutAllBack() })
	case form.Has("remove"):
		outcome.Focus = "contents"
		return editor.untick(r.Context(), form.Get("remove"))
	case form.Has("remove-broken"):
		outcome.Focus = "problems"
		return editor.untick(r.Context(), form.Get("remove-broken"))
	case form.Has("drop"):
		outcome.Focus = "contents"
		return editor.drop(r.Context(), form.Get("drop"))
	case form.Has("drop-missing"):
		outcome.Focus = "problems"
		return editor.drop(r.Context(), form.Get("drop-missing"))
	}
	return nil
}
