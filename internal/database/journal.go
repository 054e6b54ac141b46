package database

import (
	"context"
	"reflect"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Journal is the queries that [Tx.Select] has run, each with a hash of its rows. With it, a later transaction
// can tell whether it would read the same, at far less cost than that of working with the rows again.
type Journal struct {
	schema *schema.Schema
	reads  []journalRead
}

type journalRead struct {
	query dialect.Query
	rows  rowsHash
}

// rowsHash adds up the hashes of rows, so that their order does not count.
type rowsHash entity.MapKey

func (h *rowsHash) add(row entity.Tuple) {
	for i, half := range entity.MapKeyOf(row) {
		h[i] += half
	}
}

// BeginJournal returns a journal of what the transaction selects from now on.
func (tx *Tx) BeginJournal(ctx context.Context) (*Journal, error) {
	inspected, err := tx.Inspect(ctx)
	tx.journal = &Journal{schema: inspected}
	return tx.journal, err
}

// EndJournal keeps later queries out of the journal.
func (tx *Tx) EndJournal() { tx.journal = nil }

// Append adds the reads of a later journal.
func (j *Journal) Append(later *Journal) { j.reads = append(j.reads, later.reads...) }

// HasTablesOf reports whether the tables are as they were when a journal was begun.
func (tx *Tx) HasTablesOf(ctx context.Context, j *Journal) (bool, error) {
	inspected, err := tx.Inspect(ctx)
	return err == nil && reflect.DeepEqual(inspected, j.schema), err
}

// HasRowsOf runs a journal's queries again, and reports whether each gives the same rows. The tables must be
// the same. It may run beside the transaction's other work.
func (tx *Tx) HasRowsOf(ctx context.Context, j *Journal) (bool, error) {
	for _, read := range j.reads {
		var now rowsHash
		err := tx.selectRows(ctx, read.query, func(row entity.Tuple) error {
			now.add(row)
			return nil
		})
		if err != nil || now != read.rows {
			return false, err
		}
	}
	return true, nil
}

// selectIntoJournal is [Tx.Select] for a transaction that keeps a journal.
func (tx *Tx) selectIntoJournal(ctx context.Context, q dialect.Query, yield func(entity.Tuple) error) error {
	read := journalRead{query: q}
	err := tx.selectRows(ctx, q, func(row entity.Tuple) error {
		read.rows.add(row)
		return yield(row)
	})
	tx.journal.reads = append(tx.journal.reads, read)
	return err
}
