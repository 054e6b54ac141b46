package browse

import (
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/target"
)

// Keys returns a page of the keys that hold text, in order, and how many do.
func (b Browser) Keys(ctx context.Context, tableName, text string, skip, most int) ([]entity.Key, int, error) {
	var keys []entity.Key
	var total int
	err := b.read(ctx, tableName, func(reader *target.Reader, table *catalog.Table) error {
		all, err := reader.Table(ctx, table)
		if err != nil {
			return err
		}
		rows := slices.Clone(all)
		if text != "" {
			rows = slices.DeleteFunc(rows, func(row *entity.Row) bool {
				return !MatchesSearch(row.Table.Name, row.Key(), text)
			})
		}
		slices.SortFunc(rows, entity.Compare)
		total = len(rows)
		page := rows[min(skip, total):min(skip+most, total)]
		for _, row := range page {
			keys = append(keys, row.Key())
		}
		return nil
	})
	return keys, total, err
}

// MatchesSearch reports whether a search for text finds a row: by its table or its key, in
// any letter case, with or without the key's escapes.
func MatchesSearch(table string, key entity.Key, text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.Contains(strings.ToLower(table+" "+key.String()), text) {
		return true
	}
	return slices.ContainsFunc(key, func(part entity.Part) bool {
		return strings.Contains(strings.ToLower(part.Text), text)
	})
}
