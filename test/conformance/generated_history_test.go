package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"transport/internal/api"
	"transport/internal/history"
	"transport/test/kit"
)

func TestInAnyHistoryThePlanSaysWhatHappensAndNothingIsLostOrShown(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		// A server is slower and differs only in how it writes, so the long histories are SQLite's alone.
		mostSteps := 6
		events := []string{"import applied", "import plan_blocked", "entity skipped", "secret hidden"}
		if d == kit.SQLite {
			mostSteps = 20
			events = append(events,
				"import apply_refused", "undo plan_blocked", "drift flagged", "drift overwritten", "drift skipped",
				"removed by hand", "row renamed", "row deleted", "catalog grown", "column marked", "catalogs differ",
				"older bundle", "secret blanked", "default child taken over", "default child stays", "undo applied",
				"record trimmed")
		}
		seen := map[string]int{}
		newTarget := emptyDatabases(t, d)
		seeded(t, func(draw *rapid.T) {
			h := startHistory(shrinkingT{TB: t, draw: draw}, d, newTarget, seen)
			steps := 0
			draw.Repeat(map[string]func(*rapid.T){"step": func(*rapid.T) {
				if steps++; steps <= mostSteps {
					h.step()
				}
			}})
		})
		t.Log(seen)
		for _, event := range events {
			if seen[event] == 0 {
				t.Errorf("no history had the event %q", event)
			}
		}
	})
}

// emptyDatabases returns a function that gives the DSN of an empty database. On PostgreSQL that is
// always the same one, since emptying it is much faster than making another.
func emptyDatabases(t *testing.T, dialect string) func(testing.TB) string {
	if dialect != kit.Postgres {
		return func(t testing.TB) string { return kit.NewDatabase(t, dialect) }
	}
	env := kit.New(t, dialect, "")
	return func(testing.TB) string {
		env.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		return env.DSN
	}
}

// shrinkingT sends the kit's failures to rapid, which then shrinks the history. It also closes each
// history's databases when that history ends.
type shrinkingT struct {
	testing.TB
	draw *rapid.T
}

func (t shrinkingT) Fatal(args ...any)                 { t.draw.Fatal(args...) }
func (t shrinkingT) Fatalf(format string, args ...any) { t.draw.Fatalf(format, args...) }
func (t shrinkingT) Cleanup(clean func())              { t.draw.Cleanup(clean) }
func (t shrinkingT) Context() context.Context          { return t.draw.Context() }

// drawnHistory is two environments with one schema, and what has happened to them so far.
type drawnHistory struct {
	t              testing.TB
	dice           dice
	schema         *drawnSchema
	source, target *drawnSide
	bundles        []*drawnBundle
	// imports are the imports and undos that were applied, oldest first.
	imports []*drawnRun
	ledger  driftLedger
	// seen counts events over all histories, to show that the test does not pass emptily.
	seen map[string]int
}

// drawnBundle is a bundle, with what the source had when it was exported.
type drawnBundle struct {
	data    []byte
	rows    plainRows
	catalog drawnCatalog
	secrets bool
}

func startHistory(t shrinkingT, dialect string, newTarget func(testing.TB) string, seen map[string]int) *drawnHistory {
	d := dice{t.draw}
	schema := drawSchema(d, dialect)
	sourceCatalog, targetCatalog := drawCatalogs(d, schema)
	open := func(name, dialect, dsn string, catalog drawnCatalog, guarded bool) *drawnSide {
		statements := schema.statements(dialect, guarded)
		d.Logf("%s has the tables\n%s", name, strings.Join(statements, ";\n"))
		env := kit.Open(t, dsn, "test", catalog.yaml(schema))
		env.Exec(statements...)
		side := &drawnSide{Env: env, dice: d, name: name, schema: schema}
		side.useCatalog(catalog)
		return side
	}
	h := &drawnHistory{t: t, dice: d, schema: schema, ledger: driftLedger{}, seen: seen}
	// All that is checked happens in the target, so the source is of the cheapest dialect.
	h.source = open("source", kit.SQLite, kit.NewDatabase(t, kit.SQLite), sourceCatalog, false)
	h.target = open("target", dialect, newTarget(t), targetCatalog, schema.guard != nil)
	h.fill()
	return h
}

// fill gives the source a few rows, and the target some of the same and some of its own.
func (h *drawnHistory) fill() {
	for _, table := range h.schema.tables {
		for range 1 + h.dice.below(4) {
			h.source.addRow(h.source.read(), table)
		}
	}
	h.dropSomeDefaultChildren()
	rows := h.source.read()
	for _, table := range h.schema.tables {
		for _, path := range h.schema.pathsOf(rows, table) {
			if h.dice.chance(50) {
				h.target.insert(h.target.read(), path, rows[path])
			}
		}
		if h.dice.chance(40) {
			h.target.addRow(h.target.read(), table)
		}
	}
}

// dropSomeDefaultChildren lets a bundle lack a child that the target's trigger will make.
func (h *drawnHistory) dropSomeDefaultChildren() {
	if !h.schema.defaultChild {
		return
	}
	rows := h.source.read()
	for _, device := range h.schema.pathsOf(rows, h.schema.tableOf("device")) {
		if h.dice.chance(40) {
			h.source.deleteRow(rows, childPath(device, defaultChannel))
		}
	}
}

