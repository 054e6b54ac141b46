package sqlite

import (
	"context"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// RunScript implements dialect.Scripter. SQLite asks an authorizer before it compiles a statement, so
// one that would end the transaction never runs.
func (Dialect) RunScript(ctx context.Context, conn *sqlx.Conn, tx *sqlx.Tx, script string) error {
	denied := false
	err := setAuthorizer(conn, func(action sqlite.AuthorizerActionCode, _, name, _, _ string) answer {
		isOwnSavepoint := action == sqlite.AuthSavepoint && strings.EqualFold(name, dialect.Savepoint)
		if action != sqlite.AuthTransaction && !isOwnSavepoint {
			return sqlite.AuthorizerOK
		}
		denied = true
		return sqlite.AuthorizerDeny
	})
	if err != nil {
		return err
	}
	if _, err = tx.ExecContext(ctx, script); denied {
		err = dialect.ErrControlsTransaction
	}
	return errors.Join(err, setAuthorizer(conn, nil))
}

type answer = sqlite.AuthorizerReturnCode

func setAuthorizer(conn *sqlx.Conn, authorize sqlite.AuthorizerFn) error {
	return conn.Raw(func(driverConn any) error {
		return driverConn.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(authorize)
	})
}

// SavepointSQL implements dialect.Scripter.
func (Dialect) SavepointSQL() (set, rollBack string) {
	return "SAVEPOINT " + dialect.Savepoint, "ROLLBACK TO " + dialect.Savepoint
}

// HoldTables implements dialect.Scripter. An import already holds the only write lock.
func (Dialect) HoldTables(context.Context, *sqlx.Tx, []*schema.Table) error { return nil }
