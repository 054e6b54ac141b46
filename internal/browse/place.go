package browse

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Place says which row is meant. It needs a key or a mark, and the mark wins while its row is there.
type Place struct {
	Table string
	Key   entity.Key
	// Mark finds a row that its key does not: one of several twins, or one whose key has a broken reference.
	Mark string
	// Copy is how many rows with the same mark come before it. Without a primary key, rows can be all alike.
	Copy int
}

// find returns the row at a place, with its key linked.
func (r *reading) find(ctx context.Context, place Place) (*entity.Row, error) {
	// A second query cannot recognise rows that are all alike, so a table that may have some is read whole.
	if place.Key != nil && hasPrimaryKey(r.table) {
		rows, err := r.rowsWithKey(ctx, r.table.Table, place.Key)
		if err != nil {
			return nil, err
		}
		if row := r.marked(rows, place); row != nil && !row.Root().Stub {
			return row, nil
		}
		// The row may lie in a loop. Where that is cut depends on what was read first, and the row
		// should read as it does in its table's list.
		r.startOver()
	}
	// The database cannot be asked for every key: not for one with a broken reference, for example.
	all, err := r.reader.Table(ctx, r.table)
	if err != nil {
		return nil, err
	}
	if place.Mark != "" {
		if row := r.marked(all, place); row != nil {
			return row, nil
		}
	}
	if rows := r.withKey(all, place.Key); len(rows) > 0 {
		return rows[0], nil
	}
	return nil, errNoSuchRow(r.table.Name, place.Key)
}

// marked returns the one of rows that has a place's mark, or nil. Any row fits a place without a mark.
func (r *reading) marked(rows []*entity.Row, place Place) *entity.Row {
	var fitting []*entity.Row
	for _, row := range rows {
		if place.Mark == "" || r.hash(row) == place.Mark {
			fitting = append(fitting, row)
		}
	}
	if len(fitting) == 0 {
		return nil
	}
	return fitting[min(place.Copy, len(fitting)-1)]
}

// rowsWithKey asks the database for a key, and returns all the rows read so far that have it, in order.
func (r *reading) rowsWithKey(ctx context.Context, table *entity.Table, key entity.Key) ([]*entity.Row, error) {
	if _, err := r.reader.Like(ctx, nil, map[*entity.Table][]entity.Key{table: {key}}); err != nil {
		return nil, err
	}
	rows, err := r.reader.LinkedRows(ctx, r.catalog.Tables[table.Index])
	return r.withKey(rows, key), err
}

// withKey returns those of rows that have exactly this key, in order.
func (r *reading) withKey(rows []*entity.Row, key entity.Key) []*entity.Row {
	var found []*entity.Row
	for _, row := range rows {
		if row.Key().Equal(key) {
			found = append(found, row)
		}
	}
	slices.SortFunc(found, r.compare)
	return found
}

func errNoSuchRow(table string, key entity.Key) error {
	name := "such row in " + table
	if key != nil {
		name = entity.Name(table, key)
	}
	return fault.New(fault.NotFound,
		"This environment has no %s. It may have been renamed or removed: search its table.", name)
}
