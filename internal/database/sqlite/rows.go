package sqlite

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Select implements dialect.Dialect. An import already holds the only write lock.
func (Dialect) Select(ctx context.Context, tx *sqlx.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	var args []any
	query := dialect.SelectSQL(q, dialect.Quote(q.Table.Name), dialect.Quote,
		// The plus hides the declared type, so that the driver leaves times as they are stored.
		func(c *schema.Column) string { return "+" + dialect.Quote(c.Name) },
		func(c *schema.Column, values []entity.Value) string {
			args = append(args, jsonList(values))
			return dialect.Quote(c.Name) + collate(c) + " IN (SELECT " + listed + " FROM json_each(?))"
		})
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return dialect.Scan(rows, q, decode, yield)
}

func decode(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error) {
	if n, ok := value.(int64); ok && (n == 0 || n == 1) && column.Type == entity.TypeBoolean {
		return row.Append(entity.Bool(n == 1)), nil
	}
	return dialect.Decode(row, column, value)
}

func collate(c *schema.Column) string {
	if c.Collation == "" {
		return ""
	}
	return " COLLATE " + c.Collation
}

// listed reads back an element of a jsonList.
const listed = `CASE type WHEN 'array' THEN unhex(value ->> 0) WHEN 'object' THEN CAST(unhex(value ->> 'text') AS TEXT) ELSE value END`

// jsonList passes any number of values as one parameter.
func jsonList(values []entity.Value) string {
	list := []byte{'['}
	for i, v := range values {
		if i > 0 {
			list = append(list, ',')
		}
		switch kind := v.Kind(); {
		case kind == entity.KindBytes:
			list = fmt.Appendf(list, `["%s"]`, hex.EncodeToString(v.Data()))
		case kind == entity.KindText && (!utf8.Valid(v.Data()) || slices.Contains(v.Data(), 0)):
			list = fmt.Appendf(list, `{"text":"%s"}`, hex.EncodeToString(v.Data()))
		case kind == entity.KindText:
			text, _ := json.Marshal(v.String()) // a string always marshals
			list = append(list, text...)
		case kind == entity.KindFloat && math.IsInf(v.Float(), 0):
			list = fmt.Appendf(list, "%ge999", math.Copysign(9, v.Float()))
		case kind == entity.KindInt:
			list = strconv.AppendInt(list, v.Int(), 10)
		default:
			list = append(list, v.String()...)
		}
	}
	return string(append(list, ']'))
}

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	rows, err := tx.QueryContext(ctx, "SELECT key, min(key) OVER (PARTITION BY ("+listed+")"+collate(column)+") FROM json_each(?)", jsonList(texts))
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Write implements dialect.Dialect. SQLite runs in this process, so a prepared
// statement run again and again costs no round trips.
func (Dialect) Write(ctx context.Context, tx *sqlx.Tx, b dialect.Batch) error {
	// Each run opens the table and its indexes anew, so an insert takes several rows.
	// The driver's time to bind grows with the square of their parameters.
	perRun := 1
	if len(b.Where) == 0 {
		perRun = max(1, 128/len(b.Set))
	}
	whole := len(b.Rows) / perRun * perRun
	if err := run(ctx, tx, b, b.Rows[:whole], perRun); err != nil {
		return err
	}
	return run(ctx, tx, b, b.Rows[whole:], len(b.Rows)-whole)
}

func writeSQL(b dialect.Batch, rows int) string {
	table := dialect.Quote(b.Table.Name)
	each := func(columns []*schema.Column, separator, suffix string) string {
		return dialect.List(columns, separator, func(_ int, c *schema.Column) string { return dialect.Quote(c.Name) + suffix })
	}
	switch {
	case len(b.Where) == 0:
		row := "(?" + strings.Repeat(", ?", len(b.Set)-1) + ")"
		return fmt.Sprintf("INSERT%s INTO %s (%s) VALUES %s", conflictClause(b.Table), table, each(b.Set, ", ", ""), row+strings.Repeat(", "+row, rows-1))
	case len(b.Set) == 0:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, each(b.Where, " AND ", " IS ?"))
	default:
		return fmt.Sprintf("UPDATE%s %s SET %s WHERE %s", conflictClause(b.Table), table, each(b.Set, ", ", " = ?"), each(b.Where, " AND ", " IS ?"))
	}
}

func run(ctx context.Context, tx *sqlx.Tx, b dialect.Batch, rows []entity.Tuple, perRun int) error {
	if len(rows) == 0 {
		return nil
	}
	statement, err := tx.PrepareContext(ctx, writeSQL(b, perRun))
	if err != nil {
		return err
	}
	defer statement.Close()
	// The driver starts a goroutine for each execution that can be cancelled.
	// Cancelling ctx still ends the transaction, and so this loop.
	ctx = context.WithoutCancel(ctx)
	var args []any
	for some := range slices.Chunk(rows, perRun) {
		args = args[:0]
		for _, row := range some {
			for len(row) > 0 {
				var v entity.Value
				v, row = row.Cut()
				args = append(args, argument(v))
			}
		}
		if _, err := statement.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// conflictClause overrides a table's ON CONFLICT REPLACE, which would delete
// rows unseen. Other tables get no clause, since it would reach their triggers.
func conflictClause(t *schema.Table) string {
	if t.Replaces {
		return " OR ABORT"
	}
	return ""
}

func argument(v entity.Value) any {
	switch v.Kind() {
	case entity.KindBool:
		return v.Bool()
	case entity.KindInt:
		return v.Int()
	case entity.KindFloat:
		return v.Float()
	case entity.KindText:
		return string(v.Data())
	case entity.KindBytes:
		return v.Data()
	default:
		return nil
	}
}
