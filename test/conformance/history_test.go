package conformance

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

// unpackedHistory returns the text of the records, in which compression could hide a secret.
func unpackedHistory(t *testing.T, e *kit.Env) string {
	t.Helper()
	var all strings.Builder
	for _, part := range e.Rows(`SELECT data FROM transport_import_part`) {
		r, err := gzip.NewReader(strings.NewReader(part))
		kit.Check(t, err)
		_, err = io.CopyN(&all, r, 1<<30)
		kit.Equal(t, "the end of a part", err, io.EOF)
	}
	return all.String()
}

// kindOf returns the kind “Pump” from a plan of the rows of [pump].
func kindOf(p *api.Plan) api.Entity { return p.Entities[1] }

func TestDriftTellsWhoChangedWhat(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north+`INSERT INTO kind (name, note) VALUES ('Pump', 'old')`)
		first := target.Import(source.Bundle(), "")
		kit.Equal(t, "drift of an entity that was never imported", kindOf(first).Drift, nil)

		source.Exec(`UPDATE kind SET note = 'b'`)
		kit.Equal(t, "drift of a change in the bundle alone", kindOf(target.Import(source.Bundle(), "")).Drift, nil)

		target.Exec(`UPDATE kind SET note = 'night fix'`)
		p, err := target.Try(source.Bundle(), "on_conflict: overwrite")
		kit.Fault(t, err, fault.PlanBlocked)
		kit.Has(t, kit.Blockers(p), "undecided_drift", "since import 2")
		drift := kindOf(p).Drift
		change := drift.Changes[0].Columns[0]
		changedHere := fmt.Sprint(drift.Words(), ": ", change.Before, " to ", change.After)
		kit.Equal(t, "what changed here", changedHere, "changed here only: b to night fix")

		source.Exec(`UPDATE kind SET note = 'c'`)
		kit.Equal(t, "changed in both", kindOf(target.Import(source.Bundle(), "on_drift: skip")).Drift.Both, true)
		target.Want(`SELECT note FROM kind`, "night fix")

		overwritten := target.Import(source.Bundle(), "entities: [{table: kind, key: [Pump], action: overwrite}]")
		target.Want(`SELECT note FROM kind`, "c")
		target.Undo(overwritten.ImportID)
		target.Want(`SELECT note FROM kind`, "night fix")
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift")
	})
}

func TestLocalIgnoredAndSecretColumnsAreNoDrift(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north)
		target.Import(source.Bundle(), "")
		target.Exec(`
			UPDATE device SET enabled = $TRUE, password = 'new', touched = 'today';
			ALTER TABLE point ADD extra int`)
		source.Exec(`UPDATE point SET pos = 7 WHERE pos = 1`)
		kit.Equal(t, "updated", target.Import(source.Bundle(), "").Summary.Update, 1)
	})
}

func TestARenameByAnImportNeitherMakesNorHidesDrift(t *testing.T) {
	t.Parallel()
	catalog := strings.Replace(siteCatalog, "key: [site_id, name]", "key: [kind_id, name]", 1)
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, catalog, siteTables, twoPoint)
		target := kit.New(t, d, catalog, siteTables, north)
		target.Import(source.Bundle(), "")
		for _, rename := range []struct{ before, after string }{{"Pump", "Motor"}, {"Motor", "Drive"}} {
			source.Exec(`UPDATE kind SET name = '` + rename.after + `'`)
			mapping := "mappings: [{table: kind, from: [" + rename.after + "], to: [" + rename.before + "]}]"
			target.Import(source.Bundle("kind:*"), mapping)
		}
		source.Exec(`UPDATE point SET pos = 7 WHERE pos = 1`)
		kit.Equal(t, "blockers", kit.Blockers(target.Preview(source.Bundle(), "")), "")
		target.Exec(`UPDATE point SET pos = 8 WHERE pos = 2`)
		kit.Equal(t, "rows changed here", len(target.Preview(source.Bundle(), "").Entities[0].Drift.Changes), 1)
	})
}

