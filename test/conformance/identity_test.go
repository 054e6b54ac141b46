package conformance

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

const (
	pumpTables = `
		CREATE TABLE site (id $ID, name $TEXT NOT NULL, uid $TEXT);
		CREATE TABLE pump (
			id $ID, site_id int NOT NULL REFERENCES site (id), name $TEXT NOT NULL, uid $TEXT, UNIQUE (site_id, name)
		);
		CREATE TABLE tag (id $ID, pump_id int NOT NULL REFERENCES pump (id), name $TEXT NOT NULL, uid $TEXT);
		INSERT INTO site (name) VALUES ('North'), ('South');`
	pumpCatalog = `
name: test
tables:
  site: {key: [name], mapped: true, identity: uid}
  pump: {key: [site_id, name], identity: uid}
  tag: {key: [pump_id, name], owner: pump_id, identity: uid}`
	pumpRows = `SELECT id, site_id, name, uid FROM pump`
)

// pumps inserts one at the first site for each word, which is a name and an identity as in "P1=a".
func pumps(words string) (script string) {
	for _, word := range strings.Fields(words) {
		name, uid, _ := strings.Cut(word, "=")
		script += fmt.Sprintf("INSERT INTO pump (site_id, name, uid) VALUES (1, '%s', '%s');", name, uid)
	}
	return script
}

func TestARowIsMatchedByItsMappingThenItsIdentityThenItsKey(t *testing.T) {
	t.Parallel()
	with := func(name, source, target, choices string, want ...string) scenario {
		return scenario{
			name: name, tables: pumpTables, catalog: pumpCatalog,
			source: pumps(source), target: pumps(target), choices: choices, query: pumpRows, want: want,
		}
	}
	refused := func(name, source, target string, words ...string) scenario {
		s := with(name, source, target, "")
		s.refused = words
		return s
	}
	part := with("a part takes the name of one that goes", "P1=a", "P1=a", "allow_deletes: true", "1|level|t")
	part.source += `INSERT INTO tag (pump_id, name, uid) VALUES (1, 'level', 't')`
	part.target += `INSERT INTO tag (pump_id, name, uid) VALUES (1, 'flow', 't'), (1, 'level', 'u')`
	part.query = `SELECT id, name, uid FROM tag`
	mapped := with("a mapped row, which keeps its name", "P1=a", "", "", "1|2|P1|a")
	mapped.source += `UPDATE site SET uid = 's' WHERE id = 1`
	mapped.target = `UPDATE site SET uid = 's' WHERE id = 2`
	mapped.selects = []string{"pump:*"}
	doubled := refused("a mapping would give two rows one", "P2=a", "P1=a P2=b", "ambiguous_key", "would get the uid")
	doubled.choices = "mappings: [{table: pump, from: [North, P2], to: [North, P2]}]"
	run(t,
		with("renamed", "New=a", "Old=a", "", "1|1|New|a"),
		with("names swapped", "P1=b P2=a", "P1=a P2=b", "", "1|1|P2|a", "2|1|P1|b"),
		with("a new row takes the old name", "New=a P1=b", "P1=a", "", "1|1|New|a", "2|1|P1|b"),
		with("one that has none here gets it", "P1=a", "P1=", "", "1|1|P1|a"),
		with("under another site it is another row", "P1=a", "P1=a",
			"mappings: [{table: site, from: [North], to: [South]}, {table: site, from: [South], to: [North]}]",
			"1|1|P1|a", "2|2|P1|a"),
		with("the user's mapping comes first", "New=a", "Old=b",
			"mappings: [{table: pump, from: [North, New], to: [North, Old]}]", "1|1|New|a"),
		with("and an undo takes back an identity that it has moved", "P1=a P2=", "P1= P2=a",
			"mappings: [{table: pump, from: [North, P2], to: [North, P2]}]", "1|1|P1|a", "2|1|P2|"),
		with("another identity is overwritten on request", "P1=a", "P1=b", "on_conflict: overwrite", "1|1|P1|a"),
		refused("but not by default", "P1=a", "P1=b", "undecided_conflict", "another uid"),
		refused("two here", "P1=a", "P1=a P2=a", "ambiguous_key", "same uid as two rows"),
		refused("two in the source", "P1=a P2=a", "", "ambiguous_key", "have the same uid"),
		refused("the new name is held", "P2=a", "P1=a P2=b", "key_collision", "by its identity"),
		part, mapped, doubled,
	)
}

func TestAnEntityWithAnIdentityIsNotCopied(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P1= P2="),
		`INSERT INTO tag (pump_id, name, uid) VALUES (1, 'flow', 't')`)
	target := kit.New(t, kit.SQLite, pumpCatalog, pumpTables)
	_, err := target.Try(source.Bundle(), "entities: [{table: pump, key: [North, P1], action: copy, as: P3}]")
	kit.Fault(t, err, fault.Usage, "has an identity")
	target.Import(source.Bundle(), "entities: [{table: pump, key: [North, P2], action: copy, as: P3}]")
}

