package dialect

import (
	"database/sql"
	"fmt"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Quote quotes a name the standard way.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// List joins what each column turns into.
func List(columns []*schema.Column, separator string, each func(i int, c *schema.Column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = each(i, c)
	}
	return strings.Join(parts, separator)
}

// Split separates a filter's NULL, which IN never matches, from its other values.
func (f Filter) Split() (values []entity.Value, null bool) {
	values = make([]entity.Value, 0, len(f.Values))
	for _, v := range f.Values {
		if v.IsNull() {
			null = true
		} else {
			values = append(values, v)
		}
	}
	return values, null
}

// SelectSQL builds a query from a dialect's spelling of its pieces: from is the
// table, read gives a column as it is selected, and in tests a column against
// values, none of them NULL.
func SelectSQL(q Query, from string, quote func(string) string, read func(*schema.Column) string, in func(*schema.Column, []entity.Value) string) string {
	query := "SELECT " + List(q.Columns, ", ", func(_ int, c *schema.Column) string { return read(c) })
	if q.Count {
		query += ", COUNT(*)"
	}
	query += " FROM " + from
	for i, f := range q.Filters {
		values, null := f.Split()
		test := in(f.Column, values)
		if null {
			test = "(" + test + " OR " + quote(f.Column.Name) + " IS NULL)"
		}
		if i == 0 {
			query += " WHERE " + test
		} else {
			query += " AND " + test
		}
	}
	if q.Count {
		query += " GROUP BY " + List(q.Columns, ", ", func(_ int, c *schema.Column) string { return quote(c.Name) })
	}
	return query
}

// Decoder appends a driver's value for a column to a row.
type Decoder func(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error)

// cell decodes straight into the row, which spares database/sql's copies.
type cell struct {
	row    *entity.Tuple
	column *schema.Column
	decode Decoder
}

func (c *cell) Scan(value any) (err error) {
	*c.row, err = c.decode(*c.row, c.column, value)
	return err
}

// Scan passes each row of a query's result to yield, and closes rows.
func Scan(rows *sql.Rows, q Query, decode Decoder, yield func(entity.Tuple) error) error {
	defer rows.Close()
	var row entity.Tuple
	var cells []any
	for _, column := range q.Columns {
		cells = append(cells, &cell{&row, column, decode})
	}
	if q.Count {
		cells = append(cells, &cell{&row, &schema.Column{Type: entity.TypeInteger}, decode})
	}
	for rows.Next() {
		row = row[:0]
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if err := yield(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Decode is the Decoder of the values that every driver returns alike.
func Decode(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error) {
	switch value := value.(type) {
	case nil:
		return row.Append(nil), nil
	case bool:
		return row.Append(entity.Bool(value)), nil
	case int64:
		return row.AppendInt(value), nil
	case float64:
		return row.AppendFloat(value), nil
	case string:
		return entity.AppendData(row, entity.KindText, value), nil
	case []byte:
		return entity.AppendData(row, entity.KindBytes, value), nil
	}
	return nil, fmt.Errorf("column %s: the driver returned a %T", column.Name, value)
}
