package audit

import (
	"context"
	"encoding/csv"
	"io"
	"strings"
	"time"

	"transport/internal/database"
)

// byteOrderMark keeps spreadsheets from reading UTF-8 as a local code page.
const byteOrderMark = "\ufeff"

// WriteCSV writes every event whose line has some text, newest first.
func WriteCSV(ctx context.Context, db *database.DB, w io.Writer, text string) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{byteOrderMark + "time", "event", "actor", "address", "detail"}); err != nil {
		return err
	}
	for e, err := range find(ctx, db, text) {
		if err != nil {
			return err
		}
		if err := out.Write(cellsOf(e)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func cellsOf(e Event) []string {
	return []string{
		e.Time.Format(time.RFC3339),
		string(e.Kind),
		withoutFormulas(e.Actor),
		withoutFormulas(e.Address),
		withoutFormulas(e.Detail),
	}
}

// withoutFormulas keeps a spreadsheet from taking a cell for a formula, even one that
// splits cells at semicolons.
func withoutFormulas(cell string) string {
	pieces := strings.Split(cell, ";")
	for i, piece := range pieces {
		start := strings.TrimLeft(piece, ` "`)
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}
