package target

import (
	"context"
	"encoding/hex"
	"strings"
	"time"

	"github.com/google/uuid"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// newID makes an id for a column that the database does not fill itself.
func (w *Writer) newID(ctx context.Context, table *catalog.Table, at int) (entity.Value, error) {
	if table.NewID != catalog.NewUUID {
		return w.unusedNumber(ctx, table, at)
	}
	column := table.Stored[at]
	id := uuid.New()
	if column.Type == entity.TypeBinary {
		return entity.Bytes(id[:]), nil
	}
	// A column of 32 characters has no room for a UUID's dashes.
	if strings.Contains(column.Declared, "(32)") {
		return entity.Text(hex.EncodeToString(id[:])), nil
	}
	return entity.Text(id.String()), nil
}

// unusedNumber returns a number above every value that a column has, or that the plan gives it.
func (w *Writer) unusedNumber(ctx context.Context, table *catalog.Table, at int) (entity.Value, error) {
	if err := w.findLastNumber(ctx, table, at); err != nil {
		return nil, err
	}
	column := table.Stored[at]
	w.lastNumber[column]++
	return entity.Int(w.lastNumber[column]), nil
}

// findLastNumber makes sure that lastNumber has an entry for a column.
func (w *Writer) findLastNumber(ctx context.Context, table *catalog.Table, at int) error {
	column := table.Stored[at]
	if _, known := w.lastNumber[column]; known {
		return nil
	}
	largestStored, err := w.Tx.Max(ctx, table.Schema, column)
	w.lastNumber[column] = w.largestPlanned(table, at, largestStored)
	return err
}

// largestPlanned returns the largest whole number that the plan's rows have in a column, or atLeast.
func (w *Writer) largestPlanned(table *catalog.Table, at int, atLeast int64) int64 {
	largest := atLeast
	integerColumn := schema.Column{Type: entity.TypeInteger}
	for _, step := range w.Plan.Steps {
		if step.Table != table {
			continue
		}
		for _, row := range step.Rows {
			if !row.Brings(at) {
				continue
			}
			if number, err := integerColumn.Fit(row.Values.At(at), ""); err == nil {
				largest = max(largest, number.Int())
			}
		}
	}
	return largest
}

// setPlaceholder gives a field in w.values a value that clashes with no other row's.
// That stays until a later step writes the real one, or deletes the row.
func (w *Writer) setPlaceholder(ctx context.Context, table *catalog.Table, field int) error {
	isReference := table.Fields[field].To != nil
	isNull := table.PlaceholderIsNull(field)
	if isReference && isNull {
		w.clearReference(table, field)
		return nil
	}
	for _, at := range table.ColumnsOf(field) {
		column := table.Stored[at]
		switch {
		case isNull || !column.HasSpareValues() && !column.HasUnlikelyValues():
			w.values[at] = nil
		case column.Type == entity.TypeBinary:
			w.values[at] = entity.Bytes([]byte(randomText(column)))
		case column.HasUnlikelyValues():
			w.values[at] = w.unlikelyTime(column)
		case column.Type == entity.TypeUUID:
			w.values[at] = entity.Text(uuid.NewString())
		case column.Type == entity.TypeText:
			text, err := w.spareText(ctx, table, at)
			if err != nil {
				return err
			}
			w.values[at] = text
		case isReference:
			// The numbers for a reference count down from -1, away from the ids of real rows.
			w.lastNumber[column]--
			w.values[at] = entity.Int(w.lastNumber[column])
		default:
			number, err := w.unusedNumber(ctx, table, at)
			if err != nil {
				return err
			}
			w.values[at] = number
		}
	}
	return nil
}

// unlikelyTime returns another day and minute at each call. They begin in 1901, which every type of time can hold.
func (w *Writer) unlikelyTime(column *schema.Column) entity.Value {
	w.lastNumber[column]++
	n := int(w.lastNumber[column])
	return entity.Text(column.Type.FormatTime(time.Date(1901, time.January, n, 3, 16+n, 0, 0, time.UTC)))
}
