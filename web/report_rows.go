package web

import (
	"fmt"
	"math"
	"slices"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/views"
)

// addToReport adds an entity with the changes that it has been described with. One that is simply new is only named.
func addToReport(report *views.Report, item views.Item) {
	if item.Action == plan.Skipped {
		item.Changes = nil
	}
	if item.Action == plan.Create && len(item.Changes) == 0 && item.Drift == nil && !item.Moved {
		report.AddNew(item)
		return
	}
	item.Detail = reportDetail(item)
	report.Items = append(report.Items, item)
}

// reportDetail has an entity's drift and its changes, none cut short.
func reportDetail(item views.Item) *views.Detail {
	detail := &views.Detail{Drift: item.Drift, Outcome: item.OutcomeHeading()}
	detail.Conflicts = describedConflictsView(item.Merge, math.MaxInt, unlimitedBudget)
	if item.Drift != nil {
		for _, row := range reportRows(item.KeyHere(), item.Drift.Changes) {
			row.ChangedHere = true
			detail.Rows = append(detail.Rows, row)
		}
	}
	detail.Rows = append(detail.Rows, reportRows(item.KeyHere(), item.Changes)...)
	return detail
}

// reportRows says each change of an entity once. Those of a single row come first, so that they are not overlooked.
func reportRows(entityKey entity.Key, changes []api.RowChange) []views.Row {
	budget := unlimitedBudget
	var single, shared []views.Row
	for _, alike := range groupAlike(changes) {
		row := budget.fitRow(alike[0])
		if len(alike) == 1 {
			single = append(single, row)
			continue
		}
		for _, change := range alike {
			row.Alike = append(row.Alike, keyWithin(entityKey, change.Key).Readable())
		}
		shared = append(shared, row)
	}
	return append(single, shared...)
}

// groupAlike groups the changes that differ in nothing but their rows' keys.
func groupAlike(changes []api.RowChange) [][]api.RowChange {
	var groups [][]api.RowChange
	positions := map[string]int{}
	for _, change := range changes {
		likeness := fmt.Sprintf("%s %q %#v", change.Action, change.Table, change.Columns)
		position, isKnown := positions[likeness]
		if !isKnown {
			position = len(groups)
			positions[likeness] = position
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], change)
	}
	return groups
}

// keyWithin leaves out of a part's key that of its entity, if it begins with that and has more to say.
func keyWithin(entityKey, key entity.Key) entity.Key {
	if len(key) <= len(entityKey) || !key[:len(entityKey)].Equal(entityKey) {
		return key
	}
	rest := key[len(entityKey):]
	if !slices.ContainsFunc(rest, func(part entity.Part) bool { return !part.Null && !part.Repeated }) {
		return key
	}
	return rest
}
