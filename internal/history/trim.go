package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"transport/internal/audit"
	"transport/internal/database"
)

// Trim is what a trim deletes: whole parts of the records of old imports.
type Trim struct {
	Before time.Time `json:"before"`
	// Parts has, under the name of each kind of part, the imports that lose theirs.
	Parts map[string][]int64 `json:"parts"`
	Bytes int64              `json:"bytes"`
	// EndedUndos are the imports that could be undone until now.
	EndedUndos []int64 `json:"ended_undos"`
	// Kept are the old imports of which a part stays, for drift or for the undo of a later one.
	Kept []int64 `json:"kept"`
	// Done is clear while the trim is only planned.
	Done bool `json:"done"`

	// last is the newest import that counts as old.
	last int64
}

// bulkyParts are the only ones that a trim deletes.
var bulkyParts = []string{beforePart, afterPart, detailsPart}

// Imports returns those that lose any part.
func (t Trim) Imports() []int64 {
	var ids []int64
	for _, name := range bulkyParts {
		ids = append(ids, t.Parts[name]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Trimmer trims one database's history. It remembers what it has read of the records, which never
// change, so that it holds the import lock only briefly.
type Trimmer struct {
	db    *database.DB
	trail audit.Trail
	known *knownRecords
}

// NewTrimmer returns one that has read nothing.
func NewTrimmer(trail audit.Trail) Trimmer {
	return Trimmer{db: trail.DB, trail: trail, known: newKnownRecords()}
}

// Plan works out the trim of the imports that were applied before a time.
func (t Trimmer) Plan(ctx context.Context, before time.Time) (trim Trim, err error) {
	err = t.db.Read(ctx, func(tx *database.Tx) error {
		imports, err := allImports(ctx, tx)
		if err != nil {
			return err
		}
		// An undo reads the records of all later imports, so none is old after one that is not,
		// whatever its clock said.
		var last int64
		for _, past := range imports {
			if !past.Time.Before(before) {
				break
			}
			last = past.ID
		}
		trim, err = t.plan(ctx, tx, imports, before, last)
		return err
	})
	return trim, err
}

// Apply makes a planned trim, and records each part that it deletes in the audit trail. It ends no
// undo that the plan did not name, and keeps whatever has come to be needed since.
func (t Trimmer) Apply(ctx context.Context, planned Trim, by audit.Caller, now time.Time) (trim Trim, err error) {
	err = t.db.Write(ctx, func(tx *database.Tx) error {
		imports, err := allImports(ctx, tx)
		if err != nil {
			return err
		}
		if trim, err = t.plan(ctx, tx, imports, planned.Before, planned.last); err != nil || len(trim.Parts) == 0 {
			return err
		}
		// An earlier release may have made the history, and no tables for the seals.
		if err := tx.Migrate(ctx, database.OwnMigrations); err != nil {
			return err
		}
		for name, ids := range trim.Parts {
			for _, id := range ids {
				const remove = "DELETE FROM transport_import_part WHERE import_id = ? AND name = ?"
				if err := tx.Run(ctx, remove, id, name); err != nil {
					return err
				}
			}
		}
		event := by.Event(now, audit.Trimmed, trim.auditDetail())
		event.Covers.Trimmed = trim.Parts
		return t.trail.RecordIn(ctx, tx, event)
	})
	trim.Done = err == nil
	return trim, err
}

// allImports returns every heading, oldest first.
func allImports(ctx context.Context, tx *database.Tx) ([]Import, error) {
	// This refuses a database that a newer release has migrated, which may need other parts.
	if _, err := tx.Pending(ctx, database.OwnMigrations); err != nil {
		return nil, err
	}
	if exists, err := Exists(ctx, tx); err != nil || !exists {
		return nil, err
	}
	return readImports(ctx, tx, selectImports+"i.id > 0 ORDER BY i.id")
}

// part names one part of one import's record.
type part struct {
	Import int64 `db:"import_id"`
	Name   string
}

type storedPart struct {
	part
	Bytes int64
}

func (t Trimmer) plan(
	ctx context.Context, tx *database.Tx, imports []Import, before time.Time, last int64,
) (Trim, error) {
	trim := Trim{Before: before, Parts: map[string][]int64{}, EndedUndos: []int64{}, Kept: []int64{}, last: last}
	if last == 0 {
		return trim, nil
	}
	stored, err := database.All[storedPart](ctx, tx, "SELECT import_id, name, "+tx.ByteLength("data")+" AS bytes"+
		" FROM transport_import_part WHERE import_id <= ? ORDER BY import_id", last)
	if err != nil {
		return trim, err
	}
	needed, err := neededParts(ctx, tx, t.known, imports, last)
	if err != nil {
		return trim, err
	}
	for _, p := range stored {
		switch {
		case !slices.Contains(bulkyParts, p.Name):
		case needed[p.part]:
			trim.Kept = append(trim.Kept, p.Import)
		default:
			trim.Parts[p.Name] = append(trim.Parts[p.Name], p.Import)
			trim.Bytes += p.Bytes
		}
	}
	trim.Kept = slices.Compact(trim.Kept)
	for _, past := range imports {
		if past.ID <= last && !past.Trimmed && past.UndoneBy == 0 && past.Summary.Changes() > 0 {
			trim.EndedUndos = append(trim.EndedUndos, past.ID)
		}
	}
	return trim, nil
}

// auditDetail names every part that is deleted.
func (t Trim) auditDetail() string {
	var parts []string
	for _, name := range bulkyParts {
		if ids := t.Parts[name]; len(ids) > 0 {
			parts = append(parts, fmt.Sprintf("%q of %s", name, NameImports(ids)))
		}
	}
	detail := "trimmed history before " + audit.FormatTime(t.Before) + ": deleted " + strings.Join(parts, "; ")
	if len(t.EndedUndos) > 0 {
		detail += "; ended the undo of " + NameImports(t.EndedUndos)
	}
	return detail
}

// NameImports writes rising numbers as in "imports 1-4, 7".
func NameImports(ids []int64) string {
	var runs []string
	for start := 0; start < len(ids); {
		end := start
		for end+1 < len(ids) && ids[end+1] == ids[end]+1 {
			end++
		}
		run := fmt.Sprint(ids[start])
		if end > start {
			run += fmt.Sprint("-", ids[end])
		}
		runs = append(runs, run)
		start = end + 1
	}
	if len(ids) == 1 {
		return "import " + runs[0]
	}
	return "imports " + strings.Join(runs, ", ")
}
