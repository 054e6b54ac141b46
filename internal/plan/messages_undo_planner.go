package plan

import "strings"

// This file rewords, for an undo, the blockers that it shares with an import.

// undoCauses puts an undo in the place of the bundle or the import that a cause speaks of.
var undoCauses = map[BlockerKind]*strings.Replacer{
	KeyCollision:     strings.NewReplacer("The bundle's ", "The earlier "),
	MissingReference: strings.NewReplacer("which this import deletes.", "which this undo deletes."),
	OtherOwner:       strings.NewReplacer("which this import does not overwrite.", "which this undo leaves as it is."),
	MissingSecret: strings.NewReplacer(
		" is new and needs its secret ", " comes back and needs its secret ",
		"which the bundle does not have.", "which history does not keep."),
	ColumnMismatch: strings.NewReplacer(
		"The bundle has values for ", "The undo would restore values of ",
		"New rows need ", "Rows that come back need ",
		"which the bundle lacks.", "which history lacks."),
}

// undoRemedies has each remedy that takes a source, a bundle, a mapping or a copy, with those that an
// undo has in its place.
var undoRemedies = []struct {
	text    string
	instead []Remedy
}{
	{"import that too", []Remedy{byHand("stop skipping the other entity"), byHand("put the row back by hand")}},
	{"remove the rename", nil},
	{"map their parents apart", nil},
	{"map the two if they are one row under two names", nil},
	{"map them under the same parent", []Remedy{byHand("put them under the same parent")}},
	{"skip or copy one of them", []Remedy{skip("one of them")}},
	{"change it in one of the two rows", []Remedy{byHand("change it in the row that holds it")}},
	{"change it in one of them", []Remedy{byHand("change the index")}},
	{"import the change in two steps", []Remedy{skip("one of the entities and undo the rest first")}},
	{"change the value or the column", []Remedy{byHand("change the column")}},
	{"set it in the source", []Remedy{byHand("let the column take NULL")}},
	{"put it under `ignore` in the source's catalog and export again", []Remedy{skip("the entities that have them")}},
	{"add the column in the source and export again", []Remedy{skip("the entities that have such rows")}},
	{"supply it in the Map step or a choices file", []Remedy{byHand("supply it in the review or a choices file")}},
	{"export with secrets", []Remedy{skipEntity()}},
	{"remove the mapping, or one of those two rows", []Remedy{byHand("rename or remove one of those two rows")}},
}

func (r Remedy) inAnUndo() []Remedy {
	for _, known := range undoRemedies {
		if known.text == r.Text {
			return known.instead
		}
	}
	return []Remedy{r}
}

// InAnUndo returns a blocker of the planner's own as it reads in an undo, which has no bundle to export
// again, no step in which to map, and no copies.
func (b Blocker) InAnUndo() Blocker {
	if replacer := undoCauses[b.Kind]; replacer != nil {
		b.Cause = replacer.Replace(b.Cause)
	}
	var remedies []Remedy
	for _, remedy := range b.Remedies {
		remedies = append(remedies, remedy.inAnUndo()...)
	}
	b.Remedies = remedies
	return b
}
