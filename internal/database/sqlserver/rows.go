package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

func value(i int, c *schema.Column) string {
	if c.Declared == "datetime" { // compared as datetime2, its 300ths are no whole milliseconds
		return fmt.Sprintf("CAST(v.c%d AS datetime)", i)
	}
	return fmt.Sprintf("v.c%d", i)
}

// compared is a value as it is tested against its column.
func compared(i int, c *schema.Column) string {
	switch {
	case c.Collation == "":
		return value(i, c)
	case c.Length > 0 && c.Length < 4000: // an index cannot be sought by nvarchar(max)
		return fmt.Sprintf("CAST(v.c%d AS nvarchar(4000)) COLLATE %s", i, c.Collation)
	default:
		return fmt.Sprintf("v.c%d COLLATE %s", i, c.Collation)
	}
}

func read(c *schema.Column) string {
	switch {
	case c.Padded:
		return "RTRIM(" + quote(c.Name) + ")"
	case c.Type == entity.TypeText && c.Collation == "": // xml, text and the like
		return "CAST(" + quote(c.Name) + " AS nvarchar(max))"
	default:
		return quote(c.Name)
	}
}

func (d Dialect) selectSQL(s *statement, q dialect.Query) string {
	from := d.Table(q.Table)
	switch {
	case q.Lock:
		from += " WITH (UPDLOCK, HOLDLOCK)"
	case q.Hold:
		from += " WITH (HOLDLOCK)"
	}
	return dialect.SelectSQL(q, from, quote, read, func(c *schema.Column, values []entity.Value) string {
		rows := make([]entity.Tuple, len(values))
		for i, v := range values {
			rows[i] = entity.TupleOf(v)
		}
		return fmt.Sprintf("%s IN (SELECT %s FROM %s)", quote(c.Name), compared(0, c), s.table([]*schema.Column{c}, rows))
	})
}

func query(ctx context.Context, tx *sqlx.Tx, build func(*statement) string) (*sql.Rows, error) {
	text, args, err := fitted(ctx, tx, build)
	if err != nil {
		return nil, err
	}
	return tx.QueryContext(ctx, text, args...)
}

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx *sqlx.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	rows, err := query(ctx, tx, func(s *statement) string { return d.selectSQL(s, q) })
	if err != nil {
		return err
	}
	return dialect.Scan(rows, q, decode, yield)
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
		case entity.TypeUUID: // which arrives with some of its bytes swapped
			var id mssql.UniqueIdentifier
			if err := id.Scan(v); err != nil {
				return nil, err
			}
			return row.Append(column.Type.Canonical(entity.Text(id.String()))), nil
		}
	}
	return dialect.Decode(row, column, value)
}

func foldSQL(s *statement, c *schema.Column, texts []entity.Value) string {
	position, numbered := &schema.Column{}, make([]entity.Tuple, len(texts))
	position.Native.Type = "int"
	for i, text := range texts {
		numbered[i] = entity.TupleOf(text).AppendInt(int64(i))
	}
	return fmt.Sprintf("SELECT v.c1, MIN(v.c1) OVER (PARTITION BY RTRIM(v.c0) COLLATE %s) FROM %s", c.Collation, s.table([]*schema.Column{c, position}, numbered))
}

// Fold implements dialect.Dialect.
func (Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	rows, err := query(ctx, tx, func(s *statement) string { return foldSQL(s, column, texts) })
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Write implements dialect.Dialect.
func (d Dialect) Write(ctx context.Context, tx *sqlx.Tx, b dialect.Batch) error {
	text, args, err := fitted(ctx, tx, func(s *statement) string { return d.writeSQL(s, b) })
	if err == nil {
		_, err = tx.ExecContext(ctx, text, args...)
	}
	return err
}

func (d Dialect) writeSQL(s *statement, b dialect.Batch) string {
	table, source := d.Table(b.Table), s.table(slices.Concat(b.Set, b.Where), b.Rows)
	on := dialect.List(b.Where, " AND ", func(i int, c *schema.Column) string {
		test := "t." + quote(c.Name) + " = " + compared(len(b.Set)+i, c)
		if c.Nullable {
			return fmt.Sprintf("(%s OR t.%s IS NULL AND v.c%d IS NULL)", test, quote(c.Name), len(b.Set)+i)
		}
		return test
	})
	switch {
	case len(b.Set) == 0:
		return fmt.Sprintf("DELETE t FROM %s AS t JOIN %s ON %s", table, source, on)
	case len(b.Where) > 0:
		set := dialect.List(b.Set, ", ", func(i int, c *schema.Column) string { return quote(c.Name) + " = " + value(i, c) })
		return fmt.Sprintf("UPDATE t SET %s FROM %s AS t JOIN %s ON %s", set, table, source, on)
	}
	names := dialect.List(b.Set, ", ", func(_ int, c *schema.Column) string { return quote(c.Name) })
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s", table, names, dialect.List(b.Set, ", ", value), source)
	if slices.ContainsFunc(b.Set, func(c *schema.Column) bool { return c.Identity }) {
		// The server moves the identity past the numbers written.
		return fmt.Sprintf("SET IDENTITY_INSERT %s ON; %s; SET IDENTITY_INSERT %[1]s OFF", table, insert)
	}
	return insert
}
