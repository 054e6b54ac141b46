package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Selection says which entities to export.
type Selection struct {
	All bool
	// Patterns are each TABLE:GLOB.
	Patterns       []string
	NoDependencies bool
}

// selectRows returns the rows that a selection names, in the order in which they were read.
func (f *Found) selectRows(ctx context.Context, selection Selection) ([]*entity.Row, error) {
	var selected []*entity.Row
	if selection.All {
		var err error
		selected, err = f.allRows(ctx)
		if err != nil {
			return nil, err
		}
	}
	matches, err := f.matchingRows(ctx, selection.Patterns)
	if err != nil {
		return nil, err
	}
	selected = append(selected, matches...)
	slices.SortFunc(selected, func(a, b *entity.Row) int { return int(a.N - b.N) })
	return selected, nil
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

// matchingRows returns the rows that fit any of patterns. Each pattern must fit at least one.
func (f *Found) matchingRows(ctx context.Context, patterns []string) ([]*entity.Row, error) {
	var matching []*entity.Row
	// A table is read once, however many patterns name it.
	tablesRead := map[*catalog.Table]rowsByKey{}
	for _, pattern := range patterns {
		table, glob, err := f.parsePattern(pattern)
		if err != nil {
			return nil, err
		}
		if tablesRead[table] == nil {
			rows, err := f.reader.Table(ctx, table)
			if err != nil {
				return nil, err
			}
			tablesRead[table] = groupByKey(rows)
		}
		matches := entity.Matching(glob, tablesRead[table])
		if len(matches) == 0 {
			return nil, nothingMatches(pattern, table, f.reader.Rows(table))
		}
		matching = append(matching, slices.Concat(matches...)...)
	}
	return matching, nil
}

func (f *Found) parsePattern(pattern string) (*catalog.Table, entity.Glob, error) {
	table, text, err := f.catalog.CutTable(pattern)
	if err != nil {
		return nil, entity.Glob{}, err
	}
	glob, err := entity.ParseGlob(text)
	if err != nil {
		return nil, entity.Glob{}, unreadablePattern(pattern, err)
	}
	return table, glob, nil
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
