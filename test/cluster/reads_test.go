package cluster

import (
	"regexp"
	"strings"
	"testing"

	"transport/test/kit"
)

// fingerprintRead finds, in PostgreSQL's log, the entities that one query asks the fingerprints of.
var fingerprintRead = regexp.MustCompile(`SELECT .* FROM .*transport_fingerprint.*\n.*parameters: (.*)`)

func TestAnImportInspectsTheSchemaOnceAndReadsEachFingerprintOnce(t *testing.T) {
	t.Parallel()
	const catalog = "{name: test, tables: {kind: {key: [name]}}}"
	const tables = `CREATE TABLE kind (id $ID, name $TEXT NOT NULL, note $TEXT);`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO kind (name) VALUES ('Same'), ('Changed')`)
	postgres := kit.NewCluster(t)
	target := kit.Open(t, postgres.NewDatabase(t), "production", catalog)
	target.Exec(tables)
	target.Import(source.Bundle(), "")
	source.Exec(`UPDATE kind SET note = 'new' WHERE name = 'Changed'; INSERT INTO kind (name) VALUES ('New')`)

	// Only the command's connections are new, and so only they are logged.
	target.Exec(`ALTER ROLE transport SET log_statement = 'all'`)
	output := transport(t, "import", kit.Write(t, "second.bundle", source.Bundle()),
		"--db", target.DSN, "--catalog", kit.Write(t, "catalog.yaml", catalog), "--yes")
	kit.Has(t, output, "1 created, 1 updated")

	log := postgres.Log(t)
	kit.Equal(t, "queries of the foreign keys", strings.Count(log, "FROM pg_constraint f"), 1)
	entitiesAskedFor := 0
	for _, read := range fingerprintRead.FindAllStringSubmatch(log, -1) {
		entitiesAskedFor += len(regexp.MustCompile(`[0-9a-f]{32}`).FindAllString(read[1], -1))
	}
	kit.Equal(t, "fingerprints asked for", entitiesAskedFor, 3)
}
