package conformance

import (
	"encoding/json"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

func TestDriftListsWhatWasChangedOrRemovedSinceItsImport(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, benchSite, twoWorks)
		kit.Same(t, "the drift before any import", append(target.Drifted(), target.DumpOwn()...), nil)
		target.Import(source.Bundle(), toNorth)
		source.Exec(`UPDATE kind SET note = 'new' WHERE name = 'Pump'`)
		target.Import(source.Bundle(), toNorth)
		target.Exec(`
			UPDATE device SET enabled = $TRUE, password = 'hush', touched = 'now';
			INSERT INTO device (site_id, name) VALUES (1, 'By hand');
			UPDATE site SET name = 'Southern' WHERE name = 'South'`)
		kit.Same(t, "the drift of what is not compared", target.Drifted(), nil)

		target.Exec(`
			UPDATE kind SET note = 'mine' WHERE name = 'Pump';
			UPDATE point SET pos = 9 WHERE name = 'speed';
			DELETE FROM device WHERE name = 'V1'`)
		before := append(target.Dump(), target.DumpOwn()...)
		kit.Same(t, "the drift", target.Drifted(), []string{
			"changed device North/P2 since 1", "removed device North/V1 since 1", "changed kind Pump since 2",
		})
		kit.Same(t, "the database", append(target.Dump(), target.DumpOwn()...), before)
		kit.Same(t, "selected", target.Drifted("device:*/V*", "point:North/P2/flow"),
			[]string{"changed device North/P2 since 1", "removed device North/V1 since 1"})
		kit.Same(t, "selected without drift", target.Drifted("kind:Valve"), nil)
		_, err := target.Drift(t.Context(), []string{"kind:Pmup"})
		kit.Fault(t, err, fault.NotFound, "kind:Pmup")

		overwritten := target.Import(source.Bundle(), toNorth+"on_drift: overwrite")
		kit.Same(t, "the drift once it is overwritten", target.Drifted(), nil)
		target.Undo(overwritten.ImportID)
		kit.Equal(t, "entities with drift after an undo", len(target.Drifted()), 3)
	})
}

func TestDriftFollowsRenames(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	source.Exec(`UPDATE kind SET name = 'Booster' WHERE name = 'Pump'`)
	target.Import(source.Bundle("kind:*"), "mappings: [{table: kind, from: [Booster], to: [Pump]}]")
	kit.Same(t, "after an import's rename", target.Drifted(), nil)

	target.Exec(`UPDATE site SET name = 'Upper' WHERE name = 'North'; UPDATE point SET pos = 9 WHERE name = 'speed'`)
	kit.Equal(t, "entities that a site's new name removes", len(target.Drifted()), 3)
	target.Import(source.Bundle("device:Bench/P1"), "mappings: [{table: site, from: [Bench], to: [Upper]}]")
	kit.Same(t, "once an import has mapped to it", target.Drifted(), []string{"changed device Upper/P2 since 1"})
}

func TestAnEntityThatIsRenamedByHandIsFoundByItsIdentity(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE kind (id $ID, name $TEXT NOT NULL, uuid $TEXT)`
	const catalog = `{name: test, tables: {kind: {key: [name], identity: uuid}}}`
	source := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO kind (name, uuid) VALUES ('Pump', 'u1')`)
	target := kit.New(t, kit.SQLite, catalog, tables)
	target.Import(source.Bundle(), "")
	target.Exec(`UPDATE kind SET name = 'Booster'`)
	kit.Same(t, "the drift", target.Drifted(), []string{"changed kind Booster since 1"})
	source.Exec(`UPDATE kind SET name = 'Booster'`)
	target.Import(source.Bundle(), "")
	kit.Same(t, "the drift once the source has that name", target.Drifted(), nil)
}

