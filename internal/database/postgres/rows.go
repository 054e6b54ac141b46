package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx dialect.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	var args []any
	in := func(column *schema.Column, values []entity.Value) string {
		args = append(args, arrayOf(values))
		return inArraySQL(column, "$"+strconv.Itoa(len(args)))
	}
	query := dialect.SelectSQL(q, d.Table(q.Table), dialect.Quote, readSQL, in) + q.LimitSQL()
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return dialect.Scan(rows, q, dialect.Decode, yield)
}

// readSQL returns a column as it is selected.
func readSQL(column *schema.Column) string { return readAsSQL(dialect.Quote(column.Name), column) }

// readAsSQL is readSQL for a column that the query has to name in another way.
func readAsSQL(name string, column *schema.Column) string {
	readWithoutCast := []entity.Type{entity.TypeInteger, entity.TypeFloat, entity.TypeBoolean, entity.TypeBinary}
	switch {
	case column.Type == entity.TypeFloat && column.Bits == 32:
		// The detour through text keeps a 32-bit 0.1 at 0.1.
		return name + "::text::float8"
	case column.Type == entity.TypeDecimal:
		return name + "::numeric::text"
	case column.Native.Type == "inet":
		// A cast to text would add a mask to the address.
		return "abbrev(" + name + ")"
	case slices.Contains(readWithoutCast, column.Type):
		return name
	default:
		return name + "::text"
	}
}

// inArraySQL tests a column against the array that a parameter holds.
func inArraySQL(column *schema.Column, parameter string) string {
	name := dialect.Quote(column.Name)
	switch {
	case column.Collation != "":
		const format = "%s IN (SELECT %s FROM unnest(%s::text[]) v)"
		return fmt.Sprintf(format, collated(column, name), collated(column, "v"), parameter)
	case column.Type == entity.TypeText && !isNativeText(column):
		// Both sides are compared as text, so that a value which the type cannot read is not an error.
		return fmt.Sprintf("%s = ANY (%s::text[])", readSQL(column), parameter)
	default:
		return fmt.Sprintf("%s = ANY (%s::%s[])", name, parameter, column.Native.Type)
	}
}

// isNativeText is false for the types that merely travel as their text.
func isNativeText(column *schema.Column) bool {
	return column.Native.Type == "text" || column.Native.Type == "character varying"
}

// collated returns SQL that compares an expression as the column does. In this dialect
// a column's Collation is that SQL, with %s where the expression goes.
func collated(column *schema.Column, expression string) string {
	return strings.Replace(column.Collation, "%s", expression, 1)
}

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	query := "SELECT n - 1, min(n - 1) OVER (PARTITION BY " + collated(column, "v") + ")" +
		" FROM unnest($1::text[]) WITH ORDINALITY t (v, n)"
	rows, err := tx.QueryContext(ctx, query, arrayOf(texts))
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Keeps implements dialect.Dialect. It compares within the type, so that a respelling is no loss.
func (Dialect) Keeps(ctx context.Context, tx *sqlx.Tx, column *schema.Column, values []entity.Value) ([]bool, error) {
	wide := "::" + column.Native.Type
	switch column.Native.Type {
	case "name", `"char"`:
		wide = "::text"
	case "real[]":
		wide = "::float8[]"
	}
	narrowed := strings.Replace(column.Narrowing, "%s", "v"+wide, 1)
	query := "SELECT " + narrowed + wide + " = v" + wide +
		" FROM unnest($1::text[]) WITH ORDINALITY t (v, n) ORDER BY n"
	var kept []bool
	err := tx.SelectContext(ctx, &kept, query, arrayOf(values))
	return kept, err
}
