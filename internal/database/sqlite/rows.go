package sqlite

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Select implements dialect.Dialect.
func (Dialect) Select(ctx context.Context, tx dialect.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	var lists entity.Tuple
	in := func(column *schema.Column, values []entity.Value) string {
		lists = entity.AppendData(lists, entity.KindText, jsonList(values))
		return dialect.Quote(column.Name) + collateClause(column) +
			" IN (SELECT " + listElementSQL + " FROM json_each(?))"
	}
	read := func(column *schema.Column) string { return dialect.Quote(column.Name) }
	query := dialect.SelectSQL(q, dialect.Quote(q.Table.Name), dialect.Quote, read, in) + q.LimitSQL()
	columns := q.ResultColumns()
	return withStatement(ctx, tx.Conn, query, func(s *statement) error {
		if err := s.bind(lists); err != nil {
			return err
		}
		return dialect.ScanFrom(yield, func(rows entity.Tuple) (entity.Tuple, bool, error) {
			hasRow, err := s.step()
			if !hasRow {
				return rows, false, err
			}
			return s.appendRow(rows, columns), true, nil
		})
	})
}

func collateClause(c *schema.Column) string {
	if c.Collation == "" {
		return ""
	}
	return " COLLATE " + c.Collation
}

// listElementSQL reads back an element of a jsonList from a row of json_each.
const listElementSQL = "CASE type" +
	" WHEN 'array' THEN unhex(value ->> 0)" +
	" WHEN 'object' THEN CAST(unhex(value ->> 'text') AS TEXT)" +
	" ELSE value END"

// jsonList passes any number of values as one parameter. What a JSON string cannot carry
// is written in hexadecimal: binary data inside an array, and text inside an object.
func jsonList(values []entity.Value) string {
	list := []byte{'['}
	for i, v := range values {
		if i > 0 {
			list = append(list, ',')
		}
		kind := v.Kind()
		switch {
		case kind == entity.KindBytes:
			list = fmt.Appendf(list, `["%s"]`, hex.EncodeToString(v.Data()))
		case kind == entity.KindText && !fitsJSONString(v.Data()):
			list = fmt.Appendf(list, `{"text":"%s"}`, hex.EncodeToString(v.Data()))
		case kind == entity.KindText:
			text, _ := json.Marshal(v.String()) // A string always marshals.
			list = append(list, text...)
		case kind == entity.KindFloat && math.IsInf(v.Float(), 0):
			// JSON has no infinity, but SQLite reads 9e999 as one.
			list = fmt.Appendf(list, "%ge999", math.Copysign(9, v.Float()))
		case kind == entity.KindInt:
			list = strconv.AppendInt(list, v.Int(), 10)
		default:
			list = append(list, v.String()...)
		}
	}
	return string(append(list, ']'))
}

func fitsJSONString(text []byte) bool { return utf8.Valid(text) && !slices.Contains(text, 0) }

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	collatedText := "(" + listElementSQL + ")" + collateClause(column)
	query := "SELECT key, min(key) OVER (PARTITION BY " + collatedText + ") FROM json_each(?)"
	rows, err := tx.QueryContext(ctx, query, jsonList(texts))
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Keeps implements dialect.Dialect. All that SQLite can lose is the spelling of a text that it
// takes for a number. It does so if the text compares equal to that number.
func (Dialect) Keeps(ctx context.Context, tx *sqlx.Tx, column *schema.Column, values []entity.Value) ([]bool, error) {
	number := fmt.Sprintf(column.Narrowing, "value")
	query := fmt.Sprintf("SELECT type <> 'text' OR %s <> value OR CAST(%[1]s AS TEXT) = value"+
		" FROM json_each(?) ORDER BY key", number)
	var kept []bool
	err := tx.SelectContext(ctx, &kept, query, jsonList(values))
	return kept, err
}
