package conformance

import (
	"bytes"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

const (
	benchSite = `
		INSERT INTO site (name) VALUES ('Bench');
		INSERT INTO kind (name) VALUES ('Pump'), ('Valve');
		INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P1', 1), (1, 'P2', 1), (1, 'V1', 2);
		INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1), (2, 'flow', 1), (2, 'speed', 2)`
	twoWorks = `INSERT INTO site (name) VALUES ('North'), ('South')`
	retireP2 = `DELETE FROM point WHERE device_id = 2; DELETE FROM device WHERE name = 'P2'`

	toNorth = "mappings: [{table: site, from: [Bench], to: [North]}]\n"
	toSouth = "mappings: [{table: site, from: [Bench], to: [South]}]\n"
	prune   = "prune: true\nallow_deletes: true\n"

	deviceNames = `SELECT s.name, d.name FROM device d JOIN site s ON s.id = d.site_id`
)

// benchAndWorks returns a source whose devices have gone to the target's site North, as import 1.
func benchAndWorks(t *testing.T, d string) (source, target *kit.Env) {
	t.Helper()
	source, target = pair(t, d, benchSite, twoWorks)
	source.Exporter.Environment = "staging"
	target.Import(source.Bundle(), toNorth)
	return source, target
}

func siteWithDevices(source *kit.Env, exclude ...string) []byte {
	return source.BundleOf(api.Export{
		Select: []string{"site:Bench"}, With: []string{"device"}, Exclude: exclude, NoEncrypt: true,
	})
}

func TestARetiredEntityGoesWithConsentAndComesBackWithItsID(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := benchAndWorks(t, d)
		source.Exec(retireP2)
		target.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'Spare'), (2, 'Theirs')`)
		data := siteWithDevices(source)
		kit.Same(t, "without prune", kit.Actions(target.Preview(data, toNorth)), nil)

		p := target.Preview(data, toNorth+"prune: true")
		kit.Same(t, "the plan", kit.Actions(p), []string{"delete device North/P2", "blocked device North/Spare"})
		kit.Has(t, kit.Blockers(p), "deletes_need_consent: The plan deletes 3 rows",
			"undecided_drift: device “North/Spare” is not in the bundle, but no import is known to have created it.")
		removal := *p.Entities[len(p.Entities)-2].Removal
		kit.Equal(t, "the removal", removal, api.Removal{
			CreatedBy: 1, Source: "staging", ByDefault: true,
			Reason: "The bundle lacks it: import 1 from staging created it, and it is unchanged here.",
		})

		before := target.Dump()
		p = target.Import(data, toNorth+prune+"on_drift: skip")
		target.Want(deviceNames, "North|P1", "North|V1", "North|Spare", "South|Theirs")
		kit.Same(t, "the drift after a prune", target.Drifted(), nil)
		target.Undo(p.ImportID)
		kit.Same(t, "the target after an undo", target.Dump(), before)
		kit.Same(t, "the drift after an undo", target.Drifted(), nil)

		// It is still the source's to remove.
		target.Import(data, toNorth+prune+"entities: [{table: device, key: [North, Spare], action: overwrite}]")
		target.Want(deviceNames, "North|P1", "North|V1", "South|Theirs")
	})
}

func TestAPruneWorksWhereHistoryHasItsTablesAndNoImport(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, pump+`INSERT INTO kind (name) VALUES ('Spare')`)
	kit.Check(t, target.DB.Migrate(t.Context(), database.OwnMigrations))
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), prune)), "no import is known to have created it")
	target.Import(source.Bundle(), prune+"on_drift: overwrite")
	target.Want(`SELECT name FROM kind`, "Pump")
}

func TestARemovalWaitsUnlessItIsItsSourcesAlone(t *testing.T) {
	t.Parallel()
	asAnotherSource := func(source *kit.Env) []byte {
		return source.BundleOf(api.Export{All: true, NoEncrypt: true, Environment: "lab"})
	}
	const addP3 = `INSERT INTO device (site_id, name) VALUES (1, 'P3')`
	for name, c := range map[string]struct {
		prepare      func(source, target *kit.Env)
		entity, want string
	}{
		"changed by hand": {
			func(_, target *kit.Env) { target.Exec(`UPDATE point SET pos = 9 WHERE name = 'speed'`) },
			"North/P2", "import 1 from staging created it, and it was changed here since import 1",
		},
		"created by another source": {
			func(source, target *kit.Env) {
				source.Exec(addP3)
				target.Import(asAnotherSource(source), toNorth)
			},
			"North/P3", "import 2 from lab created it, and this bundle is from staging",
		},
		"changed by another source": {
			func(source, target *kit.Env) {
				source.Exec(`UPDATE point SET pos = 9 WHERE name = 'speed'`)
				target.Import(asAnotherSource(source), toNorth)
			},
			"North/P2", "import 1 from staging created it, and import 2 from lab changed it",
		},
		"changed by hand, and found so by another source": {
			func(_, target *kit.Env) {
				target.Exec(`UPDATE point SET pos = 9 WHERE name = 'speed'`)
				target.Import(asAnotherSource(target), "")
			},
			"North/P2", "import 1 from staging created it, and import 2 from lab found another version of it here",
		},
		"from another site of the source": {
			func(source, target *kit.Env) {
				source.Exec(`INSERT INTO site (name) VALUES ('Lab')`)
				source.Exec(`INSERT INTO device (site_id, name) VALUES (2, 'P3')`)
				target.Import(source.Bundle("device:Lab/*"), "mappings: [{table: site, from: [Lab], to: [North]}]")
			},
			"North/P3",
			"import 2 from staging created it, and mapped site “Lab” to site “North”, which this import does not",
		},
		"a copy": {
			func(source, target *kit.Env) {
				const asCopy = "entities: [{table: device, key: [Bench, P1], action: copy, as: P9}]"
				target.Import(source.Bundle(), toNorth+asCopy)
			},
			"North/P9", "import 2 from staging created it as a copy",
		},
		"at a second site": {
			func(source, target *kit.Env) { target.Import(source.Bundle(), toSouth) },
			"South/P1", "import 2 from staging created it, and nothing in this bundle is mapped to site “South”",
		},
		"here before an import overwrote it": {
			func(source, target *kit.Env) {
				source.Exec(`INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P3', 1)`)
				target.Exec(addP3)
				target.Import(source.Bundle(), toNorth)
			},
			"North/P3", "no import is known to have created it",
		},
		"made again by hand after an undo": {
			func(source, target *kit.Env) {
				source.Exec(addP3)
				target.Undo(target.Import(source.Bundle(), toNorth).ImportID)
				target.Exec(addP3)
			},
			"North/P3", "no import is known to have created it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := benchAndWorks(t, kit.SQLite)
			c.prepare(source, target)
			source.Exec(retireP2, `DELETE FROM device WHERE name = 'P3'`)
			data, isThere := source.Bundle("device:*"), strings.Replace(c.entity, "/", "|", 1)
			for _, choices := range []string{"", "on_conflict: overwrite"} {
				p, err := target.Try(data, toNorth+prune+choices)
				kit.Fault(t, err, fault.PlanBlocked)
				kit.Has(t, kit.Blockers(p), "device “"+c.entity+"” is not in the bundle, but "+c.want+".")
			}
			target.Import(data, toNorth+prune+"on_drift: skip")
			kit.Has(t, strings.Join(target.Rows(deviceNames), " "), isThere)
			target.Import(data, toNorth+prune+"on_drift: overwrite")
			target.Want(deviceNames, "North|P1", "North|V1")
		})
	}
}

