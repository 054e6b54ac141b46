package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/browse"
	"transport/internal/compare"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/views"
)

// rowsInDriftList is how many of an entity's rows the list shows. Its own page has them all.
const rowsInDriftList = 5

func (s *server) driftRoutes(r chi.Router) {
	r.Get("/drift", s.handle(s.driftPage))
	r.Get("/drift/entity", s.handle(s.driftedEntityPage))
}

// inTurn runs one request's look for drift at a time, since each holds the whole configuration in memory.
func (s *server) inTurn(ctx context.Context, look func() error) error {
	select {
	case s.lookingForDrift <- struct{}{}:
		defer func() { <-s.lookingForDrift }()
		return look()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withDrift gives use the drift as it is now, and zeroes it afterwards.
func (s *server) withDrift(ctx context.Context, use func(*compare.Drift) error) error {
	return s.inTurn(ctx, func() error {
		drift, err := compare.FindDrift(ctx, s.Importer.DB, s.Importer.Catalog, nil)
		if err != nil {
			return err
		}
		defer drift.Zero()
		return use(drift)
	})
}

func (s *server) apiDrift(w http.ResponseWriter, r *http.Request) error {
	var report *api.DriftReport
	err := s.inTurn(r.Context(), func() (err error) {
		report, err = s.service(r).Drift(r.Context(), r.URL.Query()["select"])
		return err
	})
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, "application/json", report)
}

var driftFrame = views.Frame{Title: "Drift", Section: "Drift"}

func (s *server) driftPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Drift{Environment: s.environment, Checked: s.Importer.Now(), Search: r.Form.Get("q")}
	err := s.withDrift(r.Context(), func(drift *compare.Drift) error {
		view.Summary, view.HasImports = api.SummarizeDrift(drift), drift.HasImports
		found := slices.DeleteFunc(drift.Entities, func(d compare.Drifted) bool {
			return view.Search != "" && !browse.MatchesSearch(d.Row().Table.Name, d.Row().Key(), view.Search)
		})
		found, view.Pager = pageOfAll(requestedPage(r, entitiesPerPage), found)
		for _, drifted := range found {
			view.Entities = append(view.Entities, driftedView(drifted, 0, rowsInDriftList))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, driftFrame, views.DriftPage(view))
}

// driftedEntityPage shows a page of one entity's changes. It names the entity by its key, since the list may
// have moved.
func (s *server) driftedEntityPage(w http.ResponseWriter, r *http.Request) error {
	table, key := r.Form.Get("table"), r.Form.Get("key")
	var view views.Drifted
	err := s.withDrift(r.Context(), func(drift *compare.Drift) error {
		at := slices.IndexFunc(drift.Entities, func(d compare.Drifted) bool {
			return d.Row().Table.Name == table && d.Row().Key().String() == key
		})
		if at < 0 {
			return fault.New(fault.NotFound, "%s has no drift now. Open Drift to see what has.",
				entity.Visible(table+" “"+key+"”"))
		}
		view = driftedView(drift.Entities[at], numberOrZero(r.Form.Get("from")), rowsPerPage)
		return nil
	})
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, driftFrame, views.DriftedPage(view))
}

// driftedView has at most so many of an entity's rows, from one on.
func driftedView(drifted compare.Drifted, from, mostRows int) views.Drifted {
	start := min(from, len(drifted.Changes))
	view := views.Drifted{DriftedEntity: api.OutlineDrifted(drifted)}
	view.Shown = pageOfRows(cloneFirst(drifted.Changes[start:], mostRows), nil)
	if next := start + len(view.Shown); next < len(drifted.Changes) {
		view.MoreURL = buildURL("/drift/entity", nil,
			"table", view.Table, "key", view.Key.String(), "from", strconv.Itoa(next))
	}
	return view
}
