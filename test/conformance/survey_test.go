package conformance

import (
	"fmt"
	"regexp"
	"testing"

	"transport/internal/browse"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/survey"
	"transport/test/kit"
)

// check compares a catalog with an environment's database.
func check(e *kit.Env, text string) error {
	file, err := catalog.Parse("catalog.yaml", []byte(text))
	if err != nil {
		return err
	}
	return e.DB.Read(e.T.Context(), func(tx *database.Tx) error {
		_, err := survey.Check(e.T.Context(), tx, file)
		return err
	})
}

// draft returns a drafted catalog that has passed the check, with one space before each comment.
func draft(e *kit.Env, globs ...string) (text string) {
	e.T.Helper()
	kit.Check(e.T, e.DB.Read(e.T.Context(), func(tx *database.Tx) (err error) {
		text, err = survey.Draft(e.T.Context(), tx, "app", globs)
		return err
	}))
	kit.Check(e.T, check(e, text))
	return regexp.MustCompile(` +#`).ReplaceAllString(text, " #")
}

func TestADraftGuessesAndPassesTheCheck(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE team (id int NOT NULL PRIMARY KEY, code $TEXT NOT NULL UNIQUE, created_at $STAMP);
		CREATE TABLE memo (id $ID, line $LONG);
		CREATE TABLE "team member" (
			id $ID,
			team_id int NOT NULL REFERENCES team (id) ON DELETE CASCADE,
			name $TEXT,
			api_key $TEXT,
			memo_id int REFERENCES memo (id)
		);
		CREATE TABLE job (id $ID, title $TEXT, team_id int);
		CREATE TABLE twin (id $ID, name $TEXT);`
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", tables, `
			INSERT INTO team (id, code) VALUES (1, 'a'), (2, 'b');
			INSERT INTO "team member" (team_id, name) VALUES (1, 'x'), (2, 'x');
			INSERT INTO job (title, team_id) VALUES ('j', 2);
			INSERT INTO twin (name) VALUES ('t'), ('t')`)
		text := draft(e)
		kit.Has(t, text,
			"key: [code] # a unique index",
			"key: [team_id, name] # guess",
			"owner: team_id # guess",
			"secret: [api_key] # guess",
			"ignore: [created_at] # guess",
			"references: {team_id: team.id} # guess",
			"new_id: max_plus_one # guess",
			"memo_id refers to memo, which is left out",
			"#   memo: it has no unique index",
			"#   twin: no likely key is unique in its data, as with name “t” (2 rows)")

		target := kit.New(t, d, text, tables)
		target.Import(kit.Open(t, e.DSN, "source", text).Bundle(), "")
		target.Want(`SELECT j.title, t.code FROM job j JOIN team t ON t.id = j.team_id`, "j|b")

		text = draft(e, "J*")
		kit.Has(t, text, "job:", "team: # job refers to it")
		kit.Has(t, text, `"team member": # a part of team`)
		kit.Lacks(t, text, "twin:")
		kit.Has(t, draft(kit.Plant(t, d)), "owner: instance_id")
	})
}

func TestACheckReportsEveryProblemWithItsLine(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", siteTables, pump, `
			INSERT INTO kind (name) VALUES ('Pump');
			CREATE TABLE a (id $ID, name $TEXT, b_id int);
			CREATE TABLE b (id $ID, name $TEXT, a_id int)`)
		const mistaken = `name: test
tables:
  kind: {key: [name], secrets: [note]}
  device: {key: [site_id, nane]}
  piont: {key: [name]}
  a: {key: [name], owner: b_id, references: {b_id: b.id}}
  b: {key: [name], owner: a_id, references: {a_id: a.id}}
`
		kit.Fault(t, check(e, mistaken), fault.Usage,
			"8 problems",
			`line 3: "secrets" is not a word of a table. Did you mean "secret"?`,
			"line 3: In table kind, 1 key occurs more than once: name “Pump” (2 rows)",
			`line 4: Table device has no column "nane". Did you mean "name"?`,
			"line 4: device.site_id refers to table site, which is not in the catalog",
			"line 4: device.password looks like a secret",
			`line 5: The application has no table "piont". Did you mean "point"?`,
			"line 6: Ownership goes round in a loop: a → b → a")

		const sound = "{name: test, tables: {" +
			"device: {key: [name], ignore: [site_id, kind_id], not_secret: [password]}}}"
		kit.Check(t, check(e, sound))
	})
}

func TestBrowsingFindsAnEntityAndItsNeighbours(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, siteCatalog, siteTables, twoPoint+`INSERT INTO sample VALUES (1, 1), (2, 2)`)
		b := browse.Browser{DB: e.DB, Catalog: e.Exporter.Catalog}
		keys, total, err := b.Keys(t.Context(), "point", "p1/", 1, 5)
		kit.Check(t, err)
		kit.Equal(t, "the second page", fmt.Sprint(keys, total), "[North/P1/speed] 2")
		neighbours := func(table string, key ...string) (text string) {
			place := browse.Place{Table: table, Key: entity.KeyOf(key...)}
			kit.Check(t, b.Entity(t.Context(), place, func(e browse.Entity) {
				text = fmt.Sprint(e.Rows[0], e.Uses.Entities, e.UsedBy.Entities, e.UsedBy.Counted)
			}))
			return text
		}
		kit.Equal(t, "a point", neighbours("point", "North", "P1", "flow"),
			"device “North/P1” [kind “Pump” site “North”] [] [{sample [point_id] 2 0}]")
		kit.Equal(t, "a kind", neighbours("kind", "Pump"), "kind “Pump” [] [device “North/P1”] []")
	})
}