func TestAnExclusionHoldsUnderTheMappingsOfEarlierImports(t *testing.T) {
	t.Parallel()
	for _, site := range []string{"South", "North"} {
		source, target := benchAndWorks(t, kit.SQLite)
		source.Exec(`INSERT INTO site (name) VALUES ('Lab')`)
		source.Exec(`INSERT INTO device (site_id, name) VALUES (2, 'L1'), (2, 'M1')`)
		target.Import(source.Bundle("device:Lab/*"), "mappings: [{table: site, from: [Lab], to: ["+site+"]}]")
		source.Exec(retireP2, `DELETE FROM device WHERE name = 'M1'`)
		export := api.Export{Select: []string{"device:*"}, Exclude: []string{"device:Lab/L*"}, NoEncrypt: true}
		target.Import(source.BundleOf(export), toNorth+prune+"on_drift: overwrite")
		target.Want(deviceNames, "North|P1", "North|V1", site+"|L1")
	}
}

func TestAWrongMappingDoesNotEmptyASiteThatAnImportCreated(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	source.Exec(`INSERT INTO site (name) VALUES ('Lab'); INSERT INTO device (site_id, name) VALUES (2, 'L1')`)
	target.Import(source.Bundle("device:Lab/*"), "create_missing: true")
	p := target.Preview(siteWithDevices(source), prune+"mappings: [{table: site, from: [Bench], to: [Lab]}]")
	kit.Has(t, kit.Blockers(p), "device “Lab/L1” is not in the bundle, but import 2 from staging created it, "+
		"and mapped site “Lab” to site “Lab”, which this import does not.")

	source.Exec(`DELETE FROM device WHERE name = 'L1'`)
	p = target.Preview(source.Bundle(), prune+toNorth)
	kit.Same(t, "the plan under the right mapping", kit.Actions(p), []string{"delete device Lab/L1"})
}

