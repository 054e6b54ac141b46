package conformance

import (
	"fmt"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

const skipD1 = "entities: [{table: device, key: [D1], action: skip}]"

func TestWhatTransportLeftOutlivesAnUndoAndASkip(t *testing.T) {
	for name, leave := range map[string]func(target *kit.Env, data []byte){
		"an undo": func(target *kit.Env, data []byte) { target.Undo(target.Import(data, "").ImportID) },
		"a skip":  func(target *kit.Env, data []byte) { target.Import(data, skipD1) },
		"a skip that is undone": func(target *kit.Env, data []byte) {
			target.Undo(target.Import(data, "on_conflict: skip").ImportID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := channelPair(t, d)
				data := source.Bundle()
				leave(target, data)
				kit.Equal(t, "blockers before the edit", kit.Blockers(target.Preview(data, "")), "")

				target.Exec(`UPDATE device SET note = 'night fix'`)
				for range 2 {
					p, err := target.Try(data, "")
					kit.Fault(t, err, fault.PlanBlocked)
					kit.Has(t, asJSON(t, p.Entities[0].Drift), `"before":"old","after":"night fix"`)
					// Skipping the drift does not make it go away.
					target.Import(data, "on_drift: skip")
				}
			})
		})
	}
}

func TestAnEntityMadeByHandWhereTransportLeftNoneIsDrift(t *testing.T) {
	for name, leave := range map[string]func(target *kit.Env, data []byte){
		"an undo": func(target *kit.Env, data []byte) { target.Undo(target.Import(data, "").ImportID) },
		"a skip":  func(target *kit.Env, data []byte) { target.Import(data, skipD1) },
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				data := kit.New(t, d, withChannel, channelTables, staging).Bundle()
				target := kit.New(t, d, withChannel, channelTables)
				leave(target, data)
				p := target.Preview(data, "on_drift: skip")
				kit.Equal(t, "what is still to create", fmt.Sprint(p.Summary.Create, p.Notes), "1 []")
				target.Exec(`INSERT INTO device (name, note) VALUES ('D1', 'by hand')`)
				kit.Has(t, kit.Blockers(target.Preview(data, "")), "undecided_drift")
			})
		})
	}
}

func TestASkippedEntityKeepsItsBaseWhenTheSameImportRenamesItsParent(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		const rows = twoShelves + `INSERT INTO box (shelf_id, name, n) VALUES (1, 'p', 1);`
		source := kit.New(t, d, nestedCatalog, nested, rows)
		source.Exec(`UPDATE shelf SET name = 'C' WHERE id = 1; UPDATE box SET n = 2`)
		target := kit.New(t, d, nestedCatalog, nested, rows)
		target.Import(source.Bundle(), "mappings: [{table: shelf, from: [C], to: [A]}]\n"+
			"entities: [{table: box, key: [C, p], action: skip}]")
		kit.Equal(t, "blockers", kit.Blockers(target.Preview(source.Bundle(), "")), "")
		target.Exec(`UPDATE box SET n = 9`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "box “C/p” was changed here")
	})
}

func TestAnEntityThatWasRemovedOrRenamedByHandIsSkippedAsDrift(t *testing.T) {
	const mapping = "mappings: [{table: site, from: [North], to: [South]}]\n"
	for edit, want := range map[string][]string{
		`DELETE FROM device`:            nil,
		`UPDATE device SET name = 'P9'`: {"P9"},
	} {
		kit.Each(t, func(t *testing.T, d string) {
			source, target := pair(t, d, twoPoint, `INSERT INTO site (name) VALUES ('South')`)
			data := source.Bundle()
			target.Import(data, mapping)
			target.Exec(edit)
			for range 2 {
				p := target.Import(data, mapping+"on_drift: skip")
				kit.Equal(t, "the drift", p.Entities[0].Drift.Words(), "removed or renamed here")
				target.Want(`SELECT name FROM device`, want...)
			}
			chosen := "on_drift: skip\nentities: [{table: device, key: [North, P1], action: overwrite}]"
			kit.Has(t, kit.Notes(target.Import(data, mapping+chosen)), "creates it again")
			target.Want(`SELECT name FROM device`, append(want, "P1")...)
		})
	}
}

