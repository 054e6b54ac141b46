package match

import (
	"encoding/binary"

	"transport/internal/entity"
	"transport/internal/plan"
)

// slot is one key, as the target compares keys.
type slot struct {
	// holder is the target's row with the key. If there are several, twin is another of them.
	holder, twin *entity.Row
	// incoming is the first incoming row that has the key.
	incoming *entity.Row
}

// slots finds the slot of a row's key, for rows of either side.
type slots struct {
	pairing *plan.Pairing
	folds   plan.Folds
	// positions numbers the keys as all has their slots.
	positions *entity.Numbering
	all       []slot
	buffer    []byte
}

func newSlots(pairing *plan.Pairing, targetRows []*entity.Row, folds plan.Folds) *slots {
	// The two sides mostly have the same keys, or one side has next to none.
	size := max(len(targetRows), len(pairing.Incoming))
	size += size / 16
	s := &slots{
		pairing:   pairing,
		folds:     folds,
		positions: entity.NewNumbering(size),
		all:       make([]slot, 0, size),
	}
	for _, row := range targetRows {
		if !row.Stub && row.HiddenBy != entity.OwnCatalog {
			held := s.of(row)
			held.twin = held.holder
			held.holder = row
		}
	}
	return s
}

// of returns a row's slot, which is valid until the next call. The rows that an incoming row's
// key refers to must have been matched.
func (s *slots) of(row *entity.Row) *slot {
	s.buffer = s.appendKey(s.buffer[:0], row)
	at, isNew := s.positions.Add(s.buffer)
	if isNew {
		s.all = append(s.all, slot{})
	}
	return &s.all[at]
}

// appendKey appends bytes that are the same for two rows exactly if the target holds their keys equal.
func (s *slots) appendKey(key []byte, row *entity.Row) []byte {
	key = binary.AppendUvarint(key, uint64(row.Table.Index))
	for _, field := range row.Table.Key {
		if edge, isReference := row.Edge(field); isReference {
			key = s.pairing.AppendRef(key, edge.To)
			continue
		}
		if row.Table.Fields[field].To != nil {
			// This tells an ordinary value from a reference, where a column holds both.
			key = append(key, 0)
		}
		value := row.Values.At(field)
		if len(s.folds) > 0 {
			column := s.pairing.Catalog.Of(row).Stored[field]
			if folded, ok := s.folds[column][string(value)]; ok {
				value = folded
			}
		}
		key = entity.Tuple(key).Append(row.Table.Fields[field].Type.Canonical(value))
	}
	if row.Table.IsList() {
		key = binary.AppendUvarint(key, uint64(row.Place))
	}
	return key
}
