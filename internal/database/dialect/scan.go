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

// fullChunkBytes is the size at which a chunk takes no more rows.
const fullChunkBytes = 256 << 10

// chunk is rows packed end to end.
type chunk struct {
	data entity.Tuple
	// ends has the position in data at which each row ends.
	ends []int
}

func (c *chunk) isFull() bool { return len(c.data) >= fullChunkBytes }

// refill replaces the chunk's rows with the next ones of a result. The cells must decode into this chunk.
func (c *chunk) refill(rows *sql.Rows, cells []any) error {
	c.data = c.data[:0]
	c.ends = c.ends[:0]
	for !c.isFull() && rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		c.ends = append(c.ends, len(c.data))
	}
	return rows.Err()
}

// drain passes each row to yield, and then zeroes the rows.
func (c *chunk) drain(yield func(entity.Tuple) error) error {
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

// cell is a sql.Scanner that decodes straight into a chunk, which spares database/sql's copies.
type cell struct {
	into   *chunk
	column *schema.Column
	decode Decoder
}

func (c *cell) Scan(value any) (err error) {
	c.into.data, err = c.decode(c.into.data, c.column, value)
	return err
}

// Scan passes each row of a query's result to yield, and closes rows. While yield
// takes one chunk of a long result, the next is read.
func Scan(rows *sql.Rows, q Query, decode Decoder, yield func(entity.Tuple) error) error {
	defer rows.Close()
	var next, current chunk
	var cells []any
	for _, column := range q.Columns {
		cells = append(cells, &cell{into: &next, column: column, decode: decode})
	}
	if q.Count {
		count := &schema.Column{Type: entity.TypeInteger}
		cells = append(cells, &cell{into: &next, column: count, decode: decode})
	}
	err := next.refill(rows, cells)
	for err == nil && next.isFull() {
		next, current = current, next
		refilled := make(chan error, 1)
		go func() { refilled <- next.refill(rows, cells) }()
		yieldErr := current.drain(yield)
		readErr := <-refilled
		err = cmp.Or(yieldErr, readErr)
	}
	if err != nil {
		clear(next.data)
		return err
	}
	return next.drain(yield)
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

// Positions reads the pairs (position, position of the first equal text) that
// a Fold query returns.
func Positions(rows *sql.Rows, n int) ([]int, error) {
	defer rows.Close()
	first := make([]int, n)
	for rows.Next() {
		var at, equal int
		if err := rows.Scan(&at, &equal); err != nil {
			return nil, err
		}
		first[at] = equal
	}
	return first, rows.Err()
}
