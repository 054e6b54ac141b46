package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"transport/internal/database"
	"transport/views"
)

// linesPerPage is the size of a page of keys, imports or events.
const linesPerPage = 50

// unknownTotal stands for the length of a list that was not read to its end.
const unknownTotal = 0

// paging is the page of a list that a URL asks for.
type paging struct {
	path  string
	query url.Values
	// parameter is the name under which query has the page's number, counted from 1.
	parameter string
	size      int
}

// requestedPage returns the page that a request's own URL asks for.
func requestedPage(r *http.Request, size int) paging {
	return paging{path: r.URL.Path, query: r.URL.Query(), parameter: "page", size: size}
}

// by returns the paging of another list on the same page, which has a parameter of its own.
func (p paging) by(parameter string) paging {
	p.parameter = parameter
	return p
}

func (p paging) number() int { return max(placeInList(p.query.Get(p.parameter)), 1) }

// placeInList reads a page's number or an item's position. A number too large for any list gives the
// largest that is allowed, so that it still lies past the end. Anything but a number gives 0.
func placeInList(text string) int {
	number, _ := strconv.ParseUint(text, 10, 24) // It returns those very values with its errors.
	return int(number)
}

// within returns the page itself or, if that lies past the end of a list of total items, the last page.
func (p paging) within(total int) paging {
	lastPage := max(total-1, 0)/p.size + 1
	if p.number() > lastPage {
		p.query = maps.Clone(p.query)
		p.query.Set(p.parameter, strconv.Itoa(lastPage))
	}
	return p
}

// skip returns how many items come before the page.
func (p paging) skip() int { return (p.number() - 1) * p.size }

func (p paging) urlOfPage(number int) string {
	return buildURL(p.path, p.query, p.parameter, strconv.Itoa(number))
}

// pager describes the page, given how many items it shows and whether more follow.
func (p paging) pager(shown int, more bool, total int) views.Pager {
	pager := views.Pager{From: p.skip() + min(shown, 1), To: p.skip() + shown, Total: total}
	if p.number() > 1 {
		pager.Previous = p.urlOfPage(p.number() - 1)
	}
	if more {
		pager.Next = p.urlOfPage(p.number() + 1)
	}
	return pager
}

// pagerOfTotal describes the page of a list whose length is known. A page past the end is taken to
// show the last page.
func (p paging) pagerOfTotal(shown, total int) views.Pager {
	p = p.within(total)
	return p.pager(shown, p.skip()+shown < total, total)
}

// pageOfAll cuts the page from a whole list. A page past the end gives the last page.
func pageOfAll[T any](page paging, all []T) ([]T, views.Pager) {
	page = page.within(len(all))
	end := min(page.skip()+page.size, len(all))
	items := all[page.skip():end]
	return items, page.pagerOfTotal(len(items), len(all))
}

// searchWithLookahead asks for the list up to the page's end, and for one item more, which tells whether
// another page follows. It skips nothing, because the list may end on an earlier page, which is then shown.
func (p paging) searchWithLookahead(text string) database.Search {
	return database.Search{Text: text, Limit: p.skip() + p.size + 1}
}

// pageOfLookahead cuts the page from what [paging.searchWithLookahead] found. A page past the end gives
// the last page.
func pageOfLookahead[T any](page paging, found []T) ([]T, views.Pager) {
	items, pager := pageOfAll(page, found)
	pager.Total = unknownTotal
	return items, pager
}

// cloneFirst returns a copy of up to limit items from the start of a list.
func cloneFirst[T any](all []T, limit int) []T { return slices.Clone(all[:min(limit, len(all))]) }
