package target

import (
	"bytes"
	"slices"
	"strconv"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// referenceIndex finds the rows of a table by the columns that a reference to it stores.
type referenceIndex struct {
	columns []*schema.Column
	// rows is keyed by comparableText. A nil row marks values that several rows have.
	rows map[string]*entity.Row
	// indexed counts the table's rows that have been entered.
	indexed int
	buffer  []byte
	// lastRow is what was found last, and lastValue what by.
	lastRow   *entity.Row
	lastValue entity.Value
}

// columnSpan stands for a list of columns as the key of a map. Two lists may have the same span.
type columnSpan struct{ first, last *schema.Column }

// indexFor returns an index of all that has been read of the table that a link leads to.
func (r *Reader) indexFor(link *catalog.Link) *referenceIndex {
	columns := link.ToColumns
	span := columnSpan{first: columns[0], last: columns[len(columns)-1]}
	index := r.indexes[span]
	if index == nil || !slices.Equal(index.columns, columns) {
		index = &referenceIndex{columns: columns, rows: map[string]*entity.Row{}}
		r.indexes[span] = index
	}
	rows := r.tables[link.Target.Index].rows
	for _, row := range rows[index.indexed:] {
		text, null := index.comparableText(row.Values, link.Referred)
		if null {
			continue
		}
		if _, taken := index.rows[string(text)]; taken {
			index.rows[string(text)] = nil
		} else {
			index.rows[string(text)] = row
		}
	}
	index.indexed, index.lastRow = len(rows), nil
	return index
}

// find returns the one row that has the values at positions, or nil.
func (x *referenceIndex) find(values entity.Tuple, positions []int) (row *entity.Row, null bool) {
	// Most references are one number, and neighbouring rows often have the same.
	isOneValue := len(positions) == 1
	if isOneValue && x.lastRow != nil && values.At(positions[0]).Equal(x.lastValue) {
		return x.lastRow, false
	}
	text, null := x.comparableText(values, positions)
	if null {
		return nil, true
	}
	row = x.rows[string(text)]
	if isOneValue {
		x.lastValue, x.lastRow = values.At(positions[0]), row
	}
	return row, false
}

// comparableText writes the values at positions so that a reference and the row that it refers to
// give the same text. The two may be stored as different types, or in spellings that the collation
// holds equal. The text is valid until the next call, and there is none if a value is NULL.
func (x *referenceIndex) comparableText(values entity.Tuple, positions []int) (text []byte, null bool) {
	x.buffer = x.buffer[:0]
	for i, at := range positions {
		v := values.At(at)
		column := x.columns[i]
		switch {
		case v.IsNull():
			return nil, true
		case v.Kind() == entity.KindInt:
			x.buffer = strconv.AppendInt(x.buffer, v.Int(), 10)
		case v.Kind() == entity.KindText && column.Collation != "":
			x.buffer = append(x.buffer, foldByCollation(column, v.Data())...)
		default:
			x.buffer = append(x.buffer, column.Type.Canonical(v).String()...)
		}
		x.buffer = append(x.buffer, 0)
	}
	return x.buffer, false
}

// foldByCollation removes the letter case and the padding from a text, where its column ignores them.
func foldByCollation(column *schema.Column, text []byte) []byte {
	if column.IgnoresCase {
		text = bytes.ToLower(text)
	}
	if column.IgnoresPadding {
		text = bytes.TrimRight(text, " ")
	}
	return text
}
