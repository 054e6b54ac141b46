package dialect

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"transport/internal/schema"
)

// Savepoint is the name of the savepoint to which a script is rolled back.
const Savepoint = "transport_before_script"

// Scripter runs SQL that a user wrote within an import's transaction.
type Scripter interface {
	// RunScript runs any number of statements as they are written, and stops at the first that fails.
	// One that begins or ends a transaction fails with [ErrControlsTransaction] or, where the database
	// could not be kept from carrying it out, with [ErrRolledBack] or [ErrCommitted].
	RunScript(ctx context.Context, conn *sqlx.Conn, tx *sqlx.Tx, script string) error
	// SavepointSQL returns the statements that set [Savepoint], and that roll back to it.
	SavepointSQL() (set, rollBack string)
	// HoldTables keeps other writers out of tables until the transaction ends. It must follow a
	// rollback to [Savepoint], and may repeat that.
	HoldTables(ctx context.Context, tx *sqlx.Tx, tables []*schema.Table) error
}

// These are the errors of a script that does not leave the transaction alone.
var (
	// ErrControlsTransaction says that nothing of the transaction has been committed.
	ErrControlsTransaction = errors.New("the script begins or ends a transaction")
	// ErrRolledBack says that the transaction is rolled back, and that the script may have committed another.
	ErrRolledBack = errors.New("the script has rolled the transaction back")
	// ErrCommitted says that all which the transaction had written has been committed.
	ErrCommitted = errors.New("the script has committed the transaction")
)
