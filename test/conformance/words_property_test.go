package conformance

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"transport/test/kit"
)

func TestInAnyHistoryTheWordsForRealSchemasKeepTheirPromises(t *testing.T) {
	// This test is not parallel, since it sets rapid's flags.
	kit.Each(t, func(t *testing.T, d string) {
		steps := wordSteps(3)
		seen := map[string]int{}
		newTarget := emptyDatabases(t, d)
		seededFrom(t, wordSeeds, func(draw *rapid.T) {
			h := &wordHistory{t: shrinkingT{TB: t, draw: draw}, logf: draw.Logf, newTarget: newTarget, seen: seen}
			h.play(steps, drawSeeds(draw, len(steps)))
		})
		t.Log(seen)
		for _, event := range wordEvents {
			if seen[event] == 0 {
				t.Errorf("no history had the event %q", event)
			}
		}
	})
}

// wordSeeds give two histories that together have all of [wordEvents]. There are no more, since each takes
// half a minute on SQLite with the race detector. A real search needs -rapid.checks and -rapid.seed.
var wordSeeds = []string{"63", "154"}

var wordEvents = []string{
	"import applied", "import blocked", "export refused", "entity skipped", "row mapped",
	"embedded id of item rewritten", "embedded id of step rewritten", "embedded id of panel rewritten",
	"embedded id of host rewritten", "embedded id of board rewritten",
	"row renamed", "names swapped", "old name reused", "identity overwritten",
	"step moved", "clause moved", "retry moved", "panel moved", "row made again",
	"hidden row kept", "id from a counter", "drift flagged", "update without drift",
	"secret replaced", "secret kept without consent", "secret kept by place", "secret became plain",
	"record searched for secrets",
	"undo applied", "undo blocked", "undo undone", "undo with a skip", "undo given a value for a secret",
}

// seededFrom runs a property once from each seed, unless the command line has flags for rapid.
// It sets those flags, which all tests share, so its caller must not be parallel.
func seededFrom(t *testing.T, seeds []string, property func(*rapid.T)) {
	t.Helper()
	// A flag's value cannot tell whether it was given, since TestMain sets it.
	if slices.ContainsFunc(os.Args, regexp.MustCompile(`-rapid\.(seed|checks)`).MatchString) {
		seeded(t, property)
		return
	}
	set := func(name, value string) {
		f := flag.Lookup(name)
		usual := f.Value.String()
		kit.Check(t, f.Value.Set(value))
		t.Cleanup(func() { kit.Check(t, f.Value.Set(usual)) })
	}
	set("rapid.checks", "1")
	for _, seed := range seeds {
		set("rapid.seed", seed)
		seeded(t, property)
	}
}

func drawSeeds(draw *rapid.T, steps int) []int {
	seed := rapid.Custom(func(t *rapid.T) int { return dice{t}.below(1 << 8) })
	return rapid.SliceOfN(seed, steps, steps).Draw(draw, "seeds")
}

// wordHistory is two environments with the tables of [wordTables], and what has happened to them so far.
type wordHistory struct {
	t         testing.TB
	logf      func(format string, args ...any)
	newTarget func(testing.TB) string
	// seen counts events over all histories, to show that the test does not pass emptily.
	seen map[string]int

	schema         wordSchema
	source, target *kit.Env
	// there and here are the rows of the source and of the target. A database gets them when it is next used.
	there, here wordRows
	// stored is what the target's database has.
	stored wordRows
	// imports are those that were applied and not undone, oldest first.
	imports []*wordRun
	ledger  wordLedger
	// removed is set for the tables of which a hand has removed or renamed an entity.
	removed map[string]bool
}

// wordStep is one thing that may happen in a history.
type wordStep func(*wordHistory, wordDice)

func times(n int, step wordStep) []wordStep { return slices.Repeat([]wordStep{step}, n) }

func sometimes(percent int, step wordStep) wordStep {
	return func(h *wordHistory, d wordDice) {
		if d.chance(percent) {
			step(h, d)
		}
	}
}

func inSource(change func(*wordEdit)) wordStep {
	return func(h *wordHistory, d wordDice) { h.there = h.schema.edited(h.there, d, change) }
}

