package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"

	"transport/internal/api"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

const (
	// conflictsPerEntity is how many the review shows at a time, and rowsPerSide how many rows for each side of one.
	conflictsPerEntity = 20
	rowsPerSide        = 10
)

// conflictID stands for what a conflict is about, so that a button of an older page cannot settle another one.
func conflictID(planned *plan.Entity, c plan.Conflict) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", planned.Table, planned.Key, c.Table, c.Key, c.Column))
	return hex.EncodeToString(sum[:8])
}

// conflictsView returns nil for an entity that is not merged. It shows as many conflicts as it is told to,
// within a budget.
func conflictsView(planned *plan.Entity, most int, budget byteBudget) *views.Conflicts {
	if !planned.IsMerged() {
		return nil
	}
	conflicts := planned.Merged.Conflicts
	view := &views.Conflicts{Base: planned.Merged.Base, Count: len(conflicts), Open: len(planned.Merged.Open())}
	if len(conflicts) > most {
		// The open ones have the empty side, and so come first.
		conflicts = slices.SortedStableFunc(slices.Values(conflicts), func(a, b plan.Conflict) int {
			return cmp.Compare(len(a.Side), len(b.Side))
		})
	}
	for _, c := range cloneFirst(conflicts, most) {
		shown := budget.fitConflict(api.DescribeConflict(c))
		shown.ID = conflictID(planned, c)
		view.Shown = append(view.Shown, shown)
	}
	return view
}

// describedConflictsView is [conflictsView] for a merge that can only be read, and so needs no ids.
func describedConflictsView(merge *api.Merge, most int, budget byteBudget) *views.Conflicts {
	if merge == nil {
		return nil
	}
	view := &views.Conflicts{Base: merge.Base, Count: len(merge.Conflicts)}
	for _, c := range cloneFirst(merge.Conflicts, most) {
		view.Shown = append(view.Shown, budget.fitConflict(c))
	}
	return view
}

func (b *byteBudget) fitConflict(c api.Conflict) views.Conflict {
	view := views.Conflict{Conflict: c}
	// The contrast is paid for first, since it is what the user decides by.
	if contrast, isNeeded := view.Conflict.Contrast(); isNeeded {
		view.Contrast = new(b.fitColumn(contrast))
		view.Truncated = view.Contrast.Truncated
	}
	for _, cell := range []*api.Cell{&view.Base, &view.Here, &view.Bundle} {
		var truncated bool
		cell.Text, truncated = b.fitText(cell.Text, valueMarkupBytes)
		view.Truncated = view.Truncated || truncated
	}
	if c.Kind == plan.InValue {
		return view
	}
	fitRows := func(changes []api.RowChange) (rows []views.Row) {
		if isLimited := *b <= pageBudget; isLimited && len(changes) > rowsPerSide {
			changes, view.Truncated = changes[:rowsPerSide], true
		}
		for _, change := range changes {
			rows = append(rows, b.fitRow(change))
		}
		return rows
	}
	view.HereRows, view.BundleRows = fitRows(c.ChangesHere), fitRows(c.ChangesInBundle)
	return view
}

// saveSide takes a side in the conflict that a request names, or in each open one.
func (s *server) saveSide(r *http.Request, session *importsession.Session, position int, button string) error {
	planned := session.Plan.Entities[position]
	if planned.Merged == nil {
		return errNoSuchConflict()
	}
	side, conflicts := plan.Here, planned.Merged.Open()
	if button == string(plan.Bundle) || button == views.AllBundle {
		side = plan.Bundle
	}
	if button != views.AllHere && button != views.AllBundle {
		isOther := func(c plan.Conflict) bool { return conflictID(planned, c) != r.Form.Get("conflict") }
		conflicts = slices.DeleteFunc(slices.Clone(planned.Merged.Conflicts), isOther)
	}
	if len(conflicts) == 0 {
		return errNoSuchConflict()
	}
	choice := currentChoice(session, planned)
	for _, c := range conflicts {
		c.Side = side
		choice = choice.Taking(c.Take)
	}
	return s.saveEntityChoice(r, session, choice)
}
