package browse

import (
	"context"
	"slices"

	"transport/internal/entity"
	"transport/internal/fault"
)

// Entity is one entity and its neighbours. A row whose owner is lost counts as an entity. Its rows and its
// methods are valid only during the call that is given it.
type Entity struct {
	// Rows has the entity's own row and then its parts, each after its owner.
	Rows []*entity.Row
	// Opened is the position in Rows of the row that was asked for.
	Opened int
	// Twins has the rows with the entity's key, its own among them.
	Twins        []*entity.Row
	Uses, UsedBy Neighbours

	reading *reading
}

// Listed describes a row that the entity has or refers to.
func (e Entity) Listed(row *entity.Row) Listed { return e.reading.listed(row) }

// List describes the rows that are shown of a longer list, and tells each from those that read like it.
func (e Entity) List(shown, all []*entity.Row) []Listed { return e.reading.list(shown, all) }

// Why says what is wrong with a broken reference, given the row that it points at.
func (e Entity) Why(to *entity.Row) string {
	reader := e.reading.reader
	switch {
	case to.Hidden():
		return "It refers to a row of " + to.Table.Name + " (" + e.reading.catalog.Of(to).Locate(to) +
			") that the catalog's where leaves out."
	case reader.IsUncovered(to):
		return "It leads to " + reader.Why(to) + "."
	}
	return "It refers to table " + to.Table.Name + ", and finds " + reader.Why(to) + "."
}

// mostUsersRead is the most users through one foreign key that are read for an [Entity]. More would make
// it slow to open, so they are counted, and left to [Browser.Neighbours].
const mostUsersRead = 2000

// Entity finds a row, and calls show with the entity that the row belongs to.
func (b Browser) Entity(ctx context.Context, place Place, show func(Entity)) error {
	return b.read(ctx, place.Table, func(r *reading) error {
		found, err := r.entityAt(ctx, place)
		if err != nil {
			return err
		}
		found.Uses = r.uses(found.Rows)
		if found.UsedBy, err = r.usedBy(ctx, found.Rows, mostUsersRead); err != nil {
			return err
		}
		show(found)
		return nil
	})
}

// entityAt returns the entity that has the row at a place, without its neighbours.
func (r *reading) entityAt(ctx context.Context, place Place) (Entity, error) {
	row, err := r.find(ctx, place)
	if err != nil {
		return Entity{}, err
	}
	top, err := r.reader.CompleteTop(ctx, row)
	if err != nil {
		return Entity{}, err
	}
	rows := r.appendTree(nil, top)
	twins, err := r.rowsWithKey(ctx, top.Table, top.Key())
	return Entity{Rows: rows, Opened: max(slices.Index(rows, row), 0), Twins: twins, reading: r}, err
}

// appendTree appends a row and all that it owns, with twins in the order that lists give them.
func (r *reading) appendTree(rows []*entity.Row, row *entity.Row) []*entity.Row {
	rows = append(rows, row)
	slices.SortFunc(row.Owned, r.compare)
	for _, owned := range row.Owned {
		rows = r.appendTree(rows, owned)
	}
	return rows
}

// Field is one field of a row. The row is valid only during the call that is given it.
type Field struct {
	Listed Listed
	Row    *entity.Row
	// At is the field's position in the row's table.
	At int
}

// Field finds a row, and calls show with the field that holds a column's plain value.
func (b Browser) Field(ctx context.Context, place Place, column string, show func(Field) error) error {
	return b.read(ctx, place.Table, func(r *reading) error {
		at := slices.IndexFunc(r.table.Fields, func(f entity.Field) bool {
			return f.Name == column && (f.To == nil || f.Forms.AllowOrdinary())
		})
		if at < 0 {
			return fault.New(fault.NotFound,
				"Table %s has no value named %q to show. Open the row to see its values.", r.table.Name, column)
		}
		row, err := r.find(ctx, place)
		if err != nil {
			return err
		}
		// The ids within a text have names only once they are linked.
		if err := r.reader.LinkAll(ctx, []*entity.Row{row}); err != nil {
			return err
		}
		listed := r.listed(row)
		listed.Copy = place.Copy
		return show(Field{Listed: listed, Row: row, At: at})
	})
}
