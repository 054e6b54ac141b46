package conformance

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/fault"
	"transport/test/kit"
)

const (
	macroTables  = `CREATE TABLE macro (id $ID, name $TEXT NOT NULL, kind int NOT NULL, value $TEXT)`
	plainMacros  = `{name: test, tables: {macro: {key: [name]}}}`
	secretMacros = `{name: test, tables: {macro: {key: [name], secret: [{column: value, when: {kind: 1}}]}}}`
	macros       = `SELECT name, kind, value FROM macro`
)

func macro(name string, kind int, value string) string {
	return fmt.Sprintf("INSERT INTO macro (name, kind, value) VALUES ('%s', %d, '%s');", name, kind, value)
}

// allThatIsShown returns a plan, and the record of each import as its page shows it and as it is stored.
func allThatIsShown(t *testing.T, e *kit.Env, p *api.Plan) string {
	t.Helper()
	shown := asJSON(t, p)
	for id := int64(1); id <= p.ImportID; id++ {
		record, err := e.Importer.Record(t.Context(), id)
		kit.Check(t, err)
		for _, row := range slices.Concat(record.Before.Set.Rows, record.After.Set.Rows) {
			shown += string(row.Values)
		}
	}
	return shown
}

func TestAValueThatIsSecretInItsRowStaysOutOfBundlesPlansAndHistory(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, secretMacros, macroTables, macro("key", 1, "theirs"), macro("url", 0, "public"))
		target := kit.New(t, d, secretMacros, macroTables, macro("key", 1, "ours"))
		file, err := bundle.Read(bytes.NewReader(source.Bundle()), bundle.DefaultLimits)
		kit.Check(t, err)
		content, err := file.Unlock("")
		kit.Check(t, err)
		kit.Equal(t, "left out", content.Entities[0].Values.At(2).IsAbsent(), true)

		p := target.Import(source.Locked(), "")
		target.Want(macros, "key|1|ours", "url|0|public")
		kit.Equal(t, "secrets that differ", len(p.Secrets), 1)

		p = target.Import(source.Locked(), "overwrite_secrets: true")
		target.Want(macros, "key|1|theirs", "url|0|public")
		kit.Has(t, allThatIsShown(t, target, p), "public")
		kit.Lacks(t, allThatIsShown(t, target, p), "theirs", "ours")

		target.Exec(`UPDATE macro SET value = 'changed'`)
		source.Exec(`UPDATE macro SET value = 'newer'`)
		p = target.Preview(source.Locked(), "overwrite_secrets: true")
		kit.Has(t, kit.Blockers(p), "undecided_drift: macro “url”")
		kit.Lacks(t, kit.Blockers(p), "macro “key”")
	})
}

func TestAValueIsSecretIfEitherSideOrEitherVersionSaysSo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ sourceCatalog, targetCatalog, source, target string }{
		"the source's catalog": {secretMacros, plainMacros, macro("m", 1, "theirs"), macro("m", 1, "ours")},
		"the target's catalog": {plainMacros, secretMacros, macro("m", 1, "theirs"), macro("m", 1, "ours")},
		"the row afterwards":   {secretMacros, secretMacros, macro("m", 1, "theirs"), macro("m", 0, "ours")},
		"the row before":       {secretMacros, secretMacros, macro("m", 0, "theirs"), macro("m", 1, "ours")},
	} {
		t.Run(name, func(t *testing.T) {
			source := kit.New(t, kit.SQLite, c.sourceCatalog, macroTables, c.source)
			target := kit.New(t, kit.SQLite, c.targetCatalog, macroTables, c.target)
			kit.Lacks(t, asJSON(t, target.Preview(source.Locked(), "")), "theirs", `"ours`)
			p := target.Import(source.Locked(), "overwrite_secrets: true")
			target.Want(`SELECT value FROM macro`, "theirs")
			kit.Lacks(t, allThatIsShown(t, target, p), "theirs", `"ours`, "\x05ours")
		})
	}
}

func TestARowLeavesItsConditionOnlyWithANewValue(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		for _, value := range []string{"other", "ours"} {
			source := kit.New(t, d, secretMacros, macroTables, macro("m", 0, value))
			target := kit.New(t, d, secretMacros, macroTables, macro("m", 1, "ours"))
			kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "macro “m” would keep its secret value")
			target.Import(source.Bundle(), "overwrite_secrets: true")
			target.Want(macros, "m|0|"+value)
		}

		source := kit.New(t, d, secretMacros, macroTables, macro("m", 0, "other"))
		target := kit.New(t, d, secretMacros, macroTables, macro("m", 1, ""))
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "--overwrite-secrets")

		source = kit.New(t, d, secretMacros, macroTables, macro("m", 1, "theirs"))
		target = kit.New(t, d, secretMacros, macroTables, macro("m", 0, "plain"))
		id := target.Import(source.Locked(), "overwrite_secrets: true").ImportID
		p, _ := target.TryUndo(id, "overwrite_secrets: true")
		kit.Has(t, kit.Blockers(p), "missing_secret", "under `secrets` in a choices file")
		_, err := target.TryUndo(id, "values: [{table: macro, key: [m], secrets: {value: {value: typed}}}]")
		kit.Check(t, err)
		target.Want(macros, "m|0|typed")
	})
}

