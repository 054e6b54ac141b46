package web

import (
	"slices"

	"transport/internal/browse"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// Each tab of the review is named after the action of its entities, except these two.
const (
	// toReviewTab has every entity that is neither unchanged nor left out as unneeded.
	toReviewTab = ""
	// deletesTab has the entities that lose rows. Only the link beside the consent to deletes leads to it.
	deletesTab = "deletes"
)

func tabViews(session *importsession.Session, currentTab string) []views.Tab {
	var tabs []views.Tab
	add := func(action plan.Action, label string, count int) {
		tabs = append(tabs, views.Tab{
			Label:   label,
			URL:     buildURL("/import", nil, "session", session.ID, "show", string(action)),
			Count:   count,
			Current: string(action) == currentTab,
		})
	}
	summary := session.Plan.Summary
	add(toReviewTab, "to review", len(positionsToReview(session.Plan)))
	add(plan.Create, "to create", summary.Create)
	add(plan.Update, "to update", summary.Update)
	if session.Undo != nil {
		add(plan.Delete, "to delete", summary.Delete)
	}
	add(plan.Unchanged, "unchanged", summary.Unchanged)
	add(plan.Skipped, "skipped", summary.Skip)
	add(plan.Blocked, "blocked", summary.Blocked)
	return tabs
}

func positionsToReview(p *plan.Plan) []int { return positionsOnTab(p, toReviewTab, "") }

// positionsOnTab returns the positions in the plan of a tab's entities that fit a search.
// Those that need or have a decision come first, and new ones last.
func positionsOnTab(p *plan.Plan, tab, search string) []int {
	var toDecide, existing, created []int
	for position, planned := range p.Entities {
		if !isOnTab(planned, tab) || !fitsSearch(planned, search) {
			continue
		}
		switch {
		case planned.Action == plan.Blocked || planned.Choice != "" || planned.Drift != nil:
			toDecide = append(toDecide, position)
		case planned.Action == plan.Create:
			created = append(created, position)
		default:
			existing = append(existing, position)
		}
	}
	return slices.Concat(toDecide, existing, created)
}

func isOnTab(planned *plan.Entity, tab string) bool {
	switch tab {
	case toReviewTab:
		return planned.Action != plan.Unchanged && !planned.Unneeded
	case deletesTab:
		return len(planned.Deleted) > 0
	}
	return string(planned.Action) == tab
}

// fitsSearch also tries the key of the incoming row, which may differ from the key that the plan lists.
func fitsSearch(planned *plan.Entity, search string) bool {
	if search == "" || browse.MatchesSearch(planned.Table, planned.Key, search) {
		return true
	}
	return planned.Incoming != nil && browse.MatchesSearch(planned.Table, planned.Incoming.Key(), search)
}
