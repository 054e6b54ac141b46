package plan

import (
	"fmt"

	"transport/internal/entity"
)

// This file words the blockers and the notes of pruning and of merging.

// RemovalIsUndecided asks what to do with an entity that the bundle lacks, and that does not go by default.
func RemovalIsUndecided(name Name, removal *Removal) Blocker {
	return newBlocker(UndecidedDrift,
		say("%s is not in the bundle, but %s.", name, removal.Reason),
		Remedy{Kind: DecideRemoval, Text: "decide whether to overwrite, which removes it, or skip it, which keeps it"})
}

// SelectionIsAmbiguous blocks a prune whose selection picks an entity under one of the names that mappings give it,
// and not under another.
func SelectionIsAmbiguous(root *entity.Row, one, other Name) Blocker {
	return newBlocker(CannotPrune,
		say("The bundle's selection cannot be carried through the mappings: %s and %s are one row here, "+
			"and it picks %s under only one of the two.", one, other, root),
		byHand("map them apart"), byHand("export both in the same way"), byHand("import without pruning"))
}

// NothingIsPrunedYet warns that a table's removals wait for one of the bundle's entities to be matched.
func NothingIsPrunedYet(table string, waiting Name) string {
	return fmt.Sprintf("Nothing is removed from %s while it is not known which row here %s is.",
		table, waiting.Readable())
}

// GoneOnBothSides notes the entities that imports left, and that neither the target nor a pruning bundle has.
func GoneOnBothSides(first *entity.Row, count int) string {
	if count == 1 {
		return fmt.Sprintf("%s is neither here nor in the bundle under that key, so it no longer counts as drift.",
			first)
	}
	return fmt.Sprintf("%s entities that imports left, such as %s, are neither here nor in the bundle "+
		"under those keys, so they no longer count as drift.", entity.Number(count), first)
}

// IsNoRemoval notes a choice about an entity that the plan would not remove.
func IsNoRemoval(name Name) string {
	return "The choice about the removal of " + name.Readable() + " is not used, since there is no such removal."
}

// ChoiceNamesNothing notes a choice to overwrite, whose entity an earlier run of the same choices may have removed.
func ChoiceNamesNothing(name Name) string {
	return "The choice about " + name.Readable() + " is not used: the bundle does not have that, and this import " +
		"does not remove it. Check its key."
}

// RemovalsLoseSecrets notes that some removals cannot be undone whole.
func RemovalsLoseSecrets(first *entity.Row, count int) string {
	if count == 1 {
		return fmt.Sprintf("%s is removed with its secrets, which an undo cannot bring back.", first)
	}
	return fmt.Sprintf("%s entities, such as %s, are removed with their secrets, which an undo cannot bring back.",
		entity.Number(count), first)
}

// RowsAreJoinedByPlace warns of list rows in which a merge joins the values of two sides.
func RowsAreJoinedByPlace(rows []Name) string {
	const advice = "A list's row is known only by its place and its other values, so check that neither side " +
		"has put another row there."
	if len(rows) == 1 {
		return fmt.Sprintf("%s gets values from both sides. %s", rows[0].Readable(), advice)
	}
	return fmt.Sprintf("%s rows of lists, such as %s, get values from both sides. %s",
		entity.Number(len(rows)), rows[0].Readable(), advice)
}

// NothingToMergeAgainst blocks a merge for which no base is known.
func NothingToMergeAgainst(kind BlockerKind, name Name) Blocker {
	remedy := Remedy{Kind: DecideConflict, Text: "decide whether to overwrite or skip it"}
	if kind == UndecidedDrift {
		remedy.Kind = DecideDrift
	}
	return newBlocker(kind,
		say("%s cannot be merged, since history has no version of it that both sides once had.", name), remedy)
}

// MergeConflicts asks which side of a conflict to take.
func MergeConflicts(name Name, c Conflict) Blocker {
	row := Name{Table: c.Table, Key: c.Key}
	var cause sentence
	switch c.Kind {
	case InValue:
		cause = say("The %s of %s differs here and in the bundle, "+
			"and neither is known to be what the last import left.", c.Column, row)
	case RemovedHere:
		cause = say("%s was removed here, and the bundle changes it or needs it.", row)
	case RemovedInBundle:
		cause = say("%s is not in the bundle, and was changed here or is needed by a change here.", row)
	case OnlyHere:
		cause = say("%s is only here, and the last import did not cover its table.", row)
	case OnlyInBundle:
		cause = say("%s is only in the bundle, and the last import did not cover its table.", row)
	case InOrder:
		cause = say("The list %s was changed both here and in the bundle, and joining the two would take a guess "+
			"at which row is which, or at their order or numbers.", row)
	}
	return newBlocker(MergeConflict, cause,
		Remedy{Kind: TakeSide, Text: "take a side"},
		Remedy{Kind: SkipEntity, Text: "overwrite or skip " + name.String()})
}

// RefersToRowRemovedHere blocks an entity that needs a row which a merge keeps away.
func RefersToRowRemovedHere(name, row Name) Blocker {
	return newBlocker(MissingReference,
		say("%s refers to %s, which was removed here and stays away in a merge.", name, row),
		byHand("overwrite the entity that had that row"), byHand("put the row back by hand"), skip(name.String()))
}
