package sqlserver

import (
	"context"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// SQL Server lets any statement end a transaction, so a script is fenced in three ways. It runs within
// nested transactions, of which a COMMIT ends only the innermost. After a ROLLBACK, its next write begins
// a transaction instead of being committed at once. And a temporary table, which outlives the import's
// transaction only if that was committed, tells afterwards what has happened.

// spareTransactions is how many stray COMMITs a script may have before one commits the import.
const spareTransactions = 16

const (
	witnessTable = "#transport_uncommitted"

	// runScriptSQL has parameters, and so a scope of its own, at whose end the server puts its settings back.
	runScriptSQL = "SET IMPLICIT_TRANSACTIONS ON; EXEC sp_executesql @p1; SET IMPLICIT_TRANSACTIONS OFF"

	// transactionSQL finds the import lock only in the very transaction that took it.
	transactionSQL = `SELECT @@TRANCOUNT AS depth, CASE WHEN @@TRANCOUNT = 0 THEN 'NoLock'
		ELSE APPLOCK_MODE('public', 'transport_import', 'Transaction') END AS mode`

	witnessSQL = "SELECT CASE WHEN OBJECT_ID('tempdb.." + witnessTable + "') IS NULL THEN 0 ELSE 1 END"

	// endSQL looks for the witness before and after it gives up whatever transaction is open.
	endSQL = "SET IMPLICIT_TRANSACTIONS OFF; DECLARE @before int = (" + witnessSQL + "); " +
		"IF @@TRANCOUNT > 0 ROLLBACK; SELECT 1 - @before AS rolled_back, (" + witnessSQL + ") AS is_committed"
)

// RunScript implements dialect.Scripter.
func (Dialect) RunScript(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx, script string) error {
	fence := "CREATE TABLE " + witnessTable + " (n int);" + strings.Repeat(" BEGIN TRANSACTION;", spareTransactions)
	if _, err := tx.ExecContext(ctx, fence); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, runScriptSQL, script)
	if err == nil {
		err = checkSameTransaction(ctx, tx)
	}
	if err != nil {
		return explainScript(ctx, tx, err)
	}
	_, err = tx.ExecContext(ctx, strings.Repeat("COMMIT; ", spareTransactions)+"DROP TABLE "+witnessTable)
	return err
}

func checkSameTransaction(ctx context.Context, tx *sqlx.Tx) error {
	type transaction struct {
		Depth int
		Mode  string
	}
	found, err := one[transaction](ctx, tx, transactionSQL)
	if err == nil && found != (transaction{Depth: 1 + spareTransactions, Mode: "Exclusive"}) {
		return dialect.ErrControlsTransaction
	}
	return err
}

// explainScript ends the transaction of a script that has failed, and says whether that had been committed.
func explainScript(ctx context.Context, tx *sqlx.Tx, failure error) error {
	const unbalancedTransactions = 266
	type ending struct {
		RolledBack bool `db:"rolled_back"`
		Committed  bool `db:"is_committed"`
	}
	ended, err := one[ending](ctx, tx, endSQL)
	isUnbalanced := errors.Is(failure, dialect.ErrControlsTransaction) ||
		firstErrorNumber(failure) == unbalancedTransactions
	switch {
	case err != nil:
		return errors.Join(failure, err)
	case ended.Committed:
		return dialect.ErrCommitted
	case !isUnbalanced:
		return failure
	case ended.RolledBack:
		return dialect.ErrRolledBack
	default:
		return dialect.ErrControlsTransaction
	}
}

// SavepointSQL implements dialect.Scripter.
func (Dialect) SavepointSQL() (set, rollBack string) {
	set = "SAVE TRANSACTION " + dialect.Savepoint
	// A savepoint is used up by a rollback to it.
	return set, "ROLLBACK TRANSACTION " + dialect.Savepoint + "; " + set
}

// HoldTables implements dialect.Scripter.
func (d Dialect) HoldTables(ctx context.Context, tx *sqlx.Tx, tables []*schema.Table) error {
	for _, table := range tables {
		if _, err := tx.ExecContext(ctx, "SELECT TOP 1 1 FROM "+d.Table(table)+" WITH (TABLOCK, HOLDLOCK)"); err != nil {
			return err
		}
	}
	return nil
}
