package conformance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/test/kit"
)

const (
	recipeTables = `
		CREATE TABLE recipe (id $ID, name $TEXT NOT NULL);
		CREATE TABLE step (
			id $ID,
			recipe_id int NOT NULL REFERENCES recipe (id),
			pos int,
			name $TEXT NOT NULL,
			token $TEXT,
			armed int,
			runs int NOT NULL DEFAULT 0
		);
		CREATE TABLE param (id $ID, step_id int NOT NULL REFERENCES step (id), name $TEXT NOT NULL);
		CREATE TABLE batch (id $ID, name $TEXT NOT NULL, step_id int REFERENCES step (id));
		INSERT INTO recipe (name) VALUES ('Brew');`
	stepsByID = `
name: test
tables:
  recipe: {key: [name]}
  step: {list: id, owner: recipe_id, secret: [token], local: [armed], ignore: [runs]}
  param: {key: [step_id, name], owner: step_id}
  batch: {key: [name]}`
	// stepsInOrder gives each step behind its place.
	stepsInOrder = `SELECT ROW_NUMBER() OVER (ORDER BY pos, id), name, token, armed, runs FROM step`
)

var stepsByPos = strings.Replace(stepsByID, "list: id", "list: pos", 1)

// steps inserts one for each word, which is a name, or a name and a position as in "mix@2". Those of a target
// have its own values.
func steps(words string, inTarget bool) (script string) {
	for i, word := range strings.Fields(words) {
		name, pos, _ := strings.Cut(word, "@")
		own := "NULL, NULL, 0"
		if inTarget {
			own = fmt.Sprintf("'%s-secret', %d, %[2]d", name, i+1)
		}
		script += fmt.Sprintf("INSERT INTO step (recipe_id, pos, name, token, armed, runs) VALUES (1, %s, '%s', %s);",
			cmp.Or(pos, "0"), name, own)
	}
	return script
}

func listScenario(name, catalog, source, target string, want ...string) scenario {
	for i := range want {
		want[i] = fmt.Sprint(i+1, "|", want[i])
	}
	return scenario{
		name: name, tables: recipeTables, catalog: catalog, choices: "allow_deletes: true",
		source: steps(source, false), target: steps(target, true), query: stepsInOrder, want: want,
	}
}

func TestAListEndsInTheSourcesOrderAndEachRowKeepsWhatIsItsOwn(t *testing.T) {
	t.Parallel()
	const fresh = "|NULL|NULL|0"
	// An undo cannot bring back the secret of a row that was deleted.
	lossy := func(s scenario) scenario { s.keeps = true; return s }
	run(t,
		listScenario("new, with equal rows", stepsByID, "z a z", "", "z"+fresh, "a"+fresh, "z"+fresh),
		listScenario("one more at the top, by id", stepsByID, "wash mix heat", "mix heat",
			"wash"+fresh, "mix|mix-secret|1|1", "heat|heat-secret|2|2"),
		listScenario("turned round, by id", stepsByID, "c b a", "a b c",
			"c|c-secret|3|3", "b|b-secret|2|2", "a|a-secret|1|1"),
		listScenario("one more at the top, by position", stepsByPos, "wash@1 mix@2 heat@3", "mix@1 heat@2",
			"wash"+fresh, "mix|mix-secret|1|1", "heat|heat-secret|2|2"),
		listScenario("ties in the source's order", stepsByPos, "b@1 a@1 c@2", "c@2 a@1 b@1",
			"b|b-secret|3|3", "a|a-secret|2|2", "c|c-secret|1|1"),
		listScenario("one edited below a new one", stepsByPos, "new@1 a@2 edited@3", "a@1 b@2",
			"new"+fresh, "a|a-secret|1|1", "edited|b-secret|2|2"),
		lossy(listScenario("the first of two equal rows removed", stepsByID, "b a", "a b a",
			"b|b-secret|2|2", "a|a-secret|3|3")),
	)
}

