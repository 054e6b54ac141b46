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

// RowSource appends the next row of a result to some rows. At the result's end it reports that there is none.
type RowSource func(rows entity.Tuple) (longer entity.Tuple, found bool, err error)

// refill replaces the chunk's rows with the next ones of a result.
func (c *chunk) refill(next RowSource) (err error) {
	c.data = c.data[:0]
	c.ends = c.ends[:0]
	for !c.isFull() {
		var found bool
		if c.data, found, err = next(c.data); !found {
			return err
		}
		c.ends = append(c.ends, len(c.data))
	}
	return nil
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

// drainWhile is [chunk.drain] beside a read, whose end it waits for even if yield panics.
func (c *chunk) drainWhile(read func() error, yield func(entity.Tuple) error) (err error) {
	done := make(chan error, 1)
	go func() { done <- read() }()
	defer func() { err = cmp.Or(err, <-done) }()
	return c.drain(yield)
}

// ScanFrom passes each row of a result to yield. While yield takes one chunk of a long result, the next is read.
func ScanFrom(yield func(entity.Tuple) error, source RowSource) error {
	var next, current chunk
	err := next.refill(source)
	for err == nil && next.isFull() {
		next, current = current, next
		err = current.drainWhile(func() error { return next.refill(source) }, yield)
	}
	if err != nil {
		clear(next.data[:cap(next.data)])
		return err
	}
	return next.drain(yield)
}

// cell is a sql.Scanner that decodes straight into a tuple, which spares database/sql's copies.
type cell struct {
	into   *entity.Tuple
	column *schema.Column
	decode Decoder
}

func (c *cell) Scan(value any) error {
	longer, err := c.decode(*c.into, c.column, value)
	if err == nil {
		*c.into = longer
	}
	return err
}

// Scan is [ScanFrom] for the result of a driver's query, which it closes.
func Scan(rows *sql.Rows, q Query, decode Decoder, yield func(entity.Tuple) error) error {
	defer rows.Close()
	var into entity.Tuple
	var cells []any
	for _, column := range q.ResultColumns() {
		cells = append(cells, &cell{into: &into, column: column, decode: decode})
	}
	return ScanFrom(yield, func(earlier entity.Tuple) (entity.Tuple, bool, error) {
		if !rows.Next() {
			return earlier, false, rows.Err()
		}
		into = earlier
		err := rows.Scan(cells...)
		return into, err == nil, err
	})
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
