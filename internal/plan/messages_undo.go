package plan

import (
	"transport/internal/entity"
)

// This file words the blockers that only an undo has.

// EntityChangedSince blocks the undo of an entity that is no longer as the import left it.
func EntityChangedSince(name Name, undone int64) Blocker {
	return newBlocker(ChangedSince,
		say("%s has changed since import %d.", name, undone),
		byHand("undo the later change first"), skip("this entity"))
}

// EntityGoneSince blocks the undo of an entity that is no longer under its key.
func EntityGoneSince(name Name, undone int64) Blocker {
	return newBlocker(ChangedSince, goneSince(name, undone), byHand("undo the later change first"), skip("this entity"))
}

// MappedRowGoneSince blocks an undo that needs a mapped row which is no longer under its key.
func MappedRowGoneSince(row Name, undone int64) Blocker {
	return newBlocker(UnresolvedMapping, goneSince(row, undone),
		byHand("put it back under that name"), skip("what needs it"))
}

func goneSince(name Name, undone int64) sentence {
	return say("%s was renamed or removed since import %d.", name, undone)
}

// RowRenamedSince blocks the undo of an entity whose keys may now stand for other rows.
func RowRenamedSince(name Name, undone int64) Blocker {
	return newBlocker(ChangedSince,
		say("%s has or uses a row that an import after %d renamed.", name, undone),
		byHand("undo that import first"), skip("this entity"))
}

// OldKeyIsHeld blocks the undo of a rename.
func OldKeyIsHeld(row Name) Blocker {
	return newBlocker(ChangedSince, say("%s cannot get its old name back, since another row has it now.", row),
		byHand("remove that row"), skip("this entity"))
}

// OldIDIsHeld blocks the undo of a delete. The place is the row's old id, as in "id 5".
func OldIDIsHeld(row Name, place string, holder *entity.Row) Blocker {
	return newBlocker(ChangedSince,
		say("%s cannot get its old %s back, since %s has it now.", row, place, holder),
		skip("this entity, and import its earlier version from a bundle"))
}
