package plan

import (
	"errors"
	"regexp"
	"testing"

	"transport/internal/entity"
	"transport/internal/schema"
)

func TestNoBlockerOfThePlannerAdvisesWhatAnUndoCannotDo(t *testing.T) {
	row := &entity.Row{Table: &entity.Table{Name: "kind"}}
	name := NameOf(row)
	value := UniqueValue{Columns: []string{"serial"}}
	onlyInAnImport := regexp.MustCompile(`(?i)bundle|export|source|\bmap|\bcopy|this import|import th|is new|` +
		`new rows|remove the rename|change the value|change it in one`)
	for _, b := range []Blocker{
		RenameOntoHeldKey(name, row, row),
		KeyStaysHeld(name, name),
		RowsLandOnOneKey(name, name),
		ValueIsHeld(name, row, value),
		RowsNeedOneValue(name, name, value),
		NullIsNotSpare(name, name, value),
		ValueMisfits(name, &schema.Column{}, errors.New("is too long")),
		TargetLacksColumn("kind", "note"),
		SourceLacksColumn("kind", "note"),
		RequiredColumnStaysHome("kind", "note"),
		SecretIsMissing(name, "pin"),
		ReferenceIsNull(name, "parent_id"),
		ReferencesDisagree(name, row, row, "site_id"),
		RefersToDeletedRow(name, row),
		RefersToRowLeftOut(name, name, name),
		OwnedByOtherEntity(name, name, row),
		WritesFormCycle([]Name{name, name}),
	} {
		if !onlyInAnImport.MatchString(b.Message()) {
			t.Errorf("this needs no rewording: %s", b.Message())
		}
		reworded := b.InAnUndo()
		if onlyInAnImport.MatchString(reworded.Message()) || len(reworded.Remedies) == 0 || reworded.Kind != b.Kind {
			t.Errorf("this does not fit an undo: %s", reworded.Message())
		}
	}
}
