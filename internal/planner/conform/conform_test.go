package conform_test

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/secret"
	"transport/test/plantest"
)

type testCase = plantest.Case

// rowsAndProblems spells each incoming row, followed by its problems.
func rowsAndProblems(t *testing.T, c testCase) (lines []string) {
	r := c.Conformed(t).Conformed
	for _, row := range r.Incoming {
		lines = append(lines, plantest.Spell(row))
		for _, problem := range r.Problems.Of(row) {
			lines = append(lines, problem.Cause)
		}
	}
	return lines
}

const oneTable = "{name: test, tables: {kind: {key: [name]}}}"

func TestRowsTakeTheShapeOfTheTarget(t *testing.T) {
	plantest.Run(t, rowsAndProblems, testCase{
		Name:         "columns are found by name, in any order and letter case",
		Catalog:      oneTable,
		Tables:       "kind id name low high parent_id>kind?",
		SourceTables: "kind id PARENT_ID>kind? HIGH name low",
		Source:       "kind Base; kind Pump low=1 high=2 parent_id=Base",
		Want:         []string{"kind Base low=- high=-", "kind Pump low=1 high=2 parent_id=Base"},
	}, testCase{
		Name:         "a column that the source lacks is absent",
		Catalog:      oneTable,
		Tables:       "kind id name note?",
		SourceTables: "kind id name",
		Source:       "kind Pump",
		Want:         []string{"kind Pump note=?"},
	}, testCase{
		Name:         "a value is converted, or else is a problem of its row",
		Catalog:      oneTable,
		Tables:       "kind id name size:integer",
		SourceTables: "kind id name size",
		Source:       "kind Pump size=7.0; kind Valve size=large",
		Want: []string{
			"kind Pump size=7",
			"kind Valve size=large",
			"kind “Valve”: the value of size is not a 64-bit whole number (it is declared integer).",
		},
	}, testCase{
		Name:         "a column that the target lacks is a problem only where it has a value",
		Catalog:      oneTable,
		Tables:       "kind id name",
		SourceTables: "kind id name note?",
		Source:       "kind Pump; kind Valve note=x",
		Want: []string{
			"kind Pump",
			"kind Valve",
			"The bundle has values for kind.note, and this environment has no such column.",
		},
	}, testCase{
		Name:          "a column that the target ignores is dropped",
		Tables:        "kind id name note?",
		Catalog:       "{name: test, tables: {kind: {key: [name], ignore: [note]}}}",
		SourceCatalog: oneTable,
		Source:        "kind Pump note=x",
		Want:          []string{"kind Pump"},
	}, testCase{
		Name:    "a copy gets its new name, and references follow it",
		Source:  "kind Base; kind Pump parent_id=Base",
		Choices: "entities: [{table: kind, key: [Base], action: copy, as: Other}]",
		Want:    []string{"kind Other", "kind Pump parent_id=Other"},
	})
}

func TestTheSourceIsLeftAsItWas(t *testing.T) {
	c := testCase{Source: "kind Base", Choices: "entities: [{table: kind, key: [Base], action: copy, as: Other}]"}
	plantest.Same(t, []string{plantest.Spell(c.Conformed(t).Conformed.Source[0])}, []string{"kind Base"})
}

// refusal gives the fault's code and its first sentence.
func refusal(t *testing.T, c testCase) []string {
	in, _ := c.Inputs(t)
	_, err := conform.Source(in.Catalog, in.Source, in.Choices, in.AlreadyRenamed)
	if err == nil {
		return nil
	}
	cause, _, _ := strings.Cut(err.Error(), ". ")
	return []string{string(fault.As(err).Code), cause}
}

func TestATableThatTheTwoSidesDescribeDifferentlyIsRefused(t *testing.T) {
	differs := func(how string) []string {
		return []string{"bad_bundle", "The bundle was exported under another version of the catalog “test”: " + how}
	}
	plantest.Run(t, refusal, testCase{
		Name:          "an unknown table",
		Catalog:       oneTable,
		SourceCatalog: plantest.Catalog,
		Source:        "unit bar",
		Want:          differs("table unit is not in this one"),
	}, testCase{
		Name:          "but not one without rows",
		Catalog:       oneTable,
		SourceCatalog: plantest.Catalog,
		Source:        "kind Pump",
	}, testCase{
		Name:          "another key",
		SourceCatalog: "{name: test, tables: {kind: {key: [name, note]}}}",
		Source:        "kind Pump/x",
		Want:          differs("table kind has another key ([name, note] there, [name] here)"),
	}, testCase{
		Name:          "another owner",
		SourceCatalog: "{name: test, tables: {kind: {key: [name], owner: parent_id}}}",
		Source:        "kind Pump",
		Want:          differs("table kind has another owner (parent_id there, none here)"),
	}, testCase{
		Name:          "a value in the place of a reference",
		SourceTables:  "kind id name parent_id?",
		SourceCatalog: oneTable,
		Source:        "kind Pump",
		Want:          differs("table kind does not refer to the same table by parent_id"),
	})
}

