package web

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"transport/internal/browse"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/views"
)

func (s *server) tablesPage(w http.ResponseWriter, r *http.Request) error {
	tables, err := s.browser.Tables(r.Context())
	if err != nil {
		return err
	}
	return s.page(w, r, http.StatusOK, views.Frame{Title: "Browse", Section: "Browse"}, views.TablesPage(tables))
}

func (s *server) keysPage(w http.ResponseWriter, r *http.Request) error {
	v, page := views.Keys{Table: r.Form.Get("table"), Search: r.Form.Get("q")}, paging{r.URL.Path, "page", r.URL.Query(), linesPerPage}
	keys, total, err := s.browser.Keys(r.Context(), v.Table, v.Search, page.skip(), page.size)
	if err != nil {
		return err
	}
	for _, key := range keys {
		v.Rows = append(v.Rows, views.Link{Table: v.Table, Key: key.String()})
	}
	v.Pager = page.pager(len(keys), page.skip()+len(keys) < total, total)
	return s.page(w, r, http.StatusOK, views.Frame{Title: v.Table, Section: "Browse"}, views.KeysPage(v))
}

func linkTo(row *entity.Row) views.Link {
	return views.Link{Table: row.Table.Name, Key: row.Key().String()}
}

func neighbours(rows []*entity.Row, unnamed map[string]int) (v views.Neighbours) {
	const most = 15
	more := map[string]int{}
	for i, row := range rows {
		if i < most {
			v.Links = append(v.Links, linkTo(row))
		} else {
			more[row.Table.Name]++
		}
	}
	for _, table := range slices.Sorted(maps.Keys(more)) {
		v.Others = append(v.Others, entity.Number(more[table])+" more in "+table)
	}
	for _, table := range slices.Sorted(maps.Keys(unnamed)) {
		v.Others = append(v.Others, entity.Count(unnamed[table], "row", "rows")+" in "+table)
	}
	return v
}

func (s *server) entityPage(w http.ResponseWriter, r *http.Request) error {
	key, err := typedKey(r.Form.Get("key"))
	if err != nil {
		return err
	}
	var v views.Entity
	err = s.browser.Entity(r.Context(), r.Form.Get("table"), key, func(e browse.Entity) {
		v = views.Entity{Link: linkTo(e.Root), Warning: e.Twins, Uses: neighbours(e.Uses, nil), UsedBy: neighbours(e.UsedBy, e.OtherUsers)}
		all := plan.Compare(nil, e.Root)
		from := min(count(r.Form.Get("from")), len(all)-1)
		v.Rows = rowsFrom(all[from:], func(_ plan.RowChange, row *views.Row) int {
			row.Action = ""
			return 0
		})
		v.Pager = views.Pager{From: from + 1, To: from + len(v.Rows), Total: len(all)}
		if from > 0 {
			v.Pager.Previous = address(r.URL.Path, r.URL.Query(), "from", strconv.Itoa(max(from-rowsPerPage, 0)))
		}
		if v.Pager.To < len(all) {
			v.Pager.Next = address(r.URL.Path, r.URL.Query(), "from", strconv.Itoa(v.Pager.To))
		}
	})
	if err != nil {
		return err
	}
	return s.page(w, r, http.StatusOK, views.Frame{Title: v.Key, Section: "Browse"}, views.EntityPage(v))
}
