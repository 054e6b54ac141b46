package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Write implements dialect.Dialect. It passes the batch as one array for each column.
func (d Dialect) Write(ctx context.Context, tx dialect.Tx, batch dialect.Batch) error {
	for _, group := range groupByNulls(batch.Rows, len(batch.Set), len(batch.Where)) {
		args := arraysOf(group.rows, len(batch.Set)+len(batch.Where))
		if _, err := tx.ExecContext(ctx, d.writeSQL(batch, group), args...); err != nil {
			return err
		}
	}
	return d.advanceSequences(ctx, tx.Tx, batch)
}

// arraysOf returns a parameter for each column of some rows.
func arraysOf(rows []entity.Tuple, columns int) []any {
	arrays := make([]array, columns)
	for _, row := range rows {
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
	return args
}

// writeSQL calls the table that is written t, and the batch's rows v.
func (d Dialect) writeSQL(batch dialect.Batch, group *nullGroup) string {
	source := unnestSQL(slices.Concat(batch.Set, batch.Where))
	where := group.matchSQL(batch.Where, len(batch.Set))
	switch {
	case len(batch.Where) == 0:
		names := dialect.List(batch.Set, ", ", func(_ int, c *schema.Column) string { return dialect.Quote(c.Name) })
		values := dialect.List(batch.Set, ", ", valueSQL)
		const format = "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s"
		return fmt.Sprintf(format, tableName(batch.Table), names, values, source)
	case len(batch.Set) == 0:
		return fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", d.Table(batch.Table), source, where)
	default:
		set := dialect.List(batch.Set, ", ", func(i int, c *schema.Column) string {
			return dialect.Quote(c.Name) + " = " + valueSQL(i, c)
		})
		return fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s", d.Table(batch.Table), set, source, where)
	}
}

// unnestSQL turns one array parameter for each column into the table v, with the columns c0, c1 and so on.
func unnestSQL(columns []*schema.Column) string {
	arrays := dialect.List(columns, ", ", func(i int, _ *schema.Column) string {
		return fmt.Sprintf("$%d::text[]", i+1)
	})
	names := dialect.List(columns, ", ", func(i int, _ *schema.Column) string {
		return fmt.Sprintf("c%d", i)
	})
	return fmt.Sprintf("unnest(%s) v (%s)", arrays, names)
}

// valueSQL casts column i of v to the column's type. The cast names no length,
// since it would then cut a value that an assignment refuses.
func valueSQL(i int, column *schema.Column) string {
	return fmt.Sprintf("v.c%d::%s", i, column.Native.Type)
}

// advanceSequences moves a sequence past the numbers that the batch wrote itself,
// so that the application's next insert does not meet one. It never moves one back.
func (d Dialect) advanceSequences(ctx context.Context, tx *sqlx.Tx, batch dialect.Batch) error {
	const format = "SELECT setval($1::regclass, m.largest)" +
		" FROM (SELECT max(%s) AS largest FROM %s) m, %s s" +
		" WHERE m.largest >= s.last_value + s.is_called::int"
	for _, column := range batch.Set {
		if !column.Identity || column.Type != entity.TypeInteger {
			continue
		}
		query := fmt.Sprintf(format, dialect.Quote(column.Name), d.Table(batch.Table), column.Native.Sequence)
		if _, err := tx.ExecContext(ctx, query, column.Native.Sequence); err != nil {
			return err
		}
	}
	return nil
}
