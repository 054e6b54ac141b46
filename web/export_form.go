package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"transport/internal/draft"
	"transport/internal/exportdraft"
	"transport/views"
)

// exportControls are the names in the export page's form that are no fields: what it showed, and its buttons.
var exportControls = []string{
	"draft", "shown", "revision", "contents", "generated", "typed",
	"do", "table", "turn", "remove", "remove-broken", "drop", "drop-missing", "download",
}

// exportLists are the ids of the page's lists. Each is also the parameter that has the number of the list's page.
var exportLists = []string{"page", "selected", "referring", "dependencies", "unticked", "missing", "broken"}

// exportPlace returns a copy of the parameters that say what the export page lists.
func exportPlace(query url.Values) url.Values {
	place := url.Values{}
	for _, name := range append([]string{"table", "q"}, exportLists...) {
		place.Set(name, query.Get(name))
	}
	return place
}

// exportForm is a form that the export page sent.
type exportForm struct {
	url.Values
	page  exportdraft.Page
	place url.Values
	// scripted is set if the page's script sent it. That presses the right button for Enter in each field.
	scripted bool
}

func readExportForm(r *http.Request) exportForm {
	form := r.PostForm
	return exportForm{
		Values:   form,
		place:    exportPlace(r.URL.Query()),
		scripted: fromHtmx(r),
		page: exportdraft.Page{
			ID:       form.Get("shown"),
			DraftID:  form.Get("draft"),
			Revision: numberOrZero(form.Get("revision")),
			Lock: exportdraft.Lock{
				Own:       form.Get(exportdraft.LockField) == exportdraft.UseOwn,
				Generated: form.Get("generated"),
				Version:   numberOrZero(form.Get("typed")),
				Typed:     form.Get(exportdraft.PassphraseField),
				Again:     form.Get(exportdraft.AgainField),
			},
		},
	}
}

// fillExportFields adds to the view the fields that are outside the picker.
func fillExportFields(view *views.Export, edits *draft.Draft, choices exportdraft.Choices) {
	view.NoDependencies = showBox(edits, exportdraft.NoDependenciesField, choices.NoDependencies)
	view.Secrets = showBox(edits, exportdraft.SecretsField, choices.Secrets)
	lock := exportdraft.UseGenerated
	if view.Page.Lock.Own {
		lock = exportdraft.UseOwn
	}
	view.Lock = edits.Show(exportdraft.LockField, lock)
	view.Passphrase = edits.Hide(exportdraft.PassphraseField)
	view.Again = edits.Hide(exportdraft.AgainField)
}

func showBox(edits *draft.Draft, name string, isTicked bool) draft.Field {
	if isTicked {
		return edits.Show(name, exportdraft.Ticked)
	}
	return edits.Show(name, "")
}

// searches reports whether the form asks for a search. Without the script, any form with a new text does.
func (f exportForm) searches() bool {
	return f.Get("do") == "search" || !f.scripted && f.Get(exportdraft.SearchField) != f.place.Get("q")
}

// downloads reports whether the form asks for the bundle. Without the script, Enter presses the same
// button in every field, so what was typed tells which field it was.
func (f exportForm) downloads() bool {
	enterInPassphrase := !f.scripted && f.Get("do") == "save" && !f.searches() &&
		f.page.Lock.Typed+f.page.Lock.Again != ""
	return f.Has("download") || enterInPassphrase
}

// submitTo gives the form's edits to a draft, and returns the place that the form leads to.
// isNew is set if the draft was made for this request, since the form's own is gone.
func (f exportForm) submitTo(d *exportdraft.Draft, isNew bool) (place url.Values, outcome exportdraft.Outcome) {
	switch {
	case isNew:
		d.Inherit(f.page)
		outcome.Lost = errExportFormOutlivedDraft()
	case d.ID != f.page.DraftID:
		return f.place, exportdraft.Outcome{Lost: errExportStartedAgain()}
	}
	d.Submit(f.page, f.Values, exportControls...)
	place = d.Move(f.page, f.place, func(from url.Values) (to url.Values) {
		to, outcome.Focus = f.move(from)
		return to
	})
	if f.Has("table") || f.searches() {
		d.Edits.Settle(exportdraft.SearchField)
	}
	return place, outcome
}

// move returns the place that the form leads to from another, and the id of the list that it opens, if any.
func (f exportForm) move(from url.Values) (to url.Values, focus string) {
	to = exportPlace(from)
	if list, number, _ := strings.Cut(f.Get("turn"), "="); slices.Contains(exportLists, list) {
		to.Set(list, number)
		focus = list
	}
	switch {
	case f.Get("do") == "reset":
		return url.Values{}, ""
	case f.Has("table"):
		to.Set("table", f.Get("table"))
		to.Del("q")
		to.Del("page")
		focus = "page"
	case f.searches():
		to.Set("q", f.Get(exportdraft.SearchField))
		to.Del("page")
	}
	return to, focus
}