func TestHistoryHidesAValueThatHasBecomeSecretInItsRow(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, plainMacros, macroTables, macro("key", 1, "theirs"), macro("url", 0, "public"))
	target := kit.New(t, kit.SQLite, plainMacros, macroTables, macro("key", 1, "earlier"))
	id := target.Import(source.Bundle(), "").ImportID
	target = target.Under(secretMacros)
	record, err := target.Record(t.Context(), id, api.AllRows)
	kit.Check(t, err)
	undo, err := target.TryUndo(id, "overwrite_secrets: true")
	kit.Check(t, err)
	shown := asJSON(t, record) + asJSON(t, undo)
	kit.Has(t, shown, "public")
	kit.Lacks(t, shown, "theirs", "earlier")
	target.Want(macros, "key|1|earlier")
}

func TestNoChoiceOrRenameBringsASecretToLight(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE kind (id $ID, name $TEXT NOT NULL, uid $TEXT);
		CREATE TABLE macro (id $ID, name $TEXT NOT NULL, kind int REFERENCES kind (id), value $TEXT);
		INSERT INTO kind (name, uid) VALUES ('secret', 'u');`
	const catalog = `
name: test
tables:
  kind: {key: [name], identity: uid}
  macro:
    key: [name]
    secret: [{column: value, when: {name: "*password", kind: secret}}]
    references: {value: {to: kind.id, pattern: '^id (.*)'}}`
	source := kit.New(t, kit.SQLite, catalog, tables, macro("db_password", 1, "theirs"))
	target := kit.New(t, kit.SQLite, catalog, tables)
	const copied = "entities: [{table: macro, key: [db_password], action: copy, as: plain}]"
	job := target.Job(source.Locked(), copied, false)
	job.Detail = api.AllRows
	p, err := target.Run(t.Context(), job)
	kit.Check(t, err)
	kit.Has(t, kit.Blockers(p), "would be an ordinary value")
	kit.Lacks(t, asJSON(t, p), "theirs")
	target.Import(source.Bundle(), copied)

	source.Exec(`UPDATE kind SET name = 'hidden'`)
	kit.Has(t, kit.Blockers(target.Preview(source.Bundle("kind:*"), "")), "macro.value", "would come to light")

	source.Exec(`UPDATE kind SET name = 'secret'`, `UPDATE macro SET value = 'id theirs'`)
	kit.Fault(t, exportAll(source), fault.Usage, "no row with that id")
	kit.Lacks(t, exportAll(source).Error(), "theirs")
}

func TestARenameFurtherUpAKeyBringsNoSecretToLight(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE store (id $ID, name $TEXT NOT NULL, uid $TEXT);
		CREATE TABLE slot (id $ID, store_id int NOT NULL REFERENCES store (id), name $TEXT NOT NULL);
		CREATE TABLE macro (id $ID, name $TEXT NOT NULL, slot_id int REFERENCES slot (id), value $TEXT);`
	renamed := scenario{
		name:   "out of the condition",
		tables: tables,
		catalog: `
name: test
tables:
  store: {key: [name], identity: uid}
  slot: {key: [store_id, name]}
  macro: {key: [name], secret: [{column: value, when: {slot_id: "vault*/*"}}]}`,
		source: `INSERT INTO store (name, uid) VALUES ('open', 'u')`,
		target: `
			INSERT INTO store (name, uid) VALUES ('vault', 'u');
			INSERT INTO slot (store_id, name) VALUES (1, 'a'), (1, 'b');
			INSERT INTO macro (name, slot_id, value) VALUES ('m', 1, 'ours')`,
		refused: []string{"store “open” is store “vault” renamed", "macro.value", "would come to light"},
	}
	within := renamed
	within.name, within.refused = "but one within it passes", nil
	within.source = `INSERT INTO store (name, uid) VALUES ('vault 2', 'u')`
	within.query, within.want = `SELECT name FROM store`, []string{"vault 2"}
	intoAnother := renamed
	intoAnother.name, intoAnother.refused = "and so does one into another condition", nil
	intoAnother.catalog = strings.Replace(renamed.catalog, "}}]", `}}, {column: value, when: {slot_id: "open/*"}}]`, 1)
	intoAnother.query, intoAnother.want = within.query, []string{"open"}
	run(t, renamed, within, intoAnother)
}
