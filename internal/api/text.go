package api

import (
	"fmt"
	"strings"
	"time"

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

// Done says what an applied plan did.
func Done(s plan.Summary) string {
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, entity.Number(count)+" "+what)
		}
	}
	add(s.Create+s.MappedCreated, "created")
	add(s.Update, "updated")
	add(s.Delete, "deleted")
	// A deleted entity has at least one row, so any further ones are news.
	if s.RowsDeleted > s.Delete {
		parts = append(parts, entity.Count(s.RowsDeleted, "row", "rows")+" deleted"+inAll(s))
	}
	if parts == nil {
		parts = []string{"nothing changed"}
	}
	add(s.Skip, "skipped")
	return strings.Join(parts, ", ")
}

// inAll says that a count of deleted rows includes those of the deleted entities, if there are any.
func inAll(s plan.Summary) string {
	if s.Delete > 0 {
		return " in all"
	}
	return ""
}

// TakenBack says how far an import is undone now, and by which undo. It is empty if the import stands.
func TakenBack(i history.Import) (words string, by int64) {
	switch {
	case i.UndoneBy != 0:
		return "undone", i.UndoneBy
	case i.PartlyUndoneBy != 0:
		return "partly undone", i.PartlyUndoneBy
	default:
		return "", 0
	}
}

// RehearsalPassed says that a plan has passed its rehearsal in an environment.
func RehearsalPassed(environment string) string {
	return "The rehearsal passed: " + environment + " took every write, and all were rolled back. Nothing was changed."
}

// Time writes a time as every page and command shows it. The zero time is "never".
func Time(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.UTC().Format("2006-01-02 15:04:05 UTC")
}

// Origin says where an import came from.
func Origin(i history.Import) string {
	if i.Undoes != 0 {
		return fmt.Sprintf("undo of import %d", i.Undoes)
	}
	return i.Source
}