// firstWordSteps draws the schema, and the rows that the two sides start with.
func firstWordSteps() []wordStep {
	steps := []wordStep{
		func(h *wordHistory, d wordDice) { h.schema.indexed = d.chance(50) },
		func(h *wordHistory, d wordDice) { h.schema.countsSteps = d.chance(50) },
		func(h *wordHistory, d wordDice) { h.schema.cascades = d.chance(50) },
		func(h *wordHistory, d wordDice) { h.schema.tunesOnce = d.chance(30) },
	}
	for _, t := range wordTables {
		steps = append(steps, times(t.rows, inSource(func(e *wordEdit) { e.add(t) }))...)
	}
	return slices.Concat(steps,
		[]wordStep{inSource((*wordEdit).drawReferences), sometimes(15, inSource((*wordEdit).dropIdentities))},
		[]wordStep{sometimes(70, (*wordHistory).startTargetAsACopy)},
		times(4, inSource((*wordEdit).change)),
	)
}

// wordSteps returns what happens in every history. Seeds decide how.
func wordSteps(rounds int) []wordStep {
	byHand := func(h *wordHistory, d wordDice) { h.setByHand(h.schema.edited(h.here, d, (*wordEdit).change)) }
	steps := firstWordSteps()
	for range rounds {
		steps = slices.Concat(steps,
			times(6, inSource((*wordEdit).change)),
			times(3, sometimes(40, byHand)),
			[]wordStep{sometimes(15, (*wordHistory).breakByHand)},
			[]wordStep{(*wordHistory).moveCounters, (*wordHistory).importBundle, sometimes(20, (*wordHistory).undo)},
		)
	}
	steps = append(steps, (*wordHistory).exportBrokenRows, sometimes(40, byHand))
	return slices.Concat(steps, times(rounds, (*wordHistory).undo))
}

// play takes each step whose seed is not 0, which is what seeds shrink to.
func (h *wordHistory) play(steps []wordStep, seeds []int) {
	h.there = wordSites("North", "South")
	h.here = wordSites("Spare", "Works", "North")
	h.ledger, h.removed = wordLedger{}, map[string]bool{}
	for i, step := range steps {
		if seeds[i] != 0 {
			step(h, newWordDice(seeds[i], i))
		}
	}
	if h.target != nil {
		h.checkOwnTablesHaveNoSecret()
	}
}

func wordSites(names ...string) (sites wordRows) {
	for i, name := range names {
		cells := map[string]string{"id": fmt.Sprint(7 + i), "stamp": name, "name": name}
		sites = append(sites, &wordRow{table: wordTables[0], cells: cells})
	}
	return sites
}

func (h *wordHistory) startTargetAsACopy(d wordDice) {
	h.here = h.schema.edited(h.there, d, (*wordEdit).becomeAnotherSide)
	h.here.named("site", "South").cells["name"] = "Works"
	spare := wordSites("Spare")[0]
	spare.cells["id"] = "200"
	h.here = append(h.here, spare)
}

func (h *wordHistory) breakByHand(d wordDice) {
	e := &wordEdit{wordDice: d, rows: h.here.clone()}
	e.breakAReference()
	h.setByHand(e.rows)
}

// open makes the databases at their first use, when the schema has been drawn.
func (h *wordHistory) open() {
	if h.target != nil {
		return
	}
	h.logf("%+v", h.schema)
	// All that is checked happens in the target, so the source is of the cheapest dialect.
	h.source = kit.New(h.t, kit.SQLite, h.schema.catalog(), h.schema.script("Host", "Step", "Board", "Year"))
	h.target = kit.Open(h.t, h.newTarget(h.t), "test", h.schema.catalog())
	h.target.Exec(h.schema.script("Year", "Host", "Step", "Board"))
}

// moveCounters leaves each counter a little above its table's highest id, or below it.
func (h *wordHistory) moveCounters(d wordDice) {
	h.open()
	for _, table := range []string{"host", "step"} {
		last := max(h.here.highestID(table)+d.IntN(7)-2, 0)
		h.target.Exec(fmt.Sprintf("UPDATE ids SET last_id = %d WHERE name = '%s'", last, table))
	}
}
