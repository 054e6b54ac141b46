package plan

import (
	"fmt"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// This file words the blockers of an import. An incoming row or entity is passed by its name, as the
// source spells it, and a row of the target as itself. No blocker quotes a value, which may be a secret.

func newBlocker(kind BlockerKind, cause sentence, remedies ...Remedy) Blocker {
	return Blocker{Kind: kind, Cause: cause.text, Names: cause.names, Remedies: remedies}
}

func byHand(text string) Remedy { return Remedy{Kind: ByHand, Text: text} }
func skip(what string) Remedy   { return Remedy{Kind: SkipEntity, Text: "skip " + what} }

func rowCount(n int) string { return entity.Count(n, "row", "rows") }

// Mappings and renames.

// MappedRowHasNoMatch asks what a mapped row is in the target.
func MappedRowHasNoMatch(row Name) Blocker {
	return newBlocker(UnresolvedMapping, say("%s has no match here.", row),
		Remedy{Kind: MapRow, Text: "map it to an existing row"},
		Remedy{Kind: CreateRow, Text: "create it"})
}

// MappedRowIsNowhere asks the same of a mapped row that the bundle only refers to.
func MappedRowIsNowhere(row Name) Blocker {
	return newBlocker(UnresolvedMapping, say("%s is in neither the bundle nor this environment.", row),
		Remedy{Kind: MapRow, Text: "map it to an existing row"},
		byHand("export with dependencies"))
}

// RemovedMappedRowIsNeeded asks it of a mapped row that is gone, where skipping drift rules out creating it again.
func RemovedMappedRowIsNeeded(row Name, leftBy int64) Blocker {
	return newBlocker(UnresolvedMapping,
		say("%s was removed or renamed here after import %d, and something that is imported needs it.",
			row, leftBy),
		Remedy{Kind: MapRow, Text: "map it to an existing row"},
		Remedy{Kind: DecideDrift, Text: "stop skipping all drift"},
		skip("what needs it"))
}

// MappedToMissingRow blocks a mapping that names no row of the target.
func MappedToMissingRow(row Name, to entity.Key) Blocker {
	return newBlocker(UnresolvedMapping, mappedToNothing(row, to), byHand("give the whole key of an existing row"))
}

// RenameOfMissingRow blocks a rename that names no row of the target.
func RenameOfMissingRow(row Name, old entity.Key) Blocker {
	return newBlocker(UnresolvedMapping, mappedToNothing(row, old), byHand("correct the mapping"), byHand("remove it"))
}

func mappedToNothing(row Name, to entity.Key) sentence {
	return say("%s is mapped to “%s”, which this environment does not have.", row, to)
}

// RenamedTwice blocks the second of two rows that claim to be one row of the target.
func RenamedTwice(row Name, here *entity.Row) Blocker {
	return newBlocker(KeyCollision,
		say("%s and another row are both renames of %s.", row, here),
		byHand("keep one of the two mappings"))
}

// RenameOntoHeldKey blocks a rename whose new key another row of the target has.
func RenameOntoHeldKey(row Name, here, holder *entity.Row) Blocker {
	return newBlocker(KeyCollision,
		say("%s cannot be a rename of %s, since this environment already has %s.", row, here, holder),
		byHand("remove the mapping, or one of those two rows"))
}

// KeyStaysHeld blocks a row that needs the old key of one whose rename is not carried out.
func KeyStaysHeld(row, renamer Name) Blocker {
	return newBlocker(KeyCollision,
		say("The bundle's %s needs a key that another row has here. That row would give it up by its rename "+
			"in %s, which is skipped.", row, renamer),
		byHand("import that too"), byHand("remove the rename"), skip("this"))
}

// Keys.

// KeyFitsSeveralRows blocks a row that could be either of two rows of the target.
// The places say where each is stored, as in "id 5".
func KeyFitsSeveralRows(row Name, one, other *entity.Row, onePlace, otherPlace string) Blocker {
	cause := say("%s fits more than one row here: “%s” (%s) and “%s” (%s).",
		row, one.Key(), onePlace, other.Key(), otherPlace)
	cause.names = append(cause.names, NameOf(one), NameOf(other))
	return newBlocker(AmbiguousKey, cause, byHand("rename or remove one of them"), skip("what needs it"))
}

// RowsLandOnOneKey blocks two incoming rows that have the same key in the target.
func RowsLandOnOneKey(one, other Name) Blocker {
	return newBlocker(KeyCollision,
		say("%s and %s land on one key here.", one, other),
		byHand("skip or copy one of them"), byHand("map their parents apart"))
}

// CopyNameIsHeld blocks a copy whose name a different entity of the target has.
func CopyNameIsHeld(name Name, copyAs string, holder *entity.Row) Blocker {
	return newBlocker(KeyCollision,
		say("%s cannot be copied as “%s”, since this environment already has a different %s.",
			name, copyAs, holder),
		byHand("choose another name"))
}

// CopyKeepsOwnedKey blocks the copy of an entity that owns a row whose key does not include its owner's.
func CopyKeepsOwnedKey(name, row Name) Blocker {
	return newBlocker(KeyCollision,
		say("%s cannot be copied, since the key of its row %s would stay the same.", name, row),
		byHand("overwrite or skip it"))
}

// Unique indexes.

// UniqueValue says of a claimed value what a blocker may: where it is, and whether NULL is in it.
type UniqueValue struct {
	Columns []string
	HasNull bool
}

func (v UniqueValue) String() string {
	index := "the unique index on " + strings.Join(v.Columns, ", ")
	if v.HasNull {
		return index + " (where NULL counts as a value)"
	}
	return index
}

// ValueIsHeld blocks a row that needs a unique value which a row of the target keeps.
func ValueIsHeld(row Name, holder *entity.Row, value UniqueValue) Blocker {
	if holder.Hidden() {
		return newBlocker(ValueTaken,
			say("%s needs a value in %s that %s holds here, which a `where` leaves out.", row, value, holder),
			byHand("change or remove that row"), byHand("make it meet the condition again"), skip("the entity"))
	}
	return newBlocker(ValueTaken,
		say("%s needs a value in %s that %s holds here, and keeps.", row, value, holder),
		byHand("change it in one of the two rows"),
		byHand("map the two if they are one row under two names"),
		skip("the entity"))
}

// RowsNeedOneValue blocks two incoming rows that have the same value in a unique index of the target.
func RowsNeedOneValue(one, other Name, value UniqueValue) Blocker {
	return newBlocker(ValueTaken,
		say("%s and %s need the same value in %s.", one, other, value),
		byHand("change it in one of them"), skip("one of them"))
}

// NullIsNotSpare blocks a cycle of writes that only a NULL could break, where another row has that.
func NullIsNotSpare(row, other Name, value UniqueValue) Blocker {
	return newBlocker(Cycle,
		say("%s must be NULL for a moment in %s, so that rows which wait for each other can be written. "+
			"But %s has that value too.", row, value, other),
		byHand("import the change in two steps"), byHand("make the index leave NULL out"))
}

// Decisions and consent.

// ConflictIsUndecided asks what to do with a dependency that differs.
func ConflictIsUndecided(name Name, usedBy int) Blocker {
	return newBlocker(UndecidedConflict,
		say("%s is a dependency that differs here, where it is used by %s.", name, rowCount(usedBy)),
		Remedy{Kind: DecideConflict, Text: "decide whether to overwrite, skip or copy it"})
}

// DriftIsUndecided asks what to do with an entity that was changed in the target.
func DriftIsUndecided(name Name, since int64) Blocker {
	return newBlocker(UndecidedDrift,
		say("%s was changed here since import %d.", name, since),
		Remedy{Kind: DecideDrift, Text: "decide whether to overwrite or skip it"})
}

// DeletesAreNotAllowed asks for consent to the plan's deletes.
func DeletesAreNotAllowed(rows int) Blocker {
	return newBlocker(DeletesNeedConsent, say("The plan deletes %s.", rowCount(rows)),
		Remedy{Kind: AllowDeletes, Text: "allow that"}, skip("the entities that lose them"))
}

// Columns and values.

// ValueMisfits blocks a value that its column cannot hold exactly. The error says why.
func ValueMisfits(row Name, column *schema.Column, why error) Blocker {
	blocker := newBlocker(ValueDoesNotFit,
		say("%s: the value of %s %v (it is declared %s).", row, column.Name, why, column.Declared),
		byHand("change the value or the column"), skip("the entity"))
	blocker.Misfit = &Misfit{
		Column: column.Name,
		Why:    fmt.Sprintf("This value %v (the column is declared %s).", why, column.Declared),
	}
	return blocker
}

// TargetLacksColumn blocks rows that would lose a value on the way.
func TargetLacksColumn(table, column string) Blocker {
	return newBlocker(ColumnMismatch,
		say("The bundle has values for %s.%s, and this environment has no such column.", table, column),
		byHand("add the column here"), byHand("put it under `ignore` in the source's catalog and export again"))
}

// SourceLacksColumn blocks new rows that have no value for a required column.
func SourceLacksColumn(table, column string) Blocker {
	return newBlocker(ColumnMismatch,
		say("New rows need a value for %s.%s, which the bundle lacks.", table, column),
		byHand("give the column a default"),
		byHand("supply the values"),
		byHand("add the column in the source and export again"))
}

// RequiredColumnStaysHome blocks new rows of a table with a required column that never travels.
func RequiredColumnStaysHome(table, column string) Blocker {
	return newBlocker(ColumnMismatch,
		say("New rows need a value for %s.%s, which has no default and does not travel, "+
			"being ignored, an id or what other rows refer to.", table, column),
		byHand("give it a default"),
		byHand("in the catalog set `new_id`, add it to `key` or take it out of `ignore`"))
}

// SecretIsMissing blocks a new row that has no value for a required secret.
func SecretIsMissing(row Name, column string) Blocker {
	return newBlocker(MissingSecret,
		say("%s is new and needs its secret %s, which the bundle does not have.", row, column),
		byHand("supply it in the Map step or a choices file"), byHand("export with secrets"))
}

// SecretIsToBeAsked blocks a new row whose secret the choices leave to be asked for.
func SecretIsToBeAsked(row Name, column string) Blocker {
	return newBlocker(MissingSecret,
		say("%s is new, and the choices say to ask for its secret %s.", row, column),
		byHand("type it when a terminal asks or in the wizard's field"),
		byHand("give it in the choices as {file: PATH} or {value: TEXT}"),
		byHand("take it out of the choices to do without"))
}

// References and owners.

// ReferenceIsNull blocks a new row whose NULL reference the target does not allow.
func ReferenceIsNull(row Name, reference string) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s: the reference %s is NULL, which the column does not allow.", row, reference),
		byHand("set it in the source"), skip("the entity"))
}

