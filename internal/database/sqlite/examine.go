package sqlite

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// Examine implements dialect.Examiner.
func (Dialect) Examine(ctx context.Context, db *sqlx.DB, _ string) (dialect.Server, error) {
	var file struct{ Version, Journal string }
	const query = "SELECT sqlite_version() AS version, journal_mode AS journal FROM pragma_journal_mode"
	if err := db.GetContext(ctx, &file, query); err != nil {
		return dialect.Server{}, err
	}
	isolation := dialect.Pass("The file is in WAL, so an export holds no writer up.")
	if file.Journal != "wal" {
		isolation = dialect.Warn("The file is not in WAL, so an export holds the application's writers up, " +
			"and an apply its readers. `transport serve` switches it, as does PRAGMA journal_mode = WAL.")
	}
	return dialect.Server{
		Version:    dialect.Pass("SQLite " + file.Version + ", which is built in."),
		Encryption: dialect.Pass("The database is a file, so there is no link to encrypt."),
		Isolation:  isolation,
	}, nil
}

// CheckRights rewrites a number with itself, which takes the rights to the file and to its journal.
// The rollback comes before the file is touched.
func (d Dialect) CheckRights(ctx context.Context, tx *sqlx.Tx, _ dialect.Needs) ([]dialect.Finding, error) {
	var number int64
	if err := tx.GetContext(ctx, &number, "PRAGMA user_version"); err != nil {
		return nil, err
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", number))
	if kind, reason := d.Explain(err); kind == dialect.Denied {
		return []dialect.Finding{dialect.Fail("The database cannot be written: " + reason + ". " +
			"Let this user write the file, and make files in its folder.")}, nil
	}
	return nil, err
}

// Probes implements dialect.Examiner.
func (Dialect) Probes(context.Context, *sqlx.Tx) ([]dialect.Probe, error) {
	var probes []dialect.Probe
	for _, declared := range []string{
		"TEXT", "INTEGER", "REAL", "DECIMAL", "BOOLEAN", "BLOB", "UUID", "JSON", "DATE", "TIME", "TIMESTAMP",
	} {
		table := schema.Table{Name: "transport_probe"}
		column := schema.Column{Declared: declared, Type: typeOf(declared), AcceptsAnyType: true}
		probes = append(probes, dialect.NewProbe("CREATE TEMPORARY TABLE "+table.Name, table, declared, column))
	}
	return probes, nil
}

const firstColumnsSQL = `SELECT i.name FROM pragma_index_list(?) l, pragma_index_info(l.name) i
	WHERE i.seqno = 0 AND i.name IS NOT NULL`

// FirstColumnsOfIndexes implements dialect.Examiner.
func (Dialect) FirstColumnsOfIndexes(ctx context.Context, tx *sqlx.Tx, table *schema.Table) ([]string, error) {
	var names []string
	err := tx.SelectContext(ctx, &names, firstColumnsSQL, table.Name)
	return names, err
}
