package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/browse"
	"transport/views"
)

func (s *server) browseRoutes(r chi.Router) {
	r.Get("/browse", s.handle(s.tablesPage))
	r.Get("/browse/table", s.handle(s.keysPage))
	r.Get(entityPath, s.handle(s.entityPage))
	r.Get(wholeValuePath, s.handle(s.wholeValuePage))
	r.Get(whatItUses.path, s.handle(s.neighboursPage(whatItUses)))
	r.Get(whatUsesIt.path, s.handle(s.neighboursPage(whatUsesIt)))
}

func browseFrame(title string) views.Frame { return views.Frame{Title: title, Section: "Browse"} }

func (s *server) tablesPage(w http.ResponseWriter, r *http.Request) error {
	tables, err := s.configuration.Tables(r.Context())
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, browseFrame("Browse"), views.TablesPage(tables))
}

func (s *server) keysPage(w http.ResponseWriter, r *http.Request) error {
	view := views.Keys{Table: r.Form.Get("table"), Search: r.Form.Get("q")}
	page := requestedPage(r, linesPerPage)
	list, err := s.configuration.Rows(r.Context(), view.Table, browsePage(page, view.Search))
	if err != nil {
		return err
	}
	view.Rows = rowLinks(list.Rows)
	view.Pager = page.pagerOfTotal(len(list.Rows), list.Total)
	return s.sendPage(w, r, http.StatusOK, browseFrame(view.Table), views.KeysPage(view))
}

func browsePage(page paging, search string) browse.Page {
	return browse.Page{Search: search, Skip: page.skip(), Size: page.size}
}
