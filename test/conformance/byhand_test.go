package conformance

import (
	"fmt"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

const skipD1 = "entities: [{table: device, key: [D1], action: skip}]"

func TestWhatTransportLeftOutlivesAnUndoAndASkip(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(target *kit.Env, data []byte){
		"an undo": func(target *kit.Env, data []byte) { target.Undo(target.Import(data, "").ImportID) },
		"a skip":  func(target *kit.Env, data []byte) { target.Import(data, skipD1) },
		"a copy": func(target *kit.Env, data []byte) {
			target.Import(data, "entities: [{table: device, key: [D1], action: copy, as: D2}]")
		},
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
	t.Parallel()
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
	t.Parallel()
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
	t.Parallel()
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

func TestWhatAnUndoOfRelease1LeftIsABase(t *testing.T) {
	t.Parallel()
	source, target := channelPair(t, kit.SQLite)
	target.Undo(target.Import(source.Bundle(), "").ImportID)
	// Release 1 wrote neither of these.
	target.Exec(`DELETE FROM transport_fingerprint;
		UPDATE transport_import SET summary = json_remove(summary, '$.partial')`)
	kit.Equal(t, "blockers before the edit", kit.Blockers(target.Preview(source.Bundle(), "")), "")
	target.Exec(`UPDATE device SET note = 'night fix'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "changed here since import 2")
}

func TestAnEntityHasABaseFromAnImportInWhichItCountedAsMapped(t *testing.T) {
	t.Parallel()
	for name, rows := range map[string]string{"created": "", "matched": production} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source := kit.New(t, d, withChannel, channelTables, staging)
				target := kit.New(t, d, withChannel, channelTables, rows)
				target.Import(source.Under(channelCatalog("mapped: true", "")).Bundle(), "create_missing: true")
				kit.Equal(t, "blockers before the edit", kit.Blockers(target.Preview(source.Bundle(), "")), "")
				target.Exec(`UPDATE device SET address = 'night fix'`)
				kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "changed here since import 1")
			})
		})
	}
}

func TestAMappedRowThatWasRenamedByHandIsNotCreatedAgainWhereDriftIsSkipped(t *testing.T) {
	t.Parallel()
	const create, skipDrift = "create_missing: true\n", "on_drift: skip"
	for name, rows := range map[string]string{"created": "", "matched": north} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := pair(t, d, pump, rows)
				target.Import(source.Bundle(), create)
				target.Exec(`UPDATE site SET name = 'West'`)
				kit.Has(t, kit.Notes(target.Import(source.Bundle(), create+skipDrift)),
					"site “North” was removed or renamed here after import 1, and stays away")
				target.Want(`SELECT name FROM site`, "West")

				source.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'P2')`)
				kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), create+skipDrift)),
					"unresolved_mapping: site “North” was removed or renamed here after import 1")
				notes := kit.Notes(target.Import(source.Bundle(), create))
				kit.Has(t, notes, "site “North” was removed", "creates it again")
				target.Want(`SELECT name FROM site`, "West", "North")
			})
		})
	}
}

func TestSkippingDriftIsEnoughToKeepARemovedMappedRowAway(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, "")
		target.Import(source.Bundle(), "create_missing: true")
		target.Exec(`DELETE FROM device`, `DELETE FROM site`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "site “North” has no match here")
		notes := kit.Notes(target.Import(source.Bundle(), "on_drift: skip"))
		kit.Has(t, notes, "site “North” was removed", "stays away")
		target.Want(`SELECT name FROM site UNION SELECT name FROM device`)

		source.Exec(`INSERT INTO site (name) VALUES ('South')`)
		blockers := kit.Blockers(target.Preview(source.Bundle(), "on_drift: skip"))
		kit.Has(t, blockers, "site “South” has no match here")
		kit.Lacks(t, blockers, "North")
	})
}
