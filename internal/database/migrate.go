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
	version, err := tx.version(ctx, m)
	if version > known {
		return 0, errMigratedByNewerRelease(m.Table, version, known)
	}
	if err == nil && version < known && m == OwnMigrations {
		err = tx.refuseToHidePolicy(ctx)
	}
	return known - version, err
}

// version returns the newest migration that has run, or 0.
func (tx *Tx) version(ctx context.Context, m Migrations) (int, error) {
	if exists, err := tx.HasTable(ctx, m.Table); err != nil || !exists {
		return 0, err
	}
	version, _, err := One[int](ctx, tx, "SELECT COALESCE(MAX(version_id), 0) FROM "+m.Table)
	return version, err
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
