package web

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"

	"transport/internal/browse"
	"transport/views"
)

const picksPerPage = 15

// pickSet has the values of the boxes that the user has ticked.
type pickSet map[string]bool

// takeBox returns the box that selects what a glob matches in a table, and removes its value from the set.
// What remains in the set has no box on the page.
func (picks pickSet) takeBox(table, glob string) views.Pick {
	value := encodeFormValue(table + ":" + glob)
	box := views.Pick{ID: fieldName(table, glob), Value: value, Label: glob, Ticked: picks[value]}
	delete(picks, value)
	return box
}

// fillPicker adds to the view a box for each table, and one for each entity on a page of the open table.
func (s *server) fillPicker(ctx context.Context, form url.Values, view *views.Export) error {
	tables, err := s.configuration.Tables(ctx)
	if err != nil {
		return err
	}
	picks := pickSet{}
	for _, value := range form["pick"] {
		picks[value] = true
	}
	view.Tables = tableBoxes(tables, picks)

	var page paging
	view.Table, view.Search, page = readPickerPlace(form)
	if isFirstVisit := len(form) == 0; isFirstVisit {
		view.Table = largestTable(view.Tables)
	}
	keys, total, err := s.configuration.Keys(ctx, view.Table, view.Search, page.skip(), page.size)
	if err != nil {
		return err
	}
	wholeTableTicked := slices.ContainsFunc(view.Tables, func(table views.ExportTable) bool {
		return table.Name == view.Table && table.Ticked
	})
	for _, key := range keys {
		if wholeTableTicked {
			view.Rows = append(view.Rows, impliedBox(view.Table, key.String()))
		} else {
			view.Rows = append(view.Rows, picks.takeBox(view.Table, key.String()))
		}
	}
	view.Page = page.number()
	view.Pager = page.pagerOfTotal(len(keys), total)
	view.HiddenPicks = slices.Sorted(maps.Keys(picks))
	return nil
}

// readPickerPlace returns which entities the picker is to list. The fields named "was_…" have what it listed
// before. Opening a table clears the search, and a new table or a new search starts at the first page.
func readPickerPlace(form url.Values) (table, search string, page paging) {
	table = cmp.Or(form.Get("table"), form.Get("was_table"))
	search = form.Get("q")
	pageNumber := cmp.Or(form.Get("page"), form.Get("was_page"))
	opensTable := form.Has("table")
	if opensTable {
		search = ""
	}
	if opensTable || search != form.Get("was_q") {
		pageNumber = "1"
	}
	page = paging{path: "/export", query: url.Values{"page": {pageNumber}}, parameter: "page", size: picksPerPage}
	return table, search, page
}

func tableBoxes(tables []browse.Table, picks pickSet) []views.ExportTable {
	var boxes []views.ExportTable
	for _, table := range tables {
		if !table.Entities {
			continue
		}
		box := picks.takeBox(table.Name, "*")
		box.Disabled = table.Rows == 0
		boxes = append(boxes, views.ExportTable{Table: table, Pick: box})
	}
	return boxes
}

// impliedBox is the box of an entity that is selected because its whole table is.
func impliedBox(table, key string) views.Pick {
	return views.Pick{ID: fieldName(table, key), Label: key, Ticked: true, Disabled: true}
}

// largestTable returns the name of the first table that has the most rows, or "" if there is no table.
func largestTable(tables []views.ExportTable) string {
	if len(tables) == 0 {
		return ""
	}
	return slices.MaxFunc(tables, func(a, b views.ExportTable) int { return cmp.Compare(a.Rows, b.Rows) }).Name
}
