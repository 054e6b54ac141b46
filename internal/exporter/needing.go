package exporter

import (
	"slices"

	"transport/internal/entity"
)

// users leads from a row back to what brings it into the bundle.
type users struct {
	// ofEntity has the entities that refer to an entity or to a part of it.
	ofEntity map[*entity.Row][]*entity.Row
	// ofRow has the entities that refer to the very row.
	ofRow map[*entity.Row][]*entity.Row
	// ofKey has the rows in whose key a row is.
	ofKey map[*entity.Row][]*entity.Row
}

func (f *Found) findUsers() *users {
	u := &users{
		ofEntity: map[*entity.Row][]*entity.Row{},
		ofRow:    map[*entity.Row][]*entity.Row{},
		ofKey:    map[*entity.Row][]*entity.Row{},
	}
	for _, e := range f.Entities {
		for row := range e.Tree() {
			for edge := range row.Edges() {
				if edge.To != nil && entityOf(edge.To) != e.Row {
					u.ofRow[edge.To] = append(u.ofRow[edge.To], e.Row)
					u.ofEntity[entityOf(edge.To)] = append(u.ofEntity[entityOf(edge.To)], e.Row)
				}
			}
		}
	}
	for _, row := range f.named {
		for edge := range row.KeyEdges() {
			if edge.To != nil {
				u.ofKey[edge.To] = append(u.ofKey[edge.To], row)
			}
		}
	}
	return u
}

// Needing returns the selected entities that need any of some broken rows, in the order of their
// keys. With all of them excluded, those rows no longer stop the export.
func (f *Found) Needing(broken ...Broken) []*entity.Row {
	if f.users == nil {
		f.users = f.findUsers()
	}
	search := needSearch{found: f, entitiesSeen: map[*entity.Row]bool{}, keysSeen: map[*entity.Row]bool{}}
	for _, b := range broken {
		for _, row := range b.rows {
			search.fromEntity(entityOf(row))
			if b.inKey {
				search.fromKey(row)
			}
		}
	}
	slices.SortFunc(search.selected, entity.Compare)
	return search.selected
}

// needSearch walks references backwards, as far as the selected entities.
type needSearch struct {
	found                  *Found
	entitiesSeen, keysSeen map[*entity.Row]bool
	selected               []*entity.Row
}

// fromEntity finds what makes the bundle hold an entity.
func (s *needSearch) fromEntity(root *entity.Row) {
	isSelected, isReached := s.found.reached[root]
	if !isReached || s.entitiesSeen[root] {
		return
	}
	s.entitiesSeen[root] = true
	if isSelected {
		s.selected = append(s.selected, root)
		return
	}
	for _, user := range s.found.users.ofEntity[root] {
		s.fromEntity(user)
	}
}

// fromKey finds what makes the bundle hold a row's key.
func (s *needSearch) fromKey(row *entity.Row) {
	if s.keysSeen[row] {
		return
	}
	s.keysSeen[row] = true
	for _, user := range s.found.users.ofRow[row] {
		s.fromEntity(user)
	}
	for _, longer := range s.found.users.ofKey[row] {
		s.fromKey(longer)
	}
}
