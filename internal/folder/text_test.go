package folder

import (
	"strings"
	"testing"

	"transport/internal/entity"
)

func TestEveryShortTextOfAwkwardCharactersIsReadBack(t *testing.T) {
	characters := []string{"a", "1", " ", "\t", "\n", "\r", "#", ":", "-", "'", `"`, `\`, "\xff"}
	var extend func(text string, more int)
	extend = func(text string, more int) {
		requireReadBack(t, text)
		for i := 0; more > 0 && i < len(characters); i++ {
			extend(text+characters[i], more-1)
		}
	}
	extend("", 4)
}

// requireReadBack puts a text into a key and at the end of a file, with the line ends of Windows.
func requireReadBack(t *testing.T, text string) {
	t.Helper()
	want := entity.Text(text)
	row := &entity.Row{Table: &entity.Table{}, Values: entity.TupleOf(want)}
	row.Table.Key = []int{row.Table.Add(entity.Field{Type: entity.TypeText})}
	file := "- key: [" + spellKey(row, inBrackets) + "]\n  last: " + spellCell(row, 0, nil, "  ") + "\n"

	report := &problems{}
	document := parse([]byte(strings.ReplaceAll(file, "\n", "\r\n")), report)
	if document == nil {
		t.Fatalf("%q gives %s\n%s", text, report, file)
	}
	inKey, _ := valueIn(valueUnder(document.Content[0], "key").Content[0], entity.TypeText)
	last, _ := valueIn(valueUnder(document.Content[0], "last"), entity.TypeText)
	if !inKey.Equal(want) || !last.Equal(want) {
		t.Fatalf("%q comes back as %q and %q\n%s", text, inKey, last, file)
	}
}
