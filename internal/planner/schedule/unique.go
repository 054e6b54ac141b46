package schedule

import (
	"bytes"
	"encoding/binary"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// uniqueIndex is fields whose values no two rows of a table may share. Positions past the table's
// fields are ids, which a source may bring along.
type uniqueIndex struct {
	// number tells the indexes of one table apart.
	number int
	fields []int
	// nullsClash is set where NULL is a value like any other, as it is in the natural key.
	nullsClash bool
}

// uniqueIndexesOf returns a table's natural key, unless it is a list, and then each of its unique indexes as far as its
// columns are read.
func uniqueIndexesOf(table *catalog.Table) []uniqueIndex {
	indexes := []uniqueIndex{}
	if !table.IsList() {
		indexes = append(indexes, uniqueIndex{fields: table.Key, nullsClash: true})
	}
	for _, unique := range table.Schema.Uniques {
		index := uniqueIndex{number: len(indexes), nullsClash: unique.NullsClashAtOnce()}
		for _, column := range unique.Columns {
			if at := table.PlaceOf(column); at >= 0 {
				index.fields = withField(index.fields, at)
			}
		}
		indexes = append(indexes, index)
	}
	return indexes
}

// waitForUniqueValues makes a write that takes a unique value wait for the write that gives it up.
func (s *scheduler) waitForUniqueValues() {
	takesValues := make([]bool, len(s.Catalog.Tables))
	for position := range s.writes {
		if w := &s.writes[position]; w.action != plan.Delete {
			takesValues[w.row.Table.Index] = true
		}
	}
	// Only those tables are listed in which one write may give up what another takes.
	indexes := map[*entity.Table][]uniqueIndex{}
	givenUp := map[string][]wait{}
	speller := uniqueSpeller{Pairing: s.Pairing}
	for position := range s.writes {
		w := &s.writes[position]
		if w.action == plan.Create || !takesValues[w.row.Table.Index] {
			continue
		}
		if indexes[w.row.Table] == nil {
			indexes[w.row.Table] = uniqueIndexesOf(s.Catalog.Of(w.row))
		}
		for _, index := range indexes[w.row.Table] {
			fields := s.fieldsWrittenIn(index, w)
			if len(fields) == 0 {
				continue
			}
			if value, canClash := speller.spell(index, s.Stored(w.row), nil); canClash {
				field, how := s.fieldToRelease(index, w, fields)
				release := wait{on: int32(position), field: int16(field), cycleBreak: how, fieldOfOther: true}
				givenUp[string(value)] = append(givenUp[string(value)], release)
			}
		}
	}
	if len(givenUp) == 0 {
		return
	}
	for position := range s.writes {
		w := &s.writes[position]
		for _, index := range indexes[w.row.Table] {
			if w.action == plan.Delete || len(s.fieldsWrittenIn(index, w)) == 0 {
				continue
			}
			if value, canClash := speller.spell(index, w.row, s.Counterpart(w.row)); canClash {
				s.waitForOthers(int32(position), givenUp[string(value)])
			}
		}
	}
}

// fieldToRelease returns the field by whose placeholder a write can give its value in an index up early, and how.
// That is one of those that it writes anyway, if any will do.
func (s *scheduler) fieldToRelease(index uniqueIndex, w *write, written []int) (int, cycleBreak) {
	table, here := s.Catalog.Of(w.row), s.Stored(w.row)
	isNullAlready := func(field int) bool {
		isReference := field < len(table.Fields) && table.Fields[field].To != nil
		return isReference && here.Ref(field) == nil && table.PlaceholderIsNull(field)
	}
	if !slices.ContainsFunc(written, isNullAlready) {
		return placeholderField(table, written)
	}
	return placeholderField(table, slices.DeleteFunc(slices.Clone(index.fields), func(field int) bool {
		return isNullAlready(field) || !slices.Contains(written, field) && !table.InKey(field)
	}))
}

func (s *scheduler) waitForOthers(position int32, waits []wait) {
	for _, w := range waits {
		if w.on != position {
			s.addWait(position, w)
		}
	}
}

// fieldsWrittenIn returns the fields of an index that a write sets or gives up.
func (s *scheduler) fieldsWrittenIn(index uniqueIndex, w *write) []int {
	if w.action != plan.Update {
		return index.fields
	}
	var written []int
	for _, field := range s.ChangedFields(w.row) {
		if slices.Contains(index.fields, field) {
			written = append(written, field)
		}
	}
	return written
}

// uniqueSpeller spells the values of rows in unique indexes, so that equal values can be found.
type uniqueSpeller struct {
	*plan.Pairing
	// These buffers are reused from row to row.
	spelling []byte
	values   []entity.Value
}

// spell returns a row's value in an index, and whether another row's could clash with it. What
// the row does not write is taken from its match, which may be nil. The value is valid until the
// next call.
func (u *uniqueSpeller) spell(index uniqueIndex, row, match *entity.Row) (value []byte, canClash bool) {
	table := u.Catalog.Of(row)
	u.spelling = binary.AppendUvarint(u.spelling[:0], uint64(table.Index))
	u.spelling = binary.AppendUvarint(u.spelling, uint64(index.number))
	u.values = row.Values.Split(u.values)
	for _, at := range index.fields {
		brought := at < len(u.values) && !u.values[at].IsAbsent()
		updatable := at < len(table.Fields) && !table.Fields[at].Local
		version := row
		if u.Predecessors[row] != nil && at >= len(table.Fields) {
			// A row that is made again takes no id from its predecessor.
			if !brought {
				version = nil
			}
		} else if !brought || match != nil && !updatable {
			version = match
		}
		if version == nil {
			// The database chooses the value.
			return nil, false
		}
		if null := u.appendValue(table, version, at); null && !index.nullsClash {
			return nil, false
		}
	}
	return u.spelling, true
}

func (u *uniqueSpeller) appendValue(table *catalog.Table, row *entity.Row, at int) (null bool) {
	if at < len(table.Fields) {
		if edge, isReference := row.Edge(at); isReference {
			u.spelling = u.AppendRef(u.spelling, edge.To)
			return edge.To == nil && table.Link(at).Empty == nil
		}
	}
	value := row.Comparable(at, func(to *entity.Row) []byte { return u.AppendRef(nil, to) })
	if column := table.Stored[at]; column.Collation != "" {
		// This may hold more texts equal than the collation does, which costs only a needless wait.
		u.spelling = entity.Tuple(u.spelling).Append(bytes.TrimRight(bytes.ToLower(value), " "))
	} else {
		u.spelling = entity.Tuple(u.spelling).Append(column.Type.Canonical(value))
	}
	return value.IsNull()
}

// placeholderField returns the one of fields that can most gently hold a placeholder, and how.
func placeholderField(table *catalog.Table, fields []int) (best int, how cycleBreak) {
	how = unbreakable
	for _, field := range fields {
		if candidate := breakOfUniqueField(table, field); candidate <= how {
			best, how = field, candidate
		}
	}
	return best, how
}

func breakOfUniqueField(table *catalog.Table, field int) cycleBreak {
	column := table.Stored[field]
	switch {
	case field >= len(table.Fields) || column.Identity || table.IsReferredTo(field):
		// An id, or a value that other rows store, must not change even for a while.
		return unbreakable
	case table.Fields[field].Forms.HaveEmbedded():
		// The placeholder of such a text is the text itself.
		return unbreakable
	case table.Fields[field].To != nil:
		return max(breakOfReference(table, field), bySpareValue)
	case table.PlaceholderIsNull(field) && table.NullClashes(field):
		return byOnlyNull
	case column.Nullable || column.HasSpareValues():
		return bySpareValue
	default:
		return unbreakable
	}
}
