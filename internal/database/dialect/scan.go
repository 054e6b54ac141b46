package dialect

import (
	"cmp"
	"database/sql"
	"fmt"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Decoder appends a driver's value for a column to a row.
type Decoder func(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error)

// chunk is rows packed end to end.
type chunk struct {
	data entity.Tuple
	ends []int
}

// cell decodes straight into a chunk, which spares database/sql's copies.
type cell struct {
	into   *chunk
	column *schema.Column
	decode Decoder
}

func (c *cell) Scan(value any) (err error) {
	c.into.data, err = c.decode(c.into.data, c.column, value)
	return err
}

func (c *chunk) each(yield func(entity.Tuple) error) error {
	defer clear(c.data)
	start := 0
	for _, end := range c.ends {
		if err := yield(c.data[start:end:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// Scan passes each row of a query's result to yield, and closes rows. While yield
// takes one chunk of a long result, the next is read.
func Scan(rows *sql.Rows, q Query, decode Decoder, yield func(entity.Tuple) error) error {
	defer rows.Close()
	var next, current chunk
	var cells []any
	for _, column := range q.Columns {
		cells = append(cells, &cell{&next, column, decode})
	}
	if q.Count {
		cells = append(cells, &cell{&next, &schema.Column{Type: entity.TypeInteger}, decode})
	}
	const size = 256 << 10
	read := func() error {
		for next.data, next.ends = next.data[:0], next.ends[:0]; len(next.data) < size && rows.Next(); {
			if err := rows.Scan(cells...); err != nil {
				return err
			}
			next.ends = append(next.ends, len(next.data))
		}
		return rows.Err()
	}
	err := read()
	for err == nil && len(next.data) >= size {
		next, current = current, next
		failed := make(chan error, 1)
		go func() { failed <- read() }()
		err = cmp.Or(current.each(yield), <-failed)
	}
	if err != nil {
		clear(next.data)
		return err
	}
	return next.each(yield)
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
