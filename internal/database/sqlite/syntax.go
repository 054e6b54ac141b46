package sqlite

import (
	"fmt"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// Quote implements dialect.Syntax.
func (Dialect) Quote(name string) string { return dialect.Quote(name) }

// Table implements dialect.Syntax.
func (Dialect) Table(t *schema.Table) string { return dialect.Quote(t.Name) }

// ByteLength implements dialect.Syntax.
func (Dialect) ByteLength(expression string) string { return "length(" + expression + ")" }

// Page implements dialect.Syntax.
func (Dialect) Page(query string, skip, n int) string {
	return fmt.Sprintf("%s LIMIT %d OFFSET %d", query, n, skip)
}

// FindTableSQL implements dialect.Syntax.
func (Dialect) FindTableSQL() string {
	return "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE"
}

// ReturningID implements dialect.Syntax.
func (Dialect) ReturningID(insert string) string {
	return insert + " RETURNING id"
}

// DeleteSome implements dialect.Syntax.
func (Dialect) DeleteSome(table, condition string, n int) string {
	const format = "DELETE FROM %s WHERE rowid IN (SELECT rowid FROM %[1]s WHERE %s LIMIT %d)"
	return fmt.Sprintf(format, table, condition, n)
}

// Goose implements dialect.Syntax. The import lock is the only write lock.
func (Dialect) Goose() (string, bool) { return "sqlite3", false }

// VersionTable implements dialect.Syntax.
func (Dialect) VersionTable(name string) string {
	return `CREATE TABLE IF NOT EXISTS ` + name + ` (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version_id INTEGER NOT NULL,
    is_applied INTEGER NOT NULL,
    tstamp TIMESTAMP DEFAULT (datetime('now'))
);`
}

// Once implements dialect.Syntax, for a block that is safe to repeat.
func (Dialect) Once(table string, version int, block string) string {
	const recordVersion = "INSERT INTO %s (version_id, is_applied) SELECT %d, 1" +
		" WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE version_id = %[2]d);"
	return block + fmt.Sprintf(recordVersion, table, version)
}

// Script implements dialect.Syntax.
func (Dialect) Script(statements string) string {
	return "BEGIN IMMEDIATE;\n\n" + statements + "\n\nCOMMIT;\n"
}
