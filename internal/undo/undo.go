// Package undo takes an import back. It turns the import's record into a snapshot to import, and
// gives the planner rules that block whatever has changed since.
package undo

import (
	"context"
	"fmt"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/secret"
)

// Undo is the reverse of one import.
type Undo struct {
	// Import is the number of the import that is taken back.
	Import int64
	// Source has the entities as they were before that import, and removes those that it created.
	Source *entity.Snapshot

	// renames are those that the import made.
	renames []plan.Rename
	// updated has the entities that the import updated, as it left them, by the id that each had before.
	updated map[plan.Hash]*entity.Row
	notes   []string
}

// New reverses an import. Before has the entities that it overwrote or deleted. After has the
// entities as it left them, with those that it wrote selected. The undo takes both over, and changes before.
func New(id int64, before, after *entity.Snapshot, renames []plan.Rename) *Undo {
	// Rows that have new places no longer have the keys that these renames name.
	renames = slices.DeleteFunc(slices.Clone(renames), func(r plan.Rename) bool {
		table := before.Table(r.Table)
		return table != nil && table.HasNewPlaces
	})
	u := &Undo{Import: id, renames: renames, updated: map[plan.Hash]*entity.Row{}}
	existed := map[plan.Hash]bool{}
	hasher := plan.NewHasher()
	for _, e := range before.Entities {
		existed[hasher.ID(e.Row)] = true
	}

	spareWhatWasNotWritten(before, after, renames)

	created := *after
	created.Entities = nil
	created.FromTarget = true
	asBefore := plan.NewHasher(renames...)
	for _, e := range after.Entities {
		if !e.Selected {
			continue
		}
		switch oldID := asBefore.ID(e.Row); {
		case existed[oldID]:
			u.updated[oldID] = e.Row
		case e.Table.Mapped:
			note := fmt.Sprintf("%s was created by import %d and stays, as every mapped row does.", e.Row, id)
			u.notes = append(u.notes, note)
		default:
			created.Entities = append(created.Entities, e)
		}
	}
	u.notes = append(u.notes, noteOnSecrets(id, before))

	source := *before
	source.Removed = &created
	source.FromTarget = true
	u.Source = &source
	return u
}

// spareWhatWasNotWritten takes out of the rows that an import updated each value that its source
// lacked. The import did not change that value, so restoring it could only lose a later change.
func spareWhatWasNotWritten(before, after *entity.Snapshot, renames []plan.Rename) {
	lacking := map[plan.Hash]*entity.Row{}
	asBefore := plan.NewHasher(renames...)
	for _, e := range after.Entities {
		for row := range e.Tree() {
			if e.Selected && len(before.Entities) > 0 && lacksComparedValue(row) {
				lacking[asBefore.ID(row)] = row
			}
		}
	}
	if len(lacking) == 0 {
		return
	}
	hasher := plan.NewHasher()
	for _, row := range before.Set.Rows {
		written := lacking[hasher.ID(row)]
		if written == nil || row.Stub {
			continue
		}
		for field, value := range written.FieldValues() {
			if value.IsAbsent() {
				row.SetValue(field, entity.Absent(), &before.Set.Arena)
			}
		}
	}
}

func noteOnSecrets(id int64, before *entity.Snapshot) string {
	if !hasSecretValue(before) {
		return "History keeps no secrets, so none is restored: an existing row keeps the ones that it has now."
	}
	return fmt.Sprintf("Some columns were marked secret after import %d, so history has their values: "+
		"a row that comes back gets its own, and any other needs consent. No other secret is restored.", id)
}

func hasSecretValue(snapshot *entity.Snapshot) bool {
	for _, row := range snapshot.Set.Rows {
		for field, value := range row.FieldValues() {
			if secret.Is(row, field) && !value.IsAbsent() && !value.IsNull() {
				return true
			}
		}
	}
	return false
}

func lacksComparedValue(row *entity.Row) bool {
	for field, value := range row.FieldValues() {
		if value.IsAbsent() && secret.Compared(row.Table, field) {
			return true
		}
	}
	return false
}

// Begin returns the basis of the undo's plans. It takes the catalog, the source's hash and the user's choices
// from in, and supplies the rest.
func (u *Undo) Begin(ctx context.Context, in planner.Input, target planner.Target) (*planner.Basis, error) {
	in.Source = u.Source
	in.Choices.Mappings = u.withRenamesReversed(in.Choices.Mappings)
	// The rules block any later change, so there is no drift to decide about.
	return planner.Begin(ctx, in, target, planner.NoHistory{})
}

// Plan returns a plan of the undo.
func (u *Undo) Plan(
	ctx context.Context, basis *planner.Basis, choices plan.Choices, target planner.Target, history History,
) (*plan.Plan, error) {
	undoneBy, err := history.UndoneBy(ctx, u.Import)
	if err != nil {
		return nil, err
	}
	advice := newAdviser(u, history)
	p, err := basis.Plan(ctx, choices, target,
		advice.nothingWasRenamedSince,
		advice.oldKeysAreFree,
		advice.entitiesAreAsLeft,
		advice.oldIDsAreFree,
		advice.noteMissingRows,
		advice.noteRenamedRows,
		advice.noteUsedRows,
	)
	if err != nil {
		return nil, err
	}
	if p.Blockers, err = advice.reword(ctx, p.Blockers); err != nil {
		return nil, err
	}
	if undoneBy != 0 {
		p.Warnings = append(p.Warnings, plan.UndoneAlready(u.Import, undoneBy))
	}
	p.Notes = slices.Concat(u.notes, p.Notes)
	p.RestoresLess = u.restoresLess(p)
	return p, nil
}

// withRenamesReversed adds a mapping for each rename: the row that has the new key gets the old one
// back. The old key may be held by a row that the import created, which the undo deletes.
func (u *Undo) withRenamesReversed(chosen []plan.MappingChoice) []plan.MappingChoice {
	mappings := slices.Clone(chosen)
	for _, r := range u.renames {
		mappings = append(mappings, plan.MappingChoice{
			Table: r.Table, From: r.From, To: r.To, FromID: r.FromID, ToID: r.ToID,
		})
	}
	for i := range mappings {
		mappings[i].MayDisplace = true
	}
	return mappings
}
