package plan

import (
	"bytes"
	"encoding/binary"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// waitForUniqueValues has a row that takes a unique value wait for the row that
// gives it up.
func (s *scheduler) waitForUniqueValues() {
	if len(s.of) == 0 {
		return
	}
	uniques := map[*entity.Table][][]int{}
	freed := map[string][]wait{}
	for i := range s.writes {
		w := &s.writes[i]
		if w.action == Create {
			continue
		}
		if uniques[w.row.Table] == nil {
			uniques[w.row.Table] = uniqueFields(s.catalog.Of(w.row))
		}
		for n, unique := range uniques[w.row.Table] {
			if given := s.touched(w, unique); len(given) > 0 && s.uniqueValue(n, unique, s.stored(w.row), nil) {
				field, how := s.parking(w.row, given)
				freed[string(s.id)] = append(freed[string(s.id)], wait{on: int32(i), field: int16(field), way: how, early: true})
			}
		}
	}
	for i := range s.writes {
		w := &s.writes[i]
		for n, unique := range uniques[w.row.Table] {
			if w.action == Delete || len(s.touched(w, unique)) == 0 || !s.uniqueValue(n, unique, w.row, s.nodes[w.row.N].match) {
				continue
			}
			for _, wait := range freed[string(s.id)] {
				if wait.on != int32(i) {
					s.add(int32(i), wait)
				}
			}
		}
	}
}

// uniqueFields returns the key, then each unique index as far as it is read.
// Positions past the fields are ids, which an undo restores.
func uniqueFields(t *catalog.Table) [][]int {
	uniques := [][]int{t.Key}
	for _, columns := range t.Schema.Uniques {
		var fields []int
		for _, c := range columns {
			at := slices.Index(t.Stored, c)
			if ref := slices.IndexFunc(t.Links, func(l catalog.Link) bool { return slices.Contains(l.Columns, c) }); ref >= 0 {
				at = t.Refs[ref]
			}
			if at >= 0 {
				include(&fields, at)
			}
		}
		uniques = append(uniques, fields)
	}
	return uniques
}

// touched returns the fields of a unique index that a write changes.
func (s *scheduler) touched(w *write, unique []int) []int {
	if w.action != Update {
		return unique
	}
	return slices.DeleteFunc(s.changed(w.row), func(field int) bool { return !slices.Contains(unique, field) })
}

// uniqueValue leaves in s.id a row's value in the n-th unique index, and reports
// whether another row could clash with it. What the row does not write is have's.
func (s *scheduler) uniqueValue(n int, unique []int, row, have *entity.Row) bool {
	t := s.catalog.Of(row)
	s.id = binary.AppendUvarint(binary.AppendUvarint(s.id[:0], uint64(t.Index)), uint64(n))
	s.scratch = row.Values.Split(s.scratch)
	for _, field := range unique {
		from, isField := row, field < len(t.Fields)
		if field >= len(s.scratch) || s.scratch[field].IsAbsent() || have != nil && (!isField || t.Fields[field].Local) {
			if from = have; have == nil {
				return false
			}
		}
		v, column := from.Values.At(field), t.Stored[field]
		null := v.IsNull()
		switch {
		case isField && t.Fields[field].To != nil:
			s.id, null = s.appendRef(s.id, from.Ref(field)), from.Ref(field) == nil
		case column.Collation != "": // at worst a needless wait
			s.id = entity.Tuple(s.id).Append(bytes.TrimRight(bytes.ToLower(v), " "))
		default:
			s.id = entity.Tuple(s.id).Append(column.Type.Canonical(v))
		}
		if null && n > 0 {
			return false
		}
	}
	return true
}

// parking returns the field that can best hold a stand-in while its row waits.
func (s *scheduler) parking(row *entity.Row, fields []int) (int, way) {
	t := s.catalog.Of(row)
	best, how := 0, noWay
	for _, field := range fields {
		candidate := noWay
		switch column := t.Stored[field]; {
		case field >= len(t.Fields) || column.Identity || s.referred(row, field):
		case t.Fields[field].To != nil:
			candidate = max(linkWay(t.Link(field)), bySpareValue)
		case column.Nullable || column.HasSpareValues():
			candidate = bySpareValue
		}
		if candidate <= how {
			best, how = field, candidate
		}
	}
	return best, how
}
