package conform

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// KeyIndex finds rows by their keys as people write them. It indexes a table when it is first
// asked about it, since most imports name rows of few tables or of none.
type KeyIndex struct {
	rows   []*entity.Row
	keyOf  func(*entity.Row) entity.Key
	tables map[*entity.Table]map[string][]*entity.Row
}

// NewKeyIndex returns an index of rows under the keys that keyOf gives them.
func NewKeyIndex(rows []*entity.Row, keyOf func(*entity.Row) entity.Key) *KeyIndex {
	return &KeyIndex{rows: rows, keyOf: keyOf, tables: map[*entity.Table]map[string][]*entity.Row{}}
}

// Find returns the rows of a table that have a key.
func (x *KeyIndex) Find(table *entity.Table, key entity.Key) []*entity.Row {
	if x.tables[table] == nil {
		byKey := map[string][]*entity.Row{}
		for _, row := range x.rows {
			if row.Table == table && !row.Hidden() {
				text := x.keyOf(row).String()
				byKey[text] = append(byKey[text], row)
			}
		}
		x.tables[table] = byKey
	}
	return x.tables[table][key.String()]
}

// FindByID is [KeyIndex.Find], narrowed to the rows with an id if any has it. Two keys are spelt alike where
// a reference in them leads to rows of one name in different tables.
func (x *KeyIndex) FindByID(table *entity.Table, key entity.Key, id plan.Hash) []*entity.Row {
	rows := x.Find(table, key)
	if len(rows) < 2 {
		return rows
	}
	hasher := plan.NewHasher()
	withID := slices.DeleteFunc(slices.Clone(rows), func(row *entity.Row) bool { return hasher.ID(row) != id })
	if len(withID) == 0 {
		return rows
	}
	return withID
}
