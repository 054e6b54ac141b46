package api

import (
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/entity"
	"transport/internal/history"
	"transport/internal/plan"
)

// WithoutLineEnd drops the one line end that an editor puts after a secret.
func WithoutLineEnd(text string) string {
	if text, ended := strings.CutSuffix(text, "\n"); ended {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}

// Totals says what a summary counts.
func Totals(s plan.Summary) string {
	parts := []string{
		entity.Number(s.Create) + " to create",
		entity.Number(s.Update) + " to update",
	}
	if s.Delete > 0 {
		parts = append(parts, entity.Number(s.Delete)+" to delete")
	}
	parts = append(parts,
		entity.Number(s.Unchanged)+" unchanged",
		entity.Number(s.Skip)+" skipped",
		entity.Number(s.Blocked)+" blocked",
	)
	return strings.Join(parts, ", ")
}

// ToChange says what a plan would write, and nothing of the rest.
func ToChange(s plan.Summary) string {
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, entity.Number(count)+" to "+what)
		}
	}
	add(s.Create+s.MappedCreated, "create")
	add(s.Update, "update")
	add(s.Delete, "delete")
	if s.RowsDeleted > 0 {
		parts = append(parts, "deleting "+entity.Count(s.RowsDeleted, "row", "rows"))
	}
	if parts == nil {
		return "nothing to change"
	}
	return strings.Join(parts, ", ")
}

// Done says what an applied plan did.
func Done(s plan.Summary) string { return history.Done(s) }

// TakenBack says how far an import is undone now, and by which undo. It is empty if the import stands.
func TakenBack(i history.Import) (words string, by int64) { return i.TakenBack() }

// RehearsalPassed says that a plan has passed its rehearsal in an environment.
func RehearsalPassed(environment string) string {
	return "The rehearsal passed: " + environment + " took every write, and all were rolled back. Nothing was changed."
}

// Time writes a time as every page and command shows it. The zero time is "never".
func Time(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return audit.FormatTime(at)
}

// Origin says where an import came from.
func Origin(i history.Import) string { return i.Origin() }

// ImportUnderWay goes with a list of imports that may be about to grow.
const ImportUnderWay = "An import is being applied, and is listed only once it has committed. Look again in a moment."

// RecordTrimmed stands in the place of a trimmed import's changes.
const RecordTrimmed = "Its record has been trimmed, so its changes are no longer known and it cannot be undone."
