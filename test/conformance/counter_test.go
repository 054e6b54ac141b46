package conformance

import (
	"crypto/rand"
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

const (
	counterTables = `
		CREATE TABLE ids (name $TEXT NOT NULL PRIMARY KEY, last_id int);
		CREATE TABLE host (id int PRIMARY KEY, name $TEXT NOT NULL, depth int NOT NULL);
		CREATE TABLE item (id int PRIMARY KEY, host_id int NOT NULL REFERENCES host (id), name $TEXT NOT NULL);`
	counterCatalog = `
name: test
tables:
  host:
    key: [name]
    ignore: [depth]
    on_create: {depth: -1}
    new_id: {counter: ids.last_id, where: {name: host}}
  item: {list: id, owner: host_id, new_id: {counter: ids.last_id, where: {name: item}}}`
	hostWithItems  = `INSERT INTO host VALUES (1, 'A', 7); INSERT INTO item VALUES (1, 1, 'z'), (2, 1, 'a');`
	idsAndCounters = `
		SELECT name, id FROM host UNION ALL SELECT name, id FROM item UNION ALL SELECT name, last_id FROM ids`
)

func TestNewIDsStartAboveTheCounterAndTheHighestIDAndRaiseTheCounter(t *testing.T) {
	t.Parallel()
	with := func(name, target string, want ...string) scenario {
		// An undo does not lower a counter, since the application may have seen the ids.
		return scenario{
			name: name, tables: counterTables, catalog: counterCatalog, keeps: true,
			source: hostWithItems, target: target, query: idsAndCounters, want: want,
		}
	}
	shared := with("one counter for both", `INSERT INTO ids VALUES ('host', 100)`,
		"A|101", "z|102", "a|103", "host|103")
	shared.catalog = strings.Replace(counterCatalog, "{name: item}", "{name: host}", 1)
	next := with("one that holds the next id", `INSERT INTO ids VALUES ('host', 100)`,
		"A|100", "z|1", "a|2", "host|101")
	next.catalog = strings.Replace(counterCatalog, "{name: host}", "{name: host}, holds: next", 1)
	ambiguous := with("two rows", `INSERT INTO ids VALUES ('host', 1), ('hosts', 1)`)
	ambiguous.catalog = strings.Replace(counterCatalog, "{name: host}", `{name: "host*"}`, 1)
	ambiguous.refused = []string{"apply_refused", "ids.last_id", "more than one row"}
	starting := with("with the starting value of an ignored column", "", "-1")
	starting.query = `SELECT depth FROM host`
	run(t,
		next,
		with("the counter is ahead", `INSERT INTO ids VALUES ('host', 100), ('item', 200), ('other', 5)`,
			"A|101", "z|201", "a|202", "host|101", "item|202", "other|5"),
		with("the counter is behind, or has no row",
			`INSERT INTO ids VALUES ('host', 3); INSERT INTO host VALUES (50, 'B', 0)`,
			"B|50", "A|51", "z|1", "a|2", "host|51"),
		shared, ambiguous, starting,
	)
}

func TestACounterInATableOfTheCatalogMustNotTravel(t *testing.T) {
	t.Parallel()
	const counters = `INSERT INTO ids VALUES ('host', 1), ('item', 2), ('other', 3);`
	with := func(name, words string) scenario {
		return scenario{
			name: name, tables: counterTables, keeps: true,
			catalog: counterCatalog + "\n  ids: {key: [name], " + words + "}",
			source:  hostWithItems + counters,
			target:  `INSERT INTO ids VALUES ('host', 100), ('item', 200)`,
			query:   `SELECT name, last_id FROM ids`,
			want:    []string{"host|101", "item|202", "other|3"},
		}
	}
	created := with("local, and new here", "local: [last_id]")
	created.target = `INSERT INTO ids VALUES ('item', 200)`
	created.refused = []string{"value_does_not_fit", "ids “host” is new here", "counter for `new_id`"}
	deleted := scenario{
		name: "local, and gone from the source",
		tables: `
			CREATE TABLE site (id $ID, name $TEXT NOT NULL);
			CREATE TABLE setting (site_id int NOT NULL REFERENCES site (id), name $TEXT NOT NULL, number int);
			CREATE TABLE host (id int PRIMARY KEY, name $TEXT NOT NULL);
			INSERT INTO site (name) VALUES ('North');`,
		catalog: `
name: test
tables:
  site: {key: [name]}
  setting: {key: [site_id, name], owner: site_id, local: [number]}
  host: {key: [name], new_id: {counter: setting.number, where: {name: last_host}}}`,
		target:  `INSERT INTO setting VALUES (1, 'last_host', 500)`,
		choices: "allow_deletes: true",
		refused: []string{"still_referenced", "setting “North/last_host” would be deleted", "counter for `new_id`"},
	}
	run(t, with("hidden", "where: {name: {not: [host, item]}}"), with("local", "local: [last_id]"), created, deleted)

	e := kit.New(t, kit.SQLite, with("", "where: {name: {not: host}}").catalog, counterTables)
	kit.Fault(t, exportAll(e), fault.Usage, "1 problem", "The counter ids.last_id is in a table of the catalog")
	e.Exec(`ALTER TABLE ids RENAME COLUMN name TO table_name`, counters)
	e.Exec(`INSERT INTO host VALUES (1, 'A', 7)`)
	text := draft(e, "host", "ids")
	kit.Has(t, text, "counter: ids.last_id", "local: [last_id]")
	wantNoFindings(e, text)
}

func TestAnImportWaitsForIDsThatTheApplicationIsTaking(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, counterCatalog, counterTables, hostWithItems)
	target := kit.New(t, kit.Postgres, counterCatalog, counterTables, `INSERT INTO ids VALUES ('host', 100)`)
	application, err := target.DB.BeginTx(t.Context(), nil)
	kit.Check(t, err)
	_, err = application.ExecContext(t.Context(), `UPDATE ids SET last_id = 110`)
	kit.Check(t, err)

	done := make(chan error)
	data := source.Bundle()
	go func() {
		_, err := target.Try(data, "")
		done <- err
	}()
	kit.Eventually(t, "the import tries to lock the counter", func() bool {
		return len(target.Rows(`SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
			AND pid <> pg_backend_pid() AND (query LIKE '%"ids"%FOR %' OR query LIKE 'ROLLBACK TO%')`)) > 0
	})
	kit.Check(t, application.Commit())
	kit.Check(t, <-done)
	target.Want(`SELECT h.id, i.last_id FROM host h, ids i`, "111|111")
}

func TestTheDoctorAsksForTheRightsToACounter(t *testing.T) {
	t.Parallel()
	target := kit.New(t, kit.Postgres, counterCatalog, counterTables)
	role := "r" + strings.ToLower(rand.Text()[:8])
	target.Exec(`CREATE ROLE ` + role + ` LOGIN`)
	limited := strings.Replace(target.DSN, "//transport@", "//"+role+"@", 1)
	kit.Has(t, examine(target, limited), "ON TABLE host, ids, item TO")
}
