package conformance

import (
	"strings"
	"testing"

	"transport/test/kit"
)

// story is a source and a target, and the steps by which a user gets an undo blocked.
type story struct {
	t              *testing.T
	source, target *kit.Env
}

// imports changes the source, and imports all of it whatever stands in the target.
func (s story) imports(change string, choices ...string) {
	s.t.Helper()
	s.source.Exec(change)
	const overwrite = "allow_deletes: true\non_conflict: overwrite\non_drift: overwrite\n"
	s.target.Import(s.source.Bundle(), overwrite+strings.Join(choices, "\n"))
}

// blocked requires an undo to be refused in some words, and with no advice that fits only an import.
func (s story) blocked(id int64, words ...string) string {
	s.t.Helper()
	p, err := s.target.TryUndo(id, "")
	kit.Equal(s.t, "the undo is refused", err != nil, true)
	blockers := kit.Blockers(p)
	kit.Has(s.t, blockers, words...)
	kit.Lacks(s.t, blockers, "xport", "Map ", "mapping,", "copy", "the bundle", "later change", "Undo that import")
	return blockers
}

const (
	noImport   = "by hand, so there is no later import to undo"
	renamePump = "mappings: [{table: kind, from: [Motor], to: [Pump]}]"
)

func noteIs(text string) string { return `UPDATE kind SET note = '` + text + `'` }

