package web

import (
	"net/http"
	"slices"
	"strconv"

	"transport/internal/browse"
	"transport/internal/entity"
	"transport/views"
)

// maxFirstRows is how many rows an entity's page names of its neighbours, its twins or its broken rows.
const maxFirstRows = 15

func (s *server) entityPage(w http.ResponseWriter, r *http.Request) error {
	place, err := requestedPlace(r)
	if err != nil {
		return err
	}
	var view views.Entity
	err = s.configuration.Entity(r.Context(), place, func(found browse.Entity) {
		position := found.Opened
		if r.Form.Has("from") {
			position = placeInList(r.Form.Get("from"))
		}
		view = entityView(found, position)
	})
	if err != nil {
		return err
	}
	return s.sendPage(w, r, http.StatusOK, browseFrame(view.Key), views.EntityPage(view))
}

// entityView shows the page of an entity that has the row at a position.
func entityView(found browse.Entity, position int) views.Entity {
	self := found.List(found.Rows[:1], found.Twins)[0]
	otherTwins := slices.DeleteFunc(slices.Clone(found.Twins), func(row *entity.Row) bool {
		return row == found.Rows[0]
	})
	brokenRows := slices.DeleteFunc(slices.Clone(found.Rows), func(row *entity.Row) bool {
		return !browse.HasBrokenReference(row)
	})
	view := views.Entity{
		RowLink:    rowLink(self),
		Twins:      firstRows(found, otherTwins, found.Twins),
		BrokenRows: firstRows(found, brokenRows, brokenRows),
		Uses:       whatItUses.card(found, self.Place, found.Uses),
		UsedBy:     whatUsesIt.card(found, self.Place, found.UsedBy),
	}
	if len(brokenRows) > 0 && brokenRows[0] == found.Rows[0] {
		// The entity's own link would lead to where the user is already.
		view.BrokenRows.Links[0].URL = view.URL + "#rows"
	}
	if typed := self.Key.String(); typed != view.Key && !browse.HasBrokenKey(found.Rows[0]) {
		view.TypedKey = typed
	}
	view.Pager = rowPager(self.Place, pageStarts(found.Rows), position, len(found.Rows))
	start := view.Pager.From - 1
	shown := found.Rows[start:view.Pager.To]
	for i, listed := range found.List(shown, found.Rows) {
		if shown[i] == found.Rows[0] {
			listed = self
		}
		row := storedRow(found, shown[i], listed)
		row.Opened = listed.IsPart && start+i == found.Opened
		view.Rows = append(view.Rows, row)
	}
	return view
}

// firstRows links to the first of rows, and tells each from its namesakes among others.
func firstRows(found browse.Entity, rows, among []*entity.Row) views.FirstRows {
	first := rows[:min(len(rows), maxFirstRows)]
	return views.FirstRows{Links: rowLinks(found.List(first, among)), Total: len(rows)}
}

// pageStarts returns the position of each page's first row. A page of large rows holds fewer, so the pages
// are always cut from the first row on. They are then the same whichever way the user turns them.
func pageStarts(rows []*entity.Row) []int {
	starts := []int{0}
	budget := pageBudget
	for position, row := range rows {
		size := storedRowBytes(row)
		onPage := position - starts[len(starts)-1]
		if onPage == rowsPerPage || onPage > 0 && size > budget {
			starts = append(starts, position)
			budget = pageBudget
		}
		budget -= size
	}
	return starts
}

// rowPager describes the page that has the row at a position, or the last page if there is no such row.
func rowPager(place browse.Place, starts []int, position, total int) views.Pager {
	urlFrom := func(start int) string {
		return buildURL(entityPath, placeQuery(place), "from", strconv.Itoa(start)) + "#rows"
	}
	page, startsThere := slices.BinarySearch(starts, position)
	if !startsThere {
		page--
	}
	pager := views.Pager{From: starts[page] + 1, To: total, Total: total}
	if page > 0 {
		pager.Previous = urlFrom(starts[page-1])
	}
	if page+1 < len(starts) {
		pager.To = starts[page+1]
		pager.Next = urlFrom(starts[page+1])
	}
	return pager
}