func TestARowThatIsMadeAgainKeepsWhatItOwnsAndNeedsConsent(t *testing.T) {
	t.Parallel()
	const params = `SELECT p.id, s.id, s.name FROM param p JOIN step s ON s.id = p.step_id`
	owning := listScenario("what it owns", stepsByID, "wash mix", "mix")
	owning.source += `INSERT INTO param (step_id, name) VALUES (2, 'speed')`
	owning.target += `INSERT INTO param (step_id, name) VALUES (1, 'speed')`
	owning.query, owning.want = params, []string{"1|3|mix"}

	unasked := listScenario("without consent", stepsByID, "wash mix", "mix")
	unasked.choices, unasked.refused = "", []string{"deletes_need_consent", "1 row"}

	used := listScenario("used from outside", stepsByID, "wash mix", "mix")
	used.target += `INSERT INTO batch (name, step_id) VALUES ('B1', 1)`
	used.refused = []string{"still_referenced", "step “Brew/1” must get a new id", "1 row in batch"}
	usedByImported := used
	usedByImported.name = "used by another entity of the bundle"
	usedByImported.source += `INSERT INTO batch (name, step_id) VALUES ('B1', 2)`

	skipped := listScenario("not in an entity that is skipped", stepsByID, "wash mix", "mix")
	skipped.source += `INSERT INTO batch (name, step_id) VALUES ('B1', 2)`
	skipped.choices = "entities: [{table: recipe, key: [Brew], action: skip}]"
	skipped.query, skipped.want = `SELECT name, step_id FROM batch`, []string{"B1|1"}

	unique := listScenario("with a unique name", stepsByID, "wash mix", "mix")
	unique.tables += `CREATE UNIQUE INDEX one_name ON step (recipe_id, name);`
	unique.source, unique.target = owning.source, owning.target
	unique.query, unique.want = `SELECT s.name FROM param p JOIN step s ON s.id = p.step_id`, []string{"mix"}
	run(t, owning, unasked, used, usedByImported, skipped, unique)
}

func TestAReferenceFollowsARowThatMovesAndThatIsNoDrift(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, stepsByPos, recipeTables, steps("mix@10 heat@20", false),
			`INSERT INTO batch (name, step_id) VALUES ('B1', 2)`)
		target := kit.New(t, d, stepsByPos, recipeTables)
		target.Import(source.Bundle(), "")

		source.Exec(steps("wash@5", false))
		p := target.Import(source.Bundle("recipe:*"), "")
		kit.Equal(t, "what is written", p.Entities[0].Rows, api.RowCounts{Create: 1})

		source.Exec(`UPDATE batch SET step_id = 1`)
		target.Import(source.Bundle(), "")
		target.Want(`SELECT s.name FROM batch b JOIN step s ON s.id = b.step_id`, "mix")

		target.Exec(`UPDATE step SET pos = 30 WHERE name = 'wash'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "undecided_drift: recipe “Brew”")
	})
}

func TestASecretThatStaysByPlaceAloneIsListed(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("wash@1 mix@2 boil@3", false))
	target := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("mix@1 heat@2", true))
	secrets := target.Preview(source.Bundle(), "").Secrets
	kit.Equal(t, "secrets listed", len(secrets), 1)
	kit.Equal(t, "the secret", fmt.Sprint(secrets[0].Key, secrets[0].Column, secrets[0].ByPlace), "Brew/2tokentrue")
}

func TestAListThatOnlyOneSideKnowsBlocks(t *testing.T) {
	t.Parallel()
	byName := strings.Replace(stepsByID, "list: id", "key: [recipe_id, name]", 1)
	for _, catalogs := range [][2]string{{byName, stepsByID}, {stepsByID, byName}, {stepsByID, stepsByPos}} {
		source := kit.New(t, kit.SQLite, catalogs[0], recipeTables, steps("mix heat", false),
			`INSERT INTO batch (name, step_id) VALUES ('B1', 2)`)
		target := kit.New(t, kit.SQLite, catalogs[1], recipeTables, steps("heat", true))
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "column_mismatch: The table step is")
	}
}

func TestTheFirstOwnerThatIsNotNullOwnsARow(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE host (id $ID, name $TEXT NOT NULL);
		CREATE TABLE policy (id $ID, name $TEXT NOT NULL);
		CREATE TABLE item (id $ID, host_id int REFERENCES host (id), policy_id int REFERENCES policy (id), name $TEXT);
		INSERT INTO host (name) VALUES ('A');
		INSERT INTO policy (name) VALUES ('A');`
	keyed := scenario{
		name:   "by key",
		tables: tables,
		catalog: `
name: test
tables:
  host: {key: [name]}
  policy: {key: [name]}
  item: {key: [host_id, policy_id, name], owner: [host_id, policy_id]}`,
		source:  `INSERT INTO item (host_id, policy_id, name) VALUES (1, NULL, 'h'), (NULL, 1, 'p'), (1, 1, 'both')`,
		selects: []string{"policy:A"},
		target:  `INSERT INTO item (host_id, policy_id, name) VALUES (NULL, 1, 'old'), (1, 1, 'stays')`,
		choices: "allow_deletes: true",
		query:   `SELECT host_id, policy_id, name FROM item`,
		want:    []string{"NULL|1|p", "1|1|stays"},
	}
	listed := keyed
	listed.name, listed.selects = "in a list", nil
	listed.catalog = strings.Replace(keyed.catalog, "key: [host_id, policy_id, name]", "list: id", 1)
	listed.want = []string{"1|NULL|h", "NULL|1|p", "1|1|both"}
	run(t, keyed, listed)
}

