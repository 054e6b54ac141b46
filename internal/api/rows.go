package api

import (
	"encoding/json"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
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

// CellKind says what a cell holds.
type CellKind int

// The kinds of cell.
const (
	NoCell CellKind = iota
	NullCell
	TextCell
	KeyCell // a reference
	SecretCell
)

// Cell is a value as it may be shown. In JSON it is null, a string, the list of
// a reference's key, or {"secret": true}.
type Cell struct {
	Kind CellKind
	Text string
	Key  entity.Key
}

// IsZero reports whether there is no value.
func (c Cell) IsZero() bool { return c.Kind == NoCell }

// MarshalJSON implements json.Marshaler.
func (c Cell) MarshalJSON() ([]byte, error) {
	switch c.Kind {
	case TextCell:
		return json.Marshal(c.Text)
	case KeyCell:
		return json.Marshal(c.Key)
	case SecretCell:
		return []byte(`{"secret":true}`), nil
	default:
		return []byte("null"), nil
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Cell) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		c.Kind = TextCell
		return json.Unmarshal(data, &c.Text)
	case '[':
		c.Kind = KeyCell
		return json.Unmarshal(data, &c.Key)
	case '{':
		c.Kind = SecretCell
	default:
		c.Kind = NullCell
	}
	return nil
}

// String returns the text of a value or of a reference.
func (c Cell) String() string {
	if c.Kind == KeyCell {
		return c.Key.String()
	}
	return c.Text
}

func cellOf(v entity.Value) Cell {
	switch {
	case v.IsAbsent():
		return Cell{}
	case v.IsNull():
		return Cell{Kind: NullCell}
	}
	return Cell{Kind: TextCell, Text: v.String()}
}

// CellAt returns one field of a row. It is the only way from a row to a user, and
// lets no secret through.
func CellAt(row *entity.Row, field int) Cell {
	if row == nil || field < 0 {
		return Cell{}
	}
	f, v := row.Table.Fields[field], row.Values.At(field)
	switch {
	case v.IsAbsent():
		return Cell{}
	case f.To != nil && row.Ref(field) == nil:
		return Cell{Kind: NullCell}
	case f.To != nil:
		return Cell{Kind: KeyCell, Key: row.Ref(field).Key()}
	case secret.Is(row, field) && !v.IsNull():
		return Cell{Kind: SecretCell}
	}
	return cellOf(v)
}

// Row describes one change. The key's columns are listed only where they change.
func Row(c plan.RowChange) RowChange {
	row := c.Row()
	m := RowChange{Action: c.Action, Table: row.Table.Name, Key: row.Key()}
	for field, f := range row.Table.Fields {
		if c.Action == plan.Move || c.Action == plan.Update && !slices.Contains(c.Fields, field) || c.Action != plan.Update && (row.Table.InKey(field) || field == row.Table.Owner) {
			continue
		}
		column := Column{Name: f.Name, After: CellAt(c.After, field)}
		if c.Before != nil {
			column.Before = CellAt(c.Before, c.Before.Table.Field(f.Name))
		}
		if !column.Before.IsZero() || !column.After.IsZero() {
			m.Columns = append(m.Columns, column)
		}
	}
	return m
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
func Count(changes []plan.RowChange) (n RowCounts) {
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
	for i, count := range []int{n.Create, n.Update, n.Delete} {
		if count > 0 {
			parts = append(parts, entity.Count(count, "row", "rows")+[]string{" new", " changed", " deleted"}[i])
		}
	}
	return strings.Join(parts, ", ")
}
