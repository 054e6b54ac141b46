package check_test

import (
	"testing"

	"transport/internal/planner/check"
	"transport/test/plantest"
)

type testCase = plantest.Case

func blockers(t *testing.T, c testCase) []string {
	s := c.Decided(t)
	in := check.Input{
		Target:    s.Here,
		Matches:   s.Matches,
		Problems:  s.Settled.Problems,
		Decisions: s.Decisions,
		Uses:      s.Uses,
	}
	return plantest.Messages(check.Plan(in).Blockers)
}

const oneTable = "{name: test, tables: {kind: {key: [name]}}}"

func TestAProblemBlocksOnlyWhereItsValueIsUsed(t *testing.T) {
	misfit := func(name, catalog, here, choices string, want ...string) testCase {
		return testCase{
			Name:         name,
			Catalog:      catalog,
			Tables:       "kind id name port:integer?",
			SourceTables: "kind id name port",
			Source:       "kind Pump port=http",
			Here:         here,
			Choices:      choices,
			Want:         want,
		}
	}
	const localPort = "{name: test, tables: {kind: {key: [name], local: [port]}}}"
	const blocker = "value_does_not_fit: kind “Pump”: the value of port is not a 64-bit whole number " +
		"(it is declared integer)."
	plantest.Run(t, blockers,
		misfit("in a row that is written", oneTable, "kind Pump", "", blocker),
		misfit("not in one that is skipped", oneTable, "kind Pump", "on_conflict: skip"),
		misfit("in a local column of a new row", localPort, "", "", blocker),
		misfit("not in that of an existing row", localPort, "kind Pump", ""))
}

func TestANewRowNeedsEveryRequiredValue(t *testing.T) {
	plantest.Run(t, blockers, testCase{
		Name:    "a secret",
		Source:  "connection N/plc",
		Here:    "site N",
		Choices: "create_missing: true",
		Want: []string{
			"missing_secret: connection “N/plc” is new and needs its secret password, which the bundle does not have.",
		},
	}, testCase{
		Name:         "a column that the source lacks, which is said once",
		Catalog:      oneTable,
		Tables:       "kind id name size note?",
		SourceTables: "kind id name",
		Source:       "kind Pump; kind Fan",
		Want:         []string{"column_mismatch: New rows need a value for kind.size, which the bundle lacks."},
	}, testCase{
		Name:         "which an existing row has already",
		Catalog:      oneTable,
		Tables:       "kind id name size note?",
		SourceTables: "kind id name note?",
		Source:       "kind Pump note=new",
		Here:         "kind Pump",
	}, testCase{
		Name:    "a column that never travels",
		Catalog: "{name: test, tables: {kind: {key: [name], ignore: [size]}}}",
		Tables:  "kind id name size",
		Source:  "kind Pump",
		Want: []string{
			"column_mismatch: New rows need a value for kind.size, which has no default and does not travel, " +
				"being ignored, an id or what other rows refer to.",
		},
	}, testCase{
		Name:   "a reference",
		Source: "gauge G1",
		Want: []string{
			"value_does_not_fit: gauge “G1”: the reference unit_code is NULL, which the column does not allow.",
		},
	})
}

func TestARowLeavesOnlyAnEntityThatIsOverwritten(t *testing.T) {
	const here = "site N; device N/P1; sensor S1 device_id=N/P1"
	plantest.Run(t, blockers, testCase{
		Name:   "it may",
		Source: "device N/P1; device N/P2; sensor S1 device_id=N/P2",
		Here:   here,
	}, testCase{
		Name:   "it may not",
		Source: "device N/P2; sensor S1 device_id=N/P2",
		Here:   here,
		Want: []string{
			"other_owner: sensor “S1” is part of device “N/P1” here, which this import does not overwrite.",
		},
	}, testCase{
		Name:    "nor for a copy",
		Source:  "device N/P1; sensor S1 device_id=N/P1",
		Here:    here,
		Choices: "entities: [{table: device, key: [N, P1], action: copy, as: P2}]",
		Want: []string{
			"key_collision: device “N/P1” cannot be copied, since the key of its row sensor “S1” would stay the same.",
		},
	}, testCase{
		Name:   "nor to stand alone",
		Source: "sensor S1",
		Here:   here,
		Want:   []string{"other_owner: sensor “S1” has an owner on one side and none on the other."},
	})
}

