package postgres

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// array is an array's literal in the making. Any number of values then takes one parameter.
type array []byte

func (a array) add(v entity.Value) array {
	switch a = append(a, ','); v.Kind() {
	case entity.KindNull:
		return append(a, "NULL"...)
	case entity.KindInt:
		return strconv.AppendInt(a, v.Int(), 10)
	case entity.KindBytes:
		return append(hex.AppendEncode(append(a, `"\\x`...), v.Data()), '"')
	case entity.KindText:
		a = append(a, '"')
		for _, c := range v.Data() {
			if c == '"' || c == '\\' {
				a = append(a, '\\')
			}
			a = append(a, c)
		}
		return append(a, '"')
	default:
		return append(a, v.String()...)
	}
}

func (a array) String() string { return "{" + string(a[min(1, len(a)):]) + "}" }

func arrayOf(values []entity.Value) string {
	var a array
	for _, v := range values {
		a = a.add(v)
	}
	return a.String()
}

// isText is false for the types that merely travel as their text.
func isText(c *schema.Column) bool {
	return slices.Contains([]string{"text", "character varying"}, c.Native.Type)
}

func read(c *schema.Column) string {
	switch name := dialect.Quote(c.Name); {
	case c.Type == entity.TypeFloat && c.Bits == 32:
		return name + "::text::float8" // so that 0.1 stays 0.1
	case c.Type == entity.TypeDecimal:
		return name + "::numeric::text"
	case c.Native.Type == "inet": // whose cast to text adds a mask
		return "abbrev(" + name + ")"
	case slices.Contains([]entity.Type{entity.TypeInteger, entity.TypeFloat, entity.TypeBoolean, entity.TypeBinary}, c.Type):
		return name
	default:
		return name + "::text"
	}
}

func collated(c *schema.Column, text string) string {
	return strings.Replace(c.Collation, "%s", text, 1)
}

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx *sqlx.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	var args []any
	query := dialect.SelectSQL(q, d.Table(q.Table), dialect.Quote, read, func(c *schema.Column, values []entity.Value) string {
		args = append(args, arrayOf(values))
		name, list := dialect.Quote(c.Name), "$"+strconv.Itoa(len(args))
		switch {
		case c.Collation != "":
			return fmt.Sprintf("%s IN (SELECT %s FROM unnest(%s::text[]) v)", collated(c, name), collated(c, "v"), list)
		case c.Type == entity.TypeText && !isText(c): // a text that the type cannot read must not be an error
			return fmt.Sprintf("%s = ANY (%s::text[])", read(c), list)
		default:
			return fmt.Sprintf("%s = ANY (%s::%s[])", name, list, c.Native.Type)
		}
	})
	if q.Lock {
		query += " FOR UPDATE"
	}
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return dialect.Scan(rows, q, dialect.Decode, yield)
}

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	query := "SELECT n - 1, min(n - 1) OVER (PARTITION BY " + collated(column, "v") + ") FROM unnest($1::text[]) WITH ORDINALITY t (v, n)"
	rows, err := tx.QueryContext(ctx, query, arrayOf(texts))
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Write implements dialect.Dialect.
func (d Dialect) Write(ctx context.Context, tx *sqlx.Tx, b dialect.Batch) error {
	arrays := make([]array, len(b.Set)+len(b.Where))
	for _, row := range b.Rows {
		for i := range arrays {
			var v entity.Value
			v, row = row.Cut()
			arrays[i] = arrays[i].add(v)
		}
	}
	args := make([]any, len(arrays))
	for i, a := range arrays {
		args[i] = a.String()
		clear(a)
	}
	if _, err := tx.ExecContext(ctx, d.writeSQL(b), args...); err != nil {
		return err
	}
	return d.advanceSequences(ctx, tx, b)
}

func (d Dialect) writeSQL(b dialect.Batch) string {
	all := slices.Concat(b.Set, b.Where)
	source := fmt.Sprintf("unnest(%s) v (%s)",
		dialect.List(all, ", ", func(i int, _ *schema.Column) string { return fmt.Sprintf("$%d::text[]", i+1) }),
		dialect.List(all, ", ", func(i int, _ *schema.Column) string { return fmt.Sprintf("c%d", i) }))
	// The cast names no length, since it would cut a value that an assignment refuses.
	value := func(i int, c *schema.Column) string { return fmt.Sprintf("v.c%d::%s", i, c.Native.Type) }
	where := dialect.List(b.Where, " AND ", func(i int, c *schema.Column) string {
		if c.Nullable {
			return "t." + dialect.Quote(c.Name) + " IS NOT DISTINCT FROM " + value(len(b.Set)+i, c)
		}
		return "t." + dialect.Quote(c.Name) + " = " + value(len(b.Set)+i, c)
	})
	switch {
	case len(b.Where) == 0:
		names := dialect.List(b.Set, ", ", func(_ int, c *schema.Column) string { return dialect.Quote(c.Name) })
		return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s", tableName(b.Table), names, dialect.List(b.Set, ", ", value), source)
	case len(b.Set) == 0:
		return fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", d.Table(b.Table), source, where)
	default:
		set := dialect.List(b.Set, ", ", func(i int, c *schema.Column) string { return dialect.Quote(c.Name) + " = " + value(i, c) })
		return fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s", d.Table(b.Table), set, source, where)
	}
}

// advanceSequences moves a sequence past the numbers that were written by hand,
// so that the application's next insert does not meet one. It never moves one back.
func (d Dialect) advanceSequences(ctx context.Context, tx *sqlx.Tx, b dialect.Batch) error {
	for _, c := range b.Set {
		if !c.Identity || c.Type != entity.TypeInteger {
			continue
		}
		query := fmt.Sprintf("SELECT setval($1::regclass, m.largest) FROM (SELECT max(%s) AS largest FROM %s) m, %s s WHERE m.largest >= s.last_value + s.is_called::int",
			dialect.Quote(c.Name), d.Table(b.Table), c.Native.Sequence)
		if _, err := tx.ExecContext(ctx, query, c.Native.Sequence); err != nil {
			return err
		}
	}
	return nil
}