func TestAGrownCatalogIsNoDrift(t *testing.T) {
	t.Parallel()
	const fewer = `{name: test, ignore: [touched, note], tables: {
		site: {key: [name], mapped: true}, kind: {key: [name]}, device: {key: [site_id, name]}}}`
	source, target := pair(t, kit.SQLite, benchSite, twoWorks)
	target.Under(fewer).Import(source.Under(fewer).Bundle(), toNorth)
	target.Exec(`UPDATE kind SET note = 'x'; INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1)`)
	kit.Same(t, "the drift", target.Drifted(), nil)
}

func TestDiffGivesTheSameAnswerForDatabasesAndBundles(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, kit.SQLite, siteCatalog, siteTables, benchSite, `UPDATE device SET password = 'hush-a'`)
		target := kit.New(t, d, siteCatalog, siteTables, twoWorks)
		target.Import(source.Bundle(), toNorth)
		target.Exec(`UPDATE device SET password = 'hush-b'`)
		const benchIsNorth = "site:Bench=North"
		kit.Same(t, "after an import", target.Differences(source.Side(), target.Side(), benchIsNorth), nil)

		target.Exec(`
			UPDATE point SET pos = 9 WHERE name = 'speed';
			UPDATE device SET name = 'V2' WHERE name = 'V1';
			INSERT INTO device (site_id, name) VALUES (2, 'Theirs')`)
		want := []string{
			"different device Bench/P2", "only_in_a device Bench/V1",
			"only_in_b device North/V2", "only_in_b device South/Theirs",
		}
		for _, isBundle := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
			a, b := source.Side(), target.Side()
			if isBundle[0] {
				a = source.SideOf(source.Locked())
			}
			if isBundle[1] {
				b = target.SideOf(target.Locked())
			}
			comparison, err := target.TryDiff(a, b, benchIsNorth)
			kit.Check(t, err)
			text, err := json.Marshal(comparison)
			kit.Check(t, err)
			kit.Lacks(t, string(text), "hush")
			kit.Has(t, string(text), `{"name":"pos","before":"2","after":"9"}`)
			counts := api.ComparisonSummary{OnlyInA: 1, OnlyInB: 2, Different: 1, Same: 3}
			kit.Equal(t, "the summary", comparison.Summary, counts)
			kit.Equal(t, "the mapped rows on one side", len(comparison.Mapped), 1)
		}
		kit.Same(t, "all", target.Differences(source.Side(), target.Side(), benchIsNorth), want)
		selected := target.Differences(source.Side(), target.Side(), benchIsNorth, "device:Bench/*")
		kit.Same(t, "selected", selected, want[:3])

		_, err := target.TryDiff(source.Side(), target.Side(), "site:Bench=Nroth")
		kit.Fault(t, err, fault.Usage, "site “Nroth”")
		_, err = target.TryDiff(source.Side(), target.Side(), "site:North=Bench")
		kit.Fault(t, err, fault.Usage, "site “North”")
		_, err = target.TryDiff(source.Side(), target.Side(), "kind:Pmup")
		kit.Fault(t, err, fault.NotFound, "kind:Pmup")
	})
}

func TestDiffFindsEntitiesThroughRowsThatABundleOnlyRefersTo(t *testing.T) {
	t.Parallel()
	source, _ := pair(t, kit.SQLite, benchSite, "")
	alone := func() []byte {
		return source.BundleOf(api.Export{Select: []string{"device:*"}, NoDependencies: true, NoEncrypt: true})
	}
	before := alone()
	source.Exec(`UPDATE device SET kind_id = 2 WHERE name = 'P1'`)
	kit.Same(t, "two bundles", source.Differences(source.SideOf(before), source.SideOf(alone())),
		[]string{"different device Bench/P1"})
	kit.Same(t, "a bundle and its database", source.Differences(source.SideOf(alone()), source.Side()),
		[]string{"only_in_b kind Pump", "only_in_b kind Valve"})
}

