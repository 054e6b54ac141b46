package plan

import "transport/internal/entity"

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
func (p *Plan) Changes(e *Entity) []RowChange { return p.AppendChanges(nil, e) }

// AppendChanges is [Plan.Changes] for a caller that goes through all entities with one buffer.
func (p *Plan) AppendChanges(changes []RowChange, e *Entity) []RowChange {
	if e.Intent == Unchanged || e.Waiting {
		return changes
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
