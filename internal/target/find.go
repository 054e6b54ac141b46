package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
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
		rows, err := r.Table(ctx, table)
		if err != nil {
			return err
		}
		if err := r.linkOthers(ctx, rows); err != nil {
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
	identified, err := r.readByIdentity(ctx, wanted.Like)
	if err != nil {
		return nil, nil, err
	}
	whole, err := r.wholeTables(ctx, wanted.Whole)
	if err != nil {
		return nil, nil, err
	}
	roots, err := r.Entities(ctx, slices.Concat(rows, identified, whole))
	if err != nil {
		return nil, nil, err
	}
	if err := r.readMappedTables(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.readTestedTables(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.readHoldersOfIDs(ctx, wanted.WithIDs); err != nil {
		return nil, nil, err
	}
	folds, err := r.folds(ctx, wanted.Like)
	if err != nil {
		return nil, nil, err
	}
	return r.snapshotOf(roots), folds, nil
}

// Everything reads all of the catalog's entities.
func (r *Reader) Everything(ctx context.Context) (*entity.Snapshot, error) {
	rows, err := r.wholeTables(ctx, r.catalog.Tables)
	if err != nil {
		return nil, err
	}
	roots, err := r.Entities(ctx, rows)
	return r.snapshotOf(roots), err
}

// wholeTables reads parents first, so that no table is read in part before it is read whole.
func (r *Reader) wholeTables(ctx context.Context, tables []*catalog.Table) (all []*entity.Row, err error) {
	for _, table := range r.catalog.InKeyOrder() {
		if !slices.Contains(tables, table) {
			continue
		}
		rows, err := r.Table(ctx, table)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (r *Reader) snapshotOf(roots []*entity.Row) *entity.Snapshot {
	entities := make([]entity.Entity, len(roots))
	for i, root := range roots {
		entities[i] = entity.Entity{Row: root}
	}
	return r.Snapshot(entities)
}

// readByIdentity reads at least the rows that have the identity of one of some incoming rows.
func (r *Reader) readByIdentity(ctx context.Context, incoming []*entity.Row) (found []*entity.Row, err error) {
	var identified []*entity.Row
	for _, row := range incoming {
		if row.Identity() != nil {
			identified = append(identified, row)
		}
	}
	for i, rows := range r.byTable(identified) {
		if len(rows) == 0 {
			continue
		}
		table := r.catalog.Tables[i]
		var filters []dialect.Filter
		if at := []int{table.IdentityField()}; searchable(table.Stored[at[0]]) {
			filters = filtersOf(table.Columns(at), rows, at)
		}
		read, err := r.read(ctx, table, filters...)
		if err != nil {
			return nil, err
		}
		found = append(found, read...)
	}
	return found, nil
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

// readTestedTables reads whole each table by whose keys values are secret, if those keys change with a parent's.
func (r *Reader) readTestedTables(ctx context.Context) error {
	isRead := map[*catalog.Table]bool{}
	for _, test := range r.catalog.SecretTests() {
		if isRead[test.To] || !slices.ContainsFunc(test.To.RefFields, test.To.InKey) {
			continue
		}
		isRead[test.To] = true
		if _, err := r.Table(ctx, test.To); err != nil {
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
			var values []entity.Value
			for _, rows := range [][]*entity.Row{r.Rows(table), incoming} {
				for _, row := range rows {
					if row.Table == table.Table {
						values = append(values, row.Values.At(field))
					}
				}
			}
			if err := r.addFolds(ctx, folds, column, values); err != nil {
				return nil, err
			}
		}
	}
	return folds, nil
}

// addFolds asks the database which of some values a column's collation holds equal.
func (r *Reader) addFolds(ctx context.Context, folds plan.Folds, column *schema.Column, values []entity.Value) error {
	texts := textsAmong(values, column)
	if len(texts) < 2 {
		return nil
	}
	firstEqual, err := r.tx.Fold(ctx, column, texts)
	if err != nil {
		return err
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
	return nil
}

// textsAmong returns each of the values that is a text which the database can be asked about.
func textsAmong(values []entity.Value, column *schema.Column) []entity.Value {
	unlimited := *column
	unlimited.Length = 0
	var texts distinctValues
	for _, value := range values {
		if fitted, err := unlimited.Fit(value, unlimited.Type); err == nil && fitted.Kind() == entity.KindText {
			texts.add(fitted)
		}
	}
	return texts.values
}
