package dialect

import (
	"strconv"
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
func (f Filter) Split() (values []entity.Value, hasNull bool) {
	values = make([]entity.Value, 0, len(f.Values))
	for _, v := range f.Values {
		if v.IsNull() {
			hasNull = true
		} else {
			values = append(values, v)
		}
	}
	return values, hasNull
}

// SelectSQL builds a query from a dialect's spelling of its pieces: from is the
// table, read gives a column as it is selected, and in tests a column against
// values, none of them NULL.
func SelectSQL(
	q Query,
	from string,
	quote func(string) string,
	read func(*schema.Column) string,
	in func(*schema.Column, []entity.Value) string,
) string {
	query := "SELECT " + List(q.Columns, ", ", func(_ int, c *schema.Column) string { return read(c) })
	if q.Count {
		query += ", COUNT(*)"
	}
	query += " FROM " + from
	for i, filter := range q.Filters {
		values, hasNull := filter.Split()
		test := in(filter.Column, values)
		if hasNull {
			test = "(" + test + " OR " + quote(filter.Column.Name) + " IS NULL)"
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

// LimitSQL returns the clause that ends a query with a Limit, for the dialects that have one.
func (q Query) LimitSQL() string {
	if q.Limit == 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(q.Limit)
}