// ReferencesDisagree blocks a row of which two references need different values in one column.
func ReferencesDisagree(row Name, one, other *entity.Row, column string) Blocker {
	return newBlocker(ValueDoesNotFit,
		say("%s refers to %s and to %s, which need different values in its one column %s.",
			row, one, other, column),
		byHand("map them under the same parent"), skip("the entity"))
}

// RefersToDeletedRow blocks an entity that needs a row which the same plan deletes.
func RefersToDeletedRow(name Name, deleted *entity.Row) Blocker {
	return newBlocker(MissingReference,
		say("%s refers to %s, which this import deletes.", name, deleted),
		skip("one of the two entities"))
}

// RefersToUnknownRow blocks an entity that needs a row which neither side has.
func RefersToUnknownRow(name, row Name) Blocker {
	return newBlocker(MissingReference,
		say("%s refers to %s, which is in neither the bundle nor this environment.", name, row),
		byHand("export it too"), byHand("create it here first"))
}

// RefersToRowLeftOut blocks an entity that needs a new row of another entity, which is not written.
func RefersToRowLeftOut(name, row, other Name) Blocker {
	return newBlocker(MissingReference,
		say("%s refers to %s, which is not in this environment, and %s is left as it is.", name, row, other),
		byHand("import that too"), skip("this"))
}

