package history

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"transport/internal/audit"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
)

// This file has the words of the list of imports beside its search, which must find each of them.

// List returns a page of the imports whose line has the search's text, newest first.
func List(ctx context.Context, db *database.DB, search database.Search) ([]Import, error) {
	return database.PageOf(search, find(ctx, db, search.Text))
}

// find yields the imports whose line has some text, newest first. It ends with its first error.
func find(ctx context.Context, db *database.DB, text string) iter.Seq2[Import, error] {
	const query = selectImports + "i.id < ? ORDER BY i.id DESC"
	matches := database.Matcher[Import](text)
	return func(yield func(Import, error) bool) {
		undos, err := readUndos(ctx, db)
		if err != nil {
			yield(Import{}, err)
			return
		}
		for row, err := range database.NewestFirst(ctx, db, query, func(row importRow) int64 { return row.ID }) {
			var past Import
			if err == nil {
				past, err = row.heading()
			}
			if err != nil {
				yield(past, err)
				return
			}
			undos.label(&past)
			if matches(past) && !yield(past, nil) {
				return
			}
		}
	}
}

// TrimmedWord marks a trimmed import in the list.
const TrimmedWord = "trimmed"

// Line is the import as a list shows it. That of an undo ends with the source of what it takes back.
func (i Import) Line() string {
	cells := []string{
		fmt.Sprint("Import ", i.ID), audit.FormatTime(i.Time), i.Actor, i.Address, i.Origin(), Done(i.Summary),
	}
	if words, by := i.TakenBack(); by != 0 {
		cells = append(cells, fmt.Sprint(words, " by ", by))
	}
	if i.Trimmed {
		cells = append(cells, TrimmedWord)
	}
	if i.Emergency {
		cells = append(cells, EmergencyWord)
	}
	cells = append(cells, i.Remarks()...)
	if i.Undoes != 0 {
		cells = append(cells, i.Source)
	}
	return strings.Join(cells, " ")
}

// Origin says where the import came from.
func (i Import) Origin() string {
	if i.Undoes != 0 {
		return fmt.Sprintf("undo of import %d", i.Undoes)
	}
	return i.Source
}

// TakenBack says how far the import is undone now, and by which undo. It is empty if the import stands.
func (i Import) TakenBack() (words string, by int64) {
	switch {
	case i.UndoneBy != 0:
		return "undone", i.UndoneBy
	case i.PartlyUndoneBy != 0:
		return "partly undone", i.PartlyUndoneBy
	default:
		return "", 0
	}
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