func TestEveryReferenceMustLeadToARowThatStays(t *testing.T) {
	plantest.Run(t, blockers, testCase{
		Name:   "one in the target or in the import",
		Source: "kind Pump parent_id=Base; kind Small parent_id=Pump",
		Here:   "kind Base",
	}, testCase{
		Name:   "not one that neither has",
		Source: "kind Pump parent_id=Base",
		Want: []string{
			"missing_reference: kind “Pump” refers to kind “Base”, " +
				"which is in neither the bundle nor this environment.",
		},
	}, testCase{
		Name:    "not a new one that is skipped",
		Source:  "kind Base; kind Pump parent_id=Base",
		Choices: "entities: [{table: kind, key: [Base], action: skip}]",
		Want: []string{
			"missing_reference: kind “Pump” refers to kind “Base”, which is not in this environment, " +
				"and kind “Base” is left as it is.",
		},
	}, testCase{
		Name:   "not one that is deleted",
		Source: "device N/P1; alarm High point_id=N/P1/flow",
		Here:   "site N; device N/P1; point N/P1/flow",
		Want:   []string{"missing_reference: alarm “High” refers to point “N/P1/flow”, which this import deletes."},
	})
}

func TestReferencesThatShareAColumnMustAgree(t *testing.T) {
	tenants := func(name, mappedTo string, want ...string) testCase {
		return testCase{
			Name: name,
			Tables: `
				site id name
				link id site_id>site name
				job  id site_id>site name link_id:integer site_id+link_id>link.site_id+id`,
			Catalog: `tables:
  site: {key: [name], mapped: true}
  link: {key: [site_id, name], mapped: true}
  job:  {key: [site_id, name]}
name: test`,
			Source:  "job N/backup site_id+link_id=N/sim",
			Here:    "site N; site S; link N/plc; link S/plc",
			Choices: "mappings: [{table: link, from: [N, sim], to: " + mappedTo + "}]",
			Want:    want,
		}
	}
	plantest.Run(t, blockers,
		tenants("under one site", "[N, plc]"),
		tenants("under two", "[S, plc]", "value_does_not_fit: job “N/backup” refers to site “N” and to link “S/plc”, "+
			"which need different values in its one column site_id."))
}

func TestTwoEntitiesMayNotTakeOneKey(t *testing.T) {
	const bothToNorth = "mappings: [{table: site, from: [A], to: [N]}, {table: site, from: [B], to: [N]}]\n"
	plantest.Run(t, blockers, testCase{
		Name:    "both are imported",
		Source:  "device A/P1; device B/P1",
		Here:    "site N",
		Choices: bothToNorth,
		Want:    []string{"key_collision: device “A/P1” and device “B/P1” land on one key here."},
	}, testCase{
		Name:    "one is skipped",
		Source:  "device A/P1; device B/P1",
		Here:    "site N",
		Choices: bothToNorth + "entities: [{table: device, key: [A, P1], action: skip}]",
	})
}

func TestWhatIsStillUsedIsNotTakenAway(t *testing.T) {
	const alarmed = "site N; device N/P1; point N/P1/flow; alarm High point_id=N/P1/flow; alarm Low point_id=N/P1/flow"
	plantest.Run(t, blockers, testCase{
		Name:   "a delete counts the references that the import leaves",
		Source: "device N/P1; alarm High",
		Here:   alarmed,
		Want: []string{
			"still_referenced: point “N/P1/flow” cannot be deleted, since it is still used by 1 row in alarm.",
		},
	}, testCase{
		Name:    "and passes once all are changed or deleted",
		Source:  "device N/P1; alarm High",
		Removed: "alarm Low",
		Here:    alarmed,
	}, testCase{
		Name:    "a key that other rows store cannot change",
		Source:  "unit kPa",
		Here:    "unit bar; gauge G1 unit_code=bar",
		Choices: "mappings: [{table: unit, from: [kPa], to: [bar]}]",
		Want: []string{
			"still_referenced: unit “bar” cannot be given another code, since it is still used by 1 row in gauge.",
		},
	})
}
