package sqlserver

import (
	"context"
	"fmt"
	"slices"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Write implements dialect.Dialect.
func (d Dialect) Write(ctx context.Context, tx dialect.Tx, batch dialect.Batch) error {
	for rows := range slices.Chunk(batch.Rows, rowsPerStatement) {
		part := batch
		part.Rows = rows
		text, args, err := buildForServer(ctx, tx.Tx, func(s *statement) string { return d.writeSQL(s, part) })
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, text, args...); err != nil {
			return err
		}
	}
	return nil
}

// writeSQL calls the table that is written t, and the batch's rows v.
func (d Dialect) writeSQL(s *statement, batch dialect.Batch) string {
	table := d.Table(batch.Table)
	if batch.InOrder {
		// The server numbers rows in any order that it likes, unless the statement names one.
		position := &schema.Column{Type: entity.TypeInteger}
		position.Native.Type = "int"
		numbered := make([]entity.Tuple, len(batch.Rows))
		for i, row := range batch.Rows {
			numbered[i] = slices.Clip(row).AppendInt(int64(i))
		}
		source := s.table(append(slices.Clip(batch.Set), position), numbered)
		for _, row := range numbered {
			clear(row)
		}
		return insertSQL(table, batch.Set, fmt.Sprintf("%s ORDER BY v.c%d", source, len(batch.Set)))
	}
	source := s.table(slices.Concat(batch.Set, batch.Where), batch.Rows)
	on := dialect.List(batch.Where, " AND ", func(i int, c *schema.Column) string {
		return matchSQL(len(batch.Set)+i, c)
	})
	switch {
	case len(batch.Set) == 0:
		return fmt.Sprintf("DELETE t FROM %s AS t JOIN %s ON %s", table, source, on)
	case len(batch.Where) > 0:
		set := dialect.List(batch.Set, ", ", func(i int, c *schema.Column) string {
			return quote(c.Name) + " = " + valueSQL(i, c)
		})
		return fmt.Sprintf("UPDATE t SET %s FROM %s AS t JOIN %s ON %s", set, table, source, on)
	default:
		return insertSQL(table, batch.Set, source)
	}
}

// matchSQL tests a column of t against column i of v. NULL matches NULL.
func matchSQL(i int, column *schema.Column) string {
	name := quote(column.Name)
	test := "t." + name + " = " + comparedSQL(i, column)
	if column.Nullable {
		return fmt.Sprintf("(%s OR t.%s IS NULL AND v.c%d IS NULL)", test, name, i)
	}
	return test
}

func insertSQL(table string, columns []*schema.Column, source string) string {
	names := dialect.List(columns, ", ", func(_ int, c *schema.Column) string { return quote(c.Name) })
	values := dialect.List(columns, ", ", valueSQL)
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s", table, names, values, source)
	if slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Identity }) {
		// The server moves the identity past the numbers written.
		return fmt.Sprintf("SET IDENTITY_INSERT %s ON; %s; SET IDENTITY_INSERT %[1]s OFF", table, insert)
	}
	return insert
}
