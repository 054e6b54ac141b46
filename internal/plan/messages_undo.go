package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"transport/internal/entity"
)

// This file words the blockers that only an undo has.

// Since is what history knows of a change that came after the import which is undone.
type Since struct {
	// Undone is that import.
	Undone int64
	// Imports are the later ones that have a part in the change, oldest first. Without any, it was made by hand.
	Imports []int64
	// UndoneBy is the one among them that is an undo of Undone, or 0.
	UndoneBy int64
	// ByHandBefore and ByHandAfter say that there was also a change by hand, before or after the last of them.
	ByHandBefore, ByHandAfter bool
}

const noImportToUndo = "by hand, so there is no later import to undo"

// mostImportsNamed keeps a message short where an entity is written by every night's import.
const mostImportsNamed = 3

func (s Since) byHandAlone() bool { return len(s.Imports) == 0 }

func (s Since) latest() int64 { return s.Imports[len(s.Imports)-1] }

// imports names the later imports, as in "imports 2 and 4".
func (s Since) imports() string {
	switch count := len(s.Imports); {
	case count == 1:
		return fmt.Sprint("import ", s.latest())
	case count > mostImportsNamed:
		return fmt.Sprintf("%s imports from %d to %d", entity.Number(count), s.Imports[0], s.latest())
	}
	var earlier []string
	for _, id := range s.Imports[:len(s.Imports)-1] {
		earlier = append(earlier, strconv.FormatInt(id, 10))
	}
	return fmt.Sprintf("imports %s and %d", strings.Join(earlier, ", "), s.latest())
}

// undoFirst advises to undo the later imports, newest first.
func (s Since) undoFirst() string {
	advice := fmt.Sprintf("undo import %d first", s.latest())
	switch earlier := s.Imports[:len(s.Imports)-1]; len(earlier) {
	case 0:
		return advice
	case 1:
		return fmt.Sprintf("%s and then import %d", advice, earlier[0])
	default:
		return advice + " and then the others from newest to oldest"
	}
}

func skipEntity() Remedy { return skip("this entity") }

// UndoneAlready warns of an undo whose import is taken back already.
func UndoneAlready(undone, by int64) string {
	return fmt.Sprintf("Import %d is undone already, by import %d. To bring its changes back, undo import %[2]d.",
		undone, by)
}

func takenBackAlready(name Name, since Since) Blocker {
	return newBlocker(ChangedSince,
		say("%s was taken back already, when import %d undid import %d.", name, since.UndoneBy, since.Undone),
		skipEntity())
}

// EntityChangedSince blocks the undo of an entity that is no longer as the import left it. Where
// it differs in a reference, it is not known whether that was changed or the row behind it renamed.
func EntityChangedSince(name Name, since Since, inReference bool) Blocker {
	const changed = "%s has changed since import %d: "
	putBack := func(id int64) string { return fmt.Sprintf("put it back as import %d left it", id) }
	if since.UndoneBy != 0 {
		return takenBackAlready(name, since)
	}
	if since.byHandAlone() {
		what := "it was edited"
		if inReference {
			what = "it, or the name of a row that it refers to, was edited"
		}
		return newBlocker(ChangedSince, say(changed+"%s %s.", name, since.Undone, what, noImportToUndo),
			byHand(putBack(since.Undone)), skipEntity())
	}
	cause, remedy := since.imports()+" changed it", since.undoFirst()
	switch {
	case since.ByHandBefore && since.ByHandAfter:
		cause, remedy = cause+", and it was edited by hand before and after", putBack(since.Undone)
	case since.ByHandBefore:
		cause, remedy = cause+" after an edit by hand", remedy+" and "+putBack(since.Undone)
	case since.ByHandAfter:
		cause, remedy = cause+", and then it was edited by hand", putBack(since.latest())+" and "+remedy
	}
	return newBlocker(ChangedSince, say(changed+"%s.", name, since.Undone, cause), byHand(remedy), skipEntity())
}

// EntityIsBack blocks the undo of a delete, where a different entity has the key now.
func EntityIsBack(name Name, since Since) Blocker {
	const back = "%s was deleted by import %d, and a different one was created since, "
	switch {
	case since.UndoneBy != 0:
		return takenBackAlready(name, since)
	case since.byHandAlone():
		return newBlocker(ChangedSince, say(back+"%s.", name, since.Undone, noImportToUndo),
			byHand("rename or remove that one"), skipEntity())
	case since.ByHandBefore || since.ByHandAfter:
		return newBlocker(ChangedSince,
			say(back+"partly by hand and partly by %s.", name, since.Undone, since.imports()),
			byHand("rename or remove that one"), skipEntity())
	default:
		return newBlocker(ChangedSince, say(back+"by %s.", name, since.Undone, since.imports()),
			byHand(since.undoFirst()), skipEntity())
	}
}

// EntityHasTwins blocks the undo of an entity whose key no longer tells it from another.
func EntityHasTwins(name Name, undone int64) Blocker {
	return newBlocker(ChangedSince, say("%s has changed since import %d: several rows have its key now.", name, undone),
		byHand("rename or remove the other rows"), skipEntity())
}

// EntityRemovedSince blocks the undo of an entity that a later import removed.
func EntityRemovedSince(name Name, since Since) Blocker {
	if since.UndoneBy != 0 {
		return takenBackAlready(name, since)
	}
	return newBlocker(ChangedSince,
		say("%s was removed since import %d, by import %d.", name, since.Undone, since.latest()),
		byHand(since.undoFirst()), skipEntity())
}

