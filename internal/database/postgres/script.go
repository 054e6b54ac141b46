package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// handOverSQL hands the script over as a setting, since a DO block takes no parameters.
const handOverSQL = `SELECT set_config('transport.script', $1, true)`

// runScriptSQL uses EXECUTE, which refuses every statement that controls a transaction. It then puts
// back the role and the settings, on which the rest of the import relies to find tables and spell values.
const runScriptSQL = `
DO $$ DECLARE
	old_role text := current_setting('role');
	old_settings jsonb := (SELECT jsonb_object_agg(name, setting) FROM pg_catalog.pg_settings);
BEGIN
	EXECUTE current_setting('transport.script');
	PERFORM set_config('role', old_role, true) WHERE current_setting('role') <> old_role;
	PERFORM set_config(name, old_settings ->> name, true) FROM pg_catalog.pg_settings
	WHERE source = 'session' AND setting <> old_settings ->> name;
END $$`

// RunScript implements dialect.Scripter.
func (d Dialect) RunScript(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx, script string) error {
	if _, err := tx.ExecContext(ctx, handOverSQL, script); err != nil {
		return err
	}
	// The import's own settings are made again, in case the script has reset them.
	_, err := tx.ExecContext(ctx, runScriptSQL+";"+d.settingsSQL())
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok && controlsTransaction(serverErr) {
		return dialect.ErrControlsTransaction
	}
	return err
}

// controlsTransaction recognises a COMMIT or the like, in the script or in a procedure that it calls.
func controlsTransaction(serverErr *pgconn.PgError) bool {
	const invalidTransactionTermination = "2D000"
	// A server that speaks another language refuses all the same, and is quoted instead.
	return serverErr.Code == invalidTransactionTermination ||
		serverErr.Message == "EXECUTE of transaction commands is not implemented"
}

// SavepointSQL implements dialect.Scripter.
func (Dialect) SavepointSQL() (set, rollBack string) {
	return "SAVEPOINT " + dialect.Savepoint, "ROLLBACK TO " + dialect.Savepoint
}

// HoldTables implements dialect.Scripter. It waits as briefly as [Dialect.tryTables], for the same reason.
func (d Dialect) HoldTables(ctx context.Context, tx *sqlx.Tx, tables []*schema.Table) error {
	_, err := tx.ExecContext(ctx, d.lockTablesSQL(tables, "SHARE"))
	// A role that may not write a whole table may not lock it, and has to do without.
	if kind, _ := d.Explain(err); kind == dialect.Denied {
		_, err = tx.ExecContext(ctx, "ROLLBACK TO "+dialect.Savepoint)
	}
	return err
}
