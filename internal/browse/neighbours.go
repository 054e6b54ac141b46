package browse

import (
	"context"
	"math"
	"slices"

	"transport/internal/entity"
	"transport/internal/target"
)

// Neighbours are the entities that one uses, or those that use it.
type Neighbours struct {
	// Entities are in order, each once.
	Entities []*entity.Row
	// Counted are the other rows that use it.
	Counted []target.CountedUsers
}

// Side chooses among an entity's neighbours.
type Side int

// The two sides.
const (
	Uses Side = iota
	UsedBy
)

// NeighbourList is a page of the neighbours on one side of an entity.
type NeighbourList struct {
	List
	Of Listed
	// Counted are the users that no page lists, since the catalog does not cover them.
	Counted []target.CountedUsers
}

// Neighbours returns a page of the neighbours of the entity that has the row at a place, however many they are.
func (b Browser) Neighbours(ctx context.Context, place Place, side Side, page Page) (list NeighbourList, err error) {
	err = b.read(ctx, place.Table, func(r *reading) error {
		found, err := r.entityAt(ctx, place)
		if err != nil {
			return err
		}
		var neighbours Neighbours
		if side == Uses {
			neighbours = r.uses(found.Rows)
		} else if neighbours, err = r.usedBy(ctx, found.Rows, math.MaxInt); err != nil {
			return err
		}
		matching := slices.DeleteFunc(neighbours.Entities, func(row *entity.Row) bool {
			return page.Search != "" && !MatchesSearch(row.Table.Name, row.Key(), page.Search)
		})
		list = NeighbourList{
			List:    List{Rows: r.list(page.of(matching), matching), Total: len(matching)},
			Of:      r.listedAmong(found.Rows[0], found.Twins),
			Counted: neighbours.Counted,
		}
		return nil
	})
	return list, err
}

// uses returns the entities that the rows of one entity refer to.
func (r *reading) uses(own []*entity.Row) Neighbours {
	var referred []*entity.Row
	for _, row := range own {
		for edge := range row.Edges() {
			if edge.To != nil && !IsBroken(edge) {
				referred = append(referred, edge.To)
			}
		}
	}
	return Neighbours{Entities: r.otherEntities(own[0], referred)}
}

// usedBy returns what refers to the rows of one entity. It only counts more than maxRead by one foreign key.
func (r *reading) usedBy(ctx context.Context, own []*entity.Row, maxRead int) (Neighbours, error) {
	users, err := r.reader.Users(ctx, own, maxRead)
	return Neighbours{Entities: r.otherEntities(own[0], users.Rows), Counted: users.Counted}, err
}

// otherEntities returns the entities that rows belong to, in order and each once. It leaves out self.
func (r *reading) otherEntities(self *entity.Row, rows []*entity.Row) []*entity.Row {
	var entities []*entity.Row
	seen := map[*entity.Row]bool{self: true}
	for _, row := range rows {
		if top := target.Top(row); !seen[top] {
			seen[top] = true
			entities = append(entities, top)
		}
	}
	slices.SortFunc(entities, r.compare)
	return entities
}
