package unique_test

import (
	"testing"

	"transport/test/plantest"
)

type testCase = plantest.Case

// blockers gives those of the whole plan, since this stage reads what all the others gave.
func blockers(t *testing.T, c testCase) []string {
	c.Choices += "\nallow_deletes: true"
	return plantest.Messages(c.Plan(t).Blockers)
}

func TestAClaimIsBlockedOnlyIfItsValueStaysHeld(t *testing.T) {
	const tables, catalog = "meter id name serial? serial+", "{name: test, tables: {meter: {key: [name]}}}"
	cases := []testCase{{
		Name:   "by a row that the source lacks",
		Source: "meter new serial=1",
		Here:   "meter old serial=1",
		Want: []string{
			"value_taken: meter “new” needs a value in the unique index on serial " +
				"that meter “old” holds here, and keeps.",
		},
	}, {
		Name:   "by another row of the source",
		Source: "meter a serial=1; meter b serial=1",
		Want:   []string{"value_taken: meter “a” and meter “b” need the same value in the unique index on serial."},
	}, {
		Name:    "not by the row that it is a rename of",
		Source:  "meter new serial=1",
		Here:    "meter old serial=1",
		Choices: "mappings: [{table: meter, from: [new], to: [old]}]",
	}, {
		Name:    "not by a row that goes",
		Source:  "meter new serial=1",
		Removed: "meter old",
		Here:    "meter old serial=1",
	}, {
		Name:   "not by a row that becomes NULL, nor by another NULL",
		Source: "meter new serial=1; meter old",
		Here:   "meter old serial=1; meter idle",
	}, {
		Name:   "not yet by a row that waits for a decision",
		Source: "meter new serial=1; meter old serial=2",
		Base:   "meter old serial=0",
		Here:   "meter old serial=1",
		Want:   []string{"undecided_drift: meter “old” was changed here since import 1."},
	}}
	for _, c := range cases {
		c.Tables, c.Catalog = tables, catalog
		plantest.Run(t, blockers, c)
	}
}

func TestTheOneNullOfAnIndexBreaksOneCycle(t *testing.T) {
	const tables = "port id name\nmeter id name port_id>port? port_id+!"
	const catalog = "{name: test, tables: {port: {key: [name]}, meter: {key: [name]}}}"
	const here = "port 1; port 2; port 3; port 4;" +
		"meter a port_id=1; meter b port_id=2; meter c port_id=3; meter d port_id=4"
	plantest.Run(t, blockers, testCase{
		Name:    "of any length",
		Tables:  tables,
		Catalog: catalog,
		Source:  "meter a port_id=2; meter b port_id=3; meter c port_id=1",
		Here:    here,
	}, testCase{
		Name:    "and not two",
		Tables:  tables,
		Catalog: catalog,
		Source:  "meter a port_id=2; meter b port_id=1; meter c port_id=4; meter d port_id=3",
		Here:    here,
		Want: []string{"cycle: meter “d” must be NULL for a moment in the unique index on port_id " +
			"(where NULL counts as a value), so that rows which wait for each other can be written. " +
			"But meter “b” has that value too."},
	})
}
