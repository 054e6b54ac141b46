package api

import (
	"encoding/json"

	"transport/internal/entity"
	"transport/internal/secret"
)

// CellKind says what a cell holds.
type CellKind int

// The kinds of cell.
const (
	NoCell CellKind = iota
	NullCell
	TextCell
	// KeyCell holds a reference, as the key of the row that it leads to.
	KeyCell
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

// Readable is [Cell.String] with a reference's key as people read it.
func (c Cell) Readable() string {
	if c.Kind == KeyCell {
		return c.Key.Readable()
	}
	return c.Text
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
// lets no secret through. A text has names in the place of the ids within it.
func CellAt(row *entity.Row, field int) Cell {
	if row == nil || field < 0 {
		return Cell{}
	}
	return describer{}.cell(row, field, row.Values.At(field))
}

// cell is [CellAt] for a caller that has the field's value.
func (d describer) cell(row *entity.Row, field int, v entity.Value) Cell {
	edge, isReference := row.Edge(field)
	switch {
	case v.IsAbsent():
		return Cell{}
	case isReference && edge.To == nil:
		return Cell{Kind: NullCell}
	case isReference:
		return Cell{Kind: KeyCell, Key: d.keys.Of(edge.To)}
	case secret.Is(row, field) && !v.IsNull():
		return Cell{Kind: SecretCell}
	case row.Embedding(field) != nil:
		return Cell{Kind: TextCell, Text: row.Embedding(field).Named(row)}
	}
	return cellOf(v)
}

// Referred says of the row that a reference leads to what its key does not.
type Referred struct {
	// Table is set if the column leads to a table that depends on the row.
	Table string `json:"table,omitempty"`
	Label string `json:"label,omitempty"`
}

func (d describer) referredAt(row *entity.Row, field int) (referred Referred) {
	if row == nil || field < 0 {
		return referred
	}
	edge, _ := row.Edge(field)
	if edge.To == nil {
		return referred
	}
	if row.Table.Fields[field].Forms.AreConditional() {
		referred.Table = edge.To.Table.Name
	}
	referred.Label = d.keys.Of(edge.To).Label()
	return referred
}