// EntityRenamedSince blocks the undo of an entity that is no longer under its key, although no import removed it.
func EntityRenamedSince(name Name, since Since) Blocker {
	switch {
	case since.UndoneBy != 0:
		return takenBackAlready(name, since)
	case since.byHandAlone():
		return newBlocker(ChangedSince, goneByHand(name, since.Undone),
			byHand("put it back under that name"), skipEntity())
	default:
		return newBlocker(ChangedSince,
			say("%s has had another key since import %d, through a rename by %s.", name, since.Undone, since.imports()),
			byHand(since.undoFirst()), skipEntity())
	}
}

// MappedRowGoneSince blocks an undo that needs a mapped row which is no longer under its key.
// No import renames or removes such a row.
func MappedRowGoneSince(row Name, undone int64) Blocker {
	return newBlocker(UnresolvedMapping, goneByHand(row, undone),
		byHand("put it back under that name"), skip("what needs it"))
}

func goneByHand(name Name, undone int64) sentence {
	return say("%s was renamed or removed since import %d. That was done %s.", name, undone, noImportToUndo)
}

// NeededRowGoneSince blocks an entity whose earlier version refers to a row that is no longer under its key.
func NeededRowGoneSince(name, row Name, since Since) Blocker {
	const gone = "%s would refer to %s again, which was renamed or removed since import %d"
	if since.byHandAlone() {
		return newBlocker(MissingReference, say(gone+". That was done %s.", name, row, since.Undone, noImportToUndo),
			byHand("put that row back under its name"), skipEntity())
	}
	return newBlocker(MissingReference, say(gone+", by %s.", name, row, since.Undone, since.imports()),
		byHand(since.undoFirst()), skipEntity())
}

// ReferenceWasBroken blocks an entity whose earlier version has an id that leads nowhere.
func ReferenceWasBroken(name, row Name, undone int64) Blocker {
	return newBlocker(MissingReference,
		say("%s referred to %s before import %d, and an undo writes no id that leads nowhere.", name, row, undone),
		skipEntity())
}

// RenamedRowIsGone blocks the reverse of a rename whose row is no longer under its new key.
func RenamedRowIsGone(row Name, newKey entity.Key, since Since) Blocker {
	const gone = "%s cannot get its old name back: import %d made it %s, which was renamed or removed since"
	renamed := Name{Table: row.Table, Key: newKey}
	switch {
	case since.UndoneBy != 0:
		blocker := takenBackAlready(row, since)
		blocker.Kind = UnresolvedMapping
		return blocker
	case since.byHandAlone():
		return newBlocker(UnresolvedMapping,
			say(gone+". That was done %s.", row, since.Undone, renamed, noImportToUndo),
			byHand("put it back under the newer name"), skipEntity())
	default:
		return newBlocker(UnresolvedMapping, say(gone+", by %s.", row, since.Undone, renamed, since.imports()),
			byHand(since.undoFirst()), skipEntity())
	}
}

// RowRenamedSince blocks the undo of an entity whose keys may now stand for other rows.
func RowRenamedSince(name Name, since Since) Blocker {
	switch {
	case since.UndoneBy != 0:
		return takenBackAlready(name, since)
	case since.byHandAlone():
		// Here an undo took back only some of an import's renames, which leaves open whose turn it is.
		return newBlocker(ChangedSince,
			say("%s has or uses a row that an import after %d renamed.", name, since.Undone),
			byHand("undo that import first"), skipEntity())
	default:
		return newBlocker(ChangedSince,
			say("%s has or uses a row that %s renamed after import %d.", name, since.imports(), since.Undone),
			byHand(since.undoFirst()), skipEntity())
	}
}

// OldKeyIsHeld blocks the undo of a rename.
func OldKeyIsHeld(row Name, since Since) Blocker {
	const held = "%s cannot get its old name back, since another row has it now. That row got it "
	if since.byHandAlone() {
		return newBlocker(ChangedSince, say(held+"%s.", row, noImportToUndo),
			byHand("rename or remove that row"), skipEntity())
	}
	return newBlocker(ChangedSince, say(held+"from %s.", row, since.imports()), byHand(since.undoFirst()), skipEntity())
}

// OldIDIsHeld blocks the undo of a delete. The place is the row's old id, as in "id 5".
func OldIDIsHeld(row Name, place string, holder *entity.Row, since Since) Blocker {
	const held = "%s cannot get its old %s back, since %s has it now. That row was created "
	importInstead := skip("this entity and import its earlier version from a bundle")
	if since.byHandAlone() {
		return newBlocker(ChangedSince, say(held+"%s.", row, place, holder, noImportToUndo),
			byHand("remove that row"), importInstead)
	}
	return newBlocker(ChangedSince, say(held+"by %s.", row, place, holder, since.imports()),
		byHand(since.undoFirst()), importInstead)
}

// UsedSince adds to the blocker of a row that is still used which later imports made such uses, if any did.
func UsedSince(used Blocker, since Since) Blocker {
	if since.byHandAlone() {
		return used
	}
	used.Cause += " That use came with " + since.imports() + "."
	used.Remedies = append(
		[]Remedy{byHand(since.undoFirst()), byHand("end that use by hand")},
		slices.DeleteFunc(slices.Clone(used.Remedies), func(r Remedy) bool { return r.Kind == ByHand })...)
	return used
}
