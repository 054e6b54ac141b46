package target

import (
	"context"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Large reports whether so many rows of one table are worth reading ahead for.
func Large(rows int) bool { return rows >= 20_000 }

// ReadAhead reads whole each large table of which a bundle has at least half as many rows, going by
// its counts. It reads none where that would hold the application's writers up.
func (r *Reader) ReadAhead(ctx context.Context, counts map[string]int) error {
	if r.tx.Caveat != "" {
		return nil
	}
	for name, inBundle := range counts {
		table := r.catalog.Table(name)
		if table == nil || !Large(inBundle) {
			continue
		}
		here, err := r.tx.Count(ctx, table.Schema, nil)
		if err != nil {
			return err
		}
		if here/2 > int64(inBundle) {
			continue
		}
		if _, err := r.Table(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// Find reads what the planner wants, and says which spellings of a key the database holds equal.
func (r *Reader) Find(ctx context.Context, wanted plan.Wanted) (*entity.Snapshot, plan.Folds, error) {
	rows, err := r.Like(ctx, wanted.Like, wanted.Keys)
	if err != nil {
		return nil, nil, err
	}
	roots, err := r.Entities(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	if err := r.readMappedTables(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.readHoldersOfIDs(ctx, wanted.WithIDs); err != nil {
		return nil, nil, err
	}
	folds, err := r.folds(ctx, wanted.Like)
	if err != nil {
		return nil, nil, err
	}
	entities := make([]entity.Entity, len(roots))
	for i, root := range roots {
		entities[i] = entity.Entity{Row: root}
	}
	return r.Snapshot(entities), folds, nil
}

// readMappedTables reads them whole, since the user picks among their rows.
func (r *Reader) readMappedTables(ctx context.Context) error {
	for _, table := range r.catalog.Tables {
		if !table.Mapped {
			continue
		}
		if _, err := r.Table(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// readHoldersOfIDs reads the rows that have the ids which incoming rows bring along.
func (r *Reader) readHoldersOfIDs(ctx context.Context, incoming []*entity.Row) error {
	for i, rows := range r.byTable(incoming) {
		if len(rows) == 0 {
			continue
		}
		table := r.catalog.Tables[i]
		holders, err := r.read(ctx, table, filtersOf(table.Columns(table.Identity), rows, table.Identity)...)
		if err != nil {
			return err
		}
		if err := r.linkKeys(ctx, holders); err != nil {
			return err
		}
	}
	return nil
}

// folds asks the database which texts of each key column it holds equal.
func (r *Reader) folds(ctx context.Context, incoming []*entity.Row) (plan.Folds, error) {
	folds := plan.Folds{}
	for _, table := range r.catalog.Tables {
		for _, field := range table.Key {
			column := table.Stored[field]
			if table.Fields[field].To != nil || column.Collation == "" {
				continue
			}
			texts := textsOf(table, field, r.Rows(table), incoming)
			if len(texts) < 2 {
				continue
			}
			firstEqual, err := r.tx.Fold(ctx, column, texts)
			if err != nil {
				return nil, err
			}
			for i, first := range firstEqual {
				if first == i {
					continue
				}
				if folds[column] == nil {
					folds[column] = map[string]entity.Value{}
				}
				folds[column][string(texts[i])] = texts[first]
			}
		}
	}
	return folds, nil
}

// textsOf returns each text that a field has in lists of rows, if the database can be asked about it.
func textsOf(table *catalog.Table, field int, lists ...[]*entity.Row) []entity.Value {
	unlimited := *table.Stored[field]
	unlimited.Length = 0
	var texts distinctValues
	for _, rows := range lists {
		for _, row := range rows {
			if row.Table != table.Table {
				continue
			}
			value, err := unlimited.Fit(row.Values.At(field), unlimited.Type)
			if err == nil && value.Kind() == entity.KindText {
				texts.add(value)
			}
		}
	}
	return texts.values
}
