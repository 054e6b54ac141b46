package settle_test

import (
	"fmt"
	"testing"

	"transport/internal/entity"
	"transport/internal/planner/settle"
	"transport/test/plantest"
)

type testCase = plantest.Case

func spellAll(rows []*entity.Row) (lines []string) {
	for _, row := range rows {
		lines = append(lines, plantest.Spell(row))
	}
	return lines
}

// settled spells the new versions of rows, then the problems, the differing secrets and the notes.
func settled(t *testing.T, c testCase) (lines []string) {
	s := c.Matched(t)
	given, givenProblems := spellAll(s.Matches.Incoming), fmt.Sprint(s.Matches.Problems)
	r := settle.Values(s.Conformed.Choices, s.Matches, c.FromTarget)
	plantest.Same(t, spellAll(s.Matches.Incoming), given)
	plantest.Same(t, []string{fmt.Sprint(s.Matches.Problems)}, []string{givenProblems})

	for _, row := range r.Rows {
		lines = append(lines, plantest.Spell(&row))
	}
	for _, row := range s.Matches.Incoming {
		for _, problem := range r.Problems.Of(row) {
			lines = append(lines, problem.Cause)
		}
		for _, differing := range r.Secrets[row] {
			lines = append(lines, fmt.Sprintf("%s differs, replaced: %t", differing.Column, differing.Replaced))
		}
	}
	return append(lines, r.Notes...)
}

func TestANewRowGetsTheValuesThatBelongHere(t *testing.T) {
	const typed = "values: [{table: device, key: [N, P1], set: {enabled: true}, secrets: {pin: {value: '42'}}}]"
	plantest.Run(t, settled, testCase{
		Name:   "the catalog's starting value",
		Source: "device N/P1 enabled=true",
		Here:   "site N",
		Want:   []string{"device N/P1 enabled=false pin=?"},
	}, testCase{
		Name:       "but not where the row came from this environment",
		Source:     "device N/P1 enabled=true",
		Here:       "site N",
		FromTarget: true,
	}, testCase{
		Name:    "what the user typed, before the starting value",
		Source:  "device N/P1",
		Here:    "site N",
		Choices: typed,
		Want:    []string{"device N/P1 enabled=true pin=42"},
	}, testCase{
		Name:    "a typed value that does not fit is a problem",
		Source:  "device N/P1",
		Here:    "site N",
		Choices: "values: [{table: device, key: [N, P1], set: {enabled: maybe}}]",
		Want: []string{
			"device N/P1 enabled=maybe pin=?",
			"device “N/P1”: the value of enabled is neither true nor false (it is declared boolean).",
		},
	}, testCase{
		Name:         "a typed value ends the problem of the source's",
		Catalog:      "{name: test, tables: {kind: {key: [name], local: [port]}}}",
		Tables:       "kind id name port:integer",
		SourceTables: "kind id name port",
		Source:       "kind Pump port=http",
		Choices:      "values: [{table: kind, key: [Pump], set: {port: 80}}]",
		Want:         []string{"kind Pump port=80"},
	}, testCase{
		Name:    "a local reference can start as NULL",
		Catalog: "{name: test, tables: {kind: {key: [name], local: [parent_id], on_create: {parent_id: null}}}}",
		Source:  "kind Pump parent_id=Base",
		Want:    []string{"kind Pump"},
	}, testCase{
		Name:    "an existing row gets none of them",
		Source:  "device N/P1",
		Here:    "site N; device N/P1",
		Choices: typed,
		Want:    []string{"device “N/P1” exists here already, so the values chosen for it are not used."},
	})
}

func TestAnExistingRowKeepsWhatIsItsOwn(t *testing.T) {
	plantest.Run(t, settled, testCase{
		Name:   "a secret that differs is taken out of the import",
		Source: "device N/P1 pin=new",
		Here:   "site N; device N/P1 pin=old",
		Want:   []string{"device N/P1 pin=?", "pin differs, replaced: false"},
	}, testCase{
		Name:    "unless the user consents",
		Source:  "device N/P1 pin=new",
		Here:    "site N; device N/P1 pin=old",
		Choices: "overwrite_secrets: true",
		Want:    []string{"pin differs, replaced: true"},
	}, testCase{
		Name:   "a secret that is the same or left out is not listed",
		Source: "device N/P1 pin=old; device N/P2",
		Here:   "site N; device N/P1 pin=old; device N/P2 pin=old",
	}, testCase{
		Name:   "nor is that of a mapped row",
		Source: "connection N/plc password=new",
		Here:   "site N; connection N/plc password=old",
	}, testCase{
		Name:       "a key keeps its spelling only if other rows store it",
		Source:     "unit BAR; kind PUMP",
		Here:       "unit bar; kind pump",
		IgnoreCase: true,
		Want:       []string{"unit bar"},
	})
}
