package survey

import (
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// sampleCells shows a table's sample to the catalog's conditions.
type sampleCells struct {
	auditor *auditor
	table   *catalog.Table
	rows    *sample
	// keys has, for each tested reference, the keys of the rows that it can lead to.
	keys map[*schema.Column]map[string]string
}

func (a *auditor) cellsOf(table *catalog.Table, rows *sample) sampleCells {
	return sampleCells{auditor: a, table: table, rows: rows, keys: map[*schema.Column]map[string]string{}}
}

// in returns the columns of one row. A value is absent where the sample cannot tell it.
func (c sampleCells) in(row int) func(name string) entity.Cell {
	return func(name string) entity.Cell {
		column := c.table.Schema.Column(name)
		if c.rows.values[column] == nil {
			return entity.Cell{Value: entity.Absent()}
		}
		value, field := c.rows.at(column, row), c.table.Field(name)
		if field < 0 || c.table.Fields[field].To == nil || value.IsNull() {
			return entity.Cell{Value: value, Type: column.Type}
		}
		if c.keys[column] == nil {
			link := c.table.Link(field)
			c.keys[column] = c.auditor.spelledKeys(link.ForeignKey, c.auditor.keyOf(link.To))
		}
		if key, isKnown := c.keys[column][value.String()]; isKnown {
			return entity.Cell{Value: entity.Text(key), Type: entity.TypeText}
		}
		return entity.Cell{Value: entity.Absent()}
	}
}
