package plan

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/secret"
)

// Comparer compares versions of entities. It hashes each row that they refer to only once, so no row may change
// while it is in use. The zero one is ready.
type Comparer struct {
	hashers map[renamesList]*Hasher
}

// renamesList stands for a list of renames as the key of a map.
type renamesList struct {
	first  *Rename
	length int
}

// hasher returns one that sees through some renames.
func (c *Comparer) hasher(renames ...Rename) *Hasher {
	list := renamesList{length: len(renames)}
	if len(renames) > 0 {
		list.first = &renames[0]
	}
	if c.hashers == nil {
		c.hashers = map[renamesList]*Hasher{}
	}
	if c.hashers[list] == nil {
		c.hashers[list] = NewHasher(renames...)
	}
	return c.hashers[list]
}

// Compare is [Comparer.Compare] for one entity.
func Compare(before, after *entity.Row, renames ...Rename) []RowChange {
	return new(Comparer).Compare(before, after, renames...)
}

// Compare returns how two versions of an entity differ. Either may be nil, and they may come from
// different snapshots: rows are paired by key, and renames are those made between the two.
// It passes over local and secret values, and over columns that one version lacks.
func (c *Comparer) Compare(before, after *entity.Row, renames ...Rename) []RowChange {
	versions := comparison{before: c.hasher(), after: c.hasher(renames...), compares: comparedInBoth}
	return versions.changes(before, after)
}

// CompareRecorded is [Comparer.Compare] for the two versions in an import's record. Those have a secret's values
// only if it was marked later, and that the import changed it is still part of the record.
func (c *Comparer) CompareRecorded(before, after *entity.Row, renames ...Rename) []RowChange {
	isNotLocal := func(_ *entity.Row, _ int, after *entity.Row, field int) bool {
		return !after.Table.Fields[field].Local
	}
	versions := comparison{before: c.hasher(), after: c.hasher(renames...), compares: isNotLocal}
	return versions.changes(before, after)
}

func (c *comparison) changes(before, after *entity.Row) []RowChange {
	unpaired := newRowsByID(before, c.before)
	var changes []RowChange
	for row := range after.Tree() {
		old := unpaired.take(c.after.idOnce(row))
		if old == nil {
			changes = append(changes, RowChange{Action: Create, After: row})
		} else if fields := c.changedFields(old, row); len(fields) > 0 {
			changes = append(changes, RowChange{Action: Update, Before: old, After: row, Fields: fields})
		}
	}
	for _, row := range unpaired.rows {
		if row != nil {
			changes = append(changes, RowChange{Action: Delete, Before: row})
		}
	}
	return changes
}

// rowsByID hands out the rows of an entity, each once. Of several with one id, the first goes first.
type rowsByID struct {
	// rows has nil in the place of each that is taken.
	rows []*entity.Row
	// first has the position of the first row with each id that is left, and next that of the one after each, or -1.
	first map[Hash]int
	next  []int
}

func newRowsByID(root *entity.Row, hasher *Hasher) rowsByID {
	rows := slices.Collect(root.Tree())
	r := rowsByID{rows: rows, first: make(map[Hash]int, len(rows)), next: make([]int, len(rows))}
	for at, row := range slices.Backward(rows) {
		id := hasher.idOnce(row)
		r.next[at] = -1
		if later, isShared := r.first[id]; isShared {
			r.next[at] = later
		}
		r.first[id] = at
	}
	return r
}

func (r rowsByID) take(id Hash) *entity.Row {
	at, known := r.first[id]
	if !known || at < 0 {
		return nil
	}
	row := r.rows[at]
	r.rows[at], r.first[id] = nil, r.next[at]
	return row
}

// comparison has a hasher for each version, which give one row the same id in both.
type comparison struct {
	before, after *Hasher
	// compares reports whether a field of two versions of a row counts.
	compares func(before *entity.Row, oldField int, after *entity.Row, field int) bool
	// oldValues is reused from row to row.
	oldValues []entity.Value
}

func comparedInBoth(before *entity.Row, oldField int, after *entity.Row, field int) bool {
	wasSecret := secret.InSomeRows(before.Table, oldField) && secret.Is(before, oldField)
	return !after.Table.Fields[field].Local && !secret.Is(after, field) && !wasSecret
}

func (c *comparison) changedFields(before, after *entity.Row) []int {
	var changed []int
	c.oldValues = before.Values.Split(c.oldValues)
	for field, value := range after.FieldValues() {
		oldField := before.Table.FieldLike(after.Table, field)
		if oldField < 0 || !c.differs(before, oldField, after, field, value) {
			continue
		}
		if c.compares(before, oldField, after, field) {
			changed = append(changed, field)
		}
	}
	return changed
}

func (c *comparison) differs(before *entity.Row, oldField int, after *entity.Row, field int, value entity.Value) bool {
	oldValue := c.oldValues[oldField]
	oldEdge, wasReference := before.Edge(oldField)
	edge, isReference := after.Edge(field)
	switch {
	case oldValue.IsAbsent() || value.IsAbsent():
		return false
	case !HoldAlike(&before.Table.Fields[oldField], &after.Table.Fields[field]):
		return false
	case isReference || wasReference:
		return wasReference != isReference || c.before.ID(oldEdge.To) != c.after.ID(edge.To)
	case before.Embedding(oldField) != nil || after.Embedding(field) != nil:
		oldValue, value = before.Comparable(oldField, c.before.identify), after.Comparable(field, c.after.identify)
	}
	return !after.Table.Fields[field].Type.Same(oldValue, value)
}

// HoldAlike reports whether two descriptions of a column hold its references in one way, so that they can be compared.
func HoldAlike(one, other *entity.Field) bool {
	return (one.To == nil) == (other.To == nil) && one.Forms.HaveEmbedded() == other.Forms.HaveEmbedded()
}