// DeletedRowIsUsed blocks the delete of a row that something still refers to.
func DeletedRowIsUsed(name Name, here *entity.Row, use Use) Blocker {
	return stillUsed(name, here, "deleted", use)
}

// ChangedFieldIsUsed blocks the change of a value by which something refers to its row.
func ChangedFieldIsUsed(name Name, here *entity.Row, field string, use Use) Blocker {
	return stillUsed(name, here, "given another "+field, use)
}

func stillUsed(name Name, here *entity.Row, change string, use Use) Blocker {
	cause := say("%s cannot be %s, since it is still used by %s in %s.",
		here, change, rowCount(use.Count), use.From.Label())
	cause.names = append(cause.names, name)
	return newBlocker(StillReferenced, cause, byHand("remove or change those first"), skip(name.String()))
}

// OwnedOnOneSide blocks a row that is an entity on one side, and part of one on the other.
func OwnedOnOneSide(row Name) Blocker {
	return newBlocker(OtherOwner, say("%s has an owner on one side and none on the other.", row),
		byHand("make the two agree by hand"), skip("the entity"))
}

// OwnedByOtherEntity blocks the move of a row out of an entity that the plan leaves as it is.
func OwnedByOtherEntity(name, row Name, owner *entity.Row) Blocker {
	cause := say("%s is part of %s here, which this import does not overwrite.", row, owner)
	cause.names = append(cause.names, name)
	return newBlocker(OtherOwner, cause, byHand("import that too"), skip(name.String()))
}

// WritesFormCycle blocks rows that no order can write.
func WritesFormCycle(rows []Name) Blocker {
	var names []string
	for _, row := range rows {
		names = append(names, row.String())
	}
	cause := say("%s must each be written before the other, "+
		"through NOT NULL references or unique values that cannot wait.", strings.Join(names, " and "))
	cause.names = rows
	return newBlocker(Cycle, cause,
		byHand("make one reference nullable or deferrable"), byHand("import the change in two steps"))
}
