package history

import (
	"context"
	"iter"

	"transport/internal/plan"
	"transport/internal/undo"
)

// RenamedBetween implements [undo.History].
func (l *Ledger) RenamedBetween(after, last int64) []plan.Rename {
	return l.Renames.between(after, last)
}

// UndoneBy implements [undo.History].
func (l *Ledger) UndoneBy(ctx context.Context, id int64) (int64, error) {
	past, err := Get(ctx, l.tx, id)
	if past.Trimmed {
		// The trim came while the undo was under review.
		return 0, ErrTrimmed(id)
	}
	return past.UndoneBy, err
}

// ImportsAfter implements [undo.History].
func (l *Ledger) ImportsAfter(ctx context.Context, id int64) iter.Seq2[undo.LaterImport, error] {
	return func(yield func(undo.LaterImport, error) bool) {
		headings, err := readHeadings(ctx, l.tx, selectImports+"i.id > ? ORDER BY i.id", id)
		if err != nil {
			yield(undo.LaterImport{}, err)
			return
		}
		for _, heading := range headings {
			if heading.Summary.Changes() > 0 && !yield(l.laterImport(ctx, heading)) {
				return
			}
		}
	}
}

func (l *Ledger) laterImport(ctx context.Context, heading Import) (later undo.LaterImport, err error) {
	record := Record{Details: Details{Renames: l.Renames.between(heading.ID-1, heading.ID)}}
	if record.Before, err = readSnapshot(ctx, l.tx, heading.ID, beforePart); err != nil {
		return later, err
	}
	if record.After, err = readSnapshot(ctx, l.tx, heading.ID, afterPart); err != nil {
		return later, err
	}
	l.catalog.MarkSecrets(record.Before.Tables)
	l.catalog.MarkSecrets(record.After.Tables)
	later = undo.LaterImport{ID: heading.ID, Undoes: heading.Undoes}
	for _, change := range record.Changes() {
		later.Writes = append(later.Writes, undo.Write{Before: change.Before, After: change.After})
	}
	return later, nil
}
