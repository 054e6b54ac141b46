package conformance

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/test/kit"
)

// looseTables have no constraints, so they can hold every kind of broken row.
const (
	looseTables = `
		CREATE TABLE site (id int PRIMARY KEY, name $TEXT);
		CREATE TABLE maker (id int PRIMARY KEY, name $TEXT);
		CREATE TABLE kind (id int PRIMARY KEY, name $TEXT, maker_id int);
		CREATE TABLE slot (rack int NOT NULL, pos int NOT NULL, PRIMARY KEY (rack, pos));
		CREATE TABLE device (
			id int PRIMARY KEY, site_id int, name $TEXT, kind_id int, watches_id int, rack int, pos int,
			FOREIGN KEY (rack, pos) REFERENCES slot (rack, pos)
		);
		CREATE TABLE point (id int PRIMARY KEY, device_id int NOT NULL, name $TEXT);`
	looseCatalog = `
name: test
tables:
  site:   {key: [name]}
  maker:  {key: [name]}
  slot:   {key: [rack, pos]}
  kind:   {key: [name], references: {maker_id: maker.id}}
  device: {key: [site_id, name], references: {site_id: site.id, kind_id: kind.id, watches_id: point.id}}
  point:  {key: [device_id, name], owner: device_id, references: {device_id: device.id}}
`
	soundRows = `
		INSERT INTO site VALUES (1, 'North');
		INSERT INTO maker VALUES (1, 'Acme');
		INSERT INTO kind VALUES (1, 'Pump', 1);
		INSERT INTO device (id, site_id, name, kind_id) VALUES (1, 1, 'P1', 1), (2, 1, 'P2', 1);
		INSERT INTO point VALUES (1, 1, 'flow');`
	brokenRows = `
		INSERT INTO kind VALUES (2, 'Valve', 1), (3, 'Valve', 1), (4, 'Fan', 77);
		INSERT INTO point VALUES (2, 88, 'lost');
		INSERT INTO device (id, site_id, name, kind_id, watches_id, rack) VALUES
			(3, 1, 'NoKind', 99, NULL, NULL),
			(4, 1, 'V1', 2, NULL, NULL),
			(5, 1, 'V2', 3, NULL, NULL),
			(6, 1, 'F1', 4, NULL, NULL),
			(7, 1, 'Watcher', 1, 2, NULL),
			(8, 1, 'Half', 1, NULL, 5),
			(9, 66, 'NoSite', 1, NULL, NULL);`
)

func tryExport(e *kit.Env, request api.Export) (exporter.Result, error) {
	request.NoEncrypt = true
	return e.Export(e.T.Context(), io.Discard, request)
}

func TestAnExcludedEntityStaysOutWithWhatOnlyItNeeds(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, looseCatalog, looseTables, soundRows)
		var file bytes.Buffer
		result, err := source.Export(t.Context(), &file, api.Export{
			Select:    []string{"device:*"},
			Exclude:   []string{"device:*/P1", "kind:Pump"},
			NoEncrypt: true,
		})
		kit.Check(t, err)
		kit.Equal(t, "summary", result.Summary(), "1 selected entity and 1 dependency")
		kit.Same(t, "warnings", result.Warnings, []string{
			"The bundle refers to 1 excluded entity, which the target must already have: kind “Pump”.",
		})

		target := kit.New(t, d, looseCatalog, strings.ReplaceAll(looseTables, "id int PRIMARY KEY", "id $ID"))
		kit.Has(t, kit.Blockers(target.Preview(file.Bytes(), "")), "kind “Pump”")
		target.Exec(`INSERT INTO kind (name) VALUES ('Pump')`)
		target.Import(file.Bytes(), "")
		target.Want(`SELECT d.name, k.name FROM device d JOIN kind k ON k.id = d.kind_id`, "P2|Pump")
		target.Want(`SELECT name FROM maker UNION ALL SELECT name FROM point`)
	})
}