func TestARenameByHandIsDriftAndOneInTheSourceIsNot(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, pumpCatalog, pumpTables, pumps("P1=a"))
		target := kit.New(t, d, pumpCatalog, pumpTables)
		target.Import(source.Bundle(), "")
		source.Exec(`UPDATE pump SET name = 'P2'`)
		target.Import(source.Bundle(), "")

		target.Exec(`UPDATE pump SET name = 'Ours'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
		source.Exec(`UPDATE pump SET name = 'P3'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
		target.Import(source.Bundle(), "on_drift: overwrite")
		target.Want(pumpRows, "1|1|P3|a")
	})
}

func TestALabelStandsBesideAKeyInAMessage(t *testing.T) {
	t.Parallel()
	const catalog = `{name: test, tables: {site: {key: [uid], label: name}}}`
	const tables = `CREATE TABLE site (id $ID, uid $TEXT NOT NULL, name $TEXT NOT NULL UNIQUE)`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO site (uid, name) VALUES ('3f9a', 'North')`)
	target := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO site (uid, name) VALUES ('77c0', 'North')`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "site “3f9a” (North) needs")
}

func TestAnUndoTellsANewRowFromTheOneWhoseNameItTookUnderARenamedParent(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name: "a part", tables: pumpTables, catalog: pumpCatalog,
		source: pumps("New=a") + `INSERT INTO tag (pump_id, name, uid) VALUES (1, 'level', 't'), (1, 'flow', NULL)`,
		target: pumps("Old=a") + `INSERT INTO tag (pump_id, name, uid) VALUES (1, 'flow', 't')`,
		query:  `SELECT id, name FROM tag`,
		want:   []string{"1|level", "2|flow"},
	})
}

func TestSkippingARenameAndTheNewRowThatTakesItsNameIsNoDrift(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P2=a P1="))
	target := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P1=a"))
	target.Import(source.Bundle(), "on_conflict: skip\nentities: [{table: pump, key: [North, P1], action: skip}]")
	target.Import(source.Bundle(), "")
	target.Want(pumpRows, "1|1|P2|a", "2|1|P1|")
}

func TestAnEntityIsNotHeldAgainstTheBaseOfAnotherIdentity(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P1=a"))
	target := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P1=a P2=b"))
	target.Import(source.Bundle(), "")
	target.Exec(`UPDATE pump SET name = 'Ours' WHERE uid = 'a'`)
	source.Exec(`DELETE FROM pump`, pumps("P1=b"))
	target.Import(source.Bundle(), "")
}

func TestARenameByHandIsDriftWhereANewRowTakesTheOldName(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, pumpCatalog, pumpTables, pumps("P1=a"))
	target := kit.New(t, kit.SQLite, pumpCatalog, pumpTables)
	target.Import(source.Bundle(), "")
	target.Exec(`UPDATE pump SET name = 'Ours'`)
	source.Exec(`UPDATE pump SET name = 'P2'`, pumps("P1=b"))
	p := target.Preview(source.Bundle(), "")
	kit.Has(t, kit.Blockers(p), "undecided_drift: pump “North/P2”")
	kit.Lacks(t, kit.Notes(p), "creates it again")
}

func TestAReferenceBelowARenamedRowIsRecordedUnderTheNewName(t *testing.T) {
	t.Parallel()
	skipped := scenario{
		name: "with a skipped row between",
		tables: `
			CREATE TABLE folder (id $ID, parent_id int REFERENCES folder (id), name $TEXT NOT NULL, uid $TEXT);
			CREATE TABLE host (id $ID, folder_id int REFERENCES folder (id), name $TEXT NOT NULL);
			INSERT INTO folder (parent_id, name, uid) VALUES (NULL, 'old', 'a'), (1, 'middle', 'b'), (2, 'low', 'c');`,
		catalog: `{name: test, tables: {folder: {key: [parent_id, name], identity: uid}, host: {key: [name]}}}`,
		source:  `UPDATE folder SET name = 'new' WHERE id = 1; INSERT INTO host (folder_id, name) VALUES (2, 'H')`,
		choices: "entities: [{table: folder, key: [null, new, middle], action: skip}]",
		query:   `SELECT name, folder_id FROM host`,
		want:    []string{"H|2"},
	}
	renamed := skipped
	renamed.name = "whose own rename is skipped"
	renamed.source += `; UPDATE folder SET name = 'centre' WHERE id = 2`
	renamed.choices = strings.Replace(skipped.choices, "middle", "centre", 1)
	run(t, skipped, renamed)
}

func TestARowMovesUnderANewOneThatTakesItsKey(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:    "at the top of a tree",
		tables:  `CREATE TABLE folder (id $ID, parent_id int REFERENCES folder (id), name $TEXT NOT NULL, uid $TEXT)`,
		catalog: `{name: test, tables: {folder: {key: [parent_id, name], identity: uid}}}`,
		source:  `INSERT INTO folder (parent_id, name, uid) VALUES (NULL, 'a', 'new'), (1, 'a', 'old')`,
		target:  `INSERT INTO folder (name, uid) VALUES ('a', 'old')`,
		query:   `SELECT * FROM folder`,
		want:    []string{"1|2|a|old", "2|NULL|a|new"},
	})
}
