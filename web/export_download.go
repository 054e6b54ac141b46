package web

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/exportdraft"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/views"
)

// exportAndHold exports what a form's page showed, and leaves the bundle in the draft for the browser to fetch.
// A bundle that is over the limits is made only once the user has been warned, and has asked for it anyway.
func (s *server) exportAndHold(r *http.Request, owner exportdraft.Owner, form exportForm) error {
	var choices exportdraft.Choices
	var passphrase string
	var refusal error
	var expect exporter.Listing
	err := s.useExportDraft(owner, func(d *exportdraft.Draft) {
		choices, passphrase, refusal = d.Download(form.page)
		expect = d.Expected(form.page, form.Get("contents"))
		// The sign of an earlier download must not stand beside a refusal.
		d.DropFetchedBundle()
	})
	if err := cmp.Or(err, refusal); err != nil {
		return err
	}
	selection := choices.Selection()
	var file bytes.Buffer
	result, err := s.service(r).Export(r.Context(), &file, api.Export{
		Select:         selection.Patterns,
		Exclude:        selection.Exclude,
		With:           selection.With,
		NoDependencies: selection.NoDependencies,
		IncludeSecrets: choices.Secrets,
		Passphrase:     passphrase,
		Expect:         expect,
		WithinLimits:   form.Get("download") != "anyway",
	})
	if errors.Is(err, exporter.ErrListed) {
		return errSelectionToPutRight(fault.As(err).Code)
	}
	if err != nil {
		return err
	}
	held := &exportdraft.Bundle{Result: result, Data: file.Bytes(), Secrets: choices.Secrets, Made: s.Importer.Now()}
	if !form.page.Lock.Own {
		held.Generated = passphrase
	}
	return s.useExportDraft(owner, func(d *exportdraft.Draft) { d.Held = held })
}

// describeHeld returns the sign of a download. Each page starts the download until it has been fetched,
// since an answer is not shown if the user has pressed another button meanwhile.
func describeHeld(held *exportdraft.Bundle) views.Exported {
	if held == nil {
		return views.Exported{}
	}
	return views.Exported{
		URL:        buildURL("/export/bundle", nil, "hash", held.Manifest.ContentHash),
		Starts:     !held.Fetched,
		File:       bundleFileName(held.Manifest),
		Summary:    held.Summary(),
		Secrets:    held.Secrets,
		Passphrase: held.Generated,
		Warnings:   held.Warnings,
	}
}

func (s *server) sendHeldBundle(w http.ResponseWriter, r *http.Request) error {
	var held exportdraft.Bundle
	s.exportDrafts.Use(s.exportOwner(r), func(d *exportdraft.Draft) {
		if d.Held != nil && d.Held.Manifest.ContentHash == r.URL.Query().Get("hash") {
			d.Held.Fetched = true
			held = *d.Held
		}
	})
	if held.Data == nil {
		return errBundleNotHeld()
	}
	sendBundle(w, held.Result, held.Data)
	return nil
}

// exportWithoutDraft answers a program that posts a whole selection in one form with the file itself.
func (s *server) exportWithoutDraft(w http.ResponseWriter, r *http.Request) error {
	form := r.PostForm
	if !form.Has("download") {
		redirect(w, r, "/export")
		return nil
	}
	export := api.Export{
		With:           form["with"],
		NoDependencies: form.Has(exportdraft.NoDependenciesField),
		IncludeSecrets: form.Has(exportdraft.SecretsField),
		WithinLimits:   form.Get("download") != "anyway",
	}
	for _, value := range form["pick"] {
		pattern, err := decodeFormValue(value)
		if err != nil {
			return err
		}
		export.Select = append(export.Select, pattern)
	}
	if len(export.Select) == 0 {
		return exportdraft.ErrNothingTicked()
	}
	var err error
	if export.Passphrase, err = postedPassphrase(form); err != nil {
		return err
	}
	return s.exportAndSend(w, r, export)
}

func postedPassphrase(form url.Values) (string, error) {
	typed := form.Get(exportdraft.PassphraseField)
	usesOwn := form.Get(exportdraft.LockField) == exportdraft.UseOwn
	switch {
	case usesOwn && typed != form.Get(exportdraft.AgainField):
		return "", exportdraft.ErrPassphrasesDiffer()
	case usesOwn:
		return typed, nil
	case typed != "":
		return "", exportdraft.ErrTypedAndGenerated()
	}
	return form.Get("generated"), nil
}

// exportAndSend zeroes the bundle afterwards, since it may be unencrypted.
func (s *server) exportAndSend(w http.ResponseWriter, r *http.Request, export api.Export) error {
	var file bytes.Buffer
	result, err := s.service(r).Export(r.Context(), &file, export)
	defer clear(file.Bytes())
	if err != nil {
		return err
	}
	sendBundle(w, result, file.Bytes())
	return nil
}

func sendBundle(w http.ResponseWriter, result exporter.Result, data []byte) {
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