func TestAnUndoPairsTheRowsOfAListAsItsImportDid(t *testing.T) {
	t.Parallel()
	// SQLite gives the new row the id of the one that is deleted to free its position.
	tables := recipeTables + `CREATE UNIQUE INDEX one_position ON step (recipe_id, pos);`
	source := kit.New(t, kit.SQLite, stepsByPos, tables, steps("a@0 c@11", false))
	target := kit.New(t, kit.SQLite, stepsByPos, tables, steps("a@11 b@0", true))
	target.Undo(target.Import(source.Bundle(), "allow_deletes: true").ImportID)
	target.Want(`SELECT id, name, pos, armed FROM step`, "1|a|11|1", "2|b|0|2")
}

func TestImportsThatMoveAndDeleteRowsOfAListAreUndoneInTurn(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, stepsByID, recipeTables)
	target := kit.New(t, kit.SQLite, stepsByID, recipeTables)
	before := target.Dump()
	for _, words := range []string{"a b", "b a", "a"} {
		source.Exec(`DELETE FROM step`, steps(words, false))
		target.Import(source.Bundle(), "allow_deletes: true")
	}
	for id := int64(3); id > 0; id-- {
		target.Undo(id)
	}
	kit.Same(t, "the target", target.Dump(), before)
}

func TestAnImportRepairsAnIDOfAListsRowThatLeadsNowhere(t *testing.T) {
	t.Parallel()
	tables := strings.Replace(recipeTables, "step_id int REFERENCES step (id)", "step_id int", 1)
	catalog := strings.Replace(stepsByID,
		"batch: {key: [name]", "batch: {key: [name], references: {step_id: step.id}", 1)
	const batch = `INSERT INTO batch (name, step_id) VALUES ('B1', %d)`
	source := kit.New(t, kit.SQLite, catalog, tables, steps("mix", false), fmt.Sprintf(batch, 1))
	target := kit.New(t, kit.SQLite, catalog, tables, steps("mix", true), fmt.Sprintf(batch, 99))
	id := target.Import(source.Bundle(), "").ImportID
	record, err := target.Record(t.Context(), id, api.AllRows)
	kit.Check(t, err)
	kit.Has(t, asJSON(t, record), "no row with id 99")
	p, _ := target.TryUndo(id, "")
	kit.Has(t, kit.Blockers(p), "an undo writes no id that leads nowhere")
}

func TestPuttingBackARowThatWasDeletedByHandLeavesNoDrift(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("a@1 b@2", false),
		`INSERT INTO batch (name, step_id) VALUES ('B1', 2)`)
	target := kit.New(t, kit.SQLite, stepsByPos, recipeTables)
	target.Import(source.Bundle(), "")
	target.Exec(`DELETE FROM step WHERE name = 'a'`)
	target.Import(source.Bundle(), "on_drift: overwrite")
	source.Exec(`UPDATE batch SET step_id = 1`)
	target.Import(source.Bundle(), "")
}

func TestAReferenceToARowThatIsKnownByItsPlaceAloneIsWarnedOf(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("a@1 b@2", false),
		`INSERT INTO batch (name, step_id) VALUES ('B1', 2)`)
	target := kit.New(t, kit.SQLite, stepsByPos, recipeTables, steps("a@1 b@2", true))
	alone := source.BundleOf(api.Export{Select: []string{"batch:*"}, NoDependencies: true, NoEncrypt: true})
	kit.Same(t, "warnings with the list", target.Preview(source.Bundle(), "").Warnings, nil)
	kit.Has(t, strings.Join(target.Import(alone, "").Warnings, " "), "by place alone, such as step “Brew/2”")
}

