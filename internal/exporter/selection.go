package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Selection says which entities to export.
type Selection = entity.Selection

// Unmatched is a pattern that fits no row.
type Unmatched struct {
	Pattern string
	// Excludes is set if the pattern is an exclusion.
	Excludes bool

	table *catalog.Table
}

// selectRows returns the rows that a selection names and does not exclude, in the order in which they were read.
func (f *Found) selectRows(ctx context.Context, selection Selection) ([]*entity.Row, error) {
	withTables, err := f.withTables(selection.With)
	if err != nil {
		return nil, err
	}
	var selected []*entity.Row
	if selection.All {
		selected, err = f.allRows(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, pattern := range selection.Patterns {
		rows, err := f.matchingRows(ctx, pattern, false)
		if err != nil {
			return nil, err
		}
		f.noteSelectedParts(pattern, rows)
		selected = append(selected, rows...)
	}
	for _, pattern := range selection.Exclude {
		rows, err := f.matchingRows(ctx, pattern, true)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			f.excluded[row] = true
		}
	}
	selected = slices.DeleteFunc(selected, func(row *entity.Row) bool {
		return f.excluded[row] || f.excluded[entityOf(row)]
	})
	if len(withTables) > 0 && !selection.All {
		referring, err := f.referringEntities(ctx, selected, withTables)
		if err != nil {
			return nil, err
		}
		selected = append(selected, referring...)
	}
	slices.SortFunc(selected, func(a, b *entity.Row) int { return int(a.N - b.N) })
	return selected, nil
}

// entityOf returns the entity that a row belongs to. Where an owner is missing, the row
// that has lost it stands for the entity, so that it can be named and excluded.
func entityOf(row *entity.Row) *entity.Row {
	for row.Owner() != nil && !row.Owner().Stub {
		row = row.Owner()
	}
	return row
}

func (f *Found) noteSelectedParts(pattern string, rows []*entity.Row) {
	for _, row := range rows {
		if root := entityOf(row); root != row && !slices.Contains(f.ByParts[root], pattern) {
			f.ByParts[root] = append(f.ByParts[root], pattern)
		}
	}
}

func (f *Found) allRows(ctx context.Context) ([]*entity.Row, error) {
	var all []*entity.Row
	for _, table := range f.catalog.InKeyOrder() {
		rows, err := f.reader.Table(ctx, table)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	if len(all) == 0 {
		return nil, nothingToExport()
	}
	return all, nil
}

// matchingRows returns the rows that fit a pattern, and notes the pattern if there are none.
func (f *Found) matchingRows(ctx context.Context, pattern string, excludes bool) ([]*entity.Row, error) {
	parsed, err := f.catalog.ParsePattern(pattern)
	if err != nil {
		return nil, err
	}
	table := parsed.Table
	// A table is read once, however many patterns name it.
	if f.tablesRead[table] == nil {
		rows, err := f.reader.Table(ctx, table)
		if err != nil {
			return nil, err
		}
		f.tablesRead[table] = groupByKey(rows)
	}
	matches := entity.Matching(parsed.Glob, f.tablesRead[table])
	if len(matches) == 0 {
		f.Unmatched = append(f.Unmatched, Unmatched{Pattern: pattern, Excludes: excludes, table: table})
	}
	return slices.Concat(matches...), nil
}

// rowsByKey finds rows by their written key. Nothing has checked yet that a key has just one.
type rowsByKey map[string][]*entity.Row

func groupByKey(rows []*entity.Row) rowsByKey {
	groups := rowsByKey{}
	for _, row := range rows {
		key := row.Key().String()
		groups[key] = append(groups[key], row)
	}
	return groups
}
