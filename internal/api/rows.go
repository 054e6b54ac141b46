package api

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// RowChange is one row that is created, updated, deleted or moved to another entity.
type RowChange struct {
	Action  plan.Action `json:"action"`
	Table   string      `json:"table"`
	Key     entity.Key  `json:"key"`
	Columns []Column    `json:"columns,omitempty"`
}

// Column is one column of a changed row. A side on which the row does not exist is left out.
type Column struct {
	Name   string `json:"name"`
	Before Cell   `json:"before,omitzero"`
	After  Cell   `json:"after,omitzero"`
}

// Row describes one change. The key's columns are listed only where they change.
func Row(change plan.RowChange) RowChange {
	row := change.Row()
	described := RowChange{Action: change.Action, Table: row.Table.Name, Key: row.Key()}
	for field := range row.Table.Fields {
		if !listsField(change, row.Table, field) {
			continue
		}
		name := row.Table.Fields[field].Name
		column := Column{Name: name, After: CellAt(change.After, field)}
		if change.Before != nil {
			column.Before = CellAt(change.Before, change.Before.Table.Field(name))
		}
		if !column.Before.IsZero() || !column.After.IsZero() {
			described.Columns = append(described.Columns, column)
		}
	}
	return described
}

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
