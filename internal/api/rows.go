package api

import (
	"cmp"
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

// row describes one change. The key's columns are listed only where they change.
func (d describer) row(change plan.RowChange) RowChange {
	row := change.Row()
	key := d.keys.Of(row)
	described := RowChange{Action: change.Action, Table: row.Table.Name, Key: key, Label: key.Label()}
	if isRename(change) {
		described.RenamedFrom = d.keys.Of(change.Before)
	}
	before, after := splitRow(change.Before), splitRow(change.After)
	for _, field := range listedFields(change) {
		if column := d.column(before, after, field); !column.Before.IsZero() || !column.After.IsZero() {
			described.Columns = append(described.Columns, column)
		}
	}
	return described
}

// rowValues is a row with its values at hand, since a wide one is slow to search for each. The row may be nil.
type rowValues struct {
	*entity.Row
	values []entity.Value
}

func splitRow(row *entity.Row) rowValues {
	if row == nil {
		return rowValues{}
	}
	return rowValues{Row: row, values: row.Values.Split(make([]entity.Value, 0, len(row.Table.Fields)+1))}
}

// side returns one side of a column, and what its cell does not say of the row that it refers to.
func (d describer) side(row rowValues, field int) (Cell, Referred) {
	if row.Row == nil || field < 0 {
		return Cell{}, Referred{}
	}
	return d.cell(row.Row, field, row.values[field]), d.referredAt(row.Row, field)
}

// isRename reports whether a change gives a row another name of its own, and not just another parent or place.
func isRename(change plan.RowChange) bool {
	return change.Action == plan.Update && slices.ContainsFunc(change.Fields, func(field int) bool {
		_, isReference := change.After.Edge(field)
		return !isReference && change.After.Table.InKey(field)
	})
}

func (d describer) column(oldRow, newRow rowValues, field int) Column {
	column := Column{Name: cmp.Or(newRow.Row, oldRow.Row).Table.Fields[field].Name}
	column.After, column.AfterRow = d.side(newRow, field)
	if oldRow.Row == nil {
		return column
	}
	column.Before, column.BeforeRow = d.side(oldRow, oldRow.Table.Field(column.Name))
	before, after := column.Before, column.After
	switch {
	case newRow.Row == nil:
	case before.Kind == KeyCell && after.Kind == KeyCell:
		column.OnlyIDs = before.Key.Equal(after.Key) && column.BeforeRow == column.AfterRow
	case before.Kind == TextCell && after.Kind == TextCell:
		column.OnlyIDs = before.Text == after.Text && newRow.Embedding(field) != nil
	}
	return column
}

// OnlyIDsRemark goes with a column that has [Column.OnlyIDs].
const OnlyIDsRemark = "the same names, with other ids"

// listedFields returns the fields for which the description of a change has a column.
func listedFields(change plan.RowChange) (fields []int) {
	switch row := change.Row(); change.Action {
	case plan.Move:
	case plan.Update:
		return change.Fields
	default:
		ownerField := row.OwnerField()
		for field := range row.Table.Fields {
			if !row.Table.InKey(field) && field != ownerField {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// Rows describes changes.
func Rows(changes []plan.RowChange) []RowChange { return describer{}.rows(changes) }

func (d describer) rows(changes []plan.RowChange) []RowChange {
	rows := make([]RowChange, len(changes))
	for i, c := range changes {
		rows[i] = d.row(c)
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
