package conformance

import (
	"testing"

	"transport/test/kit"
)

const (
	linkTables = `
		CREATE TABLE site (id $ID, name $TEXT);
		CREATE TABLE link (id $ID, site_id int REFERENCES site (id), name $TEXT);
		CREATE TABLE meter (id $ID, link_id int REFERENCES link (id), name $TEXT);`
	linkCatalog = `
name: test
tables:
  site: {key: [name], mapped: true}
  link: {key: [site_id, name], mapped: true}
  meter: {key: [link_id, name]}`
	benchRows = `
		INSERT INTO site (name) VALUES ('Bench');
		INSERT INTO link (site_id, name) VALUES (1, 'sim');
		INSERT INTO meter (link_id, name) VALUES (1, 'M1');`
	worksRows = `
		INSERT INTO site (name) VALUES ('Works');
		INSERT INTO link (site_id, name) VALUES (1, 'plc');`
	benchToWorks = `mappings: [
  {table: site, from: [Bench], to: [Works]}, {table: link, from: [Bench, sim], to: [Works, plc]}]`
)

// mappedPair returns a source, and a target that has imported it under other names.
func mappedPair(t *testing.T, d string) (source, target *kit.Env) {
	t.Helper()
	source = kit.New(t, d, linkCatalog, linkTables, benchRows)
	target = kit.New(t, d, linkCatalog, linkTables, worksRows)
	target.Import(source.Bundle(), benchToWorks)
	return source, target
}

func TestWhatWasUnderALapsedMappingIsNotCreatedAgainWhereDriftIsSkipped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ edit, gone string }{
		"the site is renamed": {`UPDATE site SET name = 'Plant'`, "site “Bench”"},
		"the link is renamed": {`UPDATE link SET name = 'rtu'`, "link “Bench/sim”"},
		"all is deleted":      {`DELETE FROM meter; DELETE FROM link; DELETE FROM site`, "site “Bench”"},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				source, target := mappedPair(t, d)
				target.Exec(c.edit)
				edited := target.Dump()
				const remembered = "remembered_mappings: true\n"
				for _, create := range []string{"", "create_missing: true"} {
					p := target.Import(source.Bundle(), remembered+"on_drift: skip\n"+create)
					kit.Has(t, kit.Notes(p), c.gone+" was removed or renamed here after import 1, and stays away")
					kit.Same(t, "the target", target.Dump(), edited)
				}
				p := target.Import(source.Bundle(), remembered+"create_missing: true")
				kit.Has(t, kit.Notes(p), "/sim/M1” was removed or renamed here after import 1, and this plan creates")
			})
		})
	}
}

func TestALapsedMappingIsFollowedWhateverParentsItsRowHad(t *testing.T) {
	t.Parallel()
	const (
		deleteLink = `DELETE FROM meter; DELETE FROM link;`
		renameSite = `UPDATE site SET name = 'Plant' WHERE name = 'Works';`
		toPlant    = "mappings: [{table: site, from: [Bench], to: [Plant]}]"
		linkAlone  = "mappings: [{table: link, from: [Bench, sim], to: [Works, plc]}]"
		elsewhere  = `mappings: [
  {table: site, from: [Bench], to: [Other]}, {table: link, from: [Bench, sim], to: [Works, plc]}]`
	)
	for name, c := range map[string]struct{ first, edit, then string }{
		"the site is renamed and mapped again": {benchToWorks, renameSite, toPlant},
		"and the link is deleted":              {benchToWorks, renameSite + deleteLink, toPlant},
		"the link was under another site":      {elsewhere, deleteLink, ""},
		"the site was never mapped":            {linkAlone, deleteLink, ""},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				data := kit.New(t, d, linkCatalog, linkTables, benchRows).Bundle("meter:*")
				target := kit.New(t, d, linkCatalog, linkTables, worksRows, `INSERT INTO site (name) VALUES ('Other')`)
				target.Import(data, c.first)
				target.Exec(c.edit)
				edited := target.Dump()
				p := target.Import(data, "remembered_mappings: true\ncreate_missing: true\non_drift: skip\n"+c.then)
				kit.Equal(t, "skipped", p.Summary.Skip, 1)
				kit.Same(t, "the target", target.Dump(), edited)
			})
		})
	}
}

func TestRenamingAMappedRowsParentByHandHidesNoChangeUnderIt(t *testing.T) {
	t.Parallel()
	for link, edit := range map[string]string{"plc": "", "rtu": `UPDATE link SET name = 'rtu'`} {
		t.Run(link, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				const addScale = `ALTER TABLE meter ADD scale int`
				data := kit.New(t, d, linkCatalog, linkTables, benchRows, addScale).Bundle("meter:*")
				target := kit.New(t, d, linkCatalog, linkTables, worksRows, addScale)
				target.Import(data, "mappings: [{table: link, from: [Bench, sim], to: [Works, plc]}]")
				target.Exec(`UPDATE meter SET scale = 7; UPDATE site SET name = 'Plant';` + edit)
				p := target.Preview(data, "mappings: [{table: link, from: [Bench, sim], to: [Plant, "+link+"]}]")
				kit.Has(t, kit.Blockers(p), "meter “Bench/sim/M1” was changed here since import 1")
			})
		})
	}
}

func TestTheMappingOfAParentIsRememberedThoughOnlyItsChildIsNeeded(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		data := kit.New(t, d, linkCatalog, linkTables, benchRows).Bundle("meter:*")
		target := kit.New(t, d, linkCatalog, linkTables, worksRows)
		target.Import(data, benchToWorks)
		p := target.Import(data, "remembered_mappings: true\ncreate_missing: true")
		kit.Equal(t, "unchanged", p.Summary.Unchanged, 1)
		target.Want(`SELECT name FROM link`, "plc")
	})
}

func TestARowThatIsNoLongerMappedIsNewWhileItsFormerMatchIsHere(t *testing.T) {
	t.Parallel()
	source, target := mappedPair(t, kit.SQLite)
	p := target.Import(source.Bundle(), "on_drift: skip\ncreate_missing: true")
	kit.Equal(t, "notes", kit.Notes(p), "An earlier import mapped site “Bench” to “Works”, and 1 other row likewise. "+
		"To do that again, use --remembered-mappings. "+
		"If the row is created instead, what the bundle puts under it goes to the new row.")
	target.Want(`SELECT link_id, name FROM meter`, "1|M1", "2|M1")
}

func TestANewMappedRowStaysAwayWithItsRemovedParent(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := mappedPair(t, d)
		target.Exec(`DELETE FROM meter`, `DELETE FROM link`, `DELETE FROM site`)
		source.Exec(`INSERT INTO link (site_id, name) VALUES (1, 'spare')`)
		const skipDrift = "on_drift: skip\n"
		for _, create := range []string{"", "create_missing: true"} {
			kit.Has(t, kit.Notes(target.Import(source.Bundle(), skipDrift+create)), "link “Bench/spare” is not created")
			target.Want(`SELECT name FROM site UNION SELECT name FROM link`)
		}

		const isNeeded = "site “Bench” was removed or renamed here after import 1, and something"
		const createIt = "mappings: [{table: link, from: [Bench, spare], create: true}]"
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), skipDrift+createIt)), isNeeded)
		source.Exec(`INSERT INTO meter (link_id, name) VALUES (2, 'M2')`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), skipDrift+"create_missing: true")), isNeeded)
	})
}
