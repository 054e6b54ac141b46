package database

import (
	"context"
	"fmt"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

const policyTable = "transport_policy"

// HasTable reports whether the default schema has a table.
func (tx *Tx) HasTable(ctx context.Context, table string) (bool, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return false, err
	}
	found := inspected.Table(table)
	return found != nil && found.InDefaultSchema, nil
}

// findsTable reports whether a query would find a table by its name alone, in whichever schema.
func (tx *Tx) findsTable(ctx context.Context, table string) (bool, error) {
	_, found, err := One[int](ctx, tx, tx.db.dialect.FindTableSQL(), table)
	return found, err
}

// HasChangeControl reports whether the migration has run that makes the tables of the policy, the requests and
// the seals. Either its version or a table of it tells, so that hiding one of the two switches nothing off.
// It does not inspect the schema, since an import asks this before the transaction in which it does so.
func (tx *Tx) HasChangeControl(ctx context.Context) (bool, error) {
	const version = 2
	if has, err := tx.findsTable(ctx, policyTable); err != nil || has {
		return has, err
	}
	if has, err := tx.findsTable(ctx, OwnMigrations.Table); err != nil || !has {
		return false, err
	}
	_, has, err := One[int](ctx, tx, "SELECT 1 FROM "+OwnMigrations.Table+" WHERE version_id = ?", version)
	return has, err
}

// RefuseTablesOfAnotherSchema refuses a login whose queries find the tables of change control outside its
// default schema.
func (tx *Tx) RefuseTablesOfAnotherSchema(ctx context.Context) error {
	if found, err := tx.findsTable(ctx, policyTable); err != nil || !found {
		return err
	}
	if isHere, err := tx.HasTable(ctx, policyTable); err != nil || isHere {
		return err
	}
	return errTablesInAnotherSchema()
}

// refuseToHidePolicy is for a default schema that lacks some of Transport's tables. Those of another schema may
// still be found by their names, and new ones would hide them, and with them their policy.
func (tx *Tx) refuseToHidePolicy(ctx context.Context) error {
	if found, err := tx.findsTable(ctx, policyTable); err != nil || !found {
		return err
	}
	if _, isSet, err := One[int](ctx, tx, "SELECT 1 FROM "+policyTable); err != nil || !isSet {
		return err
	}
	return tx.RefuseTablesOfAnotherSchema(ctx)
}

// CautionsOnOtherSchemas names each schema, but the default one, that has Transport's tables. That is no reason to
// refuse, since it may be another environment's.
func CautionsOnOtherSchemas(tables *schema.Schema) (cautions []string) {
	for _, table := range tables.Tables {
		if !table.InDefaultSchema && strings.EqualFold(table.Name, OwnMigrations.Table) {
			cautions = append(cautions, fmt.Sprintf("Transport has tables in the schema “%s”, which is not this "+
				"login's default one. They hold a policy and a history of their own. Give all logins that import "+
				"into the same tables the same default schema.", entity.Visible(table.Schema)))
		}
	}
	return cautions
}
