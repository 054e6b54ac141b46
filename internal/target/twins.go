package target

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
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
	// Hashes rule out nearly every row without keeping its key.
	seed, seen := maphash.MakeSeed(), make(map[uint64]bool, len(rows))
	suspects := false
	for _, row := range rows {
		hash := maphash.Bytes(seed, identify(row))
		_, twice := seen[hash]
		seen[hash], suspects = twice, suspects || twice
	}
	if !suspects {
		return nil
	}
	var groups [][]*entity.Row
	position := map[string]int{}
	for _, row := range rows {
		if !seen[maphash.Bytes(seed, identify(row))] {
			continue
		}
		if _, known := position[string(id)]; !known {
			position[string(id)], groups = len(groups), append(groups, nil)
		}
		groups[position[string(id)]] = append(groups[position[string(id)]], row)
	}
	return slices.DeleteFunc(groups, func(group []*entity.Row) bool { return len(group) < 2 })
}

// DescribeTwins names a key that several rows have, and the first of those rows.
func DescribeTwins(t *catalog.Table, twins []*entity.Row) string {
	var places []string
	for _, row := range twins[:min(len(twins), 5)] {
		places = append(places, t.Locate(row))
	}
	return fmt.Sprintf("The key of %s occurs %d times (%s).", twins[0], len(twins), strings.Join(places, "; "))
}
