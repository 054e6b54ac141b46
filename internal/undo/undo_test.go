package undo_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"testing"

	"transport/internal/plan"
	"transport/internal/undo"
	"transport/test/plantest"
)

// undoCase takes back an import that replaced the rows before with the rows after.
type undoCase struct {
	name                string
	before, after, here string
	// renamed are the old and the new row of a rename by that import, and renamedSince those of a later one.
	renamed, renamedSince string
	choices               string
	want                  []string
}

func renames(t *testing.T, oldAndNew string) []plan.Rename {
	t.Helper()
	if oldAndNew == "" {
		return nil
	}
	rows := plantest.Case{}.Snapshot(t, oldAndNew).Entities
	from, to, hasher := rows[0].Row, rows[1].Row, plan.NewHasher()
	return []plan.Rename{
		{Table: from.Table.Name, From: from.Key(), To: to.Key(), FromID: hasher.ID(from), ToID: hasher.ID(to)},
	}
}

// onlyRenames is a history in which import 8 has renamed some rows, and no import has done anything else.
type onlyRenames []plan.Rename

func (h onlyRenames) RenamedBetween(after, last int64) []plan.Rename {
	if after < 8 && last >= 8 {
		return h
	}
	return nil
}

func (onlyRenames) UndoneBy(context.Context, int64) (int64, error) { return 0, nil }

func (onlyRenames) ImportsAfter(context.Context, int64) iter.Seq2[undo.LaterImport, error] {
	return func(yield func(undo.LaterImport, error) bool) { yield(undo.LaterImport{ID: 8}, nil) }
}

const byHand = " by hand, so there is no later import to undo."

// run compares the action of each entity, then the blockers, then the notes but for the one that every undo has.
func run(t *testing.T, cases ...undoCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			world := plantest.Case{Here: c.here, Choices: "allow_deletes: true\n" + c.choices}
			in, target := world.Inputs(t)
			u := undo.New(7, world.Snapshot(t, c.before), world.Snapshot(t, c.after), renames(t, c.renamed))
			basis, err := u.Begin(t.Context(), in, target)
			plantest.Check(t, err)
			p, err := u.Plan(t.Context(), basis, in.Choices, target, onlyRenames(renames(t, c.renamedSince)))
			plantest.Check(t, err)
			var actions []string
			for _, e := range p.Entities {
				actions = append(actions, fmt.Sprint(e.Action, " ", e.Table, " ", e.Key))
			}
			plantest.Same(t, slices.Concat(actions, plantest.Messages(p.Blockers), p.Notes[:len(p.Notes)-1]), c.want)
		})
	}
}

func TestAnUndoReversesEachWrite(t *testing.T) {
	run(t, undoCase{
		name:   "an update, a delete and a create",
		before: "kind Pump note=old; kind Deleted",
		after:  "kind Pump note=new; kind Created",
		here:   "kind Pump note=new; alarm High; kind Created",
		want:   []string{"update kind Pump", "create kind Deleted", "delete kind Created"},
	}, undoCase{
		name:    "a rename whose old key a new row took",
		before:  "kind Old",
		after:   "kind New; kind Old",
		renamed: "kind Old; kind New",
		here:    "kind New; kind Old",
		want:    []string{"update kind Old", "delete kind Old"},
	}, undoCase{
		name:  "but not the creation of a mapped row, nor an entity that was only fingerprinted",
		after: "site N; kind Same dependency",
		here:  "site N; kind Same",
		want:  []string{"site “N” was created by import 7 and stays, as every mapped row does."},
	})
}

func TestAnUndoIsBlockedByWhatHasChangedSince(t *testing.T) {
	run(t, undoCase{
		name:   "an edit",
		before: "kind Pump note=old",
		after:  "kind Pump note=new; kind Fan",
		here:   "kind Pump note=edited; kind Fan note=edited",
		want: []string{
			"blocked kind Pump",
			"blocked kind Fan",
			"changed_since: kind “Pump” has changed since import 7: it was edited" + byHand,
			"changed_since: kind “Fan” has changed since import 7: it was edited" + byHand,
		},
	}, undoCase{
		name:    "unless the entity is skipped, or was put back by hand",
		before:  "kind Pump note=old",
		after:   "kind Pump note=new; kind Fan",
		here:    "kind Pump note=old; kind Fan note=edited",
		choices: "entities: [{table: kind, key: [Fan], action: skip}]",
		want:    []string{"unchanged kind Pump", "skip kind Fan"},
	}, undoCase{
		name:  "a removal",
		after: "kind Fan",
		want: []string{
			"blocked kind Fan",
			"changed_since: kind “Fan” was renamed or removed since import 7. That was done" + byHand,
		},
	}, undoCase{
		name:  "a twin",
		after: "kind Fan",
		here:  "kind Fan; kind Fan",
		want: []string{
			"blocked kind Fan",
			"changed_since: kind “Fan” has changed since import 7: several rows have its key now.",
		},
	}, undoCase{
		name:         "a later import's rename of a row that it uses",
		after:        "kind Small parent_id=Pump",
		here:         "kind Pump; kind Motor; kind Small parent_id=Pump",
		renamedSince: "kind Pump; kind Motor",
		want: []string{
			"blocked kind Small",
			"changed_since: kind “Small” has or uses a row that import 8 renamed after import 7.",
		},
	}, undoCase{
		name:    "a row that has taken an old key",
		before:  "kind Old",
		after:   "kind New",
		renamed: "kind Old; kind New",
		here:    "kind New; kind Old",
		want: []string{
			"blocked kind Old",
			"changed_since: kind “Old” cannot get its old name back, since another row has it now. " +
				"That row got it" + byHand,
		},
	}, undoCase{
		name:   "a row that has taken an old id",
		before: "kind Deleted id=5",
		here:   "kind Newer id=5",
		want: []string{
			"blocked kind Deleted",
			"changed_since: kind “Deleted” cannot get its old id 5 back, since kind “Newer” has it now. " +
				"That row was created" + byHand,
		},
	}, undoCase{
		name:   "a mapped row that is gone",
		before: "device N/P1",
		want: []string{
			"blocked device N/P1",
			"unresolved_mapping: site “N” was renamed or removed since import 7. That was done" + byHand,
		},
	})
}
