package target

import (
	"bytes"
	"slices"
	"strconv"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// distinct collects values, each once.
type distinct struct {
	values []entity.Value
	seen   map[string]bool
	last   entity.Value
}

func (d *distinct) add(v entity.Value) {
	if d.seen == nil {
		d.seen = map[string]bool{}
	} else if d.last.Equal(v) || d.seen[string(v)] {
		return
	}
	d.seen[string(v)], d.values, d.last = true, append(d.values, v), v
}

// filtersOf keeps the rows whose columns hold values that rows have at positions.
// With several columns that is a superset, which the caller narrows.
func filtersOf(columns []*schema.Column, rows []*entity.Row, positions []int) []dialect.Filter {
	return narrow(valuesAt(columns, rows, positions), len(rows))
}

// referringTo keeps the rows whose foreign key leads to one of rows, which have the
// columns that it refers to at positions.
func referringTo(fk *schema.ForeignKey, rows []*entity.Row, positions []int) []dialect.Filter {
	filters := valuesAt(fk.Columns, rows, positions)
	for i, f := range filters {
		filters[i] = asReference(f, fk.ToColumns[i])
	}
	return narrow(filters, len(rows))
}

// asReference compares as a foreign key does: by the collation and the type of the
// column that it refers to, which need not be its own.
func asReference(f dialect.Filter, to *schema.Column) dialect.Filter {
	if to.Collation != "" && (f.Column.AcceptsAnyType || f.Column.Collation == "" && f.Column.Type == entity.TypeText) {
		column := *f.Column
		column.Collation, f.Column = to.Collation, &column
	}
	if f.Column.Type != entity.TypeAny && f.Column.Type != entity.TypeBinary || !f.Column.AcceptsAnyType {
		return f
	}
	for _, v := range f.Values { // such a column of SQLite converts nothing
		if v.Kind() == entity.KindInt {
			f.Values = append(f.Values, entity.Text(v.String()))
		} else if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			f.Values = append(f.Values, entity.Int(n))
		}
	}
	return f
}

func valuesAt(columns []*schema.Column, rows []*entity.Row, positions []int) []dialect.Filter {
	filters := make([]dialect.Filter, len(columns))
	for i, column := range columns {
		var d distinct
		for _, row := range rows {
			if v := row.Values.At(positions[i]); !v.IsNull() {
				d.add(v)
			}
		}
		filters[i] = dialect.Filter{Column: column, Values: d.values}
	}
	return filters
}

// narrow drops filters that would make the database try far more combinations
// than there are rows to find, and values that their column cannot hold.
func narrow(filters []dialect.Filter, rows int) []dialect.Filter {
	slices.SortStableFunc(filters, func(a, b dialect.Filter) int { return len(b.Values) - len(a.Values) })
	var kept []dialect.Filter
	combinations := 1
	for _, f := range filters {
		if len(kept) == 0 || combinations*len(f.Values) <= max(4*rows, 10_000) {
			kept, combinations = append(kept, fitting(f)), combinations*len(f.Values)
		}
	}
	return kept
}

func fitting(f dialect.Filter) dialect.Filter {
	if f.Column.AcceptsAnyType {
		return f
	}
	fitted := dialect.Filter{Column: f.Column}
	for _, v := range f.Values {
		if f.Column.IgnoresPadding && v.Kind() == entity.KindText {
			v = bytes.TrimRight(v, " ")
		}
		if v, err := f.Column.Fit(v, f.Column.Type); err == nil {
			fitted.Values = append(fitted.Values, v)
		}
	}
	return fitted
}
