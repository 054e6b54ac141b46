package database

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/pressly/goose/v3"

	"transport/internal/database/dialect"
	"transport/migrations"
)

// Migrations is one series of migrations.
type Migrations struct {
	// Folder is where the files lie, within the dialect's folder.
	Folder string
	// Table records which of the migrations have run.
	Table string
}

// OwnMigrations is the series that makes Transport's own tables.
var OwnMigrations = Migrations{Table: "transport_version"}

// blocks returns the SQL of each migration. The first is version 1.
func (m Migrations) blocks(d dialect.Dialect) []string {
	names, _ := fs.Glob(migrations.Files, path.Join(d.Name(), m.Folder, "*.sql")) // Only a bad pattern fails.
	var blocks []string
	for _, name := range names {
		data, _ := migrations.Files.ReadFile(name) // An embedded file that was listed can be read.
		_, block, _ := strings.Cut(string(data), "StatementBegin\n")
		block, _, _ = strings.Cut(block, "-- +goose StatementEnd")
		blocks = append(blocks, block)
	}
	return blocks
}

// statements returns SQL that makes the version table, and runs each migration that it does not record.
func (m Migrations) statements(d dialect.Dialect) []string {
	statements := []string{d.VersionTable(m.Table), d.Once(m.Table, 0, "")}
	for i, block := range m.blocks(d) {
		statements = append(statements, d.Once(m.Table, i+1, block))
	}
	return statements
}

// Script returns SQL that brings a database of the named dialect up to date,
// whatever state it is in.
func Script(name string, series ...Migrations) (string, error) {
	d := dialectsByName(dialect.Limits{})[name]
	if d == nil {
		return "", errUnknownDialect(name)
	}
	var statements []string
	for _, m := range series {
		statements = append(statements, m.statements(d)...)
	}
	const heading = "-- Makes or updates Transport's tables. It is safe to run again.\n"
	return heading + d.Script(strings.Join(statements, "\n\n")), nil
}

// Pending returns how many migrations have not run, and refuses a database that a
// newer release has migrated.
func (tx *Tx) Pending(ctx context.Context, m Migrations) (int, error) {
	known := len(m.blocks(tx.db.dialect))
	exists, err := tx.HasTable(ctx, m.Table)
	if err == nil && !exists && m == OwnMigrations {
		err = tx.refuseToHidePolicy(ctx)
	}
	if err != nil || !exists {
		return known, err
	}
	version, _, err := One[int](ctx, tx, "SELECT COALESCE(MAX(version_id), 0) FROM "+m.Table)
	if version > known {
		return 0, errMigratedByNewerRelease(m.Table, version, known)
	}
	return known - version, err
}

// refuseToHidePolicy is for a default schema without Transport's tables. Those of another schema may still be found
// by their names, and new ones would hide them, and with them their policy.
func (tx *Tx) refuseToHidePolicy(ctx context.Context) error {
	if found, err := tx.findsTable(ctx, policyTable); err != nil || !found {
		return err
	}
	_, isSet, err := One[int](ctx, tx, "SELECT 1 FROM "+policyTable)
	if !isSet {
		return err
	}
	// If the table is in the default schema, only the table of versions is gone, and a migration can say so.
	if isHere, err := tx.HasTable(ctx, policyTable); err != nil || isHere {
		return err
	}
	return errTablesInAnotherSchema()
}

const policyTable = "transport_policy"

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

// HasTable reports whether the default schema has a table.
func (tx *Tx) HasTable(ctx context.Context, table string) (bool, error) {
	inspected, err := tx.Inspect(ctx)
	if err != nil {
		return false, err
	}
	found := inspected.Table(table)
	return found != nil && found.InDefaultSchema, nil
}

// Migrate runs what is pending as part of a writing transaction, so that an
// import that fails leaves no table behind.
func (tx *Tx) Migrate(ctx context.Context, m Migrations) error {
	if pending, err := tx.Pending(ctx, m); err != nil || pending == 0 {
		return err
	}
	for _, statement := range m.statements(tx.db.dialect) {
		if err := tx.exec(ctx, statement); err != nil {
			return err
		}
	}
	tx.schema = nil // The tables have changed, so they must be inspected again.
	return nil
}

// Pending calls [Tx.Pending] in a transaction of its own.
func (db *DB) Pending(ctx context.Context, m Migrations) (pending int, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		pending, err = tx.Pending(ctx, m)
		return err
	})
	return pending, err
}

// Migrate runs what is pending. Nodes that start together take turns.
func (db *DB) Migrate(ctx context.Context, m Migrations) error {
	if pending, err := db.Pending(ctx, m); err != nil || pending == 0 {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		gooseDialect, separateLock := db.dialect.Goose()
		if !separateLock {
			return tx.Migrate(ctx, m)
		}
		// The transaction only holds the import lock, while goose migrates on another connection.
		return db.runGoose(ctx, goose.Dialect(gooseDialect), m)
	})
}

func (db *DB) runGoose(ctx context.Context, gooseDialect goose.Dialect, m Migrations) error {
	folder, err := fs.Sub(migrations.Files, path.Join(db.dialect.Name(), m.Folder))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(gooseDialect, db.DB.DB, folder,
		goose.WithTableName(m.Table),
		goose.WithDisableGlobalRegistry(true),
	)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
