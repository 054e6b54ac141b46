package exporter

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/target"
)

// checkKeys refuses to export or refer to a row whose key another row has too,
// since an import could only guess which is meant.
func (f *Found) checkKeys(ctx context.Context, referred []*entity.Row, everyRowIsRead bool) error {
	named, isNamed, err := f.namedRows(referred)
	if err != nil {
		return err
	}
	if !everyRowIsRead {
		// A row with the same key may lie outside the selection.
		if _, err := f.reader.Like(ctx, named, nil); err != nil {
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
				return sharedKey(table, twins)
			}
		}
	}
	return nil
}

// namedRows returns each row whose key the bundle will hold: the rows that it refers to, its own
// rows, and the rows within their keys. isNamed tells the same by a row's N.
func (f *Found) namedRows(referred []*entity.Row) (named []*entity.Row, isNamed []bool, err error) {
	isNamed = make([]bool, len(f.reader.Set.Rows))
	var add func(row *entity.Row) error
	add = func(row *entity.Row) error {
		if isNamed[row.N] {
			return nil
		}
		isNamed[row.N] = true
		named = append(named, row)
		for edge := range row.KeyEdges() {
			if edge.To == nil {
				continue
			}
			if edge.To.Stub {
				return f.brokenReference(row, edge.To)
			}
			if err := add(edge.To); err != nil {
				return err
			}
		}
		return nil
	}
	rows := referred
	for _, root := range f.Entities {
		rows = slices.AppendSeq(rows, root.Tree())
	}
	for _, row := range rows {
		if err := add(row); err != nil {
			return nil, nil, err
		}
	}
	return named, isNamed, nil
}
