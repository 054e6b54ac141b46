package api

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// RowChange is one row that is created, updated, deleted or moved to another entity.
type RowChange struct {
	Action plan.Action `json:"action"`
	Table  string      `json:"table"`
	Key    entity.Key  `json:"key"`
	// Label is that of the row, or else of the nearest row in its key that has one.
	Label string `json:"label,omitempty"`
	// RenamedFrom is the row's old key, where the change gives it another name.
	RenamedFrom entity.Key `json:"renamed_from,omitempty"`
	Columns     []Column   `json:"columns,omitempty"`
}

// Column is one column of a changed row. A side on which the row does not exist is left out.
type Column struct {
	Name      string   `json:"name"`
	Before    Cell     `json:"before,omitzero"`
	After     Cell     `json:"after,omitzero"`
	BeforeRow Referred `json:"before_row,omitzero"`
	AfterRow  Referred `json:"after_row,omitzero"`
	// OnlyIDs is set where both sides read the same, and yet their ids differ, as those of rows made again do.
	OnlyIDs bool `json:"only_ids,omitempty"`
}

// Row describes one change. The key's columns are listed only where they change.
func Row(change plan.RowChange) RowChange {
	row := change.Row()
	key := row.Key()
	described := RowChange{Action: change.Action, Table: row.Table.Name, Key: key, Label: key.Label()}
	if isRename(change) {
		described.RenamedFrom = change.Before.Key()
	}
	for field := range row.Table.Fields {
		if !listsField(change, row.Table, field) {
			continue
		}
		if column := describeColumn(change, field); !column.Before.IsZero() || !column.After.IsZero() {
			described.Columns = append(described.Columns, column)
		}
	}
	return described
}

// isRename reports whether a change gives a row another name of its own, and not just another parent or place.
func isRename(change plan.RowChange) bool {
	return change.Action == plan.Update && slices.ContainsFunc(change.Fields, func(field int) bool {
		_, isReference := change.After.Edge(field)
		return !isReference && change.After.Table.InKey(field)
	})
}

func describeColumn(change plan.RowChange, field int) Column {
	name := change.Row().Table.Fields[field].Name
	column := Column{Name: name, After: CellAt(change.After, field), AfterRow: referredAt(change.After, field)}
	if change.Before == nil {
		return column
	}
	oldField := change.Before.Table.Field(name)
	column.Before, column.BeforeRow = CellAt(change.Before, oldField), referredAt(change.Before, oldField)
	before, after := column.Before, column.After
	switch {
	case change.After == nil:
	case before.Kind == KeyCell && after.Kind == KeyCell:
		column.OnlyIDs = before.Key.Equal(after.Key) && column.BeforeRow == column.AfterRow
	case before.Kind == TextCell && after.Kind == TextCell:
		column.OnlyIDs = before.Text == after.Text && change.After.Embedding(field) != nil
	}
	return column
}

// OnlyIDsRemark goes with a column that has [Column.OnlyIDs].
const OnlyIDsRemark = "the same names, with other ids"

// listsField reports whether the description of a change has a column for a field of its table.
func listsField(change plan.RowChange, table *entity.Table, field int) bool {
	switch change.Action {
	case plan.Move:
		return false
	case plan.Update:
		return slices.Contains(change.Fields, field)
	default:
		return !table.InKey(field) && field != change.Row().OwnerField()
	}
}

// Rows describes changes.
func Rows(changes []plan.RowChange) []RowChange {
	rows := make([]RowChange, len(changes))
	for i, c := range changes {
		rows[i] = Row(c)
	}
	return rows
}

// RowCounts counts an entity's changed rows.
type RowCounts struct {
	Create int `json:"create"`
	Update int `json:"update"`
	Delete int `json:"delete"`
}

// Count counts changes. A moved row counts where it arrives.
func Count(changes []plan.RowChange) RowCounts {
	var n RowCounts
	for _, c := range changes {
		switch c.Action {
		case plan.Create:
			n.Create++
		case plan.Update:
			n.Update++
		case plan.Delete:
			n.Delete++
		}
	}
	return n
}

func (n RowCounts) String() string {
	var parts []string
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, entity.Count(count, "row", "rows")+" "+what)
		}
	}
	add(n.Create, "new")
	add(n.Update, "changed")
	add(n.Delete, "deleted")
	return strings.Join(parts, ", ")
}
