package web

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/views"
)

// maxReasons is how many of a bundle's entities the export page lists.
const maxReasons = 40

func (s *server) exportRoutes(r chi.Router) {
	r.Get("/export", s.handle(s.exportPage))
	r.Post("/export", s.handle(s.exportPage))
}

// exportPage shows the export form, or downloads its bundle. The form holds the whole selection,
// so that the page needs no session.
func (s *server) exportPage(w http.ResponseWriter, r *http.Request) error {
	form := r.PostForm
	view := views.Export{
		NoDependencies:      form.Has("no_dependencies"),
		IncludeSecrets:      form.Has("secrets"),
		OwnPassphrase:       usesOwnPassphrase(form),
		GeneratedPassphrase: cmp.Or(form.Get("generated"), bundle.NewPassphrase()),
	}
	selection, err := readSelection(form)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if form.Has("download") {
		overLimits, err := s.downloadBundle(w, r, selection)
		if err == nil {
			return nil
		}
		view.OverLimits = overLimits
		status, view.Message = s.statusAndMessage(w, r, err)
	}
	if err := s.fillPicker(r.Context(), form, &view); err != nil {
		return err
	}
	if err := s.fillBundleContents(r.Context(), selection, &view); err != nil {
		return err
	}
	body := views.ExportPage(view)
	if fromHtmx(r) {
		body = views.Picker(view)
	}
	return s.sendPage(w, r, status, views.Frame{Title: "Export", Section: "Export"}, body)
}

func readSelection(form url.Values) (exporter.Selection, error) {
	selection := exporter.Selection{NoDependencies: form.Has("no_dependencies")}
	for _, value := range form["pick"] {
		pattern, err := decodeFormValue(value)
		if err != nil {
			return exporter.Selection{}, err
		}
		selection.Patterns = append(selection.Patterns, pattern)
	}
	return selection, nil
}

func usesOwnPassphrase(form url.Values) bool { return form.Get("lock") == "own" }

func readPassphrase(form url.Values) (string, error) {
	typed := form.Get("passphrase")
	if usesOwnPassphrase(form) {
		if typed != form.Get("again") {
			return "", errPassphrasesDiffer()
		}
		return typed, nil
	}
	if typed != "" {
		return "", errTypedAndGeneratedPassphrase()
	}
	return form.Get("generated"), nil
}

// downloadBundle sends the bundle, or sends nothing and returns why. A bundle that is over
// the limits is sent only once the user has been warned, and has asked for it anyway.
func (s *server) downloadBundle(
	w http.ResponseWriter, r *http.Request, selection exporter.Selection,
) (overLimits bool, err error) {
	form := r.PostForm
	if len(selection.Patterns) == 0 {
		return false, errNothingTicked()
	}
	passphrase, err := readPassphrase(form)
	if err != nil {
		return false, err
	}
	var file bytes.Buffer
	result, err := s.service(r).Export(r.Context(), &file, api.Export{
		Select:         selection.Patterns,
		NoDependencies: selection.NoDependencies,
		IncludeSecrets: form.Has("secrets"),
		Passphrase:     passphrase,
		WithinLimits:   form.Get("download") != "anyway",
	})
	if err != nil {
		return fault.Is(err, fault.TooLarge), err
	}
	sendBundle(w, result, file.Bytes())
	return false, nil
}

// sendBundle zeroes data once it is sent.
func sendBundle(w http.ResponseWriter, result exporter.Result, data []byte) {
	defer clear(data)
	header := w.Header()
	header.Set(api.SelectedHeader, strconv.Itoa(result.Selected))
	header.Set(api.DependenciesHeader, strconv.Itoa(result.Dependencies))
	header[api.WarningHeader] = result.Warnings
	sendFile(w, bundleFileName(result.Manifest), "application/octet-stream", data)
}

func bundleFileName(manifest bundle.Manifest) string {
	environment := unsafeInName.ReplaceAllString(manifest.Environment, "-")
	return environment + "-" + manifest.Created.Format("20060102-150405") + ".bundle"
}

// fillBundleContents adds to the view what a selection would export, or why it cannot be exported.
func (s *server) fillBundleContents(ctx context.Context, selection exporter.Selection, view *views.Export) error {
	if len(selection.Patterns) == 0 {
		return nil
	}
	gathered, err := s.Exporter.Gather(ctx, selection)
	if fault.Is(err, fault.Usage) || fault.Is(err, fault.NotFound) {
		view.Problem = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	defer gathered.Zero()
	if refusal := gathered.Refusal(); refusal != nil {
		view.Problem = refusal.Error()
	}
	view.Dependencies = len(gathered.NeededBy)
	view.Selected = len(gathered.Entities) - view.Dependencies
	view.Warnings = gathered.Warnings
	// Only a few selected entities are listed, which leaves room for the dependencies.
	for _, e := range gathered.Entities {
		if e.Selected && len(view.Reasons) < maxListed {
			view.Reasons = append(view.Reasons, views.Reason{Entity: linkTo(e.Row)})
		}
	}
	for _, e := range gathered.Entities {
		if !e.Selected && len(view.Reasons) < maxReasons {
			reason := views.Reason{Entity: linkTo(e.Row), UsedBy: linkTo(gathered.NeededBy[e.Row])}
			view.Reasons = append(view.Reasons, reason)
		}
	}
	return nil
}
