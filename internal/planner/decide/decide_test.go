package decide_test

import (
	"fmt"
	"slices"
	"testing"

	"transport/internal/planner/decide"
	"transport/test/plantest"
)

type testCase = plantest.Case

// decisions gives each entity's action, then the blockers and the consent that is owed.
func decisions(t *testing.T, c testCase) (lines []string) {
	s := c.Compared(t)
	r := decide.Entities(s.Differences, s.Conformed.Choices, s.Matches, s.Uses)
	for _, e := range r.Entities {
		line := fmt.Sprint(e.Action, " ", e.Table, " ", e.Key)
		if e.Unneeded {
			line += ", unneeded"
		}
		for _, row := range e.Deleted {
			line += ", deletes " + plantest.Name(row)
		}
		for _, row := range e.Dropped {
			if r.Moved[row] {
				line += ", loses " + plantest.Name(row)
			}
		}
		lines = append(lines, line)
	}
	return slices.Concat(lines, plantest.Messages(r.Findings.Blockers), plantest.Messages(r.ConsentOwed))
}

func TestAConflictIsDecidedByTheNarrowestChoice(t *testing.T) {
	const (
		selected   = "kind Pump note=new"
		dependency = "kind Pump dependency note=new"
		drifted    = "kind Pump note=before"
		overwrite  = "update kind Pump"
		skip       = "skip kind Pump"
		askedUse   = "undecided_conflict: kind “Pump” is a dependency that differs here, where it is used by 1 row."
		askedDrift = "undecided_drift: kind “Pump” was changed here since import 1."
	)
	var cases []testCase
	for _, c := range []struct {
		source, base, choices string
		action, blocker       string
	}{
		{selected, "", "", overwrite, ""},
		{selected, "", "on_conflict: skip", skip, ""},
		{selected, "", "on_drift: skip", overwrite, ""},
		{selected, "", "on_conflict: skip\nentities: [{table: kind, key: [Pump], action: overwrite}]", overwrite, ""},
		{dependency, "", "", overwrite, askedUse},
		{dependency, "", "on_conflict: overwrite", overwrite, ""},
		{dependency, "", "entities: [{table: kind, key: [Pump], action: skip}]", skip, ""},
		{selected, drifted, "", overwrite, askedDrift},
		{selected, drifted, "on_conflict: overwrite", overwrite, askedDrift},
		{selected, drifted, "on_conflict: skip", skip, ""},
		{selected, drifted, "on_conflict: skip\non_drift: overwrite", overwrite, ""},
		{selected, drifted, "on_drift: skip", skip, ""},
		{selected, drifted, "entities: [{table: kind, key: [Pump], action: overwrite}]", overwrite, ""},
	} {
		want := []string{c.action, "unchanged kind Small"}
		if c.blocker != "" {
			want = append(want, c.blocker)
		}
		cases = append(cases, testCase{
			Name:    fmt.Sprintf("%s, based on %q, with %q", c.source, c.base, c.choices),
			Source:  c.source + "; kind Small parent_id=Pump",
			Here:    "kind Pump note=old; kind Small parent_id=Pump",
			Base:    c.base,
			Choices: c.choices,
			Want:    want,
		})
	}
	plantest.Run(t, decisions, cases...)
}

func TestOnlyWhatAnImportedEntityNeedsIsDecided(t *testing.T) {
	const source = "site N dependency; kind Pump dependency; device N/P1 kind_id=Pump"
	plantest.Run(t, decisions, testCase{
		Name:   "a dependency comes along, and a mapped one must be resolved",
		Source: source,
		Want: []string{
			"blocked site N",
			"create kind Pump",
			"blocked device N/P1",
			"unresolved_mapping: site “N” has no match here.",
		},
	}, testCase{
		Name:    "neither is needed once its user is skipped",
		Source:  source,
		Choices: "entities: [{table: device, key: [N, P1], action: skip}]",
		Want:    []string{"skip site N, unneeded", "skip kind Pump, unneeded", "skip device N/P1"},
	}, testCase{
		Name:    "a mapped row that the user names needs no parent",
		Source:  "site Bench dependency; connection Bench/sim",
		Here:    "site N; connection N/plc",
		Choices: "mappings: [{table: connection, from: [Bench, sim], to: [N, plc]}]",
		Want:    []string{"skip site Bench, unneeded", "unchanged connection Bench/sim"},
	}, testCase{
		Name:   "a row that is only referred to blocks if it is ambiguous, and mappings come first",
		Source: "kind Small parent_id=Pump; device N/P1",
		Here:   "kind Pump; kind Pump",
		Want: []string{
			"blocked kind Small",
			"blocked device N/P1",
			"unresolved_mapping: site “N” is in neither the bundle nor this environment.",
			"ambiguous_key: kind “Pump” fits more than one row here: “Pump” (id 1) and “Pump” (id 2).",
		},
	}, testCase{
		Name:    "a copy needs a name that is free",
		Source:  "kind Pump note=new",
		Here:    "kind Other",
		Choices: "entities: [{table: kind, key: [Pump], action: copy, as: Other}]",
		Want: []string{
			"update kind Pump",
			"key_collision: kind “Pump” cannot be copied as “Other”, " +
				"since this environment already has a different kind “Other”.",
		},
	})
}

func TestADroppedRowIsDeletedWithConsentUnlessItMoves(t *testing.T) {
	const here = "site N; device N/P1; sensor S1 device_id=N/P1; device N/P2"
	plantest.Run(t, decisions, testCase{
		Name:   "consent is owed",
		Source: "device N/P1",
		Here:   here,
		Want:   []string{"update device N/P1, deletes sensor S1", "deletes_need_consent: The plan deletes 1 row."},
	}, testCase{
		Name:    "or given",
		Source:  "device N/P1",
		Here:    here,
		Choices: "allow_deletes: true",
		Want:    []string{"update device N/P1, deletes sensor S1"},
	}, testCase{
		Name:   "another entity takes the row over",
		Source: "device N/P1; device N/P2; sensor S1 device_id=N/P2",
		Here:   here,
		Want:   []string{"update device N/P1, loses sensor S1", "update device N/P2"},
	}, testCase{
		Name:   "an undecided entity deletes nothing yet",
		Source: "device N/P1",
		Base:   "device N/P1",
		Here:   here,
		Want:   []string{"update device N/P1", "undecided_drift: device “N/P1” was changed here since import 1."},
	}, testCase{
		Name:    "an entity that should go can be skipped",
		Removed: "device N/P1; device N/P2",
		Here:    here,
		Choices: "allow_deletes: true\nentities: [{table: device, key: [N, P1], action: skip}]",
		Want:    []string{"skip device N/P1", "delete device N/P2, deletes device N/P2"},
	})
}