const (
	nested = `
		CREATE TABLE shelf (id $ID, name $TEXT UNIQUE, note $TEXT);
		CREATE TABLE box (id $ID, shelf_id int REFERENCES shelf (id), name $TEXT, n int);`
	nestedCatalog = "{name: test, tables: {shelf: {key: [name]}, box: {key: [shelf_id, name]}}}"
	twoShelves    = `INSERT INTO shelf (name, note) VALUES ('A', 'a'), ('B', 'b');`
	swapShelves   = `
		UPDATE shelf SET name = 'C' WHERE id = 1;
		UPDATE shelf SET name = 'A' WHERE id = 2;
		UPDATE shelf SET name = 'B' WHERE id = 1;`
	swapped = "mappings: [{table: shelf, from: [A], to: [B]}, {table: shelf, from: [B], to: [A]}]"
)

func TestRenamesAreMadeOnceAndCanBeUndone(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:    "two rows swap their names",
		tables:  nested,
		catalog: nestedCatalog,
		source:  twoShelves + swapShelves,
		target:  twoShelves,
		choices: swapped,
		query:   `SELECT * FROM shelf`,
		want:    []string{"1|B|a", "2|A|b"},
	}, scenario{
		name:    "a new row takes the old name",
		tables:  nested,
		catalog: nestedCatalog,
		source:  twoShelves,
		target:  `INSERT INTO shelf (name, note) VALUES ('A', 'b')`,
		choices: "mappings: [{table: shelf, from: [B], to: [A]}]",
		query:   `SELECT * FROM shelf`,
		want:    []string{"1|B|b", "2|A|a"},
	}, scenario{
		name:    "a new owned row takes the old name",
		source:  twoPoint,
		target:  pump + `INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 2)`,
		choices: "mappings: [{table: point, from: [North, P1, speed], to: [North, P1, flow]}]",
		query:   points,
		want:    []string{"1|P1|speed|2", "2|P1|flow|1"},
	})
}

func TestAfterNamesAreSwappedHistoryStillMeansTheSameRows(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, nestedCatalog, nested,
			twoShelves+`INSERT INTO box (shelf_id, name, n) VALUES (1, 'p', 1), (2, 'p', 2)`)
		target := kit.New(t, d, nestedCatalog, nested,
			twoShelves+`INSERT INTO box (shelf_id, name, n) VALUES (2, 'p', 2)`)
		first := target.Import(source.Bundle(), "")
		source.Exec(swapShelves)
		swap := target.Import(source.Bundle("shelf:*"), swapped)
		source.Exec(`UPDATE box SET n = n + 10`)
		kit.Equal(t, "blockers", kit.Blockers(target.Preview(source.Bundle(), "")), "")
		target.Exec(`UPDATE box SET n = 1 WHERE n = 2`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "box “A/p” was changed here")

		p, _ := target.TryUndo(first.ImportID, "")
		kit.Has(t, kit.Blockers(p), "a row that import 2 renamed after import 1")
		target.Undo(swap.ImportID)
		target.Undo(first.ImportID)
		target.Want(`SELECT id, shelf_id FROM box`, "1|2")
	})
}

func TestAnEntityThatWasRemovedHereComesBackWithANote(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	kit.Equal(t, "notes", len(target.Import(source.Bundle(), "").Notes), 0)
	target.Exec(`DELETE FROM device`)
	kit.Same(t, "notes", target.Preview(source.Bundle(), "").Notes, []string{
		"device “North/P1” was removed or renamed here after import 1, and this plan creates it again. " +
			"Skip it to keep it away.",
	})
}

func TestHistoryHidesAColumnThatIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump+`UPDATE kind SET note = 'hunter2'`, north)
	target.Import(source.Bundle(), "")
	laterCatalog := strings.Replace(siteCatalog, "kind:   {", "kind:   {secret: [note], ", 1)
	record, err := kit.Open(t, target.DSN, "test", laterCatalog).Record(t.Context(), 1, api.AllRows)
	kit.Check(t, err)
	kit.Equal(t, "the note", record.Entities[1].Changes[0].Columns[0].After.Kind, api.SecretCell)
}

