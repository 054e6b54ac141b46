package conformance

import (
	"cmp"
	"strings"
	"testing"

	"transport/test/kit"
)

func northTo(site string) string {
	return "mappings: [{table: site, from: [North], to: [" + site + "]}]\n"
}

const editPoints = `UPDATE point SET pos = pos + 5;`

func TestMappingARowThatWasRenamedByHandHidesNoOtherChange(t *testing.T) {
	t.Parallel()
	for rename, mapping := range map[string]string{
		`UPDATE device SET name = 'P9'`: "mappings: [{table: device, from: [North, P1], to: [North, P9]}]\n",
		`UPDATE site SET name = 'West'`: "mappings: [{table: site, from: [North], to: [West]}]\n",
	} {
		kit.Each(t, func(t *testing.T, d string) {
			source, target := pair(t, d, twoPoint, north)
			target.Import(source.Bundle(), "")
			target.Exec(rename)
			source.Exec(`UPDATE point SET pos = 7 WHERE pos = 1`)
			data := source.Bundle()
			kit.Equal(t, "blockers of the rename alone", kit.Blockers(target.Preview(data, mapping)), "")

			target.Exec(`UPDATE point SET pos = 8 WHERE pos = 2`)
			target.Import(data, mapping+"on_drift: skip")
			p := target.Preview(data, mapping)
			kit.Has(t, kit.Blockers(p), "undecided_drift", "since import 1")
			kit.Equal(t, "rows changed here", len(p.Entities[0].Drift.Changes), 1)
			target.Import(data, mapping+"on_drift: overwrite")
		})
	}
}

func TestAMappedRowThatIsRenamedByHandHidesNoChangeUnderIt(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint+`INSERT INTO device (site_id, name) VALUES (1, 'P2')`,
			`INSERT INTO site (name) VALUES ('South')`)
		data := source.Bundle()
		target.Import(data, northTo("South"))
		target.Exec(`UPDATE site SET name = 'West';
			UPDATE point SET pos = pos + 5; DELETE FROM device WHERE name = 'P2'`)
		for range 2 {
			kit.Equal(t, "skipped", target.Import(data, northTo("West")+"on_drift: skip").Summary.Skip, 2)
		}
	})
}

