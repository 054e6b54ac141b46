package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"time"

	mssql "github.com/denisenkom/go-mssqldb"
	"github.com/go-faster/jx"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// jsonRows packs rows into one parameter. OPENJSON then has no limit on rows or
// parameters, and no NULL parameter has to be given a type.
func (d Dialect) jsonRows(rows []entity.Tuple) string {
	var w jx.Writer
	defer func() { clear(w.Buf) }()
	w.ArrStart()
	for n, row := range rows {
		if n > 0 {
			w.Comma()
		}
		w.ObjStart()
		for i := 0; len(row) > 0; i++ {
			var v entity.Value
			if v, row = row.Cut(); i > 0 {
				w.Comma()
			}
			w.FieldStart("c" + strconv.Itoa(i))
			switch {
			case v.IsNull():
				w.Null()
			case v.Kind() == entity.KindText && d.percent:
				w.ByteStr(percentEncode(v.Data()))
			case v.Kind() == entity.KindText:
				w.ByteStr(v.Data())
			default:
				w.Str(v.String())
			}
		}
		w.ObjEnd()
	}
	w.ArrEnd()
	return string(w.Buf)
}

// openJSON reads a parameter made by jsonRows as the table v.
func (d Dialect) openJSON(parameter int, columns []*schema.Column) string {
	table := fmt.Sprintf("OPENJSON(@p%d) WITH (%s) AS v", parameter,
		dialect.List(columns, ", ", func(i int, c *schema.Column) string {
			if d.percent && c.Native.Type == longText {
				return fmt.Sprintf("c%d ntext", i)
			}
			return fmt.Sprintf("c%d %s", i, c.Native.Type)
		}))
	if !d.percent {
		return table
	}
	return fmt.Sprintf("(SELECT %s FROM %s) AS v", dialect.List(columns, ", ", func(i int, c *schema.Column) string {
		name := fmt.Sprintf("c%d", i)
		if c.Native.Type == longText {
			return percentDecode(name) + " AS " + name
		}
		return name
	}), table)
}

func value(i int, c *schema.Column) string {
	switch {
	case c.Type == entity.TypeBinary:
		return fmt.Sprintf("CONVERT(varbinary(max), v.c%d, 1)", i)
	case c.Declared == "datetime": // compared as datetime2, its 300ths are no whole milliseconds
		return fmt.Sprintf("CAST(v.c%d AS datetime)", i)
	default:
		return fmt.Sprintf("v.c%d", i)
	}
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

func (d Dialect) selectSQL(q dialect.Query) statement {
	from := d.Table(q.Table)
	switch {
	case q.Lock:
		from += " WITH (UPDLOCK, HOLDLOCK)"
	case q.Hold:
		from += " WITH (HOLDLOCK)"
	}
	var args []string
	query := dialect.SelectSQL(q, from, quote, read, func(c *schema.Column, values []entity.Value) string {
		rows := make([]entity.Tuple, len(values))
		for i, v := range values {
			rows[i] = entity.TupleOf(v)
		}
		args = append(args, d.jsonRows(rows))
		return fmt.Sprintf("%s IN (SELECT %s FROM %s)", quote(c.Name), compared(0, c), d.openJSON(len(args), []*schema.Column{c}))
	})
	return statement{query, args}
}

func (d Dialect) query(ctx context.Context, tx *sqlx.Tx, build func(Dialect) statement) (*sql.Rows, error) {
	s, err := d.fitted(ctx, tx, build)
	if err != nil {
		return nil, err
	}
	return tx.QueryContext(ctx, s.sql, s.args()...)
}

// Select implements dialect.Dialect.
func (d Dialect) Select(ctx context.Context, tx *sqlx.Tx, q dialect.Query, yield func(entity.Tuple) error) error {
	rows, err := d.query(ctx, tx, func(d Dialect) statement { return d.selectSQL(q) })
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

func (d Dialect) foldSQL(c *schema.Column) string {
	position := &schema.Column{}
	position.Native.Type = "int"
	return fmt.Sprintf("SELECT v.c1, MIN(v.c1) OVER (PARTITION BY RTRIM(v.c0) COLLATE %s) FROM %s", c.Collation, d.openJSON(1, []*schema.Column{c, position}))
}

// Fold implements dialect.Dialect.
func (d Dialect) Fold(ctx context.Context, tx *sqlx.Tx, column *schema.Column, texts []entity.Value) ([]int, error) {
	numbered := make([]entity.Tuple, len(texts))
	for i, text := range texts {
		numbered[i] = entity.TupleOf(text).AppendInt(int64(i))
	}
	rows, err := d.query(ctx, tx, func(d Dialect) statement { return statement{d.foldSQL(column), []string{d.jsonRows(numbered)}} })
	if err != nil {
		return nil, err
	}
	return dialect.Positions(rows, len(texts))
}

// Write implements dialect.Dialect.
func (d Dialect) Write(ctx context.Context, tx *sqlx.Tx, b dialect.Batch) error {
	s, err := d.fitted(ctx, tx, func(d Dialect) statement { return statement{d.writeSQL(b), []string{d.jsonRows(b.Rows)}} })
	if err == nil {
		_, err = tx.ExecContext(ctx, s.sql, s.args()...)
	}
	return err
}

func (d Dialect) writeSQL(b dialect.Batch) string {
	table, source := d.Table(b.Table), d.openJSON(1, slices.Concat(b.Set, b.Where))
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
