package audit

import (
	"context"
	"encoding/csv"
	"io"
	"math"
	"strings"
	"time"

	"transport/internal/database"
)

// byteOrderMark keeps spreadsheets from reading UTF-8 as a local code page.
const byteOrderMark = "\ufeff"

// WriteCSV writes every event that holds text, newest first.
func WriteCSV(ctx context.Context, db *database.DB, w io.Writer, text string) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{byteOrderMark + "time", "event", "actor", "address", "detail"}); err != nil {
		return err
	}
	search := database.Search{Text: text, Limit: 5000}
	// Pages follow the ids, so that an event recorded meanwhile cannot shift them.
	beforeID := int64(math.MaxInt64)
	for {
		page, err := listBefore(ctx, db, search, beforeID)
		if err != nil {
			return err
		}
		lines := make([][]string, len(page))
		for i, e := range page {
			lines[i] = cellsOf(e)
			beforeID = e.ID
		}
		if err := out.WriteAll(lines); err != nil {
			return err
		}
		if len(page) < search.Limit {
			return nil
		}
	}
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