func TestAMistypedKeyIsRefusedInAPruningImportToo(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	// Nothing is removed from the devices, since this one waits for a mapping.
	source.Exec(retireP2, `INSERT INTO site (name) VALUES ('Lab'); INSERT INTO device (site_id, name) VALUES (2, 'L1')`)
	try := func(choice string) (*api.Plan, error) {
		const skipL1 = "{table: device, key: [Lab, L1], action: skip}"
		return target.Try(source.Bundle("device:*", "kind:*"), toNorth+prune+"entities: ["+skipL1+", "+choice+"]")
	}
	for _, choice := range []string{
		"{table: kind, key: [Pumpe], action: skip}",
		"{table: device, key: [North, P-2], action: skip}",
		"{table: device, key: [Bench, P-1], action: merge}",
	} {
		_, err := try(choice)
		kit.Fault(t, err, fault.Usage, "which the bundle does not have and this import would not remove")
	}
	p, err := try("{table: device, key: [North, P2], action: skip}, {table: kind, key: [Old], action: overwrite}")
	kit.Check(t, err)
	kit.Has(t, strings.Join(p.Notes, ""), "The choice about kind “Old” is not used")
}

func TestARemovalSaysWhatAnUndoCouldNotBringBack(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, pin $TEXT)`
	const catalog = `{name: test, tables: {pump: {key: [name], secret: [pin]}}}`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO pump (name) VALUES ('P1'), ('P2'), ('P3')`)
	target := kit.New(t, kit.SQLite, catalog, tables)
	target.Import(source.Bundle(), "")
	source.Exec(`DELETE FROM pump WHERE name <> 'P1'`)
	kit.Same(t, "the notes", target.Preview(source.Bundle(), prune).Notes, []string{})

	target.Exec(`INSERT INTO pump (name) VALUES ('P2'); UPDATE pump SET pin = 'hush' WHERE name = 'P3'`)
	p := target.Preview(source.Bundle(), prune)
	kit.Same(t, "the plan", kit.Actions(p), []string{"blocked pump P2", "blocked pump P2", "delete pump P3"})
	kit.Has(t, kit.Blockers(p), "another row here has the same key")
	kit.Has(t, strings.Join(p.Notes, ""), "pump “P3” is removed with its secrets")
}

