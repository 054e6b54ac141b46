package folder_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"transport/internal/bundle"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/folder"
	"transport/test/kit"
)

const p1 = "pump/P1.yaml"

func TestAFolderHasOneHashHoweverEditorsSaveItsFiles(t *testing.T) {
	inUTF16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			kit.Check(t, err)
			return encoded
		}
	}
	want := newSample(t).hash()
	for name, save := range map[string]func(string) string{
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"a byte order mark": func(text string) string { return "\ufeff" + text },
		"UTF-16 LE":         inUTF16(unicode.LittleEndian),
		"UTF-16 BE":         inUTF16(unicode.BigEndian),
		"no last line end":  func(text string) string { return strings.TrimRight(text, "\n") },
		"more empty lines":  func(text string) string { return "\n" + text + "\n\n" },
		"document marks":    func(text string) string { return "---\n" + text + "...\n" },
		"no first line":     func(text string) string { return text[strings.Index(text, "\n")+1:] },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSample(t)
			for path, text := range s.files() {
				s.put(path, save(text))
			}
			kit.Equal(t, "the hash", s.hash(), want)
		})
	}
}

func TestOnlyContentCountsForTheHash(t *testing.T) {
	s := newSample(t)
	want := s.hash()
	hot := regexp.MustCompile(`(?s)  - name: Hot.*?31'\n`).FindString(s.text(p1))
	s.edit(p1, hot, "")
	s.edit(p1, "step:\n", `  - {Limit: 8.0e1, name: 'Hot', priority: "1", cost: "1.5", since: 2025-01-31}`+"\nstep:\n")
	s.edit(p1, "name: P1\nuid: u-1", "uid: u-1 # never changes\n\nname: \"P1\"")
	s.edit(p1, "enabled: true # local", "enabled: yes\ndependency: false")
	s.edit(p1, "[North, plc-1]", "\n  - [North]\n  - plc-1")
	s.edit("pump/P2.yaml", "'no'", "no")
	s.edit("pump/P2.yaml", "rule: null", "rule:\nalarm: []")
	s.edit("setting/Mail_Host.yaml", "'1e3'", "1e3")
	s.edit("pump/_con~1143da2b.yaml", "'007'", "007")
	s.edit("link/North--plc-1.yaml", "password: {} # secret\n", "")
	s.put("site/North.yaml", `{"name": "North"}`)
	s.rename(p1, "pump/zz.YML")
	s.rename("pump/P2.yaml", "pump/.hidden.yaml")
	s.rename("note", "Note")
	for _, name := range []string{
		"README.md", ".gitattributes", ".gitlab-ci.yml", ".github/workflows/check.yml", ".git/x.yaml", "choices.yaml",
		"docs/how.md", "pump/notes.txt", "pump/.gitkeep", "pump/P1.yaml~", "pump/P1.yaml.bak", "pump/P1.yaml.orig",
		"pump/.P1.yaml.swp", "pump/#P1.yaml#", "pump/.#P1.yaml", "pump/._P1.yaml",
	} {
		s.put(name, "no: [entity")
	}
	kit.Equal(t, "the hash", s.hash(), want)

	s.edit("pump/zz.YML", "8.0e1", "81")
	kit.Equal(t, "another value has the same hash", s.hash() == want, false)
}

