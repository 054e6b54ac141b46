package exporter

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/target"
)

// checkKeys notes each row that is exported or referred to and whose key another row has too,
// since an import could only guess which is meant.
func (f *Found) checkKeys(ctx context.Context, everyRowIsRead bool) error {
	isNamed := f.findNamedRows()
	if !everyRowIsRead {
		// A row with the same key may lie outside the selection.
		if _, err := f.reader.Like(ctx, f.named, nil); err != nil {
			return err
		}
	}
	inBundle := func(row *entity.Row) bool {
		// The rows that were read just now lie beyond the end of isNamed.
		return int(row.N) < len(isNamed) && isNamed[row.N]
	}
	for _, table := range f.catalog.Tables {
		for _, twins := range target.Twins(f.reader.Rows(table)) {
			if slices.ContainsFunc(twins, inBundle) {
				f.Broken = append(f.Broken, sharedKey(table, twins))
			}
		}
	}
	return nil
}

// findNamedRows lists each row whose key the bundle will hold: the rows that it refers to, its own
// rows, and the rows within their keys. isNamed tells the same by a row's N.
func (f *Found) findNamedRows() (isNamed []bool) {
	isNamed = make([]bool, len(f.reader.Set.Rows))
	var add func(row *entity.Row)
	add = func(row *entity.Row) {
		if isNamed[row.N] {
			return
		}
		isNamed[row.N] = true
		f.named = append(f.named, row)
		for edge := range row.KeyEdges() {
			switch {
			case edge.To == nil:
			case edge.To.Stub:
				f.noteBrokenReference(row, edge)
			case edge.To.Hidden():
				f.noteHiddenReference(row, edge)
			default:
				add(edge.To)
			}
		}
	}
	for _, row := range f.referred {
		add(row)
	}
	for _, root := range f.Entities {
		for row := range root.Tree() {
			add(row)
		}
	}
	return isNamed
}
