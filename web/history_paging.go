package web

import (
	"iter"
	"net/http"
)

// redirectToLastPage answers the request for a page past the end of the imports or the events.
func redirectToLastPage[T any](w http.ResponseWriter, r *http.Request, page paging, found iter.Seq2[T, error]) error {
	count := 0
	for _, err := range found {
		if err != nil {
			return err
		}
		count++
	}
	redirect(w, r, page.urlOfPage(max(count-1, 0)/linesPerPage+1))
	return nil
}