func TestAMistakeIsNamedWithItsFileAndLine(t *testing.T) {
	const link, password, outline = "link/North--plc-1.yaml", "setting/mail_password.yaml", "transport.yaml"
	for _, c := range []struct{ file, old, replacement, want string }{
		{p1, "title:", "titel:", `line 4: "titel" is no column of pump. Did you mean "title"?`},
		{p1, "title: Inlet\n", "", "line 2: This row of pump lacks title."},
		{p1, "title: Inlet", "title: Inlet\nTitle: hush", "line 5: title is already given on line 4"},
		{p1, "title: Inlet", "title: Inlet #2", "line 4: title is cut short by a #"},
		{p1, "title: Inlet", "title: #ff0000", "line 4: title is cut short by a #"},
		{p1, "title: Inlet", "title: {$MACRO}", "line 4: title must be a single value"},
		{p1, "title: Inlet", "title: {}", "line 4: title must be a single value"},
		{p1, "title: Inlet", "title: !hush now", "line 4: title has a tag"},
		{p1, "title: Inlet", "title: &hush now", "line 4: YAML's anchors"},
		{p1, "title: Inlet", "title: *hush", "line 4: "},
		{p1, "title: Inlet", "title: hush\x1b", "line 4: "},
		{p1, "title: Inlet", `title: !escaped 'hush\q'`, "line 4: title has a backslash"},
		{p1, "title: Inlet", "title: Entr\xe9e", "line 4: The text is not UTF-8"},
		{p1, "title: Inlet", "title: a: hush", "line 4: It is not valid YAML: mapping values"},
		{p1, "    cost: 1.5", "   cost: 1.5", "line 18: It is not valid YAML"},
		{p1, "cost: 1.5", "cost: [1.5", "line 18: It is not valid YAML"},
		{p1, "  - area_id: null\n    position: 20", " - area_id: null", "line 29: It is not valid YAML"},
		{p1, "title: Inlet", "<<<<<<< HEAD\ntitle: a\n=======\ntitle: b\n>>>>>>> x", "line 4: Git has marked"},
		{p1, "limit: 80", "limit: hush", "line 16: limit is not a number"},
		{p1, "limit: 80", "limit: 80,5", "line 16: limit is not a number"},
		{p1, "limit: 80", "limit: 9007199254740993", "line 16: limit has more digits"},
		{p1, "priority: 1", "priority: 1.5", "line 17: priority is not a 64-bit whole number"},
		{p1, "'2025-01-31'", "01/02/2025", "line 19: since is not a date"},
		{p1, "enabled: true", "enabled: hush", "line 6: enabled is neither true nor false"},
		{p1, "name: Odd", "name: Hot", "line 20: alarm “P1 (Inlet)/Hot” is also in pump/P1.yaml, line 15"},
		{p1, "name: Odd", "name: Odd\n    pump_id: P2", "line 21: pump_id is the row that this one stands under"},
		{p1, "position: 20", "position: 5", "line 29: This row's position is lower"},
		{p1, "[North, plc-1]", "plc-1", "line 8: link_site+link_name needs a key of link, which is [site_id, name]"},
		{p1, "[North, plc-1]", "[North, plc-9]", "line 8: link_site+link_name refers to link “North/plc-9”"},
		{p1, "<<step: [P1, null, 2]>>", "2", "line 9: rule has a bare id"},
		{p1, "[P1, null, 2]", "[P1, null, 3]", "line 9: rule refers to step “P1 (Inlet)/3”"},
		{p1, "[P1, null, 2]", "[P1, null, 0]", "line 9: rule needs a key of step"},
		{p1, "<<step:", "<<site:", "line 9: rule has an id of a table that it cannot refer to"},
		{p1, `<<"<<">>`, "<<", "line 9: rule has a << that begins no id"},
		{p1, `"areas":[`, `"areas":[7,`, "line 10: panel has a bare id"},
		{p1, `"areas":[`, `"areas":`, "line 10: panel cannot be searched for ids"},
		{"area/Hall.yaml", "parent_id: 0", "parent_id: 2", "line 2: parent_id must be a reference, as in {area: KEY}"},
		{"area/Hall.yaml", "pump_id: null", "pump_id: P1", "line 5: pump_id makes this row a part of another"},
		{"menu/File.yaml", "parent_id: null", "parent_id: [null, X]", "line 2: parent_id makes this row a part"},
		{"note/Check.yaml", "kind: Alarm", "kind: Pump", "line 4: subject must be a reference as in {pump: KEY}"},
		{"note/Check.yaml", "kind: Alarm", "kind: URL", "line 4: subject must be an ordinary value"},
		{"note/Check.yaml", "kind: Alarm", "kind: Other", "line 4: subject must be null"},
		{"note/Check.yaml", "{alarm: [P1, Hot]}", "1", "line 4: subject must be a reference as in {alarm: KEY}"},
		{link, "{} # secret", "hush", "line 4: password is a secret"},
		{link, "{} # secret", "{hush: hush}", "line 4: password is a secret"},
		{link, "password: {} # secret", "pasword: hush", `line 4: "pasword" is no column`},
		{link, "password: {} # secret", "password=hush: 1", "line 4: This is no column"},
		{password, "{} # secret", "hush", "line 3: value is a secret"},
		{"setting/Mail_Host.yaml", "Mail_Host", "db_password", "line 3: value is a secret"},
		{"setting/Mail_Host.yaml", "value: '1e3'", "", "line 2: This row of setting lacks value"},
		{outline, "format: 1", "format: 2\nnew: word", "line 2: The folder has format 2"},
		{outline, "{all: true}", "{al: true}", `line 5: "al" is no word of selection`},
		{outline, "catalog: works\n", "", "line 2: catalog is missing"},
		{outline, "owner: pump_id", "owner: name", "line 7: This table's key"},
		{outline, "type: float", "type: real", "line 7: This table's key"},
		{outline, `'#(\d+)'`, "'('", "line 43: This table's key"},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newSample(t)
			s.edit(c.file, c.old, c.replacement)
			err := s.readError()
			kit.Fault(t, err, fault.BadBundle, c.file+", "+c.want)
			kit.Lacks(t, err.Error(), "hush")
		})
	}
}