func TestDiffComparesKeysAsADatabaseDoesAndGuessesAtNoTwins(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE site (id $ID, name $FOLDED NOT NULL);
		CREATE TABLE kind (id $ID, site_id int NOT NULL REFERENCES site (id), name $TEXT NOT NULL)`
	const catalog = `{name: test, tables: {site: {key: [name], mapped: true}, kind: {key: [site_id, name]}}}`
	const pumpKind = `INSERT INTO kind (site_id, name) VALUES (1, 'Pump')`
	kit.Each(t, func(t *testing.T, d string) {
		a := kit.New(t, d, catalog, tables, `INSERT INTO site (name) VALUES ('NORTH')`, pumpKind)
		b := kit.New(t, d, catalog, tables, north, pumpKind)
		kit.Same(t, "a database and a bundle", a.Differences(a.Side(), b.SideOf(b.Bundle())), nil)
		b.Exec(pumpKind)
		kit.Has(t, a.Differences(a.Side(), b.Side())[0], "different kind NORTH/Pump", "fits more than one row")
		kit.Has(t, a.Differences(b.Side(), a.Side())[0], "different kind North/Pump", "land on one key")
	})
}

func TestAPatternOfDiffMayHaveEitherSidesNames(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	source.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'New')`)
	target.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'Spare')`)
	for _, pattern := range []string{"device:Bench/*", "device:North/*"} {
		kit.Same(t, pattern, target.Differences(source.Side(), target.Side(), "site:Bench=North", pattern),
			[]string{"only_in_a device Bench/New", "only_in_b device North/Spare"})
		found := target.Differences(target.Side(), target.SideOf(source.Bundle()), "site:North=Bench", pattern)
		kit.Equal(t, "the differences from a bundle", len(found), 2)
	}
	_, err := target.TryDiff(source.Side(), target.Side(), "site:Bench=Nowhere")
	kit.Fault(t, err, fault.Usage, "which B does not have")
	_, err = target.TryDiff(target.Side(), target.SideOf(source.Bundle()), "site:Nowhere=Bench")
	kit.Fault(t, err, fault.Usage, "which A does not have")
}

func TestSelectingOnlyAMappedRowGivesNoSilentAllClear(t *testing.T) {
	t.Parallel()
	source, target := benchAndWorks(t, kit.SQLite)
	_, err := target.Drift(t.Context(), []string{"site:North"})
	kit.Fault(t, err, fault.Usage, "selects mapped rows")
	comparison, err := target.TryDiff(source.Side(), target.Side(), "site:Bench=North", "site:North")
	kit.Check(t, err)
	kit.Has(t, strings.Join(comparison.Notes, ""), "Only mapped rows are selected")
}

func TestDiffSaysWhatABundlesCatalogKeepsItFromComparing(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, speed int)`
	const addPump = `INSERT INTO pump (name, speed) VALUES ('P1', `
	const withLocalSpeed = `{name: test, tables: {pump: {key: [name], local: [speed]}}}`
	source := kit.New(t, kit.SQLite, withLocalSpeed, tables, addPump+`1)`)
	target := kit.New(t, kit.SQLite, `{name: test, tables: {pump: {key: [name]}}}`, tables, addPump+`2)`)
	comparison, err := target.TryDiff(target.SideOf(source.Bundle()), target.Side())
	kit.Check(t, err)
	kit.Has(t, strings.Join(comparison.Notes, ""), "is not compared: pump.speed.")
}

func TestDiffFindsRowsOfOneNumberInAnotherOrder(t *testing.T) {
	t.Parallel()
	source, target := breweries(t, kit.SQLite)
	source.Exec(`UPDATE phase SET pos = 1`)
	target.Exec(`UPDATE phase SET pos = 1`)
	kit.Same(t, "in one order", target.Differences(source.Side(), target.Side()), nil)
	target.Exec(`UPDATE phase SET id = 9 WHERE verb = 'a'`)
	kit.Same(t, "in two", target.Differences(source.Side(), target.Side()), []string{"different recipe Brew"})
}
