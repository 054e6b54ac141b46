package sqlserver

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// rowsPerStatement keeps a statement under the 5,000 locks in one index at which the server locks
// the whole table instead. An update takes two for each row of an index that it changes.
const rowsPerStatement = 2000

// Lock implements dialect.Dialect. It may queue for a row, since the server ends any deadlock at Transport's cost.
func (d Dialect) Lock(ctx context.Context, tx *sqlx.Tx, locks []dialect.RowLock, found dialect.LockedRow) error {
	for i, lock := range locks {
		tell := func(row int, values entity.Tuple) { found(i, row, values) }
		for wanted := range slices.Chunk(lock.AllRows(), rowsPerStatement) {
			rows, err := query(ctx, tx, func(s *statement) string { return d.lockRowsSQL(s, lock, wanted) })
			if err != nil {
				return err
			}
			gone, err := dialect.ScanNumbered(rows, lock.Read, decode, wanted, tell)
			if err != nil {
				return err
			}
			for _, row := range gone {
				tell(row, nil)
			}
		}
	}
	return nil
}

// lockRowsSQL takes locks beside which the application can still read a row, and check a foreign key against it.
func (d Dialect) lockRowsSQL(s *statement, lock dialect.RowLock, wanted []int) string {
	hint := "UPDLOCK"
	if lock.Purpose == dialect.ToRefer {
		hint = "REPEATABLEREAD"
	}
	source := s.table(append(slices.Clip(lock.Where), positionColumn()), lock.Numbered(wanted))
	columns := dialect.List(lock.Read, ", ", func(_ int, c *schema.Column) string {
		return readAsSQL("t."+quote(c.Name), c)
	})
	on := dialect.List(lock.Where, " AND ", matchSQL)
	const format = "SELECT v.c%d, %s FROM %s AS t WITH (%s, ROWLOCK) JOIN %s ON %s"
	return fmt.Sprintf(format, len(lock.Where), columns, d.Table(lock.Table), hint, source, on)
}
