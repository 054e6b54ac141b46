package exporter

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/target"
)

// checkKeys refuses to export or refer to a row whose key another row has too,
// since an import could only guess which is meant.
func (f *Found) checkKeys(ctx context.Context, referred []*entity.Row, everything bool) error {
	var rows []*entity.Row
	touched := make([]bool, len(f.reader.Set.Rows))
	var touch func(row *entity.Row) error
	touch = func(row *entity.Row) error {
		if touched[row.N] {
			return nil
		}
		touched[row.N], rows = true, append(rows, row)
		for _, field := range row.Table.Key {
			if row.Table.Fields[field].To == nil || row.Ref(field) == nil {
				continue
			}
			if row.Ref(field).Stub {
				return f.broken(row, row.Ref(field))
			}
			if err := touch(row.Ref(field)); err != nil {
				return err
			}
		}
		return nil
	}
	for _, e := range f.Entities {
		referred = slices.AppendSeq(referred, e.Tree())
	}
	for _, row := range referred {
		if err := touch(row); err != nil {
			return err
		}
	}
	if !everything {
		if _, err := f.reader.Like(ctx, rows, nil); err != nil {
			return err
		}
	}
	for _, t := range f.catalog.Tables {
		for _, twins := range target.Twins(f.reader.Rows(t)) {
			if slices.ContainsFunc(twins, func(row *entity.Row) bool { return int(row.N) < len(touched) && touched[row.N] }) {
				return fault.New(fault.Usage, "%s Rename or remove all but one, or give the table a longer key in the catalog.", target.DescribeTwins(t, twins))
			}
		}
	}
	return nil
}
