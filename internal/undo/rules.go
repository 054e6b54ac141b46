package undo

import (
	"cmp"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/check"
	"transport/internal/planner/conform"
)

// nothingWasRenamedSince blocks an entity that has or refers to a row which a later import renamed.
// The record's keys may then stand for other rows than they did.
func (a *adviser) nothingWasRenamedSince(in *check.Input, found *plan.Findings) {
	if len(a.renamedSince) == 0 {
		return
	}
	asNow := plan.NewHasher()
	renamed := func(row *entity.Row) bool { return asNow.ID(row) != a.asLeft.ID(row) }
	for _, e := range in.Decisions.Entities {
		rows := slices.Concat(ownedAndUsed(e.Here), ownedAndUsed(e.Incoming))
		if e.Action == plan.Skipped || !slices.ContainsFunc(rows, renamed) {
			continue
		}
		renames := a.watchRenames(rows...)
		a.block(found, e, func() plan.Blocker { return plan.RowRenamedSince(e.Name(), a.since(renames.by)) })
	}
}

// ownedAndUsed returns the rows of an entity, and those that they refer to.
func ownedAndUsed(root *entity.Row) []*entity.Row {
	var rows []*entity.Row
	for row := range root.Tree() {
		rows = append(rows, row)
		for edge := range row.Edges() {
			if edge.To != nil {
				rows = append(rows, edge.To)
			}
		}
	}
	return rows
}

// oldKeysAreFree blocks the reverse of a rename while a row that stays has the old key.
func (a *adviser) oldKeysAreFree(in *check.Input, found *plan.Findings) {
	for _, d := range in.Matches.Displacements {
		e := in.Decisions.EntityOf(d.Row)
		if e.Written() && in.Decisions.DeletedBy[d.Holder] == nil {
			name := in.Matches.SourceName(d.Row)
			made, renames := a.watchRow(a.asLeft.ID(d.Holder)), a.watchRenames(d.Holder)
			a.block(found, e, func() plan.Blocker { return plan.OldKeyIsHeld(name, a.since(made.added(), renames.by)) })
		}
	}
}

// entitiesAreAsLeft blocks an entity that is no longer as the import left it, since the undo
// would lose that change.
func (a *adviser) entitiesAreAsLeft(in *check.Input, found *plan.Findings) {
	hasTwins := map[*entity.Row]bool{}
	for _, removal := range in.Matches.Removals {
		hasTwins[removal.Source] = len(removal.Here) > 1
	}
	for _, e := range in.Decisions.Entities {
		// An entity that should go is in the source as the import left it.
		left := e.Source
		if e.Incoming != nil {
			left = a.updated[a.hasher.ID(e.Source)]
		}
		restoredAlready := e.Incoming != nil && e.Intent == plan.Unchanged
		if e.Action == plan.Skipped || restoredAlready {
			continue
		}
		switch {
		case hasTwins[e.Source] || isAmbiguous(in, e):
			found.Block(e, plan.EntityHasTwins(e.Name(), a.Import))
		case e.Here == nil && left != nil:
			a.blockGone(found, e, left)
		case len(a.comparer.Compare(left, e.Here)) > 0:
			a.blockChanged(found, e, left)
		}
	}
}

func (a *adviser) blockGone(found *plan.Findings, e *plan.Entity, left *entity.Row) {
	writes, renames := a.watchEntity(left, left), a.watchRenames(left)
	a.block(found, e, func() plan.Blocker {
		if writes.last() == nil {
			return plan.EntityRemovedSince(e.Name(), a.since(writes.by))
		}
		return plan.EntityRenamedSince(e.Name(), a.since(renames.by))
	})
}

// blockChanged takes nil for left if the import deleted the entity.
func (a *adviser) blockChanged(found *plan.Findings, e *plan.Entity, left *entity.Row) {
	writes, renames := a.watchEntity(cmp.Or(left, e.Source), left), a.watchRenames(ownedAndUsed(left)...)
	inReference := slices.ContainsFunc(a.comparer.Compare(left, e.Here), changesReference)
	a.block(found, e, func() plan.Blocker {
		before, after := a.changesByHand(writes, e.Here)
		since := a.since(writes.by)
		if len(writes.by) == 0 && !after {
			// Nothing wrote the entity. It differs only by the new names of rows that it refers to.
			since = a.since(renames.by)
		}
		since.ByHandBefore, since.ByHandAfter = before, after
		if left == nil {
			return plan.EntityIsBack(e.Name(), since)
		}
		return plan.EntityChangedSince(e.Name(), since, inReference)
	})
}

func changesReference(change plan.RowChange) bool {
	isReference := func(field int) bool { return change.After.Table.Fields[field].To != nil }
	return slices.ContainsFunc(change.Fields, isReference)
}

func isAmbiguous(in *check.Input, e *plan.Entity) bool {
	hasKind := func(p plan.Problem) bool { return p.Kind == plan.AmbiguousKey }
	return e.Incoming != nil && slices.ContainsFunc(in.Problems.Of(e.Incoming), hasKind)
}

// oldIDsAreFree blocks bringing a deleted row back while a row that stays has its id.
func (a *adviser) oldIDsAreFree(in *check.Input, found *plan.Findings) {
	type storedAt struct {
		table *entity.Table
		place string
	}
	locate := func(row *entity.Row) storedAt {
		return storedAt{table: row.Table, place: in.Matches.Catalog.Of(row).Locate(row)}
	}
	comingBack := map[storedAt]*entity.Row{}
	for _, row := range conform.RowsWithIDs(&in.Matches.Rows) {
		if in.Matches.IsNew(row) && in.Decisions.EntityOf(row).Written() {
			comingBack[locate(row)] = row
		}
	}
	if len(comingBack) == 0 {
		return
	}
	for _, holder := range in.Target.Set.Rows {
		if holder.Stub || in.Decisions.DeletedBy[holder] != nil {
			continue
		}
		at := locate(holder)
		if row := comingBack[at]; row != nil {
			name, made := in.Matches.SourceName(row), a.watchRow(a.asLeft.ID(holder))
			a.block(found, in.Decisions.EntityOf(row), func() plan.Blocker {
				return plan.OldIDIsHeld(name, at.place, holder, a.since(made.added()))
			})
		}
	}
}
