package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// parametersPerInsert lets an insert take several rows, since each run of a statement opens the table
// and its indexes anew.
const parametersPerInsert = 1024

// Write implements dialect.Dialect. SQLite runs in this process, so a prepared
// statement run again and again costs no round trips.
func (Dialect) Write(ctx context.Context, tx dialect.Tx, batch dialect.Batch) error {
	rowsPerRun := 1
	if len(batch.Where) == 0 {
		rowsPerRun = max(1, parametersPerInsert/len(batch.Set))
	}
	inFullRuns := len(batch.Rows) / rowsPerRun * rowsPerRun
	if err := writeRows(ctx, tx, batch, batch.Rows[:inFullRuns], rowsPerRun); err != nil {
		return err
	}
	rest := batch.Rows[inFullRuns:]
	return writeRows(ctx, tx, batch, rest, len(rest))
}

// writeRows prepares one statement for rowsPerRun rows, and runs it until all the rows are written.
func writeRows(ctx context.Context, tx dialect.Tx, batch dialect.Batch, rows []entity.Tuple, rowsPerRun int) error {
	if len(rows) == 0 {
		return nil
	}
	return withStatement(ctx, tx.Conn, writeSQL(batch, rowsPerRun), func(s *statement) error {
		for run := range slices.Chunk(rows, rowsPerRun) {
			if err := s.bind(run...); err != nil {
				return err
			}
			if _, err := s.step(); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func writeSQL(batch dialect.Batch, rowCount int) string {
	table := dialect.Quote(batch.Table.Name)
	onConflict := conflictClause(batch.Table)
	where := joinNames(batch.Where, " IS ?", " AND ")
	switch {
	case len(batch.Where) == 0:
		names := joinNames(batch.Set, "", ", ")
		row := "(?" + strings.Repeat(", ?", len(batch.Set)-1) + ")"
		rows := row + strings.Repeat(", "+row, rowCount-1)
		return fmt.Sprintf("INSERT%s INTO %s (%s) VALUES %s", onConflict, table, names, rows)
	case len(batch.Set) == 0:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, where)
	default:
		set := joinNames(batch.Set, " = ?", ", ")
		return fmt.Sprintf("UPDATE%s %s SET %s WHERE %s", onConflict, table, set, where)
	}
}

// joinNames joins the quoted names of columns, each followed by suffix.
func joinNames(columns []*schema.Column, suffix, separator string) string {
	return dialect.List(columns, separator, func(_ int, c *schema.Column) string {
		return dialect.Quote(c.Name) + suffix
	})
}

// conflictClause overrides a table's ON CONFLICT REPLACE, which would delete
// rows unseen. Other tables get no clause, since it would reach their triggers.
func conflictClause(t *schema.Table) string {
	if t.ReplacesOnConflict {
		return " OR ABORT"
	}
	return ""
}
