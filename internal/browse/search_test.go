package browse

import (
	"testing"

	"transport/internal/entity"
)

func TestASearchFindsAKeyAndOnlyTheWholeNameOfItsTable(t *testing.T) {
	pump := entity.KeyOf("Pump")
	area := entity.Key{{Text: "Works"}, {Text: "Works", Repeated: true}, {Null: true}, {Text: "Process"}}
	tag := entity.KeyOf("Works", "l/s=1")
	for _, c := range []struct {
		table              string
		key                entity.Key
		text               string
		inKey, inMixedList bool
	}{
		{"template", pump, " PUM ", true, true},
		{"template", pump, "temp", false, false},
		{"template", pump, "late pump", false, false},
		{"template", pump, "template", false, true},
		{"template", pump, "Template pump", false, true},
		{"template", pump, "pump template", false, true},
		{"template", pump, "template:Pump", false, true},
		{"template", pump, "template “Pump”", false, true},
		{"template", pump, "template valve", false, false},
		{"template_part", pump, "template pump", false, false},
		{"plant.Data source", pump, "data source pump", false, true},
		{"area", area, "works/process", true, true},
		{"area", area, `Works/Works/\N/Process`, true, true},
		{"area", area, "works/works", true, true},
		{"area", area, "n", false, false},
		{"tag", tag, "works / l/s", true, true},
		{"tag", tag, "works/l/s=1", true, true},
		{"tag", tag, `works/l\/s\=1`, true, true},
		{"tag", entity.KeyOf("a\tb"), `a\tb`, true, true},
	} {
		if got := MatchesKey(c.key, c.text); got != c.inKey {
			t.Errorf("%q in the key %s: got %v", c.text, c.key, got)
		}
		if got := MatchesSearch(c.table, c.key, c.text); got != c.inMixedList {
			t.Errorf("%q in %s %s: got %v", c.text, c.table, c.key, got)
		}
	}
}