func TestTheRemovalOfAnEntityThatWasRenamedByHandEndsItsDrift(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, uid $TEXT)`
	const catalog = `{name: test, tables: {pump: {key: [name], identity: uid}}}`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO pump (name, uid) VALUES ('P1', 'a'), ('P2', 'b')`)
	target := kit.New(t, kit.SQLite, catalog, tables)
	target.Import(source.Bundle(), "")
	source.Exec(`DELETE FROM pump WHERE name = 'P2'`)
	target.Exec(`UPDATE pump SET name = 'Q' WHERE name = 'P2'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), prune)),
		"pump “Q” is not in the bundle, but import 1 left it under another key.")
	p := target.Import(source.Bundle(), prune+"on_drift: overwrite")
	kit.Same(t, "the drift after the prune", target.Drifted(), nil)
	target.Undo(p.ImportID)
	kit.Same(t, "the drift after its undo", target.Drifted(), []string{"changed pump Q since 1"})
}

func TestASelectionIsRunHereThroughTheMappings(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := benchAndWorks(t, d)
		target.Import(source.Bundle(), toSouth)
		target.Exec(`
			INSERT INTO site (name) VALUES ('Bench');
			INSERT INTO device (site_id, name) VALUES (3, 'P2')`)
		source.Exec(retireP2, `DELETE FROM device WHERE name = 'V1'; DELETE FROM kind WHERE name = 'Valve'`,
			`INSERT INTO device (site_id, name) VALUES (1, 'V2')`)
		removals := func(export api.Export) (names []string) {
			export.NoEncrypt = true
			for _, e := range target.Preview(source.BundleOf(export), toNorth+prune).Entities {
				if e.Removal != nil {
					names = append(names, e.Key.String())
				}
			}
			return names
		}
		ofBench := []string{"device:Bench/*"}
		for _, c := range []struct {
			export api.Export
			want   string
		}{
			{api.Export{Select: ofBench}, "North/P2 North/V1"},
			{api.Export{Select: ofBench, NoDependencies: true}, "North/P2 North/V1"},
			{api.Export{Select: []string{"device:B*/P*"}}, "North/P2"},
			{api.Export{Select: ofBench, Exclude: []string{"device:Bench/V*"}}, "North/P2"},
			{api.Export{Select: ofBench, Exclude: []string{"device:Bench/P1"}}, "North/P2 North/V1"},
			{api.Export{Select: []string{"device:Bench/P1"}}, ""},
			{api.Export{Select: []string{"point:Bench/*/flow"}}, "North/P2"},
			{api.Export{Select: []string{"site:Bench"}, With: []string{"device"}}, "North/P2 North/V1"},
			{api.Export{Select: []string{"kind:Pump"}, With: []string{"device"}}, "North/P2 South/P1 South/P2"},
			{api.Export{All: true}, "Bench/P2 North/P2 North/V1 South/P1 South/P2 South/V1 Valve"},
		} {
			kit.Equal(t, "the removals", strings.Join(removals(c.export), " "), c.want)
		}
	})
}

func TestARemovalIsBlockedByWhatRefersToItAndCanBeSkippedAlone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := benchAndWorks(t, d)
		source.Exec(retireP2, `DELETE FROM device WHERE name = 'V1'; DELETE FROM kind WHERE name = 'Valve'`)
		target.Exec(`INSERT INTO sample SELECT id, 7 FROM point WHERE name = 'speed'`)
		data := source.Bundle()
		p, _ := target.Try(data, toNorth+prune)
		kit.Has(t, kit.Blockers(p), "still_referenced: point “North/P2/speed” cannot be deleted")
		_, err := target.Try(data, toNorth+prune+"entities: [{table: device, key: [North, P22], action: skip}]")
		kit.Fault(t, err, fault.Usage, "device “North/P22”", "would not remove")
		target.Import(data, toNorth+prune+"entities: [{table: device, key: [North, P2], action: skip}]")
		target.Want(deviceNames, "North|P1", "North|P2")
		target.Want(`SELECT name FROM kind`, "Pump")
		target.Want(`SELECT name FROM site`, "North", "South")
	})
}

func TestNothingIsRemovedThatEitherWhereLeavesOut(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE kind (id $ID, name $TEXT NOT NULL, note $LONG, touched $TEXT)`
	catalog := func(where string) string {
		return `{name: test, ignore: [touched], tables: {kind: {key: [name], where: ` + where + `}}}`
	}
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, catalog(`{touched: null}`), tables, `INSERT INTO kind (name) VALUES ('Pump')`)
		target := kit.New(t, d, catalog(`{note: null}`), tables, `
			INSERT INTO kind (name, note, touched)
			VALUES ('Gone', NULL, NULL), ('Hidden there', NULL, 'x'), ('Hidden here', 'x', NULL)`)
		target.Import(source.Bundle(), prune+"on_drift: overwrite")
		target.Want(`SELECT name FROM kind`, "Pump", "Hidden there", "Hidden here")

		lacking := kit.New(t, d, `{name: test, tables: {kind: {key: [name]}}}`,
			`CREATE TABLE kind (id $ID, name $TEXT NOT NULL, note $LONG)`)
		_, err := lacking.Try(source.Bundle(), prune)
		kit.Fault(t, err, fault.Usage, "cannot prune", "kind.touched")
	})
}