func TestNothingThatLooksLikeAnEntityIsPassedOver(t *testing.T) {
	const manual = "note/Manual.yaml"
	for want, change := range map[string]func(sample){
		"note/Manual.yaml: It is empty":            func(s sample) { s.put(manual, "") },
		"note/New.yaml: It is empty":               func(s sample) { s.put("note/New.yaml", "# later\n") },
		"line 1: A row of note must be":            func(s sample) { s.put(manual, "- title: Manual") },
		"more than one YAML document":              func(s sample) { s.put(manual, s.text(manual)+"---\ntitle: b") },
		"is also in note/Copy.yml":                 func(s sample) { s.put("note/Copy.yml", s.text(manual)) },
		"A row of step has no file":                func(s sample) { s.put("step/1.yaml", "position: 1") },
		`no table. Did you mean "note"?`:           func(s sample) { s.rename("note", "notes") },
		"must be directly in note":                 func(s sample) { s.rename(manual, "note/old/Manual.yaml") },
		"note/Manual: It looks like":               func(s sample) { s.rename(manual, "note/Manual") },
		"\n  Manual.yaml: It looks like":           func(s sample) { s.rename(manual, "Manual.yaml") },
		"note/New.yaml.txt: It looks like":         func(s sample) { s.put("note/New.yaml.txt", "title: New") },
		"note/New.yaml: It is a folder":            func(s sample) { s.put("note/New.yaml/x", "") },
		"note/Manual.yaml: It is a link":           func(s sample) { s.link(manual) },
		"note: It is a link or a file":             func(s sample) { s.link("note") },
		"alarm: It is a link or a file":            func(s sample) { s.put("alarm", "../elsewhere") },
		"transport.yaml: It is a link":             func(s sample) { s.link("transport.yaml") },
		"refers to site “North”, which the folder": func(s sample) { s.remove("site") },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSample(t)
			change(s)
			kit.Fault(t, s.readError(), fault.BadBundle, want)
		})
	}
}

func TestAFolderWithoutTransportYAMLIsTheWrongPath(t *testing.T) {
	s := newSample(t)
	s.remove("transport.yaml")
	kit.Fault(t, s.readError(), fault.Usage, "has no transport.yaml")
}

