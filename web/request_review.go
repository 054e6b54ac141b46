package web

import (
	"net/http"
	"slices"
	"strconv"

	"transport/internal/api"
	"transport/internal/browse"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/views"
)

// This file shows a request's stored plan as the wizard's review shows a live one.

func storedReviewView(r *http.Request, request *api.Request) views.Request {
	stored := request.Review
	view := views.Request{
		Request:      request.Request,
		Consents:     request.Consents(),
		Warnings:     slices.Concat(request.Cautions, stored.Plan.Warnings),
		Secrets:      stored.Plan.Secrets,
		UnsetSecrets: stored.UnsetSecrets,
		AfterApply:   stored.Plan.AfterApply,
		Search:       r.URL.Query().Get("q"),
		Tabs:         storedTabs(r, request),
	}
	// A refused form has another address than the page, and an apply's failure is shown only once.
	page := requestedPage(r, entitiesPerPage)
	page.path = requestURL(request.ID)
	page.query.Del(runParameter)
	view.Notes, view.NotesPager = pageOfAll(page.by("notes"), stored.Plan.OtherNotes())
	view.Mappings, view.MappingsPager = pageOfAll(page.by("mappings"), mappingsOf(stored))
	view.Values, view.ValuesPager = pageOfAll(page.by("values"), stored.Values)
	var positions []int
	positions, view.Pager = pageOfAll(page, storedPositions(stored, page.query.Get("show"), view.Search))
	for _, position := range positions {
		item := storedItem(stored.Entities[position])
		item.URL = storedRowsURL(request.ID, position, 0)
		view.Items = append(view.Items, item)
	}
	return view
}

func mappingsOf(stored *api.Review) []history.Mapping {
	mappings := make([]history.Mapping, len(stored.Plan.Mappings))
	for i, mapping := range stored.Plan.Mappings {
		mappings[i] = mapping.Mapping
	}
	return mappings
}

func storedItem(e api.ReviewedEntity) views.Item {
	return views.Item{Entity: e.Entity, Origins: e.Origins, OtherIdentity: e.OtherIdentity, IsMapped: e.IsMapped}
}

func storedTabs(r *http.Request, request *api.Request) []views.Tab {
	query := r.URL.Query()
	var tabs []views.Tab
	add := func(tab, label string, count int) {
		tabs = append(tabs, views.Tab{
			Label:   label,
			URL:     buildURL(requestURL(request.ID), nil, "show", tab) + "#" + entitiesID,
			Count:   count,
			Current: tab == query.Get("show") && query.Get("q") == "",
		})
	}
	summary := request.Summary
	add(toReviewTab, "to review", len(storedPositions(request.Review, toReviewTab, "")))
	add(string(plan.Create), "to create", summary.Create+summary.MappedCreated)
	add(string(plan.Update), "to update", summary.Update)
	if summary.Delete > 0 {
		add(string(plan.Delete), "to delete", summary.Delete)
	}
	if summary.RowsDeleted > 0 {
		add(deletesTab, "losing rows", len(storedPositions(request.Review, deletesTab, "")))
	}
	add(string(plan.Unchanged), "unchanged", summary.Unchanged)
	add(string(plan.Skipped), "skipped", summary.Skip)
	return tabs
}

// isStoredOnTab is [isOnTab] for a stored plan.
func isStoredOnTab(e api.ReviewedEntity, tab string) bool {
	switch tab {
	case toReviewTab:
		return (e.Action != plan.Unchanged || e.Merge != nil) && !e.Unneeded
	case deletesTab:
		return e.Rows.Delete > 0 && e.Action != plan.Skipped
	}
	return string(e.Action) == tab
}

// storedPositions is [listedPositions] for a stored plan.
func storedPositions(stored *api.Review, tab, search string) []int {
	var removals, toLookAt, existing, created []int
	for position, e := range stored.Entities {
		isListed := isStoredOnTab(e, tab)
		if search != "" {
			isListed = browse.MatchesSearch(e.Table, e.Key, search) ||
				browse.MatchesSearch(e.Table, e.KeyHere(), search)
		}
		switch {
		case !isListed:
		case e.Removal != nil:
			removals = append(removals, position)
		case e.IsMapped || e.Drift != nil || e.OtherIdentity || !e.Selected && !e.IsNew:
			toLookAt = append(toLookAt, position)
		case e.IsNew:
			created = append(created, position)
		default:
			existing = append(existing, position)
		}
	}
	return slices.Concat(removals, toLookAt, existing, created)
}

func storedRowsURL(id int64, position, from int) string {
	return buildURL(requestURL(id)+"/entity", nil, "n", strconv.Itoa(position), "from", numberOrNothing(from))
}

// requestedEntityPage shows a page of the changes that a request makes to one entity.
func (s *server) requestedEntityPage(w http.ResponseWriter, r *http.Request) error {
	request, err := s.requestedRequest(r)
	if err != nil {
		return err
	}
	position := numberOrZero(r.Form.Get("n"))
	if position >= len(request.Review.Entities) {
		return errNoSuchRequestedChange(request.ID)
	}
	e, err := request.Review.EntityAt(position)
	if err != nil {
		return err
	}
	item := storedItem(e)
	var next int
	item.Detail, next = storedDetail(e, numberOrZero(r.Form.Get("from")))
	if next > 0 {
		item.Detail.MoreURL = storedRowsURL(request.ID, position, next)
	}
	return s.sendPage(w, r, http.StatusOK, requestFrame(request.ID), changesBody(r, item, requestURL(request.ID)))
}

// storedDetail is [plannedDetail] for a stored plan. next is where the following page starts, or 0 if there is none.
func storedDetail(e api.ReviewedEntity, from int) (detail *views.Detail, next int) {
	var changedHere []api.RowChange
	if e.Drift != nil {
		changedHere = e.Drift.Changes
	}
	changes := slices.Concat(changedHere, e.Changes)
	start := min(from, len(changes))
	detail = &views.Detail{Drift: e.Drift, Outcome: e.OutcomeHeading()}
	detail.Rows = pageOfDescribedRows(changes[start:], func(i int, row *views.Row) {
		row.ChangedHere = start+i < len(changedHere)
		if e.IsMadeAgain(start + i - len(changedHere)) {
			row.Remark = api.MadeAgainRemark
		}
	})
	if start == 0 {
		detail.Remark = e.Remark
		detail.Conflicts = describedConflictsView(e.Merge, conflictsPerEntity, pageBudget)
	}
	if end := start + len(detail.Rows); end < len(changes) {
		next = end
	}
	return detail, next
}

// differencesView shows the first entities and rows that differ, within the budget of one page.
func differencesView(found *api.Differences) *views.Differences {
	view := &views.Differences{
		Count:        found.EntityCount,
		Notes:        cloneFirst(found.Notes, entitiesPerPage),
		BlockerCount: len(found.Blockers),
	}
	for _, blocker := range cloneFirst(found.Blockers, maxListed) {
		view.Blockers = append(view.Blockers, blocker.Cause)
	}
	budget := pageBudget
	for _, difference := range cloneFirst(found.Entities, entitiesPerPage) {
		shown := views.Difference{Difference: difference}
		fit := func(changes []api.RowChange) (rows []views.Row) {
			for _, change := range changes {
				if len(rows) == rowsPerSide || budget < 0 {
					shown.Truncated = true
					break
				}
				rows = append(rows, budget.fitRow(change))
			}
			return rows
		}
		shown.Before, shown.After = fit(difference.RowsBefore), fit(difference.RowsNow)
		view.Entities = append(view.Entities, shown)
	}
	return view
}