func TestTiesThatNoIDCanSettleGoByWhatTheRowsReferTo(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name: "with UUIDs",
		tables: `
			CREATE TABLE tag (id $ID, name $TEXT NOT NULL);
			CREATE TABLE recipe (id $ID, name $TEXT NOT NULL);
			CREATE TABLE step (
				id $TEXT PRIMARY KEY, recipe_id int REFERENCES recipe (id), pos int, tag_id int REFERENCES tag (id)
			)`,
		catalog: `{name: test, tables: {
			tag: {key: [name]}, recipe: {key: [name]}, step: {list: pos, owner: recipe_id, new_id: uuid}}}`,
		source: `
			INSERT INTO recipe (name) VALUES ('Brew');
			INSERT INTO tag (name) VALUES ('a'), ('b'), ('c'), ('d'), ('e'), ('f');
			INSERT INTO step SELECT name, 1, 0, id FROM tag`,
		query: `SELECT COUNT(*) FROM step`,
		want:  []string{"6"},
	})
}

func TestEqualRowsAmongOthersKeepTheirSecretsOrAreListed(t *testing.T) {
	t.Parallel()
	const (
		tables = `
			CREATE TABLE job (id $ID, name $TEXT NOT NULL);
			CREATE TABLE step (id $ID, job_id int REFERENCES job (id), pos int, act $TEXT, token $TEXT);
			INSERT INTO job (name) VALUES ('Sync');
			INSERT INTO step (job_id, pos, act, token) VALUES `
		here    = `(1, 1, 'crm', NULL), (1, 2, 'login', 'C'), (1, 3, 'bank', NULL), (1, 4, 'login', 'B')`
		swapped = `(1, 1, 'bank', NULL), (1, 2, 'login', 'B'), (1, 3, 'crm', NULL), (1, 4, 'login', 'C')`
		catalog = `{name: test, tables: {job: {key: [name]}, step: {list: pos, owner: job_id, secret: [token]}}}`
	)
	for name, c := range map[string]struct {
		source      string
		withSecrets bool
		want        []string
		listed      int
	}{
		"another is put in above": {
			source: `(1, 1, 'forum', NULL), (1, 2, 'login', 'f'), (1, 3, 'crm', NULL), (1, 4, 'login', 'c'),
				(1, 5, 'bank', NULL), (1, 6, 'login', 'b')`,
			want: []string{"4|C", "6|B"}, listed: 2,
		},
		"a different row is put in above": {
			source: `(1, 1, 'wait', NULL), (1, 2, 'crm', NULL), (1, 3, 'login', 'c'),
				(1, 4, 'bank', NULL), (1, 5, 'login', 'b')`,
			want: []string{"3|C", "5|B"},
		},
		"their neighbours change places":           {source: swapped, want: []string{"2|C", "4|B"}, listed: 2},
		"the secrets show that they moved as well": {source: swapped, withSecrets: true, want: []string{"2|B", "4|C"}},
	} {
		t.Run(name, func(t *testing.T) {
			source := kit.New(t, kit.SQLite, catalog, tables+c.source)
			target := kit.New(t, kit.SQLite, catalog, tables+here)
			data := source.Bundle()
			if c.withSecrets {
				data = source.Locked()
			}
			kit.Equal(t, "secrets to check", len(target.Preview(data, "").Secrets), c.listed)
			target.Import(data, "")
			target.Want(`SELECT pos, token FROM step WHERE token IS NOT NULL ORDER BY pos`, c.want...)
		})
	}
}

func TestOfEqualRowsTheOneWithTheSameNumberOrSecretStays(t *testing.T) {
	t.Parallel()
	const (
		tables = `
			CREATE TABLE recipe (id $ID, name $TEXT NOT NULL);
			CREATE TABLE step (id $ID, recipe_id int REFERENCES recipe (id), pos int, token $TEXT);
			INSERT INTO recipe (name) VALUES ('Brew');`
		insert  = `INSERT INTO step (recipe_id, pos, token) VALUES `
		catalog = `{name: test, tables: {recipe: {key: [name]}, step: {list: pos, owner: recipe_id, secret: [token]}}}`
	)
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, catalog, tables, insert+`(1, 20, 'second')`)
		target := kit.New(t, d, catalog, tables, insert+`(1, 10, 'revoked'), (1, 20, 'second')`)
		id := target.Import(source.Bundle(), "allow_deletes: true").ImportID
		target.Want(`SELECT id, pos, token FROM step`, "2|20|second")

		target.Undo(id)
		source.Exec(`UPDATE step SET pos = 10`)
		target.Import(source.Locked(), "allow_deletes: true")
		target.Want(`SELECT id, pos, token FROM step`, "2|10|second")
	})
}
