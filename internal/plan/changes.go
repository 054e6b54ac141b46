package plan

import (
	"transport/internal/entity"
	"transport/internal/secret"
)

// RowChange is one row that differs between two versions of an entity.
type RowChange struct {
	Action        Action // Create, Update, Delete or Move
	Before, After *entity.Row
	// Fields are those of After that an update changes.
	Fields []int
}

// Row returns the row as it is afterwards, or as it last was.
func (c RowChange) Row() *entity.Row {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// Changes returns how the incoming version of an entity differs from the target's.
// They are worked out on request, since a plan may create millions of rows.
func (p *Plan) Changes(e *Entity) []RowChange {
	if e.Intent == Unchanged || e.Waiting {
		return nil
	}
	var changes []RowChange
	if e.Intent == Create {
		changes = make([]RowChange, 0, 1+len(e.Incoming.Owned))
	}
	for row := range e.Incoming.Tree() {
		here := p.Match(row)
		if here == nil || p.Displaced[row] {
			changes = append(changes, RowChange{Action: Create, After: row})
		} else if fields := p.ChangedFields(row); len(fields) > 0 {
			changes = append(changes, RowChange{Action: Update, Before: here, After: row, Fields: fields})
		}
	}
	for _, row := range e.Dropped {
		action := Delete
		if p.Moved[row] {
			action = Move
		}
		changes = append(changes, RowChange{Action: action, Before: row})
	}
	return changes
}

// Compare returns how two versions of an entity differ. Either may be nil, and they may come from
// different snapshots: rows are paired by key, and renames are those made between the two.
// It passes over local and secret values, and over columns that one version lacks.
func Compare(before, after *entity.Row, renames ...Rename) []RowChange {
	c := comparison{before: NewHasher(), after: NewHasher(renames...), compares: comparedInBoth}
	return c.changes(before, after)
}

// CompareRecorded is [Compare] for the two versions in an import's record. Those have a secret's values
// only if it was marked later, and that the import changed it is still part of the record.
func CompareRecorded(before, after *entity.Row, renames ...Rename) []RowChange {
	isNotLocal := func(_ *entity.Row, _ int, after *entity.Row, field int) bool {
		return !after.Table.Fields[field].Local
	}
	c := comparison{before: NewHasher(), after: NewHasher(renames...), compares: isNotLocal}
	return c.changes(before, after)
}

func (c comparison) changes(before, after *entity.Row) []RowChange {
	unpaired := map[Hash][]*entity.Row{}
	for row := range before.Tree() {
		id := c.before.ID(row)
		unpaired[id] = append(unpaired[id], row)
	}
	var changes []RowChange
	paired := map[*entity.Row]bool{}
	for row := range after.Tree() {
		id := c.after.ID(row)
		if len(unpaired[id]) == 0 {
			changes = append(changes, RowChange{Action: Create, After: row})
			continue
		}
		old := unpaired[id][0]
		unpaired[id] = unpaired[id][1:]
		paired[old] = true
		if fields := c.changedFields(old, row); len(fields) > 0 {
			changes = append(changes, RowChange{Action: Update, Before: old, After: row, Fields: fields})
		}
	}
	for row := range before.Tree() {
		if !paired[row] {
			changes = append(changes, RowChange{Action: Delete, Before: row})
		}
	}
	return changes
}

// comparison has a hasher for each version, which give one row the same id in both.
type comparison struct {
	before, after *Hasher
	// compares reports whether a field of two versions of a row counts.
	compares func(before *entity.Row, oldField int, after *entity.Row, field int) bool
}

func comparedInBoth(before *entity.Row, oldField int, after *entity.Row, field int) bool {
	wasSecret := secret.InSomeRows(before.Table, oldField) && secret.Is(before, oldField)
	return !after.Table.Fields[field].Local && !secret.Is(after, field) && !wasSecret
}

func (c comparison) changedFields(before, after *entity.Row) []int {
	var changed []int
	for field, f := range after.Table.Fields {
		oldField := before.Table.Field(f.Name)
		if oldField >= 0 && c.compares(before, oldField, after, field) && c.differs(before, oldField, after, field) {
			changed = append(changed, field)
		}
	}
	return changed
}

func (c comparison) differs(before *entity.Row, oldField int, after *entity.Row, field int) bool {
	oldValue, value := before.Values.At(oldField), after.Values.At(field)
	oldEdge, wasReference := before.Edge(oldField)
	edge, isReference := after.Edge(field)
	switch {
	case oldValue.IsAbsent() || value.IsAbsent():
		return false
	case !HoldAlike(&before.Table.Fields[oldField], &after.Table.Fields[field]):
		return false
	case isReference || wasReference:
		return wasReference != isReference || c.before.ID(oldEdge.To) != c.after.ID(edge.To)
	default:
		oldValue, value = before.Comparable(oldField, c.before.identify), after.Comparable(field, c.after.identify)
		return !after.Table.Fields[field].Type.Same(oldValue, value)
	}
}

// HoldAlike reports whether two descriptions of a column hold its references in one way, so that they can be compared.
func HoldAlike(one, other *entity.Field) bool {
	return (one.To == nil) == (other.To == nil) && one.Forms.HaveEmbedded() == other.Forms.HaveEmbedded()
}
