package conformance

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/test/kit"
)

// rowsOf returns an insert of so many rows, whose values row gives.
func rowsOf(into string, count int, row func(i int) string) (inserts []string) {
	// SQL Server takes no more rows in one statement.
	const perInsert = 1000
	for first := 0; first < count; first += perInsert {
		var values []string
		for i := first; i < min(first+perInsert, count); i++ {
			values = append(values, "("+row(i)+")")
		}
		inserts = append(inserts, "INSERT INTO "+into+" VALUES "+strings.Join(values, ", "))
	}
	return inserts
}

func TestRowsAreFoundByKeysWithEveryMixOfNulls(t *testing.T) {
	t.Parallel()
	const (
		tables  = `CREATE TABLE setting (zone $TEXT, unit int, name $TEXT, amount int)`
		catalog = `{name: test, tables: {setting: {key: [zone, unit, name]}}}`
		all     = `SELECT zone, unit, name, amount FROM setting`
	)
	kit.Each(t, func(t *testing.T, d string) {
		// Each mix has more rows than are looked for one by one, but for the one that is NULL throughout.
		fill := append(rowsOf("setting", 600, func(i int) string {
			return fmt.Sprintf("%s, %s, 'n%d', %d", []string{"NULL", "'z'"}[i%2], []string{"NULL", "7"}[i/2%2], i/4, i)
		}), `INSERT INTO setting VALUES (NULL, NULL, NULL, -1)`)
		source := kit.New(t, d, catalog, append([]string{tables}, fill...)...)
		target := kit.New(t, d, catalog, tables)
		created := target.Import(source.Bundle(), "")
		first := target.Rows(all)
		source.Exec(`UPDATE setting SET amount = amount + 1000 WHERE amount % 7 <> 0`)
		updated := target.Import(source.Bundle(), "")
		target.Want(all, source.Rows(all)...)
		target.Undo(updated.ImportID)
		target.Want(all, first...)
		target.Undo(created.ImportID)
		target.Want(all)
	})
}

func TestSQLiteHasAnIndexOnlyWhileManyRowsAreFoundWithoutOne(t *testing.T) {
	t.Parallel()
	const (
		tables = `
			CREATE TABLE node (id $ID, name TEXT UNIQUE, parent_id int REFERENCES node (id));
			CREATE TABLE setting (name TEXT, amount int);`
		catalog = `{name: test, tables: {node: {key: [name]}, setting: {key: [name]}}}`
		// The triggers note which indexes there are while each row is written.
		watch = `
			CREATE TABLE seen (what TEXT PRIMARY KEY);
			CREATE VIEW made AS SELECT substr(sql, instr(sql, ' ON ') + 4) AS what FROM sqlite_schema
				WHERE type = 'index' AND name LIKE 'transport_passing%';
			CREATE TRIGGER on_update AFTER UPDATE ON setting BEGIN INSERT OR IGNORE INTO seen SELECT * FROM made; END;
			CREATE TRIGGER on_delete AFTER DELETE ON node BEGIN INSERT OR IGNORE INTO seen SELECT * FROM made; END;`
	)
	source := kit.New(t, kit.SQLite, catalog, tables)
	source.Exec(rowsOf("node", 100, func(i int) string {
		return fmt.Sprintf("%d, 'n%[1]d', nullif(%d, 0)", i+1, (i+1)/2)
	})...)
	source.Exec(rowsOf("setting", 100, func(i int) string { return fmt.Sprintf("'s%d', %[1]d", i) })...)
	target := kit.New(t, kit.SQLite, catalog, tables, watch)
	nodes := target.Import(source.Bundle("node:*"), "")
	target.Import(source.Bundle("setting:*"), "")
	schema := target.Rows(`SELECT sql FROM sqlite_schema`)

	source.Exec(`UPDATE setting SET amount = -1 WHERE amount < 5`)
	target.Import(source.Bundle("setting:*"), "")
	target.Want(`SELECT what FROM seen`)

	source.Exec(`UPDATE setting SET amount = amount + 1000`)
	_, err := target.Rehearse(source.Bundle("setting:*"), "")
	kit.Check(t, err)
	target.Import(source.Bundle("setting:*"), "")
	target.Undo(nodes.ImportID)
	target.Want(`SELECT what FROM seen`, `"setting" ("name")`, `"node" ("parent_id")`)
	target.Want(`SELECT sql FROM sqlite_schema`, schema...)
}

func TestTheDoctorNamesTheIndexThatADeleteLacks(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables, twoPoint)
		// A site is never deleted, and a unique index begins with the owner of a point.
		kit.Has(t, examine(e, e.DSN), "ok indexes", "1,000 rows: device (kind_id), sample (point_id).")

		e.Exec(rowsOf("sample", 1000, func(i int) string { return fmt.Sprint("1, ", i) })...)
		report := examine(e, e.DSN)
		kit.Has(t, report, "passed: true", "warning indexes The foreign key sample (point_id) has no index")
		_, advice, _ := strings.Cut(report, "Have a DBA run: CREATE INDEX")
		advice, _, _ = strings.Cut(advice, "\n")
		e.Exec("CREATE INDEX"+advice, `CREATE INDEX device_kind ON device (kind_id, name)`)
		kit.Has(t, examine(e, e.DSN), "ok indexes Each foreign key")
	})
}

