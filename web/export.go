package web

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/views"
)

const (
	picksPerPage = 15
	mostReasons  = 40
)

// exportPage keeps the selection in its form, so that it needs no session.
func (s *server) exportPage(w http.ResponseWriter, r *http.Request) (err error) {
	form := r.PostForm
	v := views.Export{
		NoDependencies: form.Has("no_dependencies"), IncludeSecrets: form.Has("secrets"), OwnPassphrase: form.Get("lock") == "own",
		GeneratedPassphrase: cmp.Or(form.Get("generated"), bundle.NewPassphrase()),
	}
	selection := exporter.Selection{NoDependencies: v.NoDependencies}
	for _, value := range form["pick"] {
		pattern, err := unseal(value)
		if err != nil {
			return err
		}
		selection.Patterns = append(selection.Patterns, pattern)
	}
	status := http.StatusOK
	if form.Has("download") {
		if err = s.download(w, r, selection, &v); err == nil {
			return nil
		}
		status, v.Message = s.explain(w, r, err)
	}
	if err := s.fillPicker(r.Context(), form, &v); err != nil {
		return err
	}
	if err := s.fillSelection(r.Context(), selection, &v); err != nil {
		return err
	}
	body := views.ExportPage(v)
	if fromHtmx(r) {
		body = views.Picker(v)
	}
	return s.page(w, r, status, views.Frame{Title: "Export", Section: "Export"}, body)
}

func (s *server) download(w http.ResponseWriter, r *http.Request, selection exporter.Selection, v *views.Export) error {
	e := api.Export{Select: selection.Patterns, NoDependencies: v.NoDependencies, IncludeSecrets: v.IncludeSecrets, Passphrase: r.PostForm.Get("generated")}
	if v.OwnPassphrase {
		e.Passphrase = r.PostForm.Get("passphrase")
	}
	switch {
	case len(e.Select) == 0:
		return fault.New(fault.Usage, "Nothing is ticked. Tick a table or some entities, then download.")
	case v.OwnPassphrase && e.Passphrase != r.PostForm.Get("again"):
		return fault.New(fault.Usage, "The two passphrases differ. Type them again.")
	case !v.OwnPassphrase && r.PostForm.Get("passphrase") != "":
		return fault.New(fault.Usage, "You typed a passphrase, and the generated one is chosen. Choose one of the two.")
	}
	var file bytes.Buffer
	result, err := s.service(r).Export(r.Context(), &file, e)
	if err != nil {
		return err
	}
	if v.OverLimits = result.OverLimits; v.OverLimits && r.PostForm.Get("download") != "anyway" {
		return fault.New(fault.TooLarge, "The bundle is large. %s", strings.Join(result.Warnings, " "))
	}
	sendBundle(w, result, file.Bytes())
	return nil
}

func (s *server) fillPicker(ctx context.Context, form url.Values, v *views.Export) error {
	tables, err := s.browser.Tables(ctx)
	if err != nil {
		return err
	}
	elsewhere := map[string]bool{}
	for _, value := range form["pick"] {
		elsewhere[value] = true
	}
	pick := func(table, glob string) views.Pick {
		p := views.Pick{ID: fieldName(table, glob), Value: seal(table + ":" + glob), Label: glob}
		p.Ticked = elsewhere[p.Value]
		delete(elsewhere, p.Value)
		return p
	}
	v.Table, v.Search = cmp.Or(form.Get("table"), form.Get("was_table")), form.Get("q")
	number := cmp.Or(form.Get("page"), form.Get("was_page"))
	if form.Has("table") {
		v.Search = ""
	}
	if form.Has("table") || v.Search != form.Get("was_q") {
		number = "1"
	}
	whole, largest := false, -1
	for _, t := range tables {
		if !t.Entities {
			continue
		}
		box := pick(t.Name, "*")
		box.Disabled = t.Rows == 0
		if v.Tables = append(v.Tables, views.ExportTable{Table: t, Pick: box}); len(form) == 0 && t.Rows > largest {
			v.Table, largest = t.Name, t.Rows
		}
		whole = whole || box.Ticked && t.Name == v.Table
	}
	page := paging{"/export", "page", url.Values{"page": {number}}, picksPerPage}
	keys, total, err := s.browser.Keys(ctx, v.Table, v.Search, page.skip(), page.size)
	for _, key := range keys {
		box := views.Pick{ID: fieldName(v.Table, key.String()), Label: key.String(), Ticked: true, Disabled: true}
		if !whole {
			box = pick(v.Table, key.String())
		}
		v.Rows = append(v.Rows, box)
	}
	v.Page, v.Pager, v.HiddenPicks = page.number(), page.pager(len(keys), page.skip()+len(keys) < total, total), slices.Sorted(maps.Keys(elsewhere))
	return err
}

func (s *server) fillSelection(ctx context.Context, selection exporter.Selection, v *views.Export) error {
	if len(selection.Patterns) == 0 {
		return nil
	}
	found, err := s.Exporter.Gather(ctx, selection)
	if fault.Is(err, fault.Usage) || fault.Is(err, fault.NotFound) {
		v.Problem = err.Error()
		return nil
	} else if err != nil {
		return err
	}
	defer found.Zero()
	v.Selected, v.Dependencies, v.Warnings = len(found.Entities)-len(found.NeededBy), len(found.NeededBy), found.Warnings
	for _, e := range found.Entities {
		if e.Selected && len(v.Reasons) < mostListed {
			v.Reasons = append(v.Reasons, views.Reason{Entity: linkTo(e.Row)})
		}
	}
	for _, e := range found.Entities {
		if !e.Selected && len(v.Reasons) < mostReasons {
			v.Reasons = append(v.Reasons, views.Reason{Entity: linkTo(e.Row), UsedBy: linkTo(found.NeededBy[e.Row])})
		}
	}
	return nil
}
