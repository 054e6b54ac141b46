package catalog

import (
	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/yamlfile"
)

// conditionSpec is a condition as the user wrote it.
type conditionSpec []testSpec

type testSpec struct {
	entity.Test
	line int
}

// unchecked returns the condition with the names as they were written.
func (c conditionSpec) unchecked() entity.Condition {
	var condition entity.Condition
	for _, test := range c {
		condition = append(condition, test.Test)
	}
	return condition
}

func readCondition(in *yamlfile.File, node *yaml.Node, what string) conditionSpec {
	report := problems{File: in}
	var condition conditionSpec
	for _, entry := range in.Entries(node, what) {
		test := testSpec{Test: entity.Test{Column: entry.Text}, line: entry.Line}
		if yamlfile.IsMapping(entry.Value) {
			test.Not = true
			in.Read(entry.Value, "a condition", yamlfile.Readers{
				"not": func(n *yaml.Node) { test.Values = readValues(in, n) },
			})
		} else {
			test.Values = readValues(in, entry.Value)
		}
		if len(test.Values) == 0 {
			report.testHasNoValues(entry.Word)
		}
		condition = append(condition, test)
	}
	if condition == nil && (yamlfile.IsMapping(node) || yamlfile.IsNull(node)) {
		report.conditionIsEmpty(node.Line, what)
	}
	return condition
}

func readValues(in *yamlfile.File, node *yaml.Node) []entity.Part {
	if yamlfile.IsNull(node) {
		return []entity.Part{{Null: true}}
	}
	var values []entity.Part
	for _, item := range in.Items(node) {
		values = append(values, entity.PartOf(in.Value(item, "each value of a condition")))
	}
	return values
}
