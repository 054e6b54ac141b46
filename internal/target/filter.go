package target

import (
	"bytes"
	"slices"
	"strconv"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// distinctValues collects values, each once.
type distinctValues struct {
	values []entity.Value
	seen   map[string]bool
	// last is the value that was added last. Neighbouring rows often repeat it, which saves a look-up.
	last entity.Value
}

func (d *distinctValues) add(v entity.Value) {
	if d.seen == nil {
		d.seen = map[string]bool{}
	} else if d.last.Equal(v) || d.seen[string(v)] {
		return
	}
	d.seen[string(v)] = true
	d.values = append(d.values, v)
	d.last = v
}

// filtersOf returns filters that keep the rows whose columns hold values that rows have at positions.
// With several columns they may keep other rows too, which the caller must pass over.
func filtersOf(columns []*schema.Column, rows []*entity.Row, positions []int) []dialect.Filter {
	return usableFilters(filterPerColumn(columns, rows, positions), len(rows))
}

// referringTo returns filters that keep the rows whose foreign key leads to one of rows.
// The positions say where rows have the columns that the foreign key refers to.
func referringTo(fk *schema.ForeignKey, rows []*entity.Row, positions []int) []dialect.Filter {
	filters := filterPerColumn(fk.Columns, rows, positions)
	for i, filter := range filters {
		filters[i] = asReference(filter, fk.ToColumns[i])
	}
	return usableFilters(filters, len(rows))
}

// asReference makes a filter compare as a foreign key does: by the collation and the type of the
// column that it refers to, which need not be its own.
func asReference(filter dialect.Filter, to *schema.Column) dialect.Filter {
	from := filter.Column
	textWithoutCollation := from.Type == entity.TypeText && from.Collation == ""
	if to.Collation != "" && (from.AcceptsAnyType || textWithoutCollation) {
		collated := *from
		collated.Collation = to.Collation
		filter.Column = &collated
	}
	convertsNothing := from.AcceptsAnyType && (from.Type == entity.TypeAny || from.Type == entity.TypeBinary)
	if !convertsNothing {
		return filter
	}
	// SQLite does not hold 7 and '7' equal in such a column, so the filter asks for both.
	for _, v := range filter.Values {
		if v.Kind() == entity.KindInt {
			filter.Values = append(filter.Values, entity.Text(v.String()))
		} else if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			filter.Values = append(filter.Values, entity.Int(n))
		}
	}
	return filter
}

// filterPerColumn gives each column the values other than NULL that rows have at its position.
func filterPerColumn(columns []*schema.Column, rows []*entity.Row, positions []int) []dialect.Filter {
	filters := make([]dialect.Filter, len(columns))
	for i, column := range columns {
		var distinct distinctValues
		for _, row := range rows {
			if v := row.Values.At(positions[i]); !v.IsNull() {
				distinct.add(v)
			}
		}
		filters[i] = dialect.Filter{Column: column, Values: distinct.values}
	}
	return filters
}

// usableFilters drops filters that would make the database try far more combinations than there
// are rows to find, and values that their column cannot hold. The filter with most values always stays.
func usableFilters(filters []dialect.Filter, rowsToFind int) []dialect.Filter {
	slices.SortStableFunc(filters, func(a, b dialect.Filter) int { return len(b.Values) - len(a.Values) })
	maxCombinations := max(4*rowsToFind, 10_000)
	if Large(rowsToFind) {
		// Reading on in an index, or through the table, is then quicker than finding each row by itself.
		maxCombinations = 0
	}
	var kept []dialect.Filter
	combinations := 1
	for _, filter := range filters {
		if len(kept) == 0 || combinations*len(filter.Values) <= maxCombinations {
			kept = append(kept, fitToColumn(filter))
			combinations *= len(filter.Values)
		}
	}
	return kept
}

// fitToColumn converts a filter's values to the type of its column, and drops those that do not fit.
func fitToColumn(filter dialect.Filter) dialect.Filter {
	column := filter.Column
	if column.AcceptsAnyType {
		return filter
	}
	fitted := dialect.Filter{Column: column}
	for _, v := range filter.Values {
		if column.IgnoresPadding && v.Kind() == entity.KindText {
			v = bytes.TrimRight(v, " ")
		}
		if converted, err := column.Fit(v, column.Type); err == nil {
			fitted.Values = append(fitted.Values, converted)
		}
	}
	return fitted
}
