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
	var id entity.Tuple
	identify := func(row *entity.Row) []byte {
		id = id[:0]
		for _, field := range row.Table.Key {
			switch f := &row.Table.Fields[field]; {
			case f.To == nil:
				id = id.Append(f.Type.Canonical(row.Values.At(field)))
			case row.Refs[f.Ref] == nil:
				id = append(id, 0)
			default:
				id = binary.AppendUvarint(id, uint64(row.Refs[f.Ref].N)+1)
			}
		}
		return id
	}
	first, groups := make(map[entity.MapKey]int32, len(rows)), map[int32][]*entity.Row{}
	for i, row := range rows {
		mark := entity.MapKeyOf(identify(row))
		if at, twice := first[mark]; twice {
			groups[at] = append(groups[at], row)
		} else {
			first[mark] = int32(i)
		}
	}
	var twins [][]*entity.Row
	for _, at := range slices.Sorted(maps.Keys(groups)) {
		twins = append(twins, append([]*entity.Row{rows[at]}, groups[at]...))
	}
	return twins
}

// DescribeTwins names a key that several rows have, and the first of those rows.
func DescribeTwins(t *catalog.Table, twins []*entity.Row) string {
	var places []string
	for _, row := range twins[:min(len(twins), 5)] {
		places = append(places, t.Locate(row))
	}
	return fmt.Sprintf("The key of %s occurs %d times (%s).", twins[0], len(twins), strings.Join(places, "; "))
}