func TestAnUndoIsBlockedWhereAnotherRowHasTakenAnOldID(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, twoPoint+`INSERT INTO device (site_id, name) VALUES (1, 'P2')`)
	id := target.Import(source.Bundle(), "allow_deletes: true").ImportID
	target.Exec(`INSERT INTO point (device_id, name, pos) VALUES (2, 'newer', 1)`)
	p, _ := target.TryUndo(id, "")
	kit.Has(t, kit.Blockers(p),
		"point “North/P1/flow” cannot get its old id 1 back, since point “North/P2/newer” has it now")
	_, err := target.TryUndo(id, "entities: [{table: device, key: [North, P1], action: skip}]")
	kit.Check(t, err)
}

func TestAnUndoIsBlockedByWhatCameAfter(t *testing.T) {
	t.Parallel()
	for change, want := range map[string][]string{
		`UPDATE device SET name = 'P9'`: {
			"changed_since", "device “North/P1” was renamed or removed since import 1",
		},
		`UPDATE point SET pos = 9 WHERE pos = 1`: {
			"changed_since", "device “North/P1” has changed since import 1",
		},
		`INSERT INTO sample SELECT id, 1 FROM point`: {
			"still_referenced", "in sample",
		},
		`INSERT INTO device (site_id, name, kind_id) SELECT 1, 'New', id FROM kind`: {
			"still_referenced", "kind “Pump”",
		},
	} {
		kit.Each(t, func(t *testing.T, d string) {
			source, target := pair(t, d, twoPoint, north)
			id := target.Import(source.Bundle(), "").ImportID
			target.Exec(change)
			before := target.Dump()
			p, err := target.TryUndo(id, "")
			kit.Fault(t, err, fault.PlanBlocked)
			kit.Has(t, kit.Blockers(p), want...)
			kit.Same(t, "the target", target.Dump(), before)
		})
	}
}

func TestAnUndoIsRecordedAndCanBeUndone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, "")
		imported := target.Import(source.Bundle(), "create_missing: true")
		after := target.Dump()
		undone := target.Undo(imported.ImportID)
		kit.Has(t, strings.Join(undone.Notes, "\n"),
			"site “North” was created by import 1 and stays", "keeps no secrets")
		kit.Same(t, "what stays", target.Dump(), []string{"site: 1|North"})
		target.Undo(undone.ImportID)
		kit.Same(t, "the target", target.Dump(), after)

		h, err := target.History(t.Context(), database.Search{Text: "TEST", Limit: 2, Skip: 1})
		kit.Check(t, err)
		undo := h.Imports[0]
		original := h.Imports[1]
		listed := fmt.Sprint(len(h.Imports), undo.Undoes, undo.UndoneBy, original.UndoneBy, original.Actor)
		kit.Equal(t, "history", listed, "2 1 3 0tester")

		record, err := target.Record(t.Context(), undone.ImportID, api.AllRows)
		kit.Check(t, err)
		first := record.Entities[0]
		change := fmt.Sprint(first.Action, " ", first.Key, " ", first.Rows)
		kit.Equal(t, "the undo's first change", change, "delete North/P1 3 rows deleted")

		_, err = target.TryUndo(99, "")
		kit.Fault(t, err, fault.NotFound, "no import 99")
	})
}

func TestMappingsAreRememberedForTheirSourceAndOnlyOnRequest(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, `INSERT INTO site (name) VALUES ('South')`)
		target.Import(source.Bundle(), "mappings: [{table: site, from: [North], to: [South]}]")
		status := func(choices string) string {
			return string(target.Preview(source.Bundle(), choices).Mappings[0].Status)
		}
		kit.Equal(t, "without the choice", status(""), "unresolved")
		kit.Equal(t, "with it", status("remembered_mappings: true"), "remembered")
		source.Exporter.Environment = "elsewhere"
		kit.Equal(t, "from another source", status("remembered_mappings: true"), "unresolved")
		source.Exporter.Environment = "test"
		target.Exec(`UPDATE site SET name = 'West'`)
		kit.Equal(t, "once the row is gone", status("remembered_mappings: true"), "unresolved")
	})
}
