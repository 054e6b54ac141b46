package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// listQuery returns the parameters that say which part of a step's lists is shown:
//
//	q       the text that is searched for
//	show    the review's tab
//	page    the page of mappings or entities
//	values  the page of values
//	secret  the column of secrets that is listed in their place, and secret_q the search in it
//	open    the position in the plan of the entity that is unfolded
//	from    the first of its rows
//
// Another, "at", has the id of the element that the page moves to. It holds for one answer alone.
func listQuery(r *http.Request) url.Values {
	query := url.Values{}
	names := []string{"q", "show", "page", "values", secretColumnParameter, secretSearchField, "open", "from"}
	for _, name := range names {
		if value := r.URL.Query().Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// These are the ids of the parts of a step that the page can move to.
const (
	entitiesID      = "entities"
	mappingsID      = "mappings"
	valuesID        = "values"
	choicesForAllID = "choices-for-all"
	pruneID         = "removals"
	applyID         = "apply-card"
)

// stepURL leads to the current step, as [buildURL] does to any page.
func stepURL(query url.Values, pairs ...string) string { return buildURL("/import", query, pairs...) }

// redirectToPlace leads to a [stepURL]. Without JavaScript, only a fragment moves the page.
func redirectToPlace(target string) reply {
	if place, err := url.Parse(target); err == nil && place.Query().Has("at") {
		place.Fragment = place.Query().Get("at")
		target = place.String()
	}
	return redirectTo(target)
}

// returnToStep follows a form that was saved. It leads to the page that the form's button
// names in "then", or else to the page that the form was on.
func returnToStep(r *http.Request) reply {
	return redirectToPlace(cmp.Or(r.PostForm.Get("then"), stepURL(listQuery(r))))
}

// withPlace returns a copy of query for links that move the page to an element.
func withPlace(query url.Values, id string) url.Values {
	placed := url.Values{"at": {id}}
	maps.Copy(placed, query)
	return placed
}

// showErrorAt changes which part of the step an error is shown on, which is the one that the request's URL names.
func showErrorAt(r *http.Request, query url.Values, pairs ...string) {
	_, r.URL.RawQuery, _ = strings.Cut(stepURL(query, pairs...), "?")
}
