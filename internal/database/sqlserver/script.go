package sqlserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// SQL Server lets any statement end a transaction, so a script is fenced in three ways. It runs within
// nested transactions, of which a COMMIT ends only the innermost. After a ROLLBACK, its next write begins
// a transaction instead of being committed at once. And a witness, a row that outlives the import's
// transaction only if that was committed, tells afterwards what has happened.

// spareTransactions is how many stray COMMITs a script may have before one commits the import.
const spareTransactions = 16

// The witness is a part of import 0, which there never is. A temporary table would not do, since
// Babelfish neither keeps nor drops one with its transaction.
const (
	addWitnessSQL    = "INSERT INTO transport_import_part (import_id, name, data) VALUES (0, '%s', 0x00);"
	witnessRowSQL    = "transport_import_part WHERE import_id = 0 AND name = '%s'"
	removeWitnessSQL = "DELETE FROM " + witnessRowSQL
	// The table itself is gone if the import that was rolled back had made it.
	findWitnessSQL = "IF OBJECT_ID('transport_import_part') IS NULL SELECT 0 ELSE SELECT COUNT(*) FROM " + witnessRowSQL
)

const (
	// runScriptSQL has parameters, and so a scope of its own, at whose end the server puts its settings back.
	runScriptSQL = "SET IMPLICIT_TRANSACTIONS ON; EXEC sp_executesql @p1; SET IMPLICIT_TRANSACTIONS OFF"

	// transactionSQL finds the import lock only in the very transaction that took it.
	transactionSQL = `SELECT @@TRANCOUNT AS depth, CASE WHEN @@TRANCOUNT = 0 THEN 'NoLock'
		ELSE APPLOCK_MODE('public', 'transport_import', 'Transaction') END AS mode`

	endSQL = "SET IMPLICIT_TRANSACTIONS OFF; IF @@TRANCOUNT > 0 ROLLBACK"
)

// RunScript implements dialect.Scripter. Transport's own tables must exist.
func (Dialect) RunScript(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx, script string) error {
	witness := rand.Text()
	fence := fmt.Sprintf(addWitnessSQL, witness) + strings.Repeat(" BEGIN TRANSACTION;", spareTransactions)
	if _, err := tx.ExecContext(ctx, fence); err != nil {
		return err
	}
	if failure := runFenced(ctx, tx, script); failure != nil {
		committed, err := wasCommitted(ctx, tx, witness)
		if committed {
			return dialect.ErrCommitted
		}
		// If it cannot be told, no message may say that nothing was changed.
		return cmp.Or(err, failure)
	}
	_, err := tx.ExecContext(ctx, strings.Repeat("COMMIT; ", spareTransactions)+fmt.Sprintf(removeWitnessSQL, witness))
	return err
}

// runFenced runs a script, and fails unless that leaves the transaction as it found it.
func runFenced(ctx context.Context, tx *sqlx.Tx, script string) error {
	const unbalancedTransactions = 266
	_, failure := tx.ExecContext(ctx, runScriptSQL, script)
	if failure != nil && firstErrorNumber(failure) != unbalancedTransactions {
		return failure
	}
	type transaction struct {
		Depth int
		Mode  string
	}
	found, err := one[transaction](ctx, tx, transactionSQL)
	switch {
	case err != nil:
		return err
	case found.Mode != "Exclusive":
		return dialect.ErrRolledBack
	case found.Depth != 1+spareTransactions || failure != nil:
		return dialect.ErrControlsTransaction
	}
	return nil
}

// wasCommitted gives up whatever transaction is open, and reports whether the witness has outlived that.
func wasCommitted(ctx context.Context, tx *sqlx.Tx, witness string) (bool, error) {
	if _, err := tx.ExecContext(ctx, endSQL); err != nil {
		return false, err
	}
	found, err := one[bool](ctx, tx, fmt.Sprintf(findWitnessSQL, witness))
	if found {
		// A witness that stays does no harm.
		_, _ = tx.ExecContext(ctx, fmt.Sprintf(removeWitnessSQL, witness))
	}
	return found, err
}

// SavepointSQL implements dialect.Scripter.
func (Dialect) SavepointSQL() (set, rollBack string) {
	return "SAVE TRANSACTION " + dialect.Savepoint, "ROLLBACK TRANSACTION " + dialect.Savepoint
}

// HoldTables implements dialect.Scripter.
func (d Dialect) HoldTables(ctx context.Context, tx *sqlx.Tx, tables []*schema.Table) error {
	for _, table := range tables {
		hold := "SELECT TOP 1 1 FROM " + d.Table(table) + " WITH (TABLOCK, HOLDLOCK)"
		if _, err := tx.ExecContext(ctx, hold); err != nil {
			return err
		}
	}
	return nil
}
