package database

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/pressly/goose/v3"

	"transport/internal/database/dialect"
	"transport/internal/fault"
	"transport/migrations"
)

// Migrations is one series of migrations.
type Migrations struct {
	Folder string // within the dialect's
	Table  string // records which have run
}

// Own makes Transport's own tables.
var Own = Migrations{Table: "transport_version"}

// blocks returns the SQL of each migration. The first is version 1.
func (m Migrations) blocks(d dialect.Dialect) []string {
	names, _ := fs.Glob(migrations.Files, path.Join(d.Name(), m.Folder, "*.sql")) // the pattern is sound
	var blocks []string
	for _, name := range names {
		data, _ := migrations.Files.ReadFile(name) // it was just listed
		_, block, _ := strings.Cut(string(data), "StatementBegin\n")
		block, _, _ = strings.Cut(block, "-- +goose StatementEnd")
		blocks = append(blocks, block)
	}
	return blocks
}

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
	d := dialects(0)[name]
	if d == nil {
		return "", fault.New(fault.Usage, "There is no dialect %q. Choose sqlserver, postgres or sqlite.", name)
	}
	var statements []string
	for _, m := range series {
		statements = append(statements, m.statements(d)...)
	}
	return "-- Makes or updates Transport's tables. It is safe to run again.\n" + d.Script(strings.Join(statements, "\n\n")), nil
}

// Pending returns how many migrations have not run, and refuses a database that a
// newer release has migrated.
func (tx *Tx) Pending(ctx context.Context, m Migrations) (int, error) {
	known := len(m.blocks(tx.db.dialect))
	if exists, err := tx.Has(ctx, m.Table); err != nil || !exists {
		return known, err
	}
	version, _, err := One[int](ctx, tx, "SELECT COALESCE(MAX(version_id), 0) FROM "+m.Table)
	if version > known {
		return 0, fault.New(fault.Usage, "The database was migrated by a newer Transport: %s is at version %d, and this one knows %d. Upgrade Transport here.", m.Table, version, known)
	}
	return known - version, err
}

// Has reports whether the default schema has a table.
func (tx *Tx) Has(ctx context.Context, table string) (bool, error) {
	s, err := tx.Inspect(ctx)
	return err == nil && s.Table(table) != nil && s.Table(table).Default, err
}

// Migrate runs what is pending as part of a writing transaction, so that an
// import that fails leaves no table behind.
func (tx *Tx) Migrate(ctx context.Context, m Migrations) error {
	if pending, err := tx.Pending(ctx, m); err != nil || pending == 0 {
		return err
	}
	for _, statement := range m.statements(tx.db.dialect) {
		if err := tx.do(func() error { _, err := tx.tx.ExecContext(ctx, statement); return err }); err != nil {
			return err
		}
	}
	tx.schema = nil
	return nil
}

// Pending is [Tx.Pending].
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
		name, separateLock := db.dialect.Goose()
		if !separateLock {
			return tx.Migrate(ctx, m)
		}
		folder, err := fs.Sub(migrations.Files, path.Join(db.dialect.Name(), m.Folder))
		if err != nil {
			return err
		}
		provider, err := goose.NewProvider(goose.Dialect(name), db.DB.DB, folder, goose.WithTableName(m.Table), goose.WithDisableGlobalRegistry(true))
		if err == nil {
			_, err = provider.Up(ctx)
		}
		return err
	})
}
