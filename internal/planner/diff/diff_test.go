package diff_test

import (
	"fmt"
	"testing"

	"transport/internal/planner/diff"
	"transport/test/plantest"
)

type testCase = plantest.Case

func intents(t *testing.T, c testCase) (lines []string) {
	s := c.Settled(t)
	for _, d := range diff.Entities(s.Conformed.Entities, s.Matches) {
		line := fmt.Sprint(d.Intent, " ", d.Table, " ", d.Key)
		if d.Waiting {
			line += ", waiting"
		}
		for _, row := range d.Dropped {
			line += ", drops " + plantest.Name(row)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestAnEntitysIntentFollowsFromAllItsRows(t *testing.T) {
	const here = "site N; device N/P1 enabled=true pin=1; point N/P1/flow position=1"
	plantest.Run(t, intents, testCase{
		Name:   "one without a match is created",
		Source: "device N/P2",
		Here:   here,
		Want:   []string{"create device N/P2"},
	}, testCase{
		Name:   "local values and secrets that are left out are no difference",
		Source: "device N/P1 enabled=false; point N/P1/flow position=1",
		Here:   here,
		Want:   []string{"unchanged device N/P1"},
	}, testCase{
		Name:   "a changed owned row is",
		Source: "device N/P1; point N/P1/flow position=2",
		Here:   here,
		Want:   []string{"update device N/P1"},
	}, testCase{
		Name:   "and a new one",
		Source: "device N/P1; point N/P1/flow position=1; point N/P1/speed",
		Here:   here,
		Want:   []string{"update device N/P1"},
	}, testCase{
		Name:   "and one that the source lacks",
		Source: "device N/P1",
		Here:   here,
		Want:   []string{"update device N/P1, drops point N/P1/flow"},
	}, testCase{
		Name:    "references are compared by the rows that they lead to",
		Source:  "device N/P1 connection_id=N/sim; device N/P2 connection_id=N/plc",
		Here:    "site N; connection N/plc; connection N/old; device N/P1 connection_id=N/plc; device N/P2",
		Choices: "mappings: [{table: connection, from: [N, sim], to: [N, plc]}]",
		Want:    []string{"unchanged device N/P1", "update device N/P2"},
	}, testCase{
		Name:   "an unresolved reference makes the entity wait",
		Source: "device N/P2 connection_id=N/sim",
		Here:   here,
		Want:   []string{"create device N/P2, waiting"},
	}, testCase{
		Name:   "a mapped entity never differs",
		Source: "connection N/plc endpoint=staging",
		Here:   "site N; connection N/plc endpoint=production",
		Want:   []string{"unchanged connection N/plc"},
	}, testCase{
		Name:    "one that should go drops all its rows, if it is there",
		Removed: "device N/P1; device N/P9",
		Here:    here,
		Want:    []string{"delete device N/P1, drops device N/P1, drops point N/P1/flow", "unchanged device N/P9"},
	})
}

func TestDriftIsWhatChangedHereSinceTheBase(t *testing.T) {
	drifts := func(t *testing.T, c testCase) (lines []string) {
		s := c.Settled(t)
		differences := diff.Entities(s.Conformed.Entities, s.Matches)
		baselines, err := s.Target.Baselines(t.Context(), diff.BasesWanted(differences, s.Matches, nil))
		plantest.Check(t, err)
		for i, d := range diff.WithDrift(differences, baselines, s.Matches) {
			if differences[i].Drift != nil {
				t.Error("the stage changed a difference that it was given")
			}
			if d.Drift == nil {
				continue
			}
			for _, change := range d.Drift.Changes {
				lines = append(lines, fmt.Sprint(change.Action, " ", plantest.Name(change.Row())))
			}
		}
		return lines
	}
	plantest.Run(t, drifts, testCase{
		Name:   "rows that were changed, added and removed",
		Source: "device N/P1",
		Base:   "device N/P1; point N/P1/flow position=1; point N/P1/level",
		Here:   "site N; device N/P1; point N/P1/flow position=2; point N/P1/speed",
		Want:   []string{"update point N/P1/flow", "create point N/P1/speed", "delete point N/P1/level"},
	}, testCase{
		Name:   "not a change in the source alone",
		Source: "kind Pump note=new",
		Base:   "kind Pump note=old",
		Here:   "kind Pump note=old",
	}, testCase{
		Name:   "not one that the source has too",
		Source: "kind Pump note=new",
		Base:   "kind Pump note=old",
		Here:   "kind Pump note=new",
	}, testCase{
		Name:   "not a local or secret value",
		Source: "device N/P1; point N/P1/flow",
		Base:   "device N/P1 enabled=false pin=1",
		Here:   "site N; device N/P1 enabled=true pin=2",
	}, testCase{
		Name:   "nothing where no import has left the entity",
		Source: "kind Pump note=new",
		Here:   "kind Pump note=old",
	})
}

func TestUsesAreCountedOnlyWhereTheyMatter(t *testing.T) {
	asked := func(t *testing.T, c testCase) (lines []string) {
		s := c.Settled(t)
		differences := diff.Entities(s.Conformed.Entities, s.Matches)
		for _, row := range diff.RowsWhoseUsesMatter(differences, s.Matches) {
			lines = append(lines, plantest.Name(row))
		}
		return lines
	}
	plantest.Run(t, asked, testCase{
		Name:   "a dropped row",
		Source: "device N/P1",
		Here:   "site N; device N/P1; point N/P1/flow",
		Want:   []string{"point N/P1/flow"},
	}, testCase{
		Name:   "a differing dependency, and not a selected entity",
		Source: "kind Base dependency note=new; kind Pump note=new; kind Same dependency",
		Here:   "kind Base; kind Pump; kind Same",
		Want:   []string{"kind Base"},
	}, testCase{
		Name:    "a row whose stored key changes",
		Source:  "unit kPa; kind Motor",
		Here:    "unit bar; kind Pump",
		Choices: "mappings: [{table: unit, from: [kPa], to: [bar]}, {table: kind, from: [Motor], to: [Pump]}]",
		Want:    []string{"unit bar"},
	})
}
