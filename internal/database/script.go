package database

import (
	"context"

	"transport/internal/schema"
)

// RunScript runs SQL that a user wrote, as [dialect.Scripter] describes.
func (tx *Tx) RunScript(ctx context.Context, script string) error {
	tx.hasRunScript = true
	return tx.unlessFailed(func() error { return tx.db.dialect.RunScript(ctx, tx.conn, tx.tx, script) })
}

// SetSavepoint marks the state to which [Tx.RollBackToSavepoint] returns.
func (tx *Tx) SetSavepoint(ctx context.Context) error {
	set, _ := tx.db.dialect.SavepointSQL()
	return tx.exec(ctx, set)
}

// RollBackToSavepoint takes back what was written since the last [Tx.SetSavepoint].
func (tx *Tx) RollBackToSavepoint(ctx context.Context) error {
	_, rollBack := tx.db.dialect.SavepointSQL()
	return tx.exec(ctx, rollBack)
}

// HoldTables keeps other writers out of tables until the transaction ends.
func (tx *Tx) HoldTables(ctx context.Context, tables []*schema.Table) error {
	return tx.unlessFailed(func() error { return tx.db.dialect.HoldTables(ctx, tx.tx, tables) })
}