// In each story, import 1 has created the kind Pump and the device P1 with two points. Each ends by
// taking the advice.
var undoStories = map[string]func(story){
	"a later import": func(s story) {
		s.imports(noteIs("b"))
		s.blocked(1, "kind “Pump” has changed since import 1: import 2 changed it. Undo import 2 first, or skip")
		s.target.Undo(2)
		s.target.Undo(1)
	},
	"several, of which one is undone and one is about something else": func(s story) {
		s.imports(noteIs("b"))
		s.imports(noteIs("c"))
		s.target.Undo(3)
		s.imports(noteIs("d"))
		s.imports(`UPDATE point SET pos = pos + 10`)
		s.blocked(1, "imports 2 and 5 changed it. Undo import 5 first and then import 2,",
			"device “North/P1” has changed since import 1: import 6 changed it")
		for _, id := range []int64{6, 5, 2, 1} {
			s.target.Undo(id)
		}
	},
	"an edit by hand, after an import that is undone": func(s story) {
		s.imports(noteIs("b"))
		s.target.Undo(2)
		s.target.Exec(noteIs("mine"))
		kit.Lacks(s.t, s.blocked(1, "it was edited "+noImport+". Put it back as import 1 left it"), "Undo import")
		s.target.Exec(noteIs("a"))
		s.target.Undo(1)
	},
	"an edit by hand, which a later import found in its bundle too": func(s story) {
		s.target.Exec(noteIs("b"))
		s.imports(noteIs("b"))
		s.blocked(1, "it was edited "+noImport)
	},
	"an import, and then an edit by hand": func(s story) {
		s.imports(noteIs("b"))
		s.target.Exec(noteIs("mine"))
		s.blocked(1, "then it was edited by hand. Put it back as import 2 left it and undo import 2 first")
		s.target.Exec(noteIs("b"))
		s.target.Undo(2)
		s.target.Undo(1)
	},
	"an edit by hand, and then an import": func(s story) {
		s.target.Exec(noteIs("mine"))
		s.imports(noteIs("b"))
		s.blocked(1, "import 2 changed it after an edit by hand. Undo import 2 first and put it back as import 1")
		s.target.Undo(2)
		s.target.Exec(noteIs("a"))
		s.target.Undo(1)
	},
	"a removal by hand": func(s story) {
		s.target.Exec(`DELETE FROM device`)
		s.blocked(1, "device “North/P1” was renamed or removed since import 1. That was done "+noImport)
	},
	"a removal by the undo of an earlier import": func(s story) {
		s.imports(noteIs("b"))
		s.target.Exec(noteIs("a"))
		s.target.Undo(1)
		s.blocked(2, "kind “Pump” was removed since import 2, by import 3. Undo import 3 first")
	},
	"a rename by an import": func(s story) {
		s.imports(`UPDATE kind SET name = 'Motor'`, renamePump)
		kit.Lacks(s.t, s.blocked(1, "kind “Pump” has had another key since import 1, through a rename by import 2",
			"has or uses a row that import 2 renamed after import 1. Undo import 2 first"), "by hand")
		s.target.Undo(2)
		s.target.Undo(1)
	},
	"a rename by hand of what the import renamed": func(s story) {
		s.imports(`UPDATE kind SET name = 'Motor'`, renamePump)
		s.target.Exec(`UPDATE kind SET name = 'Mine'`)
		s.blocked(2, "import 2 made it kind “Motor”, which was renamed or removed since. That was done "+noImport)
		s.target.Exec(`UPDATE kind SET name = 'Motor'`)
		s.target.Undo(2)
	},
	"a rename by hand of a row that it refers to": func(s story) {
		s.target.Exec(`UPDATE kind SET name = 'Mine'`)
		s.blocked(1, "“North/P1” has changed since import 1: it, or the name of a row that it refers to, was edited")
	},
	"an old name that an import gave to another row": func(s story) {
		s.imports(`UPDATE kind SET name = 'Motor'`, renamePump)
		s.imports(`INSERT INTO kind (name) VALUES ('Pump')`)
		s.blocked(2, "another row has it now. That row got it from import 3. Undo import 3 first")
		s.target.Undo(3)
		s.target.Undo(2)
	},
	"an import that is undone already": func(s story) {
		s.target.Undo(1)
		kit.Lacks(s.t, s.blocked(1, "kind “Pump” was taken back already, when import 2 undid import 1. Skip"), "first")
		p, _ := s.target.TryUndo(1, "")
		kit.Has(s.t, strings.Join(p.Warnings, ""), "Import 1 is undone already, by import 2")
		s.target.Undo(2)
		kit.Equal(s.t, "warnings once it is back", len(s.target.Undo(1).Warnings), 0)
	},
	"a rename that is undone already": func(s story) {
		s.imports(`UPDATE kind SET name = 'Motor'`, renamePump)
		s.target.Undo(2)
		kit.Lacks(s.t, s.blocked(2, "was taken back already, when import 3 undid import 2"), "first", "by hand")
	},
	"the undo of an undo, after another import": func(s story) {
		s.target.Undo(1)
		s.imports(noteIs("b"))
		s.blocked(2, "kind “Pump” was deleted by import 2, and a different one was created since, by import 3. "+
			"Undo import 3 first")
		s.target.Undo(3)
		s.target.Undo(2)
	},
	"a use that an import made": func(s story) {
		s.imports(`INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P2', 1)`)
		s.target.Exec(`INSERT INTO sample SELECT MIN(id), 1 FROM point`)
		s.blocked(1, "used by 1 row in device. That use came with import 2. Undo import 2 first, end that use by hand",
			"in sample. Remove or change those first")
		s.target.Exec(`DELETE FROM sample`)
		s.target.Undo(2)
		s.target.Undo(1)
	},
	"a row that the earlier version refers to": func(s story) {
		s.imports(`UPDATE device SET kind_id = NULL`)
		s.imports(`UPDATE kind SET name = 'Motor'`, renamePump)
		s.blocked(2, "would refer to kind “Pump” again, which was renamed or removed since import 2, by import 3")
		s.target.Undo(3)
		s.target.Exec(`DELETE FROM kind`)
		s.blocked(2, "since import 2. That was done "+noImport+". Put that row back")
		s.target.Exec(`INSERT INTO kind (name) VALUES ('Pump')`)
		s.target.Undo(2)
	},
}

func TestTheAdviceOnABlockedUndoFitsItsCause(t *testing.T) {
	t.Parallel()
	for name, tell := range undoStories {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				s := story{t: t}
				s.source, s.target = pair(t, d, twoPoint, north)
				s.target.Import(s.source.Bundle(), "")
				tell(s)
			})
		})
	}
}

func TestAnUndoAsksForASecretOrAColumnInItsOwnWords(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, note $TEXT, pin $TEXT NOT NULL)`
	const catalog = "{name: test, tables: {pump: {key: [name], secret: [pin]}}}"
	s := story{t: t, target: kit.New(t, kit.SQLite, catalog, tables)}
	s.source = kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO pump (name, note, pin) VALUES ('P1', 'a', 'b')`)
	s.target.Import(s.source.Locked(), "")
	s.target.Undo(1)
	s.target.Exec(`ALTER TABLE pump DROP COLUMN note`)
	s.blocked(2, "comes back and needs its secret pin, which history does not keep. Supply it in the review",
		"The undo would restore values of pump.note, and this environment has no such column. Add the column here")
	s.target.Exec(`ALTER TABLE pump ADD COLUMN note $TEXT`)
	_, err := s.target.TryUndo(2, "values: [{table: pump, key: [P1], secrets: {pin: {value: c}}}]")
	kit.Check(t, err)
}
