package entity

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestKeysAreWrittenAndReadAlike(t *testing.T) {
	for text, want := range map[string]Key{
		`North/P-1`:       KeyOf("North", "P-1"),
		`a\/b/c\=d/\*\\N`: KeyOf("a/b", "c=d", `*\N`),
		`/\N/`:            {{}, {Null: true}, {}},
	} {
		if got, err := ParseKey(text); err != nil || !got.Equal(want) || want.String() != text {
			t.Errorf("%s: read %#v, %v; wrote %s", text, got, err, want)
		}
	}
	for _, text := range []string{`a\`, `a\b`, `a\N`, `\Nx`} {
		if _, err := ParseKey(text); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func TestAGlobsStarCrossesPartsAndNothingElseIsSpecial(t *testing.T) {
	keys := map[string]string{}
	for _, key := range []Key{KeyOf("a", "b"), KeyOf("a/b"), KeyOf("a*"), KeyOf("a.c", "\n")} {
		keys[key.String()] = key.String()
	}
	for pattern, want := range map[string]string{
		`a*`:  "a.c/\n a/b a\\* a\\/b",
		`*/b`: `a/b`,
		`a\*`: `a\*`,
		`a.*`: "a.c/\n",
		`a`:   ``,
	} {
		glob, err := ParseGlob(pattern)
		matches := slices.Sorted(slices.Values(Matching(glob, keys)))
		if got := strings.Join(matches, " "); err != nil || got != want {
			t.Errorf("%s matches %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestValuesAreTheSameByWhatTheyMean(t *testing.T) {
	for _, c := range []struct {
		kind Type
		a, b string
		same bool
	}{
		{TypeDecimal, "1.50", "15e-1", true},
		{TypeDecimal, "9007199254740993", "9007199254740992", false},
		{TypeInstant, "2025-06-01T12:00:00+02:00", "2025-06-01 10:00:00Z", true},
		{TypeJSON, `{"a": 1.0, "b": 2}`, `{"b":2,"a":1}`, true},
		{TypeJSON, `[1, 2]`, `[2, 1]`, false},
		{TypeUUID, "7D444840-9DC0-11D1-B245-5FFDCE74FAD2", "7d444840-9dc0-11d1-b245-5ffdce74fad2", true},
		{TypeText, "a\r\n", "a\n", false},
	} {
		if c.kind.Same(Text(c.a), Text(c.b)) != c.same {
			t.Errorf("%s %q and %q: want same = %t", c.kind, c.a, c.b, c.same)
		}
	}
	if TypeText.Same(nil, Text("")) {
		t.Error("NULL is the same as the empty text")
	}
}

func FuzzKey(f *testing.F) {
	f.Add(`a\/b/\N`, "c=d\x1b[2J")
	f.Add("\xff*", "\x00")
	f.Fuzz(func(t *testing.T, a, b string) {
		key := KeyOf(a, b)
		from, to, ok := CutPair(key.String() + "=" + key.String())
		if got, err := ParseKey(from); !ok || from != to || err != nil || !got.Equal(key) {
			t.Fatalf("%#v came back as %#v, %v", key, got, err)
		}
		onlyKey := map[string]bool{key.String(): true}
		for _, pattern := range []string{key.String(), KeyOf(a).String() + "/*"} {
			if glob, err := ParseGlob(pattern); err != nil || len(Matching(glob, onlyKey)) != 1 {
				t.Fatalf("%q does not match %q: %v", pattern, key, err)
			}
		}
		if _, err := ParseGlob(a); err == nil {
			if _, err := ParseKey(a); err != nil {
				t.Fatalf("%q is a pattern and no key", a)
			}
		}
		if strings.ContainsFunc(Visible(a), unicode.IsControl) {
			t.Fatalf("%q can act on a terminal", Visible(a))
		}
	})
}

func TestAKeyReadsWithoutEscapesNullsOrRepeatedRows(t *testing.T) {
	site := &Table{Name: "site", Key: []int{0}, Fields: []Field{{Name: "name"}}}
	area := &Table{Name: "area", Key: []int{0, 1, 2}}
	area.Add(Field{Name: "site_id", To: site})
	area.Add(Field{Name: "parent_id", To: area})
	area.Add(Field{Name: "name"})
	bench := &Row{Table: site, Values: TupleOf(Text("Bench"))}
	areaIn := func(parent *Row, name string) *Row {
		return &Row{Table: area, Values: TupleOf(nil, nil, Text(name)), Refs: []*Row{bench, parent}}
	}
	process := areaIn(nil, "Process")
	for want, row := range map[string]*Row{
		"Bench/Process":          process,
		"Bench/Process/Inlet":    areaIn(process, "Inlet"),
		"Bench/Bench/Bench":      areaIn(areaIn(nil, "Bench"), "Bench"),
		"Bench / Process / m3/h": areaIn(process, "m3/h"),
		`Bench/a=b*\c`:           areaIn(nil, `a=b*\c`),
	} {
		key := row.Key()
		if got := key.Readable(); got != want {
			t.Errorf("%s reads %q, want %q", key, got, want)
		}
		if typed, err := ParseKey(key.String()); err != nil || !typed.Equal(key) {
			t.Errorf("%s is not the key that it is typed as: %v", key, err)
		}
	}
}
