package dialect

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Purpose is what an import is going to do with a row.
type Purpose int

// The purposes, from the one that needs the weakest lock.
const (
	ToRefer Purpose = iota
	ToUpdate
	ToDelete
)

// RowLock asks for the weakest lock that serves a purpose, on some rows of one table.
type RowLock struct {
	Table   *schema.Table
	Purpose Purpose
	// Set has the columns that an update writes.
	Set []*schema.Column
	// Rows has, for each row, a value for each of Where.
	Where []*schema.Column
	Rows  []entity.Tuple
	// Read has the columns to tell of.
	Read []*schema.Column
}

// LockedRow is told what a row holds once it is locked, which is nil if the row is gone.
// The row is named by its positions in the list of locks and in that lock's rows.
type LockedRow func(lock, row int, values entity.Tuple)

// ErrRowsInUse is a failure to get row locks in time.
var ErrRowsInUse = errors.New("the application is using the rows")

// DeadlockWatcher is a dialect whose server may end a deadlock at the application's cost.
type DeadlockWatcher interface {
	// Session returns the server's number for a transaction's session.
	Session(ctx context.Context, tx *sqlx.Tx) (int, error)
	// GiveWay runs that session's writes, and ends them with ErrRowsInUse if they get into a deadlock.
	GiveWay(ctx context.Context, db *sqlx.DB, session int, writes func() error) error
}

// AllRows returns the position of each of the lock's rows.
func (l RowLock) AllRows() []int {
	positions := make([]int, len(l.Rows))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// Numbered returns the rows at some positions, each followed by its position.
func (l RowLock) Numbered(positions []int) []entity.Tuple {
	rows := make([]entity.Tuple, len(positions))
	for i, at := range positions {
		rows[i] = slices.Clip(l.Rows[at]).AppendInt(int64(at))
	}
	return rows
}

// ScanNumbered reads a result in which each row's position comes before its columns.
// It returns those of the wanted positions, which must be in order, that the result lacks.
func ScanNumbered(
	rows *sql.Rows, columns []*schema.Column, decode Decoder, wanted []int, yield func(at int, values entity.Tuple),
) (missing []int, err error) {
	position := &schema.Column{Type: entity.TypeInteger}
	seen := make([]bool, len(wanted))
	q := Query{Columns: append([]*schema.Column{position}, columns...)}
	err = Scan(rows, q, decode, func(row entity.Tuple) error {
		number, values := row.Cut()
		at := int(number.Int())
		i, _ := slices.BinarySearch(wanted, at)
		seen[i] = true
		yield(at, values)
		return nil
	})
	for i, at := range wanted {
		if !seen[i] {
			missing = append(missing, at)
		}
	}
	return missing, err
}