func (h *drawnHistory) step() {
	h.trimAtTimes()
	switch n := h.dice.below(100); {
	case n < 20:
		h.source.edit()
		h.source.edit()
	case n < 48:
		h.editByHand()
	case n < 72:
		h.importBundle(h.export())
	case n < 78:
		h.importAgain()
	case n < 90:
		h.undo()
	case n < 95:
		h.growCatalog(h.drawSides()...)
	default:
		h.markColumn()
	}
}

// trimAtTimes trims all but the latest import, which must change nothing that a later plan says.
// An import whose undo the trim ended is no longer drawn for one.
func (h *drawnHistory) trimAtTimes() {
	const trimAt = 3
	if len(h.imports) < trimAt {
		return
	}
	latest, err := history.Get(h.t.Context(), h.target.DB, h.imports[len(h.imports)-1].plan.ImportID)
	kit.Check(h.t, err)
	trim := trimBefore(h.target.Env, latest.Time)
	h.seen["record trimmed"] += len(trim.Parts["after"])
	h.imports = slices.DeleteFunc(h.imports, func(r *drawnRun) bool {
		return slices.Contains(trim.Parts["before"], r.plan.ImportID)
	})
}

func (h *drawnHistory) editByHand() {
	before := h.target.read()
	h.target.edit()
	h.noteHandEdit(before, h.target.read())
}

// drawSides returns the target, the source or both.
func (h *drawnHistory) drawSides() []*drawnSide {
	both := []*drawnSide{h.target, h.source}
	return drawOne(h.dice, both, both[:1], both[1:])
}

func (h *drawnHistory) growCatalog(sides ...*drawnSide) {
	for _, side := range sides {
		if !side.catalog.covers("tag") {
			side.useCatalog(side.catalog.with("absent", "tag", false))
			h.seen["catalog grown"]++
		}
	}
}

func (h *drawnHistory) markColumn() {
	column := drawOne(h.dice, h.schema.columnsIn(drawnCatalog{})...)
	word := drawOne(h.dice, "secret", "secret", "local")
	if column.number {
		word = "local"
	}
	for _, side := range h.drawSides() {
		if side.catalog.covers(column.table) {
			side.useCatalog(side.catalog.with(word, column.String(), true))
			h.seen["column marked"]++
		}
	}
	if h.target.catalog.says("secret", column.String()) {
		h.checkRecords(h.imports...)
	}
}

// export exports everything or a part of it. It returns nil if the source has no entity.
func (h *drawnHistory) export() *drawnBundle {
	b := &drawnBundle{rows: h.source.read(), catalog: h.source.catalog, secrets: h.dice.chance(60)}
	entities := slices.DeleteFunc(sortedKeys(b.rows), func(path string) bool {
		table := h.schema.tableOf(path)
		return table.owned || table.name == "site"
	})
	if len(entities) == 0 {
		return nil
	}
	request := api.Export{All: !h.dice.chance(30), NoEncrypt: !b.secrets, IncludeSecrets: b.secrets}
	if b.secrets {
		request.Passphrase = kit.Passphrase
	}
	if !request.All {
		path := drawOne(h.dice, entities...)
		request.Select = []string{h.schema.tableOf(path).name + ":" + drawOne(h.dice, path, "*")}
		request.NoDependencies = h.dice.chance(25)
	}
	b.data = h.source.BundleOf(request)
	h.bundles = append(h.bundles, b)
	h.dice.Logf("export bundle %d: %+v", len(h.bundles), request)
	return b
}

func (h *drawnHistory) importAgain() {
	if len(h.bundles) == 0 {
		return
	}
	b := drawOne(h.dice, h.bundles...)
	if b != h.bundles[len(h.bundles)-1] {
		h.seen["older bundle"]++
	}
	h.importBundle(b)
}

func (h *drawnHistory) importBundle(b *drawnBundle) {
	if b == nil {
		return
	}
	if b.catalog.yaml(h.schema) != h.target.catalog.yaml(h.schema) {
		h.seen["catalogs differ"]++
	}
	h.carryOut(&drawnRun{
		what:    fmt.Sprint("import bundle ", slices.Index(h.bundles, b)+1),
		bundle:  b,
		catalog: h.target.catalog.joined(b.catalog),
	})
	// A target refuses every bundle with rows of a table that it lacks, so it does not stay behind for long.
	if b.catalog.covers("tag") && h.dice.chance(60) {
		h.growCatalog(h.target)
	}
}

// undo mostly takes the latest import back, since an earlier one is often blocked.
func (h *drawnHistory) undo() {
	if len(h.imports) == 0 {
		return
	}
	undone := h.imports[len(h.imports)-1]
	if h.dice.chance(30) {
		undone = drawOne(h.dice, h.imports...)
	}
	h.carryOut(&drawnRun{
		what:    fmt.Sprint("undo import ", undone.plan.ImportID),
		undone:  undone,
		catalog: h.target.catalog.joined(undone.catalog),
	})
}
