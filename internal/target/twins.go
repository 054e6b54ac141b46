package target

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// Twins returns the groups of a table's rows that share a key.
func Twins(rows []*entity.Row) [][]*entity.Row {
	keys := entity.NewNumbering(len(rows))
	firstWithKey := make([]int32, 0, len(rows))
	// The later rows of each group are kept under the position of its first.
	laterRows := map[int32][]*entity.Row{}
	var key entity.Tuple
	for i, row := range rows {
		key = appendLinkedKey(key[:0], row)
		if number, isNew := keys.Add(key); isNew {
			firstWithKey = append(firstWithKey, int32(i))
		} else {
			first := firstWithKey[number]
			laterRows[first] = append(laterRows[first], row)
		}
	}
	var twins [][]*entity.Row
	for _, first := range slices.Sorted(maps.Keys(laterRows)) {
		group := append([]*entity.Row{rows[first]}, laterRows[first]...)
		twins = append(twins, group)
	}
	return twins
}

// appendLinkedKey appends a row's key in a form that is only good for comparing.
// A reference is written as the number of the row that it leads to, plus one, or as 0 if it is NULL.
func appendLinkedKey(key entity.Tuple, row *entity.Row) entity.Tuple {
	for _, field := range row.Table.Key {
		edge, isReference := row.Edge(field)
		switch {
		case !isReference:
			fieldType := row.Table.Fields[field].Type
			// The zero tells an ordinary value from a reference, where a column holds both.
			key = append(key, 0).Append(fieldType.Canonical(row.Values.At(field)))
		case edge.To == nil:
			key = append(key, 0).Append(nil)
		default:
			key = binary.AppendUvarint(key, uint64(edge.To.N)+1)
		}
	}
	if row.Table.IsList() {
		key = binary.AppendUvarint(key, uint64(row.Place))
	}
	return key
}

// DescribeTwins names a key that several rows have, and the first of those rows.
func DescribeTwins(t *catalog.Table, twins []*entity.Row) string {
	const maxNamed = 5
	var locations []string
	for _, row := range twins[:min(len(twins), maxNamed)] {
		locations = append(locations, t.Locate(row))
	}
	return fmt.Sprintf("The key of %s occurs %d times (%s).", twins[0], len(twins), strings.Join(locations, "; "))
}
