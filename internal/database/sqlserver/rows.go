package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx dialect.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	rows, err := query(ctx, tx.Tx, func(s *statement) string { return d.selectSQL(s, q) })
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
	if q.Hold {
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
	query := dialect.SelectSQL(q, from, quote, readSQL, in)
	if q.Limit > 0 {
		query = fmt.Sprintf("SELECT TOP (%d)%s", q.Limit, strings.TrimPrefix(query, "SELECT"))
	}
	return query
}

// readSQL returns a column as it is selected.
func readSQL(column *schema.Column) string { return readAsSQL(quote(column.Name), column) }

// readAsSQL is readSQL for a column that the query has to name in another way.
func readAsSQL(name string, column *schema.Column) string {
	switch {
	case column.Type == entity.TypeText && column.Padded:
		return "RTRIM(" + name + ")"
	case column.Type == entity.TypeText && column.Collation == "":
		// These are the types such as xml and text, which only travel as plain text.
		return "CAST(" + name + " AS nvarchar(max))"
	default:
		return name
	}
}

func decode(row entity.Tuple, column *schema.Column, value any) (entity.Tuple, error) {
	switch v := value.(type) {
	case time.Time:
		value = column.Type.FormatTime(v)
	case float32:
		// The driver widens a real only if its column may be NULL.
		value = schema.Widen(v)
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

func positionColumn() *schema.Column {
	position := &schema.Column{}
	position.Native.Type = "int"
	return position
}

// numbered passes each value as v.c0, with its position as v.c1.
func (s *statement) numbered(column *schema.Column, values []entity.Value) string {
	rows := make([]entity.Tuple, len(values))
	for i, value := range values {
		rows[i] = entity.TupleOf(value).AppendInt(int64(i))
	}
	return s.table([]*schema.Column{column, positionColumn()}, rows)
}

func foldSQL(s *statement, column *schema.Column, texts []entity.Value) string {
	source := s.numbered(column, texts)
	const format = "SELECT v.c1, MIN(v.c1) OVER (PARTITION BY RTRIM(v.c0) COLLATE %s) FROM %s"
	return fmt.Sprintf(format, column.Collation, source)
}

// Keeps implements dialect.Dialect. The values are compared here, since a collation may hold a
// character equal to the one that it was turned into.
func (Dialect) Keeps(ctx context.Context, tx *sqlx.Tx, column *schema.Column, values []entity.Value) ([]bool, error) {
	rows, err := query(ctx, tx, func(s *statement) string { return narrowSQL(s, column, values) })
	if err != nil {
		return nil, err
	}
	var kept []bool
	err = dialect.Scan(rows, dialect.Query{Columns: []*schema.Column{column}}, decode, func(row entity.Tuple) error {
		kept = append(kept, column.Type.Same(row.At(0), values[len(kept)]))
		return nil
	})
	return kept, err
}

func narrowSQL(s *statement, column *schema.Column, values []entity.Value) string {
	narrowed := fmt.Sprintf(column.Narrowing, "v.c0")
	return fmt.Sprintf("SELECT %s FROM %s ORDER BY v.c1", narrowed, s.numbered(column, values))
}