func TestAllMistakesAreListedAtOnceUpToFifty(t *testing.T) {
	s := newSample(t)
	s.edit(p1, "limit: 80", "limit: x")
	s.edit(p1, "priority: 1", "priority: x")
	// The link refers to what this file should hold, which is no mistake of its own.
	s.put("site/North.yaml", "[")
	kit.Fault(t, s.readError(), fault.BadBundle, "has 3 problems", "line 16", "line 17", "site/North.yaml")

	for i := range 200 {
		s.put(fmt.Sprintf("site/%d.yaml", i), "nme: x")
	}
	err := s.readError()
	kit.Fault(t, err, fault.BadBundle, "more than 50 problems")
	kit.Equal(t, "the problems listed", strings.Count(err.Error(), "\n"), 50)
}

func TestAPartOfTheSourceMayReferToWhatOnlyTheTargetHas(t *testing.T) {
	s := newSample(t)
	s.edit("transport.yaml", "{all: true}", `{select: ["pump:*"]}`)
	s.edit(p1, "[North, plc-1]", "[North, plc-9]")
	target := works(t, `INSERT INTO site VALUES (5, 'North'); INSERT INTO link VALUES (5, 'plc-9', NULL)`)
	target.Import(kit.Pack(t, s.dir), "create_missing: true")
	target.Want(`SELECT link_name FROM pump WHERE name = 'P1'`, "plc-9")

	// The file of P1 has all of its alarms.
	s.edit("note/Check.yaml", "Hot", "Cold")
	kit.Fault(t, s.readError(), fault.BadBundle, "note/Check.yaml, line 4: subject refers to alarm")
}

func TestAFolderHasABundlesLimits(t *testing.T) {
	s := newSample(t)
	for flag, lower := range map[string]func(*bundle.Size){
		"max-content-mib": func(limits *bundle.Size) { limits.Content = 1000 },
		"max-entity-mib":  func(limits *bundle.Size) { limits.Line = 500 },
		"max-rows":        func(limits *bundle.Size) { limits.Rows = 19 },
		"max-nesting":     func(limits *bundle.Size) { limits.Nesting = 1 },
	} {
		limits := bundle.DefaultLimits
		lower(&limits)
		_, err := folder.Read(s.dir, limits)
		kit.Fault(t, err, fault.TooLarge, flag)
	}

	s.put("site/Many.yaml", "name: ["+strings.Repeat("a,", 9<<20)+"]")
	kit.Fault(t, s.readError(), fault.TooLarge, "site/Many.yaml is too large")
	s.put("site/Many.yaml", "name: "+strings.Repeat("[", 100_000))
	kit.Fault(t, s.readError(), fault.BadBundle, "site/Many.yaml", "depth")
}

func aliasBomb() string {
	bomb := "name: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("n%d: &a%d [*a%d, *a%[3]d]\n", i, i+1, i)
	}
	return bomb
}

func TestAnAliasBombIsRefusedUnexpanded(t *testing.T) {
	for _, name := range []string{"site/North.yaml", "transport.yaml"} {
		s := newSample(t)
		s.put(name, aliasBomb())
		kit.Fault(t, s.readError(), fault.BadBundle, name+", line 1: YAML's anchors and aliases are not allowed")
	}
}

func TestAColumnWithoutATypeTakesAValueAsItLooks(t *testing.T) {
	for typed, want := range map[string]entity.Value{
		"25": entity.Int(25), "2.5": entity.Float(2.5), "1e3": entity.Float(1000), "true": entity.Bool(true),
		`"25"`: entity.Text("25"), "007": entity.Text("007"), "no": entity.Text("no"), "~": nil,
	} {
		s := newSample(t)
		s.edit("setting/Mail_Host.yaml", "!!binary AP8=", typed)
		var got []entity.Value
		for _, e := range kit.ContentOf(t, kit.Pack(t, s.dir)).Entities {
			if e.Key().String() == "Mail_Host" {
				got = append(got, e.Cell("anything").Value)
			}
		}
		kit.Equal(t, typed+" is read as expected", len(got) == 1 && got[0].Equal(want), true)
	}
}