func TestMappingARowThatWasRenamedByHandHidesNoOtherChange(t *testing.T) {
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

func TestAnOlderBundleNamesTheImportThatItTakesBack(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		source, target := channelPair(t, d)
		older := source.Bundle()
		source.Clock.Pass(time.Hour)
		source.Exec(`UPDATE device SET note = 'newer'`)
		newer := source.Under(channelCatalog("local: [address]", "")).Bundle()
		target.Import(newer, "")

		p := target.Under(channelCatalog("local: [note]", "")).Preview(older, "")
		kit.Has(t, p.Notes[0], "This bundle is older than that of import 1")
		kit.Same(t, "warnings", p.Warnings, p.Notes[:1])
		kit.Same(t, "warnings of the same bundle", target.Preview(newer, "").Warnings, nil)
		source.Clock.Pass(-2 * time.Hour)
		source.Exporter.Environment = "elsewhere"
		kit.Same(t, "warnings of another source", target.Preview(source.Bundle(), "").Warnings, nil)
		target.Undo(1)
		kit.Same(t, "warnings once it is undone", target.Preview(older, "").Warnings, nil)
	})
}

func TestOfTwoBundlesFromOneSecondTheOneImportedFirstIsOlder(t *testing.T) {
	source, target := channelPair(t, kit.SQLite)
	now := time.Now()
	source.Exporter.Now = func() time.Time { return now }
	older := source.Bundle()
	source.Exec(`UPDATE device SET note = 'newer'`)
	target.Import(older, "")
	kit.Same(t, "warnings", target.Import(source.Bundle(), "").Warnings, nil)
	kit.Has(t, kit.Notes(target.Preview(older, "")), "older than that of import 2")
}

func TestHistorySaysHowFarAnImportIsUndone(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, nestedCatalog, nested, twoShelves)
		target := kit.New(t, d, nestedCatalog, nested)
		target.Import(source.Bundle(), "")
		const skipA, skipB = "{table: shelf, key: [A], action: skip}", "{table: shelf, key: [B], action: skip}"
		for i, step := range []struct {
			undo        int64
			skips, want string
		}{
			{1, skipA + ", " + skipB, " 0"},
			{1, skipA, "partly undone 3"},
			{1, skipB, "undone 4"},
			{3, "", "partly undone 4"},
			{4, "", " 0"},
			{6, "", "partly undone 4"},
			{1, skipA, "undone 8"},
		} {
			p, err := target.TryUndo(step.undo, "entities: ["+step.skips+"]")
			kit.Equal(t, "blockers", kit.Blockers(p), "")
			kit.Check(t, err)
			page, err := target.History(t.Context(), database.Search{Skip: i + 1, Limit: 1})
			kit.Check(t, err)
			words, by := api.TakenBack(page.Imports[0])
			kit.Equal(t, fmt.Sprint("import 1 after import ", i+2), fmt.Sprint(words, " ", by), step.want)
		}
	})
}

func TestHistoryRecordsWhatWasSkippedOrKept(t *testing.T) {
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump+`INSERT INTO kind (name) VALUES ('Fan')`, "")
		target.Import(source.Bundle("device:*"), "create_missing: true")
		target.Exec(`UPDATE kind SET note = 'night fix'`)
		target.Import(source.Bundle(), "on_drift: skip\nentities: [{table: kind, key: [Fan], action: skip}]")
		record, err := target.Record(t.Context(), 2, api.AllRows)
		kit.Check(t, err)
		kit.Equal(t, "skipped", fmt.Sprint(record.Skipped), "[{kind Fan chosen} {kind Pump drift}]")
		kit.Equal(t, "the result", api.Done(record.Summary), "nothing changed, 2 skipped")

		_, err = target.TryUndo(1, "entities: [{table: kind, key: [Pump], action: skip}]")
		kit.Check(t, err)
		record, err = target.Record(t.Context(), 3, api.AllRows)
		kit.Check(t, err)
		kit.Has(t, asJSON(t, record), "site “North” was created by import 1 and stays", `"partial":true`)
	})
}
