package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
)

// buildURL returns a path with a copy of query, in which the given pairs of name and value are set.
// A parameter with an empty value is left out.
func buildURL(path string, query url.Values, pairs ...string) string {
	values := url.Values{}
	maps.Copy(values, query)
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

func runURL(runID string) string { return "/import/runs/" + runID }

func recordURL(importID int64) string { return "/history/" + strconv.FormatInt(importID, 10) }

func requestURL(id int64) string { return "/requests/" + strconv.FormatInt(id, 10) }

// requestIDOf is [importIDOf] for a request for approval.
func requestIDOf(r *http.Request) (int64, error) {
	id, err := importIDOf(r)
	if err != nil {
		return 0, errNotARequestID()
	}
	return id, nil
}

// importIDOf reads the {id} of a request's route.
func importIDOf(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil || id < 1 {
		return 0, errNotAnImportID()
	}
	return id, nil
}

// numberOrZero reads a page's number or a position in a list. Anything else, or one of over 24 bits, gives 0.
func numberOrZero(text string) int {
	number, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0
	}
	return int(number)
}
