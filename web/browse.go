package web

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"transport/internal/browse"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/views"
)

// maxNeighbourLinks is how many of the entities that one uses, or is used by, are listed by name.
const maxNeighbourLinks = 15

func (s *server) browseRoutes(r chi.Router) {
	r.Get("/browse", s.handle(s.tablesPage))
	r.Get("/browse/table", s.handle(s.keysPage))
	r.Get("/browse/entity", s.handle(s.entityPage))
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
	keys, total, err := s.configuration.Keys(r.Context(), view.Table, view.Search, page.skip(), page.size)
	if err != nil {
		return err
	}
	for _, key := range keys {
		view.Rows = append(view.Rows, views.Link{Table: view.Table, Key: key.String()})
	}
	view.Pager = page.pagerOfTotal(len(keys), total)
	return s.sendPage(w, r, http.StatusOK, browseFrame(view.Table), views.KeysPage(view))
}

func (s *server) entityPage(w http.ResponseWriter, r *http.Request) error {
	key, err := parseKey(r.Form.Get("key"))
	if err != nil {
		return err
	}
	var view views.Entity
	err = s.configuration.Entity(r.Context(), r.Form.Get("table"), key, func(found browse.Entity) {
		view = entityView(r, found)
	})
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, browseFrame(view.Key), views.EntityPage(view))
}

func entityView(r *http.Request, found browse.Entity) views.Entity {
	// Compared with nothing, every row of the entity is listed as new. It is shown without that action.
	allRows := plan.Compare(nil, found.Root)
	start := min(numberOrZero(r.Form.Get("from")), len(allRows)-1)
	rows := pageOfRows(allRows[start:], func(_ int, _ plan.RowChange, row *views.Row) { row.Action = "" })
	return views.Entity{
		Link:    linkTo(found.Root),
		Warning: found.Twins,
		Rows:    rows,
		Pager:   rowPager(r, start, len(rows), len(allRows)),
		Uses:    neighboursView(found.Uses, nil),
		UsedBy:  neighboursView(found.UsedBy, found.OtherUsers),
	}
}

// rowPager links to pages by their first row and not by number, because a page of large rows holds fewer.
func rowPager(r *http.Request, start, shown, total int) views.Pager {
	urlFrom := func(row int) string { return buildURL(r.URL.Path, r.URL.Query(), "from", strconv.Itoa(row)) }
	end := start + shown
	pager := views.Pager{From: start + 1, To: end, Total: total}
	if start > 0 {
		pager.Previous = urlFrom(max(start-rowsPerPage, 0))
	}
	if end < total {
		pager.Next = urlFrom(end)
	}
	return pager
}

// neighboursView links to the first entities and counts the rest.
// otherRows has, by table, the neighbours that were only counted to begin with.
func neighboursView(entities []*entity.Row, otherRows map[string]int) views.Neighbours {
	var view views.Neighbours
	unlisted := map[string]int{}
	for i, row := range entities {
		if i < maxNeighbourLinks {
			view.Links = append(view.Links, linkTo(row))
		} else {
			unlisted[row.Table.Name]++
		}
	}
	for _, table := range slices.Sorted(maps.Keys(unlisted)) {
		view.Others = append(view.Others, entity.Number(unlisted[table])+" more in "+table)
	}
	for _, table := range slices.Sorted(maps.Keys(otherRows)) {
		view.Others = append(view.Others, entity.Count(otherRows[table], "row", "rows")+" in "+table)
	}
	return view
}

func linkTo(row *entity.Row) views.Link {
	return views.Link{Table: row.Table.Name, Key: row.Key().String()}
}
