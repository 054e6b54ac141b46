package database

import (
	"context"
	"iter"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Search picks a page of the rows of one of Transport's own tables.
type Search struct {
	// Text is what a row must hold. Empty text finds every row.
	Text string
	// Skip is how many rows come before the page, and Limit how many it may have.
	Skip, Limit int
}

// Matcher returns a test of whether a list's line has some text, whatever its letter case and spacing.
// SQL cannot do this: a line has words that no column holds, and SQLite knows the case of ASCII alone.
func Matcher[T interface{ Line() string }](text string) func(T) bool {
	wanted := searchable(strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", ""))
	return func(item T) bool { return wanted == "" || strings.Contains(searchable(item.Line()), wanted) }
}

func searchable(text string) string {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if isASCII := utf8.RuneCountInString(text) == len(text); isASCII {
		return text
	}
	return norm.NFC.String(cases.Fold().String(text))
}

// NewestFirst yields the rows of a query by falling id. The query must end in a condition that
// takes the id below which to go on, and in its order. Batches follow the ids, so that a row that
// is added meanwhile cannot shift them.
func NewestFirst[T any](ctx context.Context, db *DB, query string, idOf func(T) int64) iter.Seq2[T, error] {
	const batchSize = 1000
	return func(yield func(T, error) bool) {
		for below, more := int64(math.MaxInt64), true; more; {
			batch, err := All[T](ctx, db, db.Page(query, 0, batchSize), below)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, row := range batch {
				if !yield(row, nil) {
					return
				}
				below = idOf(row)
			}
			more = len(batch) == batchSize
		}
	}
}

// PageOf cuts a search's page from all that its text finds, and reads no further.
func PageOf[T any](s Search, found iter.Seq2[T, error]) ([]T, error) {
	page := []T{}
	for item, err := range found {
		if err != nil {
			return nil, err
		}
		if s.Skip--; s.Skip < 0 && len(page) < s.Limit {
			page = append(page, item)
		}
		if len(page) >= s.Limit {
			break
		}
	}
	return page, nil
}
