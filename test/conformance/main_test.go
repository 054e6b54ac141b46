// Package conformance holds one suite that every dialect must pass.
package conformance

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"transport/internal/fault"
	"transport/test/kit"
)

func TestMain(m *testing.M) {
	// Generated cases are the same in every run, unless the command line asks for others.
	kit.SetDefault("rapid.seed", "1")
	kit.SetDefault("rapid.checks", "25")
	kit.SetDefault("rapid.nofailfile", "true")
	// The scenarios keep so little that the collector would otherwise run all the time.
	debug.SetGCPercent(400)
	kit.Main(m)
}

// Most scenarios share these tables.
const (
	siteTables = `
		CREATE TABLE site (id $ID, name $TEXT NOT NULL UNIQUE);
		CREATE TABLE kind (id $ID, name $TEXT NOT NULL, note $LONG);
		CREATE TABLE device (
			id $ID,
			site_id int NOT NULL REFERENCES site (id),
			name $TEXT NOT NULL,
			kind_id int REFERENCES kind (id),
			enabled $BOOL NOT NULL DEFAULT $TRUE,
			password $TEXT,
			touched $TEXT DEFAULT 'never'
		);
		CREATE TABLE point (
			id $ID,
			device_id int NOT NULL REFERENCES device (id) ON DELETE CASCADE,
			name $TEXT NOT NULL,
			pos int NOT NULL,
			UNIQUE (device_id, name),
			UNIQUE (device_id, pos)
		);
		CREATE TABLE sample (point_id int NOT NULL REFERENCES point (id) ON DELETE CASCADE, reading int);`
	siteCatalog = `
name: test
ignore: [touched]
tables:
  site:   {key: [name], mapped: true}
  kind:   {key: [name]}
  device: {key: [site_id, name], local: [enabled], on_create: {enabled: false}, secret: [password]}
  point:  {key: [device_id, name], owner: device_id}
`
	north = `INSERT INTO site (name) VALUES ('North');`
	pump  = north + `
		INSERT INTO kind (name, note) VALUES ('Pump', 'a');
		INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P1', 1);`
	twoPoint = pump + `INSERT INTO point (device_id, name, pos) VALUES (1, 'flow', 1), (1, 'speed', 2);`
	points   = `SELECT p.id, d.name, p.name, p.pos FROM point p JOIN device d ON d.id = p.device_id`
	devices  = `
		SELECT d.id, s.name, d.name, k.name
		FROM device d
		JOIN site s ON s.id = d.site_id
		LEFT JOIN kind k ON k.id = d.kind_id`
)

// scenario is one import with its right result.
type scenario struct {
	name string
	// tables and catalog are the shared ones unless they are given.
	tables  string
	catalog string
	// source and target are the scripts that fill each side.
	source string
	target string
	// then has, by dialect, more scripts for the target. Each is run alone, as a trigger must be on SQL Server.
	then map[string][]string
	// selects are the export's patterns. With none, everything is exported.
	selects []string
	choices string
	// only limits the scenario to some dialects.
	only []string

	// If refused is set, the import must fail in these words and leave the target as it was.
	refused []string

	// Otherwise query must return the rows of want, and an undo must restore every row and id.
	query string
	want  []string
	// keeps is set where an undo rightly leaves something, such as a mapped row.
	keeps bool
}

// run runs each scenario on each of its dialects.
func run(t *testing.T, scenarios ...scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			for _, d := range kit.Dialects() {
				if s.only == nil || slices.Contains(s.only, d) {
					t.Run(d, func(t *testing.T) { s.run(t, d) })
				}
			}
		})
	}
}

func (s scenario) run(t *testing.T, d string) {
	t.Helper()
	tables := cmp.Or(s.tables, siteTables)
	catalog := cmp.Or(s.catalog, siteCatalog)
	data := kit.New(t, d, catalog, tables, s.source).Bundle(s.selects...)
	target := kit.New(t, d, catalog, tables, s.target)
	target.Exec(s.then[d]...)
	before := target.Dump()
	if s.refused != nil {
		_, rehearsed := target.Rehearse(data, s.choices)
		p, err := target.Try(data, s.choices)
		kit.Equal(t, "the rehearsal's verdict", fmt.Sprint(rehearsed), fmt.Sprint(err))
		if fault.As(err) == nil || fault.Is(err, fault.Internal) {
			t.Fatalf("got %v, want a refusal\n%s", err, target.Log)
		}
		kit.Has(t, string(fault.As(err).Code)+": "+err.Error()+"\n"+kit.Blockers(p), s.refused...)
		kit.Same(t, "the target after a refusal", append(target.Dump(), target.DumpOwn()...), before)
		return
	}
	p := target.Import(data, s.choices)
	target.Want(s.query, s.want...)
	target.Undo(p.ImportID)
	if !s.keeps {
		kit.Same(t, "the target after an undo", target.Dump(), before)
	}
}

// pair returns a source and a target with the shared tables.
func pair(t *testing.T, d, source, target string) (*kit.Env, *kit.Env) {
	t.Helper()
	return kit.New(t, d, siteCatalog, siteTables, source), kit.New(t, d, siteCatalog, siteTables, target)
}
