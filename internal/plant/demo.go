package plant

import (
	"context"
	"fmt"
	"strings"

	"transport/internal/database"
)

// DemoSelection is what the demo's bundle holds.
var DemoSelection = []string{"instance:*"}

// FillStaging fills empty plant tables with a water utility's next release.
func FillStaging(ctx context.Context, db *database.DB) error { return fill(ctx, db, true) }

// FillProduction fills empty plant tables with what that utility runs today.
func FillProduction(ctx context.Context, db *database.DB) error { return fill(ctx, db, false) }

// demoWriter writes the demo's rows, for staging or for production.
type demoWriter struct {
	// insert returns no error, because a transaction stops at its first one and then does not commit.
	insert  func(query string, args ...any)
	staging bool
	lastID  int
	// ids has the templates by name, and their attributes as "template.attribute".
	ids map[string]int
}

func fill(ctx context.Context, db *database.DB, staging bool) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		w := &demoWriter{
			insert:  func(query string, args ...any) { _ = tx.Run(ctx, query, args...) },
			staging: staging,
			ids:     map[string]int{},
		}
		// The two databases number their rows apart, so that no id means the same in both.
		w.lastID = stagingOrProduction(w, 0, 5000)
		w.addTemplates()
		w.addSites()
		return nil
	})
}

// stagingOrProduction picks the value for the database that w fills.
func stagingOrProduction[T any](w *demoWriter, staging, production T) T {
	if w.staging {
		return staging
	}
	return production
}

// add inserts a row with the next id, and returns that id.
func (w *demoWriter) add(table, columns string, values ...any) int {
	w.lastID++
	placeholders := strings.Repeat(", ?", len(values))
	w.insert(fmt.Sprintf("INSERT INTO %s (id, %s) VALUES (%d%s)", table, columns, w.lastID, placeholders), values...)
	return w.lastID
}