func TestRespellingAKeyByHandHidesNoChange(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE shelf (id $ID, name $FOLDED, note $TEXT);
		CREATE TABLE box (id $ID, shelf_id int REFERENCES shelf (id), name $TEXT, n int);`
	const rows = `INSERT INTO shelf (name) VALUES ('top'); INSERT INTO box (shelf_id, name, n) VALUES (1, 'p', 1)`
	kit.Each(t, func(t *testing.T, d string) {
		data := kit.New(t, d, nestedCatalog, tables, rows).Bundle()
		target := kit.New(t, d, nestedCatalog, tables)
		target.Import(data, "")
		target.Exec(`UPDATE shelf SET name = 'Top', note = 'night fix'; UPDATE box SET n = 2`)
		kit.Equal(t, "skipped", target.Import(data, "on_drift: skip").Summary.Skip, 2)
	})
}

func TestAKeyThatIsUsedAgainAfterARenameIsAnotherEntitys(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, nestedCatalog, nested,
			twoShelves+`INSERT INTO box (shelf_id, name, n) VALUES (1, 'p', 1)`)
		target := kit.New(t, d, nestedCatalog, nested)
		target.Import(source.Bundle(), "")
		source.Exec(`
			UPDATE shelf SET name = 'C' WHERE id = 1;
			INSERT INTO shelf (name) VALUES ('A');
			INSERT INTO box (shelf_id, name, n) VALUES (3, 'p', 5)`)
		const rename = "on_drift: skip\nmappings: [{table: shelf, from: [C], to: [A]}]"
		kit.Equal(t, "created", target.Import(source.Bundle("shelf:*", "box:A/p"), rename).Summary.Create, 2)
		target.Exec(`UPDATE box SET n = 99 WHERE n = 1`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "box “C/p” was changed here since import 1")
	})
}

func TestThatAKeyWasOnceMissingIsNoDriftOfARowThatIsRenamedToIt(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	source.Exec(`UPDATE device SET name = 'D9'`)
	target.Undo(target.Import(source.Bundle(), "").ImportID)
	target.Import(source.Bundle(), "mappings: [{table: device, from: [D9], to: [D1]}]")
	target.Want(deviceValues, "D9|staging|new")
}

func TestUndoingASwapLeavesNoBaseUnderTheWrongKey(t *testing.T) {
	t.Parallel()
	box := func(shelf string) string {
		return `INSERT INTO box (shelf_id, name, n) VALUES (` + shelf + `, 'p', 1);`
	}
	source := kit.New(t, kit.SQLite, nestedCatalog, nested, twoShelves+box("2")+swapShelves)
	target := kit.New(t, kit.SQLite, nestedCatalog, nested, twoShelves+box("1"))
	target.Undo(target.Import(source.Bundle(), swapped).ImportID)
	source.Exec(`UPDATE box SET n = 5`)
	target.Import(source.Bundle(), "")
	target.Want(`SELECT shelf_id, n FROM box`, "1|5")
}

func TestDriftUnderARowThatWasRenamedByHandOutlivesSkipsAndAnUndo(t *testing.T) {
	t.Parallel()
	for newName, mapping := range map[string]string{"West": northTo("West"), "North": ""} {
		source, target := pair(t, kit.SQLite, twoPoint, `INSERT INTO site (name) VALUES ('South')`)
		data := source.Bundle()
		target.Import(data, northTo("South"))
		target.Exec(editPoints + `UPDATE site SET name = '` + newName + `'`)
		target.Import(data, mapping+"on_drift: skip")
		target.Undo(target.Import(data, mapping+"on_drift: overwrite").ImportID)
		kit.Has(t, kit.Blockers(target.Preview(data, mapping)), "changed here since import 1")
	}
}

func TestTwoRenamesByHandInOneKeyHideNoChange(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, twoPoint, north)
	target.Import(source.Bundle(), "")
	target.Exec(editPoints + `UPDATE site SET name = 'West'; UPDATE device SET name = 'P9'`)
	const both = "mappings: [{table: site, from: [North], to: [West]}, " +
		"{table: device, from: [North, P1], to: [West, P9]}]"
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), both)), "undecided_drift")
}

func TestARowThatWasAlwaysThereIsNotTakenForARenameOfOneThatIsGone(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"North", "South"} {
		source, target := pair(t, kit.SQLite, pump, `INSERT INTO site (name) VALUES ('West'), ('`+first+`')`)
		target.Import(source.Bundle(), northTo(first))
		target.Exec(`DELETE FROM device; DELETE FROM site WHERE name <> 'West'`)
		kit.Equal(t, "created", target.Import(source.Bundle(), northTo("West")+"on_drift: skip").Summary.Create, 1)
	}
}

func TestACopyThatWasRemovedByHandIsSkippedAsDrift(t *testing.T) {
	t.Parallel()
	const asCopy = "on_drift: skip\nentities: [{table: device, key: [D1], action: copy, as: D2}]"
	source, target := channelPair(t, kit.SQLite)
	target.Import(source.Bundle(), asCopy)
	target.Exec(`DELETE FROM channel WHERE device_id = 2; DELETE FROM device WHERE name = 'D2'`)
	target.Import(source.Bundle(), asCopy)
	target.Want(`SELECT name FROM device`, "D1")
}

func TestNoImportThatLeavesAnEditUnderARowRenamedByHandHidesIt(t *testing.T) {
	t.Parallel()
	const tables = siteTables + `ALTER TABLE device ADD backup_id int REFERENCES site (id);`
	withoutPoint := strings.Replace(siteCatalog, "  point:", "  #", 1)
	localPosition := strings.Replace(siteCatalog, "owner: device_id", "owner: device_id, local: [pos]", 1)
	for name, between := range map[string]struct{ catalog, sourceEdit, choices string }{
		"a copy":          {choices: "entities: [{table: device, key: [North, P1], action: copy, as: P2}]"},
		"a local column":  {catalog: localPosition},
		"one table less":  {catalog: withoutPoint},
		"a lesser update": {catalog: withoutPoint, sourceEdit: `UPDATE device SET kind_id = NULL`},
		"a skip that waits": {
			sourceEdit: `INSERT INTO site (name) VALUES ('Far'); UPDATE device SET backup_id = 2`,
			choices:    "entities: [{table: device, key: [North, P1], action: skip}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source := kit.New(t, d, siteCatalog, tables, twoPoint)
				target := kit.New(t, d, siteCatalog, tables, north)
				data := source.Bundle()
				target.Import(data, "")
				target.Exec(editPoints + `UPDATE site SET name = 'West'`)
				source.Exec(between.sourceEdit)
				exporting := source.Under(cmp.Or(between.catalog, siteCatalog))
				target.Import(exporting.Bundle("device:*"), northTo("West")+between.choices)
				kit.Has(t, kit.Blockers(target.Preview(data, northTo("West"))), "“North/P1” was changed here since")
			})
		})
	}
}
