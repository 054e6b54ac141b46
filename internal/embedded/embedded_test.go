package embedded

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// marked returns a text with each id that is found between marks, or else the reason why there are none.
func marked(finder Finder, text string) string {
	found, err := finder.Find([]byte(text))
	if err != nil {
		return err.Error()
	}
	for _, id := range slices.Backward(found) {
		text = text[:id.Start] + "«" + id.ID + "»" + text[id.End:]
	}
	return text
}

func TestAPathFindsWhereEachIDStands(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"$", ` 7 `, ` «7» `},
		{"$.a", `{"b":{"a":1}, "a" : "2"}`, `{"b":{"a":1}, "a" : "«2»"}`},
		{"$..a", `{"b":[{"a":1}],"a":-2e3}`, `{"b":[{"a":«1»}],"a":«-2e3»}`},
		{"$['a/b~']", `{"a\/b~":"x\u0041\"","a":{"b~":1}}`, `{"a\/b~":"«xA"»","a":{"b~":1}}`},
		{"$[?@.t=='c'].id", `[{"t":"c","id":1},{"t":"d","id":2}]`, `[{"t":"c","id":«1»},{"t":"d","id":2}]`},
		{"$[?@.n>1].id", `[{"n":2,"id":1},{"n":1,"id":2}]`, `[{"n":2,"id":«1»},{"n":1,"id":2}]`},
		{"$[1,0,0]", `[9007199254740993,null]`, `[«9007199254740993»,null]`},
		{"$.a", `{"é":"💧","a":5}`, `{"é":"💧","a":«5»}`},
		{"$.a", `[]`, `[]`},
		{"$.a", " ", " "},
		{"$[*]", `{}`, `{}`},
		{"$[*]", `{1,NULL,"NULL","a\"b"}`, `{«1»,NULL,"«NULL»","«a"b»"}`},
		{"$[*][0]", `[0:1][1:2]={{1,2},{3,4}}`, `[0:1][1:2]={{«1»,2},{«3»,4}}`},
		{"$[*]", `{1,2`, errNotJSON.Error()},
		{"$[*]", `{1}x`, errNotJSON.Error()},
		{"$.a", `{"a":[1]}`, errList.Error()},
		{"$.a", `{"a":true}`, errNoID.Error()},
		{"$.a", `{"a":1,"a":2}`, errTwice.Error()},
	} {
		finder, err := ByPath(c.path)
		if err != nil {
			t.Fatal(err)
		}
		if got := marked(finder, c.text); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.path, c.text, got, c.want)
		}
	}
}

func TestAPatternFindsItsFirstGroup(t *testing.T) {
	finder, err := ByPattern(`\{(\d*)(:\w+)?\}|none`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{«12»:max}>{«3»} {} none {x}`
	if got := marked(finder, `{12:max}>{3} {} none {x}`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnIDIsEscapedForItsPlace(t *testing.T) {
	if got := (pathFinder{}).Escape(`a"<\`); got != `a\"<\\` {
		t.Errorf("got %s", got)
	}
}

func FuzzPath(f *testing.F) {
	f.Add(`{"a":["1",{"b":2}]}`)
	f.Add(`{{"a\"",NULL},{1,2}}`)
	finder, _ := ByPath("$..[?@ >= 0 || match(@, '.*')]")
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := finder.Find([]byte(text))
		end := 0
		for _, id := range found {
			spelt := text[id.Start:id.End]
			if id.Start < end || spelt != id.ID && !strings.Contains(spelt, `\`) && utf8.ValidString(spelt) {
				t.Fatalf("%+v is not where it is said to be", id)
			}
			end = id.End
		}
	})
}
