package conformance

import (
	"testing"

	"transport/internal/api"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/test/kit"
)

// In these rows P1 is at North, and each of W1 and W2 watches a point of the device before it.
const watchingRows = `
	INSERT INTO site VALUES (1, 'North'), (2, 'South');
	INSERT INTO maker VALUES (1, 'Acme');
	INSERT INTO kind VALUES (1, 'Pump', 1);
	INSERT INTO device (id, site_id, name, kind_id, watches_id) VALUES
		(1, 1, 'P1', 1, NULL), (2, 2, 'W1', NULL, 1), (3, 2, 'W2', NULL, 2), (4, 2, 'P2', 1, NULL);
	INSERT INTO point VALUES (1, 1, 'flow'), (2, 2, 'state');`

// gathered lists the entities of a selection, each with why it is there.
func gathered(e *kit.Env, selection exporter.Selection) []string {
	e.T.Helper()
	found, err := e.Exporter.Gather(e.T.Context(), selection)
	kit.Check(e.T, err)
	defer found.Zero()
	kit.Check(e.T, found.Refusal())
	var lines []string
	for _, entity := range found.Entities {
		line := entity.Key().String()
		if referrer, refers := found.Referrers[entity.Row]; refers && !referrer.AlsoNamed {
			line += " with " + referrer.To.Key().String()
		}
		if !entity.Selected {
			line += " needed"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestWithSelectsWhatRefersToTheSelectionUntilNoMoreIsFound(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, looseCatalog, looseTables, watchingRows)
		// P2 refers only to dependencies, which are not selected.
		got := gathered(e, exporter.Selection{Patterns: []string{"site:North"}, With: []string{"DEVICE", "kind"}})
		kit.Same(t, "entities", got, []string{
			"North/P1 with North", "South/W1 with North/P1", "South/W2 with South/W1",
			"Pump needed", "Acme needed", "North", "South needed",
		})
	})
}

func TestWithFollowsSeveralTablesInAnyOrder(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, looseCatalog, looseTables, watchingRows)
	selection := exporter.Selection{
		Patterns: []string{"maker:Acme"}, With: []string{"device", "kind"}, NoDependencies: true,
	}
	kit.Same(t, "entities", gathered(e, selection), []string{
		"North/P1 with Pump", "South/P2 with Pump", "South/W1 with North/P1", "South/W2 with South/W1",
		"Pump with Acme", "Acme",
	})
}

func TestWithSelectsNeitherAnExcludedEntityNorWhatRefersOnlyToThat(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, looseCatalog, looseTables, watchingRows)
	selection := exporter.Selection{
		Patterns: []string{"site:North"}, With: []string{"device"}, Exclude: []string{"device:South/W1"},
		NoDependencies: true,
	}
	kit.Same(t, "entities", gathered(e, selection), []string{"North/P1 with North", "North"})
}

func TestWithATableOfPartsSelectsTheOwnersOfThePartsThatRefer(t *testing.T) {
	t.Parallel()
	const catalog = `
name: test
tables:
  unit:   {key: [name]}
  device: {key: [name], references: {unit_id: unit.id}}
  point:  {key: [device_id, name], owner: device_id, references: {device_id: device.id, unit_id: unit.id}}`
	e := kit.New(t, kit.SQLite, catalog, `
		CREATE TABLE unit (id int PRIMARY KEY, name $TEXT);
		CREATE TABLE device (id int PRIMARY KEY, name $TEXT, unit_id int);
		CREATE TABLE point (id int PRIMARY KEY, device_id int NOT NULL, name $TEXT, unit_id int);
		INSERT INTO unit VALUES (1, 'bar');
		INSERT INTO device VALUES (1, 'by a point', NULL), (2, 'by itself', 1), (3, 'not at all', NULL);
		INSERT INTO point VALUES (1, 1, 'p', 1), (2, 2, 'p', NULL), (3, 99, 'lost', 1)`)
	with := func(table string) []string {
		return gathered(e, exporter.Selection{Patterns: []string{"unit:bar"}, With: []string{table}})
	}
	kit.Same(t, "with point", with("point"), []string{"by a point with bar", "bar"})
	kit.Same(t, "with device", with("device"), []string{"by a point with bar", "by itself with bar", "bar"})
}

func TestWithAnUnknownTableIsRefusedWithASuggestion(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, looseCatalog, looseTables, watchingRows)
	for _, request := range []api.Export{{Select: []string{"site:North"}}, {All: true}} {
		request.With = []string{"devise"}
		_, err := tryExport(e, request)
		kit.Fault(t, err, fault.Usage, `no table "devise"`, "device")
	}
}
