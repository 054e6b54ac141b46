package target

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

const (
	// randomTextLength is how long a made-up text is, where its column has the room.
	randomTextLength = 16
	// shortText is the length below which a random text could be one that a row has.
	shortText = 12
	// spareCharacters has no two that a collation holds equal, and is what a CHECK on a code most often allows.
	spareCharacters = "ZYXWVUTSRQPONMLKJIHGFEDCBA9876543210"
)

// spareText returns a text that no row has in a column, and that the plan gives to none.
func (w *Writer) spareText(ctx context.Context, table *catalog.Table, at int) (entity.Value, error) {
	column := table.Stored[at]
	if column.Length == 0 || column.Length >= shortText {
		return entity.Text(randomText(column)), nil
	}
	if w.takenTexts[column] == nil {
		if err := w.readTakenTexts(ctx, table, at); err != nil {
			return nil, err
		}
	}
	// The texts are tried in turn, so that a rehearsal and its import use the same. They come round
	// again once they run out, since an index of several columns may still tell the rows apart.
	var text string
	for range len(w.takenTexts[column]) + 1 {
		text = nthText(w.lastNumber[column], column)
		w.lastNumber[column]++
		if !w.takenTexts[column][strings.ToLower(text)] {
			break
		}
	}
	return entity.Text(text), nil
}

func randomText(column *schema.Column) string {
	return rand.Text()[:min(cmp.Or(column.Length, randomTextLength), randomTextLength)]
}

// nthText spells a number in as many of the spare characters as a column holds.
func nthText(n int64, column *schema.Column) string {
	const base = int64(len(spareCharacters))
	text := make([]byte, column.Length)
	for i := range text {
		text[i] = spareCharacters[n%base]
		n /= base
	}
	return string(text)
}

func (w *Writer) readTakenTexts(ctx context.Context, table *catalog.Table, at int) error {
	column := table.Stored[at]
	taken := map[string]bool{}
	w.takenTexts[column] = taken
	for _, step := range w.Plan.Steps {
		if step.Table != table || at >= len(table.Fields) {
			continue
		}
		for _, row := range step.Rows {
			taken[strings.ToLower(row.Values.At(at).String())] = true
		}
	}
	query := dialect.Query{Table: table.Schema, Columns: []*schema.Column{column}}
	return w.Tx.Select(ctx, query, func(row entity.Tuple) error {
		taken[strings.ToLower(row.At(0).String())] = true
		return nil
	})
}
