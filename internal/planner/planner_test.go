package planner_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/test/plantest"
)

type testCase = plantest.Case

func TestAPlanShowsEachEntityAsTheTargetWillHaveIt(t *testing.T) {
	outline := func(t *testing.T, c testCase) (lines []string) {
		p := c.Plan(t)
		for _, e := range p.AllEntities() {
			lines = append(lines, fmt.Sprint(e.Action, " ", plantest.Spell(e.Incoming)))
		}
		for _, r := range p.Renames {
			lines = append(lines, fmt.Sprint("rename ", r.From, " to ", r.To))
		}
		return append(lines, fmt.Sprintf("applicable: %t, steps: %d", p.Applicable, len(p.Steps)))
	}
	const source = "kind Motor; kind Small parent_id=Motor"
	const rename = "mappings: [{table: kind, from: [Motor], to: [Pump]}]\n"
	plantest.Run(t, outline, testCase{
		Name:    "under the row that its parent is mapped to",
		Source:  "device Bench/P1",
		Here:    "site North",
		Choices: "mappings: [{table: site, from: [Bench], to: [North]}]",
		Want:    []string{"create device North/P1 enabled=false pin=?", "applicable: true, steps: 1"},
	}, testCase{
		Name:    "referring to a renamed row by its new key",
		Source:  source,
		Here:    "kind Pump",
		Choices: rename,
		Want: []string{
			"update kind Motor",
			"create kind Small parent_id=Motor",
			"rename Pump to Motor",
			"applicable: true, steps: 2",
		},
	}, testCase{
		Name:    "and by its old key if that is skipped",
		Source:  source,
		Here:    "kind Pump",
		Choices: rename + "entities: [{table: kind, key: [Motor], action: skip}]",
		Want:    []string{"skip kind Motor", "create kind Small parent_id=Pump", "applicable: true, steps: 1"},
	}, testCase{
		Name:   "with nothing to write while one is blocked",
		Source: "kind Fan; kind Small parent_id=Missing",
		Want:   []string{"create kind Fan", "blocked kind Small parent_id=Missing", "applicable: false, steps: 0"},
	})
}

func TestTheDigestCoversWhatIsWrittenAndNothingElse(t *testing.T) {
	reviewed := testCase{
		Source:  "device N/P1 kind_id=Pump; device N/P2",
		Here:    "site N; kind Pump; device N/P1; point N/P1/flow position=1",
		Choices: "values: [{table: device, key: [N, P2], secrets: {pin: {value: one}}}]",
	}
	for _, c := range []struct {
		name    string
		change  func(*testCase)
		differs bool
	}{
		{"consent to deletes", func(c *testCase) { c.Choices += "\nallow_deletes: true" }, false},
		{"other ids and unrelated rows", func(c *testCase) { c.Here = "kind Fan; " + c.Here }, false},
		{"another typed secret", func(c *testCase) { c.Choices = strings.Replace(c.Choices, "one", "two", 1) }, false},
		{"no typed secret", func(c *testCase) { c.Choices = "" }, true},
		{"a written value", func(c *testCase) { c.Source += " kind_id=Pump" }, true},
		{"an overwritten value", func(c *testCase) { c.Here += "0" }, true},
		{"a skip", func(c *testCase) { c.Choices += "\non_conflict: skip" }, true},
	} {
		changed := reviewed
		c.change(&changed)
		if differs := changed.Plan(t).Digest != reviewed.Plan(t).Digest; differs != c.differs {
			t.Errorf("%s: the digest differs: %t, want %t", c.name, differs, c.differs)
		}
	}
}

func TestPlanningChangesNeitherSnapshot(t *testing.T) {
	in, target := testCase{
		Source: "kind Pump; device Bench/P1 kind_id=Pump pin=new; device Bench/P2 enabled=true",
		Here:   "site N; kind Pump note=old; device N/P1 pin=old; point N/P1/flow",
		Choices: `
mappings: [{table: site, from: [Bench], to: [N]}]
entities: [{table: kind, key: [Pump], action: copy, as: Other}]`,
	}.Inputs(t)
	here, _, err := target.Find(t.Context(), plan.Wanted{})
	plantest.Check(t, err)
	spell := func() (lines []string) {
		for _, row := range slices.Concat(in.Source.Set.Rows, here.Set.Rows) {
			lines = append(lines, plantest.Spell(row))
		}
		return lines
	}
	before := spell()
	first, err := planner.Make(t.Context(), in, target, target)
	plantest.Check(t, err)
	second, err := planner.Make(t.Context(), in, target, target)
	plantest.Check(t, err)
	plantest.Same(t, spell(), before)
	plantest.Same(t, []string{second.Digest}, []string{first.Digest})
}

func TestZeroingAPlanOverwritesATypedSecret(t *testing.T) {
	p := testCase{
		Source:  "device N/P1",
		Here:    "site N",
		Choices: "values: [{table: device, key: [N, P1], secrets: {pin: {value: hunter2}}}]",
	}.Plan(t)
	held := p.Entities[0].Incoming.Values
	holdsIt := func(values entity.Tuple) bool { return bytes.Contains(values, []byte("hunter2")) }
	if !holdsIt(held) {
		t.Fatal("the plan does not hold the secret")
	}
	p.Zero()
	if holdsIt(held) {
		t.Error("the secret is still there")
	}
}
