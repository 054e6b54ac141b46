package conform

import (
	"transport/internal/entity"
	"transport/internal/plan"
)

// fitter converts the values of rows to what the target's columns will store.
type fitter struct {
	problems plan.Problems
	// These buffers are reused from row to row.
	split  []entity.Value
	fitted entity.Tuple
}

func (f *fitter) zero() { clear(f.fitted[:cap(f.fitted)]) }

// values returns the values of an incoming row. They are valid until the next call.
func (f *fitter) values(row, from *entity.Row, s *shape) entity.Tuple {
	f.split = from.Values.Split(f.split)
	f.fitted = f.fitted[:0]
	for field, at := range s.positions {
		switch {
		case at < 0:
			f.fitted = f.fitted.Append(entity.Absent())
		case field >= len(row.Table.Fields) || isReference(from, at):
			// An id came from this very column, and a reference's value is only a placeholder.
			f.fitted = f.fitted.Append(f.split[at])
		default:
			column := s.table.Stored[field]
			value, err := column.Fit(f.split[at], from.Table.Fields[at].Type)
			if err != nil {
				name := plan.Name{Table: row.Table.Name, Key: from.Key(), Incoming: row}
				f.problems.Add(row, field, plan.ValueMisfits(name, column, err))
				value = f.split[at]
			}
			f.fitted = f.fitted.Append(value)
		}
	}
	for _, lost := range s.lost {
		if hasValue(from, lost.position) {
			f.problems.Add(row, plan.WholeRow, lost.blocker)
		}
	}
	return f.fitted
}

func isReference(row *entity.Row, field int) bool {
	_, is := row.Edge(field)
	return is
}

// hasValue reports whether a field holds something that an import must not lose.
func hasValue(row *entity.Row, field int) bool {
	value := row.Values.At(field)
	edge, _ := row.Edge(field)
	return !value.IsAbsent() && (!value.IsNull() || edge.To != nil)
}

// Editor replaces single values of incoming rows. It never writes to a row's old values or
// references, which the source or an earlier stage may share.
type Editor struct {
	Rows     *plan.Rows
	Problems plan.Problems
	Arena    *entity.Arena
}

// Set replaces a value with one that is known to fit.
func (e Editor) Set(row *entity.Row, field int, value entity.Value) {
	row.SetValue(field, value, e.Arena)
}

// Supply replaces a value with one that a person wrote, and the old value's problems with the
// new one's. A reference can only be made NULL.
func (e Editor) Supply(row *entity.Row, field int, value entity.Value) {
	e.Problems.Forget(row, field)
	if f := row.Table.Fields[field]; f.To != nil && !f.Forms.AllowOrdinary() {
		e.Set(row, field, nil)
		return
	}
	column := e.Rows.Catalog.Of(row).Stored[field]
	fitted, err := column.Fit(value, "")
	if err != nil {
		e.Problems.Add(row, field, plan.ValueMisfits(e.Rows.SourceName(row), column, err))
		fitted = value
	}
	e.Set(row, field, fitted)
}
