package conformance

import (
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

const (
	softTables = `
		CREATE TABLE device (id $ID, name $TEXT NOT NULL, note $TEXT, serial int, deleted_at $TEXT);
		CREATE TABLE point (id $ID, device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL, learnt int);
		CREATE TABLE alarm (id $ID, name $TEXT NOT NULL, point_id int REFERENCES point (id));`
	softCatalog = `
name: test
tables:
  device: {key: [name], where: {deleted_at: null}}
  point: {key: [device_id, name], owner: device_id, where: {learnt: {not: 1}}}
  alarm: {key: [name]}`
	liveP1    = `INSERT INTO device (name, note) VALUES ('P1', 'live');`
	deletedP1 = `INSERT INTO device (name, note, deleted_at) VALUES ('P1', 'old', 'then');`
)

func TestARowThatWhereHidesIsNeverExportedMatchedChangedOrDeleted(t *testing.T) {
	t.Parallel()
	twins := scenario{
		name:    "a deleted twin on both sides",
		tables:  softTables,
		catalog: softCatalog,
		source:  deletedP1 + liveP1 + `INSERT INTO point (device_id, name) VALUES (1, 'gone'), (2, 'flow')`,
		target:  deletedP1 + `INSERT INTO point (device_id, name) VALUES (1, 'flow')`,
		query:   `SELECT d.id, d.note, p.name FROM device d JOIN point p ON p.device_id = d.id`,
		want:    []string{"1|old|flow", "2|live|flow"},
	}
	selected, ignored := twins, twins
	selected.name, selected.selects = "selected by name", []string{"device:P1"}
	ignored.name = "by a column that is ignored"
	ignored.catalog = strings.Replace(softCatalog, "name: test", "name: test\nignore: [deleted_at]", 1)
	run(t, twins, selected, ignored, scenario{
		name:    "an owned row",
		tables:  softTables,
		catalog: softCatalog,
		source:  liveP1 + `INSERT INTO point (device_id, name, learnt) VALUES (1, 'flow', NULL), (1, 'theirs', 1)`,
		target:  liveP1 + `INSERT INTO point (device_id, name, learnt) VALUES (1, 'flow', 1)`,
		query:   `SELECT id, name, learnt FROM point`,
		want:    []string{"1|flow|1", "2|flow|NULL"},
	}, scenario{
		name:    "in a table without a primary key",
		tables:  `CREATE TABLE device (name $TEXT NOT NULL, note $TEXT, deleted_at $TEXT)`,
		catalog: `{name: test, tables: {device: {key: [name], where: {deleted_at: null}}}}`,
		source:  liveP1,
		target:  deletedP1 + `INSERT INTO device (name, note) VALUES ('P1', 'stale')`,
		query:   `SELECT note, deleted_at FROM device`,
		want:    []string{"old|then", "live|NULL"},
	}, scenario{
		name:    "but it holds its unique values",
		tables:  softTables + `CREATE UNIQUE INDEX one_name ON device (name)`,
		catalog: softCatalog,
		source:  liveP1,
		target:  deletedP1,
		refused: []string{"value_taken", "unique index on name", "which a `where` leaves out"},
	}, scenario{
		name:    "and a default that would hide a new row refuses it",
		tables:  `CREATE TABLE device (id $ID, name $TEXT NOT NULL, note $TEXT, state int NOT NULL DEFAULT 0)`,
		catalog: `{name: test, tables: {device: {key: [name], ignore: [state], where: {state: 1}}}}`,
		source:  `INSERT INTO device (name, state) VALUES ('P1', 1)`,
		refused: []string{"apply_refused", "device “P1” did not meet its table's `where: {state: 1}`"},
	}, scenario{
		name:   "and a starting value that would is a blocker",
		tables: softTables,
		catalog: strings.Replace(softCatalog, "where: {deleted_at: null}",
			"where: {deleted_at: null}, local: [deleted_at], on_create: {deleted_at: now}", 1),
		source:  liveP1,
		refused: []string{"value_does_not_fit", "device “P1” would not meet", "deleted_at: null"},
	})
}

func TestAHiddenRowStopsAnExportThatRefersToItAndAnUndoThatWouldDeleteItsOwner(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, softCatalog, softTables, liveP1)
		target := kit.New(t, d, softCatalog, softTables)
		id := target.Import(source.Bundle(), "").ImportID
		target.Exec(`INSERT INTO point (device_id, name, learnt) VALUES (1, 'seen', 1)`)
		p, _ := target.TryUndo(id, "")
		kit.Has(t, kit.Blockers(p), "still_referenced", "1 row in point")

		source.Exec(deletedP1, `INSERT INTO point (device_id, name) VALUES (2, 'flow')`,
			`INSERT INTO alarm (name, point_id) VALUES ('High', 1)`)
		kit.Fault(t, exportAll(source), fault.Usage, "alarm “High”", "point “P1/flow” (id 1)", "`where` leaves out")
	})
}

func TestAnOwnedRowThatOnlyTheSourcesWhereHidesIsLeftAlone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, softCatalog, softTables, liveP1,
			`INSERT INTO point (device_id, name) VALUES (1, 'flow')`)
		seesAll := strings.Replace(softCatalog, ", where: {learnt: {not: 1}}", "", 1)
		target := kit.New(t, d, seesAll, softTables, liveP1,
			`INSERT INTO point (device_id, name, learnt) VALUES (1, 'seen', 1)`)
		p := target.Import(source.Bundle(), "")
		kit.Has(t, kit.Notes(p), "`where: {learnt: {not: 1}}`")
		target.Want(`SELECT name FROM point`, "seen", "flow")

		// A bundle that covers that row would delete it, and it is no change made by hand.
		covering := target.Preview(source.Under(seesAll).Bundle(), "allow_deletes: true")
		kit.Equal(t, "blockers", kit.Blockers(covering), "")
		target.Undo(p.ImportID)
		target.Want(`SELECT name FROM point`, "seen")

		source.Exec(`INSERT INTO point (device_id, name) VALUES (1, 'seen')`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "key_collision: point “P1/seen”", "leaves alone")
	})
}

func TestTheSourcesWhereTellsTwinsApartInATableWithoutAPrimaryKey(t *testing.T) {
	t.Parallel()
	tables := strings.Replace(softTables, "point (id $ID, ", "point (", 1)
	tables = strings.Replace(tables, " REFERENCES point (id)", "", 1)
	source := kit.New(t, kit.SQLite, softCatalog, tables, liveP1)
	target := kit.New(t, kit.SQLite, strings.Replace(softCatalog, ", where: {learnt: {not: 1}}", "", 1), tables, liveP1,
		`INSERT INTO point VALUES (1, 'flow', 0), (1, 'flow', 1)`)
	target.Import(source.Bundle(), "allow_deletes: true")
	target.Want(`SELECT learnt FROM point`, "1")
}
