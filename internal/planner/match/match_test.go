package match_test

import (
	"testing"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
	"transport/test/plantest"
)

type testCase = plantest.Case

// pairs says what each incoming row was matched with, and what else the stage noted.
func pairs(t *testing.T, c testCase) (lines []string) {
	s := c.Conformed(t)
	r := match.Rows(s.Conformed, s.Here, s.Folds)
	if len(s.Conformed.Problems) > 0 {
		t.Error("the stage added to the problems that it was given")
	}
	for _, row := range r.Incoming {
		line := plantest.Name(row) + " is " + plantest.Name(r.Match(row))
		if r.Waiting(row) {
			line = plantest.Name(row) + " waits"
		}
		if m := r.MappingOf[row]; m != nil {
			line += " (" + string(m.Status) + ")"
		}
		lines = append(lines, line)
		for _, problem := range r.Problems.Of(row) {
			lines = append(lines, problem.Cause)
		}
	}
	for _, collision := range r.Collisions {
		lines = append(lines, plantest.Name(collision.First)+" collides with "+plantest.Name(collision.Second))
	}
	for _, d := range r.Displacements {
		lines = append(lines, plantest.Name(d.Row)+" displaces "+plantest.Name(d.Holder))
	}
	for _, removal := range r.Removals {
		for _, here := range removal.Here {
			lines = append(lines, plantest.Name(here)+" should go")
		}
	}
	return lines
}

func TestRowsAreMatchedByKey(t *testing.T) {
	plantest.Run(t, pairs, testCase{
		Name:   "the same key, and no other",
		Source: "kind Pump; kind valve",
		Here:   "kind Valve; kind Pump",
		Want:   []string{"kind Pump is kind Pump", "kind valve is none"},
	}, testCase{
		Name:       "as the target compares keys",
		Source:     "kind valve",
		Here:       "kind Valve",
		IgnoreCase: true,
		Want:       []string{"kind valve is kind Valve"},
	}, testCase{
		Name:   "never by a guess between two rows",
		Source: "kind Pump",
		Here:   "kind Pump; kind Pump",
		Want: []string{
			"kind Pump waits",
			"kind “Pump” fits more than one row here: “Pump” (id 1) and “Pump” (id 2).",
		},
	}, testCase{
		Name:       "two rows that the target holds equal collide",
		Source:     "kind pump; kind PUMP",
		IgnoreCase: true,
		Want:       []string{"kind pump is none", "kind PUMP is none", "kind pump collides with kind PUMP"},
	}, testCase{
		Name:    "an entity that should go is found if it is still there",
		Removed: "kind Pump; kind Fan",
		Here:    "kind Pump; kind Valve",
		Want:    []string{"kind Pump should go"},
	})
}

func TestARenameClaimsTheRowThatItNames(t *testing.T) {
	const rename = "mappings: [{table: kind, from: [New], to: [Old]}]"
	plantest.Run(t, pairs, testCase{
		Name:    "and frees its old key for a new row",
		Source:  "kind Old; kind New",
		Here:    "kind Old",
		Choices: rename,
		Want:    []string{"kind Old is none", "kind New is kind Old"},
	}, testCase{
		Name:    "one that was applied before matches by key",
		Source:  "kind New",
		Here:    "kind New",
		Choices: rename,
		Want:    []string{"kind New is kind New"},
	}, testCase{
		Name:    "one that names nothing waits",
		Source:  "kind New",
		Choices: rename,
		Want:    []string{"kind New waits", "kind “New” is mapped to “Old”, which this environment does not have."},
	}, testCase{
		Name:    "a row is renamed only once",
		Source:  "kind New; kind Newer",
		Here:    "kind Old",
		Choices: "mappings: [{table: kind, from: [New], to: [Old]}, {table: kind, from: [Newer], to: [Old]}]",
		Want: []string{
			"kind New is kind Old",
			"kind Newer waits",
			"kind “Newer” and another row are both renames of kind “Old”.",
		},
	}, testCase{
		Name:    "a key that is held is a problem",
		Source:  "kind New",
		Here:    "kind Old; kind New",
		Choices: rename,
		Want: []string{
			"kind New is kind Old",
			"kind “New” cannot be a rename of kind “Old”, since this environment already has kind “New”.",
		},
	}, testCase{
		Name:   "unless the rename may displace its holder",
		Source: "kind New",
		Here:   "kind Old; kind New",
		Mappings: []plan.MappingChoice{
			{Table: "kind", From: entity.KeyOf("New"), To: entity.KeyOf("Old"), MayDisplace: true},
		},
		Want: []string{"kind New is kind Old", "kind New displaces kind New"},
	})
}

func TestAMappedRowIsResolvedOrWaits(t *testing.T) {
	const toNorth = "mappings: [{table: site, from: [Bench], to: [North]}]"
	southsConnection := func(remembered bool) []plan.MappingChoice {
		return []plan.MappingChoice{{
			Table:      "connection",
			From:       entity.KeyOf("Bench", "sim"),
			To:         entity.KeyOf("South", "plc"),
			Remembered: remembered,
			Picked:     !remembered,
		}}
	}
	lapsed := []string{
		"site Bench is site North (chosen)",
		"connection Bench/sim waits (unresolved)",
		"connection “Bench/sim” has no match here.",
	}
	plantest.Run(t, pairs, testCase{
		Name:   "without a match, all beneath it waits too",
		Source: "site Bench; connection Bench/plc; device Bench/P1",
		Here:   "site North",
		Want: []string{
			"site Bench waits (unresolved)",
			"site “Bench” has no match here.",
			"connection Bench/plc waits (waiting)",
			"device Bench/P1 waits",
		},
	}, testCase{
		Name:    "what is beneath it follows the user's choice",
		Source:  "site Bench; connection Bench/plc; device Bench/P1",
		Here:    "site Bench; site North; connection North/plc; device Bench/P1; device North/P1",
		Choices: toNorth,
		Want: []string{
			"site Bench is site North (chosen)",
			"connection Bench/plc is connection North/plc (matched)",
			"device Bench/P1 is device North/P1",
		},
	}, testCase{
		Name:    "it is created on request, unless the source only refers to it",
		Source:  "site Bench; device Depot/P1",
		Choices: "create_missing: true",
		Want: []string{
			"site Bench is none (create)",
			"site Depot waits (unresolved)",
			"site “Depot” is in neither the bundle nor this environment.",
			"device Depot/P1 waits",
		},
	}, testCase{
		Name:    "a choice of a missing row does not fall back on the key",
		Source:  "site Bench",
		Here:    "site Bench",
		Choices: toNorth,
		Want: []string{
			"site Bench waits (unresolved)",
			"site “Bench” is mapped to “North”, which this environment does not have.",
		},
	}, testCase{
		Name:     "a remembered mapping holds",
		Source:   "site Bench; connection Bench/sim",
		Here:     "site Bench; site South; connection South/plc",
		Mappings: southsConnection(true),
		Want: []string{
			"site Bench is site Bench (matched)",
			"connection Bench/sim is connection South/plc (remembered)",
		},
	}, testCase{
		Name:     "until its parent is mapped elsewhere",
		Source:   "site Bench; connection Bench/sim",
		Here:     "site North; site South; connection South/plc",
		Choices:  toNorth,
		Mappings: southsConnection(true),
		Want:     lapsed,
	}, testCase{
		Name:     "and so does a pick from a list",
		Source:   "site Bench; connection Bench/sim",
		Here:     "site North; site South; connection South/plc",
		Choices:  toNorth,
		Mappings: southsConnection(false),
		Want:     lapsed,
	})
}