func TestAChoiceThatCannotApplyIsRefused(t *testing.T) {
	var cases []testCase
	for choices, want := range map[string]string{
		"entities: [{table: kinds, key: [Pump], action: skip}]": `A choice names the table "kinds", ` +
			"which is not in the catalog",
		"entities: [{table: kind, key: [Fan], action: skip}]": "A choice names kind “Fan”, " +
			"which the bundle does not have",
		"entities: [{table: point, key: [N, P1, flow], action: skip}]": "point “N/P1/flow” cannot be overwritten, " +
			"skipped or copied: it is mapped, part of another entity, or only referred to",
		"entities: [{table: kind, key: [Pump], action: skip}, {table: kind, key: [Pump], action: overwrite}]": "" +
			"kind “Pump” has two different choices",
		"mappings: [{table: site, from: [N], to: [S]}, {table: site, from: [N], create: true}]": "" +
			"site “N” is mapped twice, in different ways",
		"mappings: [{table: kind, from: [Pump], create: true}]": "Table kind is not mapped, " +
			"so its new rows are created anyway",
		"values: [{table: kind, key: [Pump], set: {note: x}}]": `The column "note" of kind “Pump” cannot be set`,
		"values: [{table: device, key: [N, P1], set: {pin: x}}]": "Secret columns go under `secrets`, " +
			"and others under `set`",
	} {
		cases = append(cases, testCase{
			Name:    want,
			Source:  "site N; kind Pump; device N/P1; point N/P1/flow",
			Choices: choices,
			Want:    []string{"usage", want},
		})
	}
	plantest.Run(t, refusal, cases...)
}

func TestTheTargetIsSearchedForAllThatTheImportNames(t *testing.T) {
	wanted := func(t *testing.T, c testCase) (lines []string) {
		w := c.Conformed(t).Conformed.Wanted
		for _, row := range w.Like {
			lines = append(lines, "like "+plantest.Name(row))
		}
		for table, keys := range w.Keys {
			lines = append(lines, fmt.Sprint("keys ", table.Name, " ", keys))
		}
		for _, row := range w.WithIDs {
			lines = append(lines, "the id of "+plantest.Name(row))
		}
		return lines
	}
	const rename = "mappings: [{table: kind, from: [Pump], to: [Old]}]"
	plantest.Run(t, wanted, testCase{
		Name:    "the source's rows, those it refers to and those that should go",
		Source:  "kind Pump parent_id=Base",
		Removed: "kind Fan",
		Want:    []string{"like kind Pump", "like kind Base", "like kind Fan"},
	}, testCase{
		Name:    "the row that a rename names",
		Source:  "kind Pump",
		Choices: rename,
		Want:    []string{"like kind Pump", "keys kind [Old]"},
	}, testCase{
		Name:           "unless an earlier import made that rename",
		Source:         "kind Pump",
		Choices:        rename,
		AlreadyRenamed: []plan.Rename{{Table: "kind", From: entity.KeyOf("Old"), To: entity.KeyOf("Pump")}},
		Want:           []string{"like kind Pump"},
	}, testCase{
		Name:   "a remembered mapping of a row that the source lacks is passed over",
		Source: "site N",
		Mappings: []plan.MappingChoice{
			{Table: "site", From: entity.KeyOf("Gone"), To: entity.KeyOf("S"), Remembered: true},
		},
		Want: []string{"like site N"},
	}, testCase{
		Name:       "the holders of ids that rows bring along",
		Source:     "kind Pump parent_id=Base",
		FromTarget: true,
		Want:       []string{"like kind Pump", "like kind Base", "the id of kind Pump"},
	})
}

func TestTheTargetAdoptsWhatTheSourceKnowsOfAColumn(t *testing.T) {
	c := testCase{
		Tables:        "kind id name token options",
		Catalog:       oneTable,
		SourceTables:  "kind id name token options:json",
		SourceCatalog: "{name: test, tables: {kind: {key: [name], secret: [token]}}}",
		Source:        "kind Pump",
	}
	table := c.Conformed(t).Conformed.Catalog.Tables[0]
	var marks []string
	for field, f := range table.Fields {
		marks = append(marks, fmt.Sprint(f.Name, " ", f.Type, " ", secret.InColumn(table.Table, field)))
	}
	plantest.Same(t, marks, []string{"name text false", "token text true", "options json false"})
}
