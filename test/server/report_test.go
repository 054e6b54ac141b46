package server

import (
	"net/http"
	"strings"
	"testing"

	"transport/test/kit"
)

func TestTheReportOfThousandsOfEntitiesNamesEachAndStaysSmall(t *testing.T) {
	t.Parallel()
	const (
		tables = pumpTables + `
			CREATE TABLE point (id $ID, pump_id int NOT NULL REFERENCES pump (id), tag $TEXT NOT NULL, enabled int);`
		catalog = `{name: test, tables: {
			hall: {key: [name], mapped: true},
			pump: {key: [hall_id, name], local: [running]},
			point: {key: [pump_id, tag], owner: pump_id, local: [enabled]}}}`
		pumps = `
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
			INSERT INTO pump (id, hall_id, name, speed, running) SELECT i, 1, 'Feed pump ' || i, 5, 0 FROM n;
			INSERT INTO point (pump_id, tag, enabled)
				SELECT p.id, 'Tag ' || q.id, 1 FROM pump p, pump q WHERE q.id <= 10;`
		oldPumps = `
			DELETE FROM point WHERE pump_id > 1000;
			DELETE FROM pump WHERE id > 1000;
			UPDATE pump SET speed = 4`
	)
	source := kit.New(t, kit.SQLite, catalog, tables, pumps, `UPDATE point SET enabled = 7 WHERE id = 39999`)
	c := kit.New(t, kit.SQLite, catalog, tables, pumps, oldPumps).Serve(kit.Options{}).SignIn("admin")
	c.Upload(source.Locked()).Review()
	report := c.Get("/import/report").Want(http.StatusOK,
		"A/Feed pump 1000</bdi>", "A/Feed pump 4000 (11 rows new)", "29,999 rows", `<bdi class="value">7</bdi>`)
	t.Logf("the report has %d bytes", len(report.Body))
	kit.Equal(t, "the report is under 600 KB", len(report.Body) < 600_000, true)
}

func TestTheReportSaysAChangeOnceForRowsThatShareIt(t *testing.T) {
	t.Parallel()
	const (
		tables = pumpTables + `
			CREATE TABLE point (id $ID, pump_id int NOT NULL REFERENCES pump (id), tag $TEXT NOT NULL, scan int);`
		catalog = `{name: test, tables: {
			hall: {key: [name]},
			pump: {key: [hall_id, name]},
			point: {key: [pump_id, tag], owner: pump_id}}}`
		points = `
			INSERT INTO pump (id, hall_id, name, speed, running) VALUES (1, 1, 'Feed', 5, 0);
			INSERT INTO point (pump_id, tag, scan) VALUES (1, 'a', 1), (1, '1/0/2', 1), (1, 'c', 2), (1, 'd', 1);`
	)
	source := kit.New(t, kit.SQLite, catalog, tables, points, `UPDATE point SET scan = 500`)
	c := kit.New(t, kit.SQLite, catalog, tables, points).Serve(kit.Options{}).SignIn("admin")
	c.Upload(source.Locked()).Review()
	report := c.Get("/import/report").Want(http.StatusOK,
		"3 rows alike", ">1/0/2 · a · d</div>")
	kit.Equal(t, "changes to 500", strings.Count(report.Body, ">500<"), 2)
	beforeTheShared, _, _ := strings.Cut(report.Body, "rows alike")
	kit.Has(t, beforeTheShared, "A/Feed/c</bdi>")
}
