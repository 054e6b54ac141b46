package web

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/api"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

const (
	entitiesPerPage = 25
	// maxListed bounds each short list of a page, such as its blockers, notes and secrets.
	maxListed = 8
	// maxBlockerBytes is how much of a blocker's message is shown.
	maxBlockerBytes = 2000
)

// reviewRenderer prepares the review of a session's plan. It changes query, which is a [listQuery].
func reviewRenderer(session *importsession.Session, query url.Values) stepRenderer {
	// An entity is unfolded on this page only, and not on those that its links and forms lead to.
	unfolded := query.Get("open")
	query.Del("open")
	// A form has the session in a field, so only the links need it in their query.
	formQuery := query.Encode()
	query.Set("session", session.ID)

	p := session.Plan
	view := views.Review{
		Summary:       p.Summary,
		Digest:        p.Digest,
		FormQuery:     formQuery,
		Search:        query.Get("q"),
		CurrentTab:    query.Get("show"),
		Tabs:          tabViews(session, query.Get("show")),
		Blockers:      blockerViews(session),
		BlockerCount:  len(p.Obstacles()),
		Warnings:      warningsOf(p),
		Notes:         cloneFirst(p.Notes, maxListed),
		Secrets:       cloneFirst(p.Secrets, maxListed),
		SecretCount:   len(p.Secrets),
		ChoicesForAll: choicesForAllView(session),
		Values:        valuesView(session, query),
	}
	if len(p.Notes) > maxListed {
		view.Notes = append(view.Notes, "The report has more notes.")
	}
	view.Items, view.Pager = pageOfItems(session, query, unfolded)
	return func(wizard views.Wizard) templ.Component {
		view.Wizard = wizard
		return views.ReviewPage(view)
	}
}

// warningsOf returns a plan's own warnings, and what a rehearsal of it has found.
func warningsOf(p *plan.Plan) []string {
	warnings := slices.Clone(p.Warnings)
	for _, altered := range p.Altered {
		warnings = append(warnings, altered.Note())
	}
	return warnings
}

// pageOfItems returns the entities that query asks for. The one whose position is given in unfolded comes
// with its changes. If none is given, the first one does if it is blocked.
func pageOfItems(session *importsession.Session, query url.Values, unfolded string) ([]views.Item, views.Pager) {
	page := paging{path: "/import", query: query, parameter: "page", size: entitiesPerPage}
	positions, pager := pageOfAll(page, positionsOnTab(session.Plan, query.Get("show"), query.Get("q")))
	var items []views.Item
	for i, position := range positions {
		planned := session.Plan.Entities[position]
		item := views.Item{
			Entity:    api.Outline(planned, session.Plan.Changes(planned)),
			Undecided: planned.Undecided,
			URL:       buildURL("/import/entity", query, "n", strconv.Itoa(position)),
			Focused:   unfolded == strconv.Itoa(position),
		}
		unfoldedByDefault := unfolded == "" && i == 0 && planned.Action == plan.Blocked
		if item.Focused || unfoldedByDefault {
			item.Detail = plannedDetail(session, position, 0, query)
		}
		items = append(items, item)
	}
	return items, pager
}

func blockerViews(session *importsession.Session) []views.Blocker {
	var blockers []views.Blocker
	for _, blocker := range cloneFirst(session.Plan.Obstacles(), maxListed) {
		blockers = append(blockers, views.Blocker{
			Message: truncate(blocker.Message(), maxBlockerBytes),
			URL:     blockedEntityURL(session, blocker),
		})
	}
	return blockers
}

// blockedEntityURL leads to the review with a blocker's entity unfolded. It is empty if the plan has no such entity.
func blockedEntityURL(session *importsession.Session, blocker plan.Blocker) string {
	position := slices.IndexFunc(session.Plan.Entities, func(e *plan.Entity) bool { return isAbout(blocker, e) })
	if position < 0 {
		return ""
	}
	placeInList := slices.Index(positionsToReview(session.Plan), position)
	return buildURL("/import", nil,
		"session", session.ID,
		"page", strconv.Itoa(placeInList/entitiesPerPage+1),
		"open", strconv.Itoa(position),
	)
}

func isAbout(blocker plan.Blocker, planned *plan.Entity) bool {
	return blocker.Table == planned.Table && blocker.Key.Equal(planned.Key)
}

func choicesForAllView(session *importsession.Session) views.ChoicesForAll {
	view := views.ChoicesForAll{
		OnConflict:       session.Choices.OnConflict,
		OnDrift:          session.Choices.OnDrift,
		OverwriteSecrets: session.Choices.OverwriteSecrets,
	}
	for _, planned := range session.Plan.Entities {
		switch {
		case planned.Unneeded:
		case planned.Drift != nil:
			view.Drifts++
			view.AnyRemoved = view.AnyRemoved || planned.Drift.Removed
		case planned.Intent == plan.Update:
			view.Conflicts++
		}
	}
	return view
}
