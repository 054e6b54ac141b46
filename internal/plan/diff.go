package plan

import (
	"transport/internal/entity"
)

// RowChange is one row that differs between two versions of an entity.
type RowChange struct {
	Action        Action // Create, Update, Delete or Move
	Before, After *entity.Row
	// Fields are those of After that an update changes.
	Fields []int
	// SourceKey is After's key as the bundle has it, in the changes of a plan.
	SourceKey func() entity.Key
}

// Row returns the row as it is afterwards, or last was.
func (c RowChange) Row() *entity.Row {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// Changes returns how the bundle's version of an entity differs from the target's.
func (p *Plan) Changes(e *Entity) []RowChange {
	d := p.draft
	if e.Intent == Unchanged || e.Waiting {
		return nil
	}
	var changes []RowChange
	if e.After != nil {
		for row := range e.After.Tree() {
			c := RowChange{Action: Create, Before: d.nodes[row.N].match, After: row}
			if c.Before != nil {
				if c.Action, c.Fields = Update, d.changed(row); len(c.Fields) == 0 {
					continue
				}
			}
			c.SourceKey = func() entity.Key { return d.sourceKey(row) }
			changes = append(changes, c)
		}
	}
	for _, row := range e.left {
		c := RowChange{Action: Delete, Before: row}
		if d.marks[row.N] != nil {
			c.Action = Move
		}
		changes = append(changes, c)
	}
	return changes
}

// Diff compares two versions of an entity, either of which may be nil, pairing
// rows by key. It passes over local and secret values, and columns that one lacks.
func Diff(before, after *entity.Row, renames ...Rename) []RowChange {
	old, now := NewHasher(), NewHasher(renames...)
	unpaired := map[Hash][]*entity.Row{}
	if before != nil {
		for row := range before.Tree() {
			unpaired[old.ID(row)] = append(unpaired[old.ID(row)], row)
		}
	}
	var changes []RowChange
	paired := map[*entity.Row]bool{}
	if after != nil {
		for row := range after.Tree() {
			id := now.ID(row)
			if len(unpaired[id]) == 0 {
				changes = append(changes, RowChange{Action: Create, After: row})
				continue
			}
			was := unpaired[id][0]
			unpaired[id], paired[was] = unpaired[id][1:], true
			if fields := differing(was, row, old, now); len(fields) > 0 {
				changes = append(changes, RowChange{Action: Update, Before: was, After: row, Fields: fields})
			}
		}
	}
	if before != nil {
		for row := range before.Tree() {
			if !paired[row] {
				changes = append(changes, RowChange{Action: Delete, Before: row})
			}
		}
	}
	return changes
}

func differing(before, after *entity.Row, old, now *Hasher) []int {
	var fields []int
	for field, f := range after.Table.Fields {
		at := before.Table.Field(f.Name)
		if at < 0 || f.Local || f.Secret || (f.To == nil) != (before.Table.Fields[at].To == nil) {
			continue
		}
		switch was, v := before.Values.At(at), after.Values.At(field); {
		case was.IsAbsent() || v.IsAbsent():
		case f.To == nil && !f.Type.Same(was, v), f.To != nil && old.ID(before.Ref(at)) != now.ID(after.Ref(field)):
			fields = append(fields, field)
		}
	}
	return fields
}

// Baseline is how an import left an entity whose fingerprint has changed since.
type Baseline struct {
	Import int64
	Left   *entity.Row
	// Renames are those of later imports, which are no drift.
	Renames []Rename
}

// Drift is what was changed in the target since an import left an entity.
type Drift struct {
	Import int64
	// Both is set where the bundle has changed since that import too.
	Both    bool
	Changes []RowChange

	since Baseline
}

// drift looks past the fingerprint, which a new column changes too.
func drift(e *Entity, b Baseline) *Drift {
	if b.Left == nil {
		return nil
	}
	changes := Diff(b.Left, e.Before, b.Renames...)
	if len(changes) == 0 {
		return nil
	}
	return &Drift{Import: b.Import, Changes: changes, since: b}
}
