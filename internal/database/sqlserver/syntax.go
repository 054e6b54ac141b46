package sqlserver

import (
	"fmt"
	"strings"

	"transport/internal/schema"
)

// Quote implements dialect.Syntax.
func (Dialect) Quote(name string) string { return quote(name) }

func quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

// Table implements dialect.Syntax.
func (Dialect) Table(t *schema.Table) string {
	if isTemporary := t.Schema == ""; isTemporary {
		return quote(t.Name)
	}
	return quote(t.Schema) + "." + quote(t.Name)
}

// ByteLength implements dialect.Syntax.
func (Dialect) ByteLength(expression string) string { return "DATALENGTH(" + expression + ")" }

// Page implements dialect.Syntax.
func (Dialect) Page(query string, skip, n int) string {
	return fmt.Sprintf("%s OFFSET %d ROWS FETCH NEXT %d ROWS ONLY", query, skip, n)
}

// FindTableSQL implements dialect.Syntax.
func (Dialect) FindTableSQL() string {
	return "SELECT 1 WHERE OBJECT_ID(?, N'U') IS NOT NULL"
}

// ReturningID implements dialect.Syntax.
func (Dialect) ReturningID(insert string) string {
	return insert + "; SELECT CAST(SCOPE_IDENTITY() AS bigint)"
}

// DeleteSome implements dialect.Syntax.
func (Dialect) DeleteSome(table, condition string, n int) string {
	return fmt.Sprintf("DELETE TOP (%d) FROM %s WHERE %s", n, table, condition)
}

// Goose implements dialect.Syntax.
func (Dialect) Goose() (string, bool) { return "mssql", true }

// VersionTable implements dialect.Syntax.
func (Dialect) VersionTable(name string) string {
	return `IF OBJECT_ID(N'` + name + `', N'U') IS NULL CREATE TABLE ` + name + ` (
    id int NOT NULL IDENTITY(1, 1) PRIMARY KEY,
    version_id bigint NOT NULL,
    is_applied bit NOT NULL,
    tstamp datetime NULL DEFAULT CURRENT_TIMESTAMP
);`
}

// Once runs the block through EXEC, so that it is compiled only if it is to run.
func (Dialect) Once(table string, version int, block string) string {
	block += fmt.Sprintf("INSERT INTO %s (version_id, is_applied) VALUES (%d, 1);", table, version)
	escaped := strings.ReplaceAll(block, "'", "''")
	const format = "IF NOT EXISTS (SELECT 1 FROM %s WHERE version_id = %d) EXEC (N'\n%s');"
	return fmt.Sprintf(format, table, version, escaped)
}

// Script implements dialect.Syntax.
func (Dialect) Script(statements string) string {
	return "SET XACT_ABORT ON;\nBEGIN TRANSACTION;\n\n" + statements + "\n\nCOMMIT;\n"
}