func TestTheDoctorAsksForAnotherTypeWhereSQLiteCanUseNoIndex(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, siteCatalog, siteTables, twoPoint,
		`CREATE TABLE note (point_id TEXT REFERENCES point (id)); CREATE INDEX note_point ON note (point_id)`)
	e.Exec(rowsOf("note", 1000, func(int) string { return "1" })...)
	report := examine(e, e.DSN)
	kit.Has(t, report, "warning indexes The foreign key note (point_id) refers to numbers", "give it the type")
	kit.Lacks(t, report, "CREATE INDEX")
}

func TestARefusedRowIsNamedInABatchThatWasSentAhead(t *testing.T) {
	t.Parallel()
	const catalog = `{name: test, tables: {setting: {key: [name]}}}`
	source := kit.New(t, kit.SQLite, catalog, `CREATE TABLE setting (name int PRIMARY KEY)`)
	source.Exec(rowsOf("setting", 20_001, func(i int) string { return fmt.Sprint(i) })...)
	target := kit.New(t, kit.SQLite, catalog, `CREATE TABLE setting (name int PRIMARY KEY CHECK (name NOT IN (123)))`)
	_, err := target.Try(source.Bundle(), "")
	kit.Fault(t, err, fault.ApplyRefused, "setting “123”", "failed: name NOT IN (123)")
	target.Want(`SELECT name FROM setting`)
}

func TestNothingIsWrittenOnceATransactionIsCancelled(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", `CREATE TABLE setting (amount int)`)
		tables, err := e.DB.Inspect(t.Context())
		kit.Check(t, err)
		table := tables.Table("setting")
		batch := dialect.Batch{Table: table, Set: table.Columns, Rows: []entity.Tuple{entity.TupleOf(entity.Int(1))}}
		ctx, cancel := context.WithCancel(t.Context())
		err = e.DB.Write(ctx, func(tx *database.Tx) error {
			cancel()
			// Another writer gets the lock only once the transaction has been rolled back.
			kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error { return nil }))
			return tx.Write(t.Context(), batch)
		})
		kit.Equal(t, "the write failed", err != nil, true)
		e.Want(`SELECT amount FROM setting`)
	})
}

func TestAWideTableIsComparedByItsColumnsNamesInAnyOrderAndCase(t *testing.T) {
	t.Parallel()
	const catalog = `{name: test, tables: {wide: {key: [name]}}}`
	var forwards, backwards string
	for i := range 40 {
		forwards += fmt.Sprintf(", c%d int DEFAULT %[1]d", i)
		backwards += fmt.Sprintf(", C%d int", 39-i)
	}
	source := kit.New(t, kit.SQLite, catalog, `CREATE TABLE wide (name TEXT`+forwards+`)`,
		`INSERT INTO wide (name) VALUES ('a')`)
	target := kit.New(t, kit.SQLite, catalog, `CREATE TABLE wide (name TEXT`+backwards+`)`)
	target.Import(source.Bundle(), "")
	source.Exec(`UPDATE wide SET c30 = -30`)
	columns := target.Import(source.Bundle(), "").Entities[0].Changes[0].Columns
	kit.Equal(t, "changed columns", len(columns), 1)
	kit.Equal(t, "the change", fmt.Sprint(columns[0].Name, " ", columns[0].Before, " ", columns[0].After), "C30 30 -30")
	target.Want(`SELECT c0, c17, c30, c39 FROM wide`, "0|17|-30|39")
}

func TestAPlanWarnsOfAnEarlierMappingThatItDoesNotUse(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, `INSERT INTO site (name) VALUES ('South')`)
	data := source.Bundle()
	kit.Lacks(t, kit.Notes(target.Preview(data, "")), "--remembered-mappings")
	target.Import(data, "mappings: [{table: site, from: [North], to: [South]}]")
	for _, choices := range []string{"", "create_missing: true"} {
		warnings := target.Preview(data, choices).Warnings
		kit.Has(t, strings.Join(warnings, ""), "“North” to “South”", "--remembered-mappings")
	}
	for _, choices := range []string{
		"remembered_mappings: true",
		"mappings: [{table: site, from: [North], create: true}]",
	} {
		kit.Lacks(t, kit.Notes(target.Preview(data, choices)), "--remembered-mappings")
	}
}

func TestAPlanWarnsWhereARowThatIsMadeAgainLosesWhatItHolds(t *testing.T) {
	t.Parallel()
	const (
		tables = `
			CREATE TABLE zone (id $ID, name TEXT);
			CREATE TABLE record (id $ID, zone_id int NOT NULL REFERENCES zone (id), content TEXT);
			INSERT INTO zone VALUES (1, 'z');`
		catalog = `{name: test, tables: {zone: {key: [name]}, record: {owner: zone_id, list: id}}}`
		insert  = `INSERT INTO record (zone_id, content) VALUES `
	)
	data := kit.New(t, kit.SQLite, catalog, tables, insert+`(1, 'new'), (1, 'a'), (1, 'new too'), (1, 'b')`).Bundle()
	kept := kit.New(t, kit.SQLite, catalog, tables, insert+`(1, 'a'), (1, 'b')`).Preview(data, "")
	kit.Has(t, kit.Notes(kept), "made again")
	kit.Same(t, "the warnings", kept.Warnings, nil)
	lost := kit.New(t, kit.SQLite, catalog, tables, insert+`(1, 'a'), (1, 'ours'), (1, 'b')`).Preview(data, "")
	kit.Has(t, strings.Join(lost.Warnings, ""), "those of 1 of the rows", "record “z/2”")
}