func TestAPruneIsRefusedWhereTheSelectionSaysTooLittle(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	source.Exec(retireP2, `
		INSERT INTO site (name) VALUES ('Lab');
		INSERT INTO device (site_id, name) VALUES (2, 'L1')`)

	content := source.SideOf(source.Bundle("device:Bench/*")).Content
	content.Selection = nil
	var unrecorded bytes.Buffer
	_, err := bundle.Write(&unrecorded, content, bundle.Lock{})
	kit.Check(t, err)
	_, err = target.Try(unrecorded.Bytes(), toNorth+prune)
	kit.Fault(t, err, fault.Usage, "does not record its selection")

	const bothToNorth = `
mappings:
  - {table: site, from: [Bench], to: [North]}
  - {table: site, from: [Lab], to: [North]}
`
	p, err := target.Try(source.Bundle("device:Bench/*", "device:Lab/L1"), bothToNorth+prune)
	kit.Fault(t, err, fault.PlanBlocked)
	kit.Has(t, kit.Blockers(p), "cannot_prune: ", "site “Bench” and site “Lab” are one row here", "device “North/P2”")
	target.Import(source.Bundle("device:*"), bothToNorth+prune)
	target.Want(deviceNames, "North|P1", "North|V1", "North|L1")
}

func TestNothingIsRemovedFromATableOneOfWhoseEntitiesHasNoOneMatch(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	target.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'V1')`)
	const skipV1 = "on_drift: overwrite\nentities: [{table: device, key: [Bench, V1], action: skip}]"
	p := target.Import(source.Bundle(), toNorth+prune+skipV1)
	kit.Has(t, strings.Join(p.Warnings, " "), "Nothing is removed from device", "device “Bench/V1”")
	target.Want(deviceNames, "North|P1", "North|P2", "North|V1", "North|V1")
}

func TestARenamedEntityAndACopysOriginalAreNoRemovals(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	source.Exec(`UPDATE kind SET name = 'Booster' WHERE name = 'Pump'; UPDATE kind SET note = 'x' WHERE name = 'Valve'`)
	target.Import(source.Bundle("kind:*"), prune+`
mappings: [{table: kind, from: [Booster], to: [Pump]}]
entities: [{table: kind, key: [Valve], action: copy, as: Valve 2}]`)
	target.Want(`SELECT id, name FROM kind`, "1|Booster", "2|Valve", "3|Valve 2")

	// History follows the rename to the import that created it.
	source.Exec(`DELETE FROM point; DELETE FROM device WHERE kind_id = 1; DELETE FROM kind WHERE name = 'Booster'`)
	p := target.Preview(source.Bundle(), toNorth+prune+"on_conflict: skip")
	kit.Has(t, strings.Join(kit.Actions(p), ", "), "delete kind Booster", "skip kind Valve 2")
}

func TestWhatIsRemovedOnBothSidesIsNoDriftAfterAPrune(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := benchAndWorks(t, d)
		target.Import(source.Bundle(), toSouth)
		source.Exec(retireP2)
		target.Exec(`DELETE FROM device WHERE name <> 'P1'`)
		p := target.Import(siteWithDevices(source), toNorth+prune+"on_drift: skip")
		kit.Has(t, kit.Notes(p), "device “North/P2” is neither here nor in the bundle")
		kit.Same(t, "the drift", target.Drifted(), []string{
			"removed device North/V1 since 1", "removed device South/P2 since 2", "removed device South/V1 since 2",
		})
	})
}

func TestAPruneThatUntanglesSwappedNamesCanBeUndone(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE folder (id $ID, parent_id int REFERENCES folder (id), name $TEXT NOT NULL, uid $TEXT)`
	const catalog = `{name: test, tables: {folder: {key: [parent_id, name], identity: uid}}}`
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, catalog, tables,
			`INSERT INTO folder (parent_id, name, uid) VALUES (NULL, 'c', 'u1'), (NULL, 'd', NULL), (2, 'c', 'u2')`)
		target := kit.New(t, d, catalog, tables)
		target.Import(source.Bundle(), "")
		target.Exec(`UPDATE folder SET name = CASE name WHEN 'c' THEN 'd' ELSE 'c' END WHERE parent_id IS NULL`)
		before := target.Dump()
		target.Undo(target.Import(source.Bundle(), prune+"on_drift: overwrite").ImportID)
		kit.Same(t, "the target after an undo", target.Dump(), before)
	})
}
