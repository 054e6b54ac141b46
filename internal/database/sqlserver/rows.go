package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx *sqlx.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	rows, err := query(ctx, tx, func(s *statement) string { return d.selectSQL(s, q) })
	if err != nil {
		return err
	}
	return dialect.Scan(rows, q, decode, yield)
}

func query(ctx context.Context, tx *sqlx.Tx, build func(*statement) string) (*sql.Rows, error) {
	text, args, err := buildForServer(ctx, tx, build)
	if err != nil {
		return nil, err
	}
	return tx.QueryContext(ctx, text, args...)
}

func (d Dialect) selectSQL(s *statement, q dialect.Query) string {
	from := d.Table(q.Table)
	switch {
	case q.Lock:
		from += " WITH (UPDLOCK, HOLDLOCK)"
	case q.Hold:
		from += " WITH (HOLDLOCK)"
	}
	in := func(column *schema.Column, values []entity.Value) string {
		rows := make([]entity.Tuple, len(values))
		for i, v := range values {
			rows[i] = entity.TupleOf(v)
		}
		source := s.table([]*schema.Column{column}, rows)
		return fmt.Sprintf("%s IN (SELECT %s FROM %s)", quote(column.Name), comparedSQL(0, column), source)
	}
	return dialect.SelectSQL(q, from, quote, readSQL, in)
}

// readSQL returns a column as it is selected.
func readSQL(column *schema.Column) string {
	switch {
	case column.Padded:
		return "RTRIM(" + quote(column.Name) + ")"
	case column.Type == entity.TypeText && column.Collation == "":
		// These are the types such as xml and text, which only travel as plain text.
		return "CAST(" + quote(column.Name) + " AS nvarchar(max))"
	default:
		return quote(column.Name)
	}
}

func decode(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error) {
	switch v := value.(type) {
	case time.Time:
		value = column.Type.FormatTime(v)
	case float64:
		if column.Bits == 32 {
			value = schema.Widen(float32(v))
		}
	case []byte:
		switch column.Type {
		case entity.TypeDecimal:
			value = string(v)
		case entity.TypeUUID:
			// A uniqueidentifier arrives with some of its bytes swapped, which the driver's type undoes.
			var id mssql.UniqueIdentifier
			if err := id.Scan(v); err != nil {
				return nil, err
			}
			return row.Append(column.Type.Canonical(entity.Text(id.String()))), nil
		}
	}
	return dialect.Decode(row, column, value)
}

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	rows, err := query(ctx, tx, func(s *statement) string { return foldSQL(s, column, texts) })
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// foldSQL passes each text as v.c0, with its position as v.c1.
func foldSQL(s *statement, column *schema.Column, texts []entity.Value) string {
	position := &schema.Column{}
	position.Native.Type = "int"
	numbered := make([]entity.Tuple, len(texts))
	for i, text := range texts {
		numbered[i] = entity.TupleOf(text).AppendInt(int64(i))
	}
	source := s.table([]*schema.Column{column, position}, numbered)
	const format = "SELECT v.c1, MIN(v.c1) OVER (PARTITION BY RTRIM(v.c0) COLLATE %s) FROM %s"
	return fmt.Sprintf(format, column.Collation, source)
}
