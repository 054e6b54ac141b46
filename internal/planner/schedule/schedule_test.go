package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"transport/internal/planner/schedule"
	"transport/test/plantest"
)

type testCase = plantest.Case

// steps gives each step with its rows and fields, and then the blockers.
// A field that gets a placeholder has a star.
func steps(t *testing.T, c testCase) (lines []string) {
	s := c.Decided(t)
	all, found := schedule.Writes(&s.Matches.Pairing, s.Decisions)
	for _, step := range all {
		var keys, fields []string
		for _, row := range step.Rows {
			keys = append(keys, row.Key().String())
		}
		for _, field := range step.Fields {
			name := step.Table.Fields[field].Name
			if slices.Contains(step.Placeholders, field) {
				name += "*"
			}
			fields = append(fields, name)
		}
		lines = append(lines, fmt.Sprint(step.Action, " ", step.Table.Name, " ", strings.Join(keys, " "), " ", fields))
	}
	return append(lines, plantest.Messages(found.Blockers)...)
}

func TestWritesComeAfterWhatTheyNeed(t *testing.T) {
	plantest.Run(t, steps, testCase{
		Name:   "a row after the new row that it refers to, and like rows together",
		Source: "kind Small parent_id=Pump; kind Pump; kind Fan",
		Want:   []string{"create kind Pump Fan [name parent_id note]", "create kind Small [name parent_id note]"},
	}, testCase{
		Name:   "an update writes only what changed",
		Source: "device N/P1; point N/P1/flow position=2; point N/P1/speed position=3",
		Here:   "site N; device N/P1; point N/P1/flow position=1; point N/P1/speed position=3",
		Want:   []string{"update point N/P1/flow [position]"},
	}, testCase{
		Name:    "an owner is deleted after its rows, and both after the inserts",
		Source:  "kind Pump",
		Removed: "device N/P1",
		Here:    "site N; device N/P1; point N/P1/flow",
		Want: []string{
			"create kind Pump [name parent_id note]",
			"delete point N/P1/flow []",
			"delete device N/P1 []",
		},
	}, testCase{
		Name:   "but a delete that frees a unique value comes first",
		Source: "device N/P1; point N/P1/speed position=1",
		Here:   "site N; device N/P1; point N/P1/flow position=1",
		Want:   []string{"delete point N/P1/flow []", "create point N/P1/speed [device_id name position]"},
	}, testCase{
		Name:    "and so does an update that frees one",
		Tables:  "kind id name serial serial+",
		Catalog: "{name: test, tables: {kind: {key: [name]}}}",
		Source:  "kind New·pump serial=1; kind Old·pump serial=2",
		Here:    "kind Old·pump serial=1",
		Want:    []string{"update kind Old pump [serial]", "create kind New pump [name serial]"},
	}, testCase{
		Name:    "a new row takes a key after its holder is renamed",
		Source:  "alarm Old; alarm New",
		Here:    "alarm Old",
		Choices: "mappings: [{table: alarm, from: [New], to: [Old]}]",
		Want:    []string{"update alarm New [name]", "create alarm Old [name point_id]"},
	})
}

func TestACycleIsBrokenByASecondPassOrBlocks(t *testing.T) {
	plantest.Run(t, steps, testCase{
		Name:   "nullable references are filled last",
		Source: "kind A parent_id=B; kind B parent_id=A",
		Want:   []string{"create kind A B [name parent_id* note]", "update kind A B [parent_id]"},
	}, testCase{
		Name:   "so is a row's reference to itself",
		Source: "kind A parent_id=A",
		Want:   []string{"create kind A [name parent_id* note]", "update kind A [parent_id]"},
	}, testCase{
		Name:   "swapped unique values are released first",
		Source: "device N/P1; point N/P1/flow position=2; point N/P1/speed position=1",
		Here:   "site N; device N/P1; point N/P1/flow position=1; point N/P1/speed position=2",
		Want: []string{
			"update point N/P1/flow N/P1/speed [position*]",
			"update point N/P1/flow N/P1/speed [position]",
		},
	}, testCase{
		Name:    "a reference that the database does not check can wait",
		Tables:  "shift id name next_id:integer",
		Catalog: "{name: test, tables: {shift: {key: [name], references: {next_id: shift.id}}}}",
		Source:  "shift Day next_id=Night; shift Night next_id=Day",
		Want:    []string{"create shift Day Night [name next_id*]", "update shift Day Night [next_id]"},
	}, testCase{
		Name:   "NOT NULL references cannot",
		Source: "shift Day next_id=Night; shift Night next_id=Day",
		Want: []string{
			"cycle: shift “Day” and shift “Night” must each be written before the other, " +
				"through NOT NULL references or unique values that cannot wait.",
		},
	})
}
