package web

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/review"
	"transport/views"
)

const (
	entitiesPerPage = 25
	// maxListed bounds each short list of a page, such as its blockers, notes and secrets.
	maxListed = 8
)

// reviewRenderer prepares the review of a session's plan. It changes query, which is a [listQuery].
func reviewRenderer(
	session *importsession.Session, query url.Values, findings views.Findings, role auth.Role,
) stepRenderer {
	p := session.Plan
	session.Review.Begin(p)
	items, pager := pageOfItems(session, query)
	openedID := views.EntityID(openedPosition(query))
	// An entity is unfolded on this page only, and not on those that its buttons lead to.
	query.Del("open")
	query.Del("from")
	view := views.Review{
		Summary:       p.Summary,
		Digest:        p.Digest,
		SecretEdits:   session.SecretEdits,
		Moves:         movesView(session, query),
		Blockers:      blockerViews(p, query),
		BlockerCount:  len(p.Obstacles()),
		NeedsMapping:  session.Undo == nil && len(unresolvedMappings(p)) > 0,
		Warnings:      warningsOf(p),
		Notes:         cloneFirst(p.Notes, maxListed),
		Findings:      findings,
		Prune:         pruneView(session, query),
		Tabs:          tabViews(session, query),
		List:          listView(session, query),
		Items:         items,
		Pager:         pager,
		Secrets:       secretsView(session),
		ChoicesForAll: choicesForAllView(session, query),
		Values:        valuesView(session, query),
		AfterApply:    p.AfterApply,
		Consent:       consentView(session, query),
		Control:       controlView(session, role),
	}
	if len(p.Notes) > maxListed {
		view.Notes = append(view.Notes, "The report has more notes.")
	}
	return func(wizard views.Wizard) templ.Component {
		view.Wizard = wizard
		view.MoveFailureTo(openedID)
		view.FormURL = buildURL("/import/apply", query)
		return views.ReviewPage(view)
	}
}

func controlView(session *importsession.Session, role auth.Role) views.ReviewControl {
	return views.ReviewControl{
		Vetting:     session.Vetting,
		Reason:      session.Draft.Show(reasonField, ""),
		Ticket:      session.Draft.Show(ticketField, ""),
		Replaces:    session.Replaces,
		MayPassOver: role.Has(auth.ToAdminister),
	}
}

func pruneView(session *importsession.Session, query url.Values) views.Prune {
	return views.Prune{
		Field:        session.Draft.Show(pruneField, valueIf(session.Choices.Prune, ticked)),
		HasSelection: session.Content.Selection != nil,
		FoundNone:    session.Choices.Prune && !slices.ContainsFunc(session.Plan.Entities, isRemoval),
		SaveURL:      stepURL(query, "page", "", "at", pruneID),
	}
}

func isRemoval(planned *plan.Entity) bool { return planned.Removal != nil }

func secretsView(session *importsession.Session) views.Secrets {
	differing, byPlace := api.SplitSecrets(session.Plan.Secrets)
	return views.Secrets{
		Differing:      cloneFirst(differing, maxListed),
		DifferingCount: len(differing),
		ByPlace:        cloneFirst(byPlace, maxListed),
		ByPlaceCount:   len(byPlace),
		CanReplace:     len(differing) > 0 || len(byPlace) > 0 && session.Content.Manifest.Secrets,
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

func openedPosition(query url.Values) int {
	opened, err := strconv.Atoi(query.Get("open"))
	if err != nil {
		return noEntity
	}
	return opened
}

// pageOfItems returns the entities that query asks for, and sets in it the page that they are on. The
// one that it opens comes with its changes. If it opens none, the first one does if it is blocked.
func pageOfItems(session *importsession.Session, query url.Values) ([]views.Item, views.Pager) {
	opened := openedPosition(query)
	listed := listedPositions(session, query, opened)
	if at := slices.Index(listed, opened); at >= 0 && !query.Has("page") {
		query.Set("page", strconv.Itoa(at/entitiesPerPage+1))
	}
	pagerQuery := withPlace(query, entitiesID)
	pagerQuery.Del("open")
	pagerQuery.Del("from")
	page := paging{path: "/import", query: pagerQuery, parameter: "page", size: entitiesPerPage}
	positions, pager := pageOfAll(page, listed)

	var items []views.Item
	for i, position := range positions {
		planned := session.Plan.Entities[position]
		item := plannedItem(session, planned, session.Plan.Changes(planned))
		item.ID = views.EntityID(position)
		item.URL = rowsURL(session, query, position, 0)
		item.PageURL = entityURL(query, position, 0)
		switch {
		case position == opened:
			item.Detail = plannedDetail(session, position, numberOrZero(query.Get("from")), query)
		case opened == noEntity && i == 0 && planned.Action == plan.Blocked:
			item.Detail = plannedDetail(session, position, 0, query)
		}
		items = append(items, item)
	}
	return items, pager
}

// plannedItem returns an entity's line in a list. It names the entity as it will be here.
func plannedItem(session *importsession.Session, planned *plan.Entity, changes []plan.RowChange) views.Item {
	item := views.Item{
		Entity:        api.Outline(planned, changes),
		Undecided:     planned.Undecided,
		Moved:         session.Review.HasMoved(review.Of(planned)),
		OtherIdentity: planned.OtherIdentity != nil,
	}
	item.Origins = api.Origins(planned, item.Entity)
	return item
}

func choicesForAllView(session *importsession.Session, query url.Values) views.ChoicesForAll {
	choices := session.Choices
	view := views.ChoicesForAll{
		OnConflict:       session.Draft.Show(onConflictField, string(choices.OnConflict)),
		OnDrift:          session.Draft.Show(onDriftField, string(choices.OnDrift)),
		OverwriteSecrets: session.Draft.Show(overwriteSecretsField, valueIf(choices.OverwriteSecrets, ticked)),
		SaveURL:          stepURL(query, "at", choicesForAllID),
	}
	for _, planned := range session.Plan.Entities {
		switch {
		case planned.Unneeded:
		case planned.Removal != nil:
			if !planned.Removal.ByDefault {
				view.Drifts++
				view.AnyRemoval = true
			}
		case planned.Drift != nil:
			view.Drifts++
			view.AnyToMerge = view.AnyToMerge || planned.CanMerge()
			view.AnyRemoved = view.AnyRemoved || planned.Drift.Removed
		case planned.Intent == plan.Update:
			view.Conflicts++
		}
	}
	return view
}

// valueIf returns the text of a box with a value.
func valueIf(isTicked bool, value string) string {
	if isTicked {
		return value
	}
	return ""
}

func consentView(session *importsession.Session, query url.Values) views.Consent {
	deletesID := review.DeletesID(session.Plan)
	allowed := session.Review.DeletesAllowed(session.Plan)
	view := views.Consent{
		Deletes:       session.Draft.Show(allowDeletesField, valueIf(allowed, deletesID)),
		DeletesValue:  deletesID,
		DeletesLapsed: session.Review.DeletesLapsed(session.Plan),
		DeletesURL:    tabURL(query, deletesTab),
		Confirm:       session.Draft.Show(confirmField, ""),
		ConfirmValue:  confirmValue(session),
	}
	view.ConfirmLapsed = !slices.Contains([]string{"", ticked, view.ConfirmValue}, view.Confirm.Text)
	return view
}
