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
		Remedy{Kind: DecideDrift, Text: "decide whether to overwrite, which removes it, or skip it, which keeps it"})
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

// GoneOnBothSides notes the entities that were removed here by hand, and that a pruning bundle lacks too.
func GoneOnBothSides(first *entity.Row, count int) string {
	if count == 1 {
		return fmt.Sprintf("%s was removed here, and the bundle lacks it too, so that is no longer drift.", first)
	}
	return fmt.Sprintf("%s entities that were removed here, such as %s, are not in the bundle either, "+
		"so that is no longer drift.", entity.Number(count), first)
}

// RemovalStaysAnyway notes a choice to keep an entity that the plan would not remove.
func RemovalStaysAnyway(name Name) string {
	return "A choice keeps " + name.Readable() + ", which this import would not remove anyway."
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
		cause = say("%s has one %s here and another in the bundle, and neither is what the last import left.",
			row, c.Column)
	case RemovedHere:
		cause = say("%s was removed here, and the bundle changes it or needs it.", row)
	case RemovedInBundle:
		cause = say("%s is not in the bundle, and was changed here or is needed by a change here.", row)
	case OnlyHere:
		cause = say("%s is only here, and the last import did not cover its table.", row)
	case OnlyInBundle:
		cause = say("%s is only in the bundle, and the last import did not cover its table.", row)
	case InOrder:
		cause = say("The list %s was changed both here and in the bundle, and the two do not give one order.", row)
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
