package conform

import "transport/internal/entity"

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