func TestAnExclusionThatCannotBeHonouredIsRefused(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, looseCatalog, looseTables, soundRows)
	_, err := tryExport(source, api.Export{All: true, Exclude: []string{"device:P1", "kind:Pump", "slot:*"}})
	kit.Fault(t, err, fault.NotFound, "the exclusion “device:P1”", "such as “North/P1”", "table slot is empty")
	_, err = tryExport(source, api.Export{All: true, Exclude: []string{"point:*/flow"}})
	kit.Fault(t, err, fault.Usage, "point “North/P1/flow” is excluded, but is a part of device “North/P1”")
	_, err = tryExport(source, api.Export{Select: []string{"point:*"}, Exclude: []string{"device:*"}})
	kit.Fault(t, err, fault.NotFound, "all that is selected is excluded")
	_, err = tryExport(source, api.Export{All: true, Exclude: []string{"devise:*"}})
	kit.Fault(t, err, fault.Usage, `no table "devise"`)

	result, err := tryExport(source, api.Export{All: true, Exclude: []string{"point:*", "device:North/P1"}})
	kit.Check(t, err)
	kit.Equal(t, "with the part's entity excluded too", result.Summary(), "4 selected entities and 0 dependencies")
}

func TestEveryBrokenRowIsNamedWithWhatNeedsIt(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, looseCatalog, looseTables, soundRows, brokenRows)
		_, err := tryExport(source, api.Export{Select: []string{"device:*"}})
		kit.Fault(t, err, fault.Usage, "stopped by 6 problems", "exclude what needs these rows",
			"(id 3) has a reference to kind that leads to no row with id 99. Needed by “device:North/NoKind”.",
			"to site that leads to no row with id 66. Needed by “device:(no row with id 66)/NoSite”.",
			"has a value in rack while the rest of that reference is NULL. Needed by “device:North/Half”.",
			"kind “Fan” (id 4) has a reference to maker that leads to no row with id 77. Needed by “device:North/F1”.",
			"(id 2; id 3). Needed by “device:North/V1”, “device:North/V2”.",
			"(id 2) has a reference to device that leads to no row with id 88. Needed by “device:North/Watcher”.")
	})
}

func TestExcludingWhatNeedsTheBrokenRowsLetsTheRestOut(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, looseCatalog, looseTables, soundRows, brokenRows, `
		INSERT INTO site VALUES (2, 'Twin'), (3, 'Twin');
		INSERT INTO point VALUES (3, 10, 'level'), (4, 3, 'speed');
		INSERT INTO device (id, site_id, name, watches_id) VALUES
			(10, 2, 'AtTwin', NULL), (11, 1, 'WatchesTwin', 3), (12, 1, 'WatchesNoKind', 4);`)
	for want, selection := range map[string]exporter.Selection{
		"7 selected entities and 0 dependencies": {All: true},
		"3 selected entities and 3 dependencies": {Patterns: []string{"device:*"}},
		"4 selected entities and 0 dependencies": {Patterns: []string{"device:*"}, NoDependencies: true},
	} {
		found, err := source.Exporter.Gather(t.Context(), selection)
		kit.Check(t, err)
		for _, row := range found.Needing(found.Broken...) {
			selection.Exclude = append(selection.Exclude, row.Table.Name+":"+row.Key().String())
		}
		found.Zero()
		request := exporter.Request{Selection: selection, NoEncrypt: true}
		result, err := source.Exporter.Export(t.Context(), io.Discard, request)
		kit.Check(t, err)
		kit.Equal(t, fmt.Sprint("without ", selection.Exclude), result.Summary(), want)
	}
}

func TestThousandsOfBrokenRowsAreCountedBeyondTheFirstHundred(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, looseCatalog, looseTables, soundRows, `
		WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 3009)
		INSERT INTO device (id, site_id, name, kind_id) SELECT i, 1, 'D' || char(10) || i, 99 FROM n`)
	_, err := tryExport(source, api.Export{All: true})
	kit.Fault(t, err, fault.Usage, "stopped by 3,000 problems", "\nAnd 2,900 more.\n")
	kit.Equal(t, "line ends", strings.Count(err.Error(), "\n"), 102)
}
