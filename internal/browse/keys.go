package browse

import (
	"context"
	"slices"

	"transport/internal/entity"
)

// Page says which rows of a list are wanted. A page past the end stands for the last one.
type Page struct {
	// Search is what their keys must hold.
	Search string
	// Skip is how many rows come before the page, and Size how many it may have.
	Skip, Size int
}

func (p Page) of(rows []*entity.Row) []*entity.Row {
	skip := p.Skip
	if skip >= len(rows) && p.Size > 0 {
		skip = max(len(rows)-1, 0) / p.Size * p.Size
	}
	return rows[min(skip, len(rows)):min(skip+p.Size, len(rows))]
}

// List is a page of rows.
type List struct {
	Rows []Listed
	// Total counts the rows of all pages.
	Total int
}

// Keys returns a page of the keys that hold text, in order, and how many do. A page past the end
// gives the last one.
func (b Browser) Keys(ctx context.Context, tableName, text string, skip, most int) ([]entity.Key, int, error) {
	var keys []entity.Key
	var total int
	err := b.read(ctx, tableName, func(r *reading) error {
		found, err := r.search(ctx, text)
		if err != nil {
			return err
		}
		total = len(found)
		for _, row := range (Page{Skip: skip, Size: most}).of(found) {
			keys = append(keys, row.Key())
		}
		return nil
	})
	return keys, total, err
}

// Rows returns a page of a table's rows, in the order of their keys.
func (b Browser) Rows(ctx context.Context, tableName string, page Page) (list List, err error) {
	err = b.read(ctx, tableName, func(r *reading) error {
		found, err := r.search(ctx, page.Search)
		if err != nil {
			return err
		}
		shown := page.of(found)
		// Only a reference that has been followed is known to be broken.
		if err := r.reader.LinkAll(ctx, shown); err != nil {
			return err
		}
		list = List{Rows: r.list(shown, found), Total: len(found)}
		return nil
	})
	return list, err
}

// search returns the rows of the table whose keys hold text, in order.
func (r *reading) search(ctx context.Context, text string) ([]*entity.Row, error) {
	all, err := r.reader.Table(ctx, r.table)
	if err != nil {
		return nil, err
	}
	rows := slices.Clone(all)
	if text != "" {
		rows = slices.DeleteFunc(rows, func(row *entity.Row) bool { return !MatchesKey(row.Key(), text) })
	}
	slices.SortFunc(rows, r.compare)
	return rows, nil
}
