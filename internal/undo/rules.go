package undo

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/check"
	"transport/internal/planner/conform"
)

// nothingWasRenamedSince blocks an entity that has or refers to a row which a later import renamed.
// The record's keys may then stand for other rows than they did.
func (u *Undo) nothingWasRenamedSince(renames []plan.Rename) check.Rule {
	return func(in *check.Input, found *plan.Findings) {
		if len(renames) == 0 {
			return
		}
		asNow, asThen := plan.NewHasher(), plan.NewHasher(renames...)
		renamed := func(row *entity.Row) bool { return asNow.ID(row) != asThen.ID(row) }
		for _, e := range in.Decisions.Entities {
			if e.Action != plan.Skipped && (hasOrUses(e.Here, renamed) || hasOrUses(e.Incoming, renamed)) {
				found.Block(e, plan.RowRenamedSince(e.Name(), u.Import))
			}
		}
	}
}

// hasOrUses reports whether a test holds for a row of an entity, or for a row that one refers to.
func hasOrUses(root *entity.Row, test func(*entity.Row) bool) bool {
	for row := range root.Tree() {
		if test(row) {
			return true
		}
		for edge := range row.Edges() {
			if edge.To != nil && test(edge.To) {
				return true
			}
		}
	}
	return false
}

// oldKeysAreFree blocks the reverse of a rename while a row that stays has the old key.
func oldKeysAreFree(in *check.Input, found *plan.Findings) {
	for _, d := range in.Matches.Displacements {
		e := in.Decisions.EntityOf(d.Row)
		if e.Written() && in.Decisions.DeletedBy[d.Holder] == nil {
			found.Block(e, plan.OldKeyIsHeld(in.Matches.SourceName(d.Row)))
		}
	}
}

// entitiesAreAsLeft blocks an entity that is no longer as the import left it, since the undo
// would lose that change.
func (u *Undo) entitiesAreAsLeft(in *check.Input, found *plan.Findings) {
	hasTwins := map[*entity.Row]bool{}
	for _, removal := range in.Matches.Removals {
		hasTwins[removal.Source] = len(removal.Here) > 1
	}
	hasher := plan.NewHasher()
	for _, e := range in.Decisions.Entities {
		// An entity that should go is in the source as the import left it.
		left := e.Source
		if e.Incoming != nil {
			left = u.updated[hasher.ID(e.Source)]
		}
		restoredAlready := e.Incoming != nil && e.Intent == plan.Unchanged
		if e.Action == plan.Skipped || restoredAlready {
			continue
		}
		switch {
		case e.Here == nil && left != nil:
			found.Block(e, plan.EntityGoneSince(e.Name(), u.Import))
		case hasTwins[e.Source] || len(plan.Compare(left, e.Here)) > 0:
			found.Block(e, plan.EntityChangedSince(e.Name(), u.Import))
		}
	}
}

// oldIDsAreFree blocks bringing a deleted row back while a row that stays has its id.
func oldIDsAreFree(in *check.Input, found *plan.Findings) {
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
			found.Block(in.Decisions.EntityOf(row), plan.OldIDIsHeld(in.Matches.SourceName(row), at.place, holder))
		}
	}
}
