package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"transport/internal/browse"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/review"
	"transport/views"
)

// Each tab of the review is named after the action of its entities, except these.
const (
	// toReviewTab has every entity that is neither unchanged nor left out as unneeded.
	toReviewTab = ""
	// deletesTab has the entities that lose rows. Only the button beside the consent to deletes leads to it.
	deletesTab = "deletes"
	// movedTab has those that were changed in the target during the review. Only the notice of that leads to it.
	movedTab = "moved"
)

// noEntity is the position of no entity.
const noEntity = -1

// tabURL leads to the first page of a tab. The page of values stays as it is.
func tabURL(query url.Values, tab string) string {
	return stepURL(nil, "values", query.Get("values"), "show", tab, "at", entitiesID)
}

// mentionURL leads to an entity, whichever tab and page it is on.
func mentionURL(query url.Values, position int) string {
	return stepURL(nil, "values", query.Get("values"), "open", strconv.Itoa(position), "at", views.EntityID(position))
}

// followLink leads to the view of the review that a button names. Leaving a search empties its field.
func followLink(r *http.Request, session *importsession.Session) reply {
	target, err := url.Parse(r.PostForm.Get("then"))
	if err == nil && target.Query().Get("q") != listQuery(r).Get("q") {
		session.Draft.Settle(searchField)
	}
	return returnToStep(r)
}

func tabViews(session *importsession.Session, query url.Values) []views.Tab {
	var tabs []views.Tab
	add := func(action plan.Action, label string, count int) {
		tabs = append(tabs, views.Tab{
			Label:   label,
			URL:     tabURL(query, string(action)),
			Count:   count,
			Current: string(action) == query.Get("show") && !query.Has("q"),
		})
	}
	summary := session.Plan.Summary
	add(toReviewTab, "to review", len(positionsToReview(session)))
	add(plan.Create, "to create", summary.Create)
	add(plan.Update, "to update", summary.Update)
	if session.Undo != nil || session.Choices.Prune {
		add(plan.Delete, "to delete", summary.Delete)
	}
	add(plan.Unchanged, "unchanged", summary.Unchanged)
	add(plan.Skipped, "skipped", summary.Skip)
	add(plan.Blocked, "blocked", summary.Blocked)
	return tabs
}

func listView(session *importsession.Session, query url.Values) views.EntityList {
	list := views.EntityList{Title: "Entities", Search: session.Draft.Show(searchField, query.Get("q"))}
	switch {
	case query.Has("q"):
		list.Title = "Entities of any kind that fit the search"
		list.EndSearchURL = tabURL(query, query.Get("show"))
	case query.Get("show") == deletesTab:
		list.Title = "Entities that lose rows"
	case query.Get("show") == movedTab:
		list.Title = "Entities changed during this review"
	}
	return list
}

func positionsToReview(session *importsession.Session) []int {
	return listedPositions(session, nil, noEntity)
}

// listedPositions returns the positions in the plan of the entities that fit query's search, or else are
// on its tab. The one that is opened is among them in any case, so that a decision does not hide it.
// Removals come first.
func listedPositions(session *importsession.Session, query url.Values, opened int) []int {
	search, tab := query.Get("q"), query.Get("show")
	var removalsToDecide, removals, toDecide, existing, created []int
	for position, planned := range session.Plan.Entities {
		isListed := search == "" && isOnTab(session, planned, tab) || search != "" && fitsSearch(planned, search)
		switch {
		case !isListed && position != opened:
		case planned.Removal != nil && !planned.Removal.ByDefault:
			removalsToDecide = append(removalsToDecide, position)
		case planned.Removal != nil:
			removals = append(removals, position)
		case needsAttention(session, planned):
			toDecide = append(toDecide, position)
		case planned.Intent == plan.Create && planned.Choice != plan.Copy:
			created = append(created, position)
		default:
			existing = append(existing, position)
		}
	}
	return slices.Concat(removalsToDecide, removals, toDecide, existing, created)
}

// needsAttention reports whether an entity comes first in its list. Most keep their place whatever is
// decided of them, so that the user can go down the list.
func needsAttention(session *importsession.Session, planned *plan.Entity) bool {
	wasAskedAbout := !planned.Selected && !planned.Unneeded && (planned.Conflicts() || planned.Choice == plan.Copy)
	return planned.Action == plan.Blocked || planned.Drift != nil || planned.OtherIdentity != nil || wasAskedAbout ||
		session.Review.HasMoved(review.Of(planned))
}

func isOnTab(session *importsession.Session, planned *plan.Entity, tab string) bool {
	switch tab {
	case toReviewTab:
		return (planned.Action != plan.Unchanged || planned.Merged != nil) && !planned.Unneeded
	case deletesTab:
		return len(planned.Deleted) > 0
	case movedTab:
		return session.Review.HasMoved(review.Of(planned))
	}
	return string(planned.Action) == tab
}

// fitsSearch tries each key that the list shows of an entity.
func fitsSearch(planned *plan.Entity, search string) bool {
	return browse.MatchesSearch(planned.Table, planned.Key, search) ||
		planned.Incoming != nil && browse.MatchesSearch(planned.Table, planned.Incoming.Key(), search) ||
		planned.Here != nil && browse.MatchesSearch(planned.Table, planned.Here.Key(), search)
}
