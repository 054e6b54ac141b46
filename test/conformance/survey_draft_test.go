package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/survey"
	"transport/test/kit"
)

// bakeryTables declare no cascade, and have most of what a foreign key cannot say.
const bakeryTables = `
	CREATE TABLE ids (table_name $TEXT, nextid int);
	CREATE TABLE folder (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL, parent_id int REFERENCES folder (id),
		lft int NOT NULL, rgt int NOT NULL);
	CREATE TABLE oven (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL, deleted_at $STAMP, wifi_psk $TEXT);
	CREATE TABLE probe (id int NOT NULL PRIMARY KEY, oven_id int NOT NULL REFERENCES oven (id), name $TEXT NOT NULL,
		UNIQUE (oven_id, name));
	CREATE TABLE recipe (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL UNIQUE, uuid $TEXT,
		folder_id int REFERENCES folder (id), layout $LONG);
	CREATE TABLE step (id int NOT NULL PRIMARY KEY, recipe_id int NOT NULL, name $TEXT);
	CREATE TABLE alarm (id int NOT NULL PRIMARY KEY, uuid $TEXT, description $TEXT, expression $TEXT);
	CREATE TABLE term (id int NOT NULL PRIMARY KEY, probe_id int NOT NULL REFERENCES probe (id),
		alarm_id int NOT NULL REFERENCES alarm (id));
	CREATE TABLE remark (id int NOT NULL PRIMARY KEY, subject_type $TEXT NOT NULL, subject_id int NOT NULL, body $TEXT);
	CREATE TABLE setting (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL UNIQUE, value $TEXT);
	CREATE TABLE oven_log (id $ID, oven_id int NOT NULL REFERENCES oven (id), name $TEXT);
	CREATE TABLE heat (oven_id int NOT NULL REFERENCES oven (id), clock int NOT NULL, degrees int);`

const bakeryRows = `
	INSERT INTO folder VALUES (1, 'All', NULL, 1, 4), (2, 'Bread', 1, 2, 3);
	INSERT INTO oven VALUES (1, 'Deck', '2020-01-01 00:00:00', NULL), (2, 'Deck', NULL, 'hunter2');
	INSERT INTO probe VALUES (1, 2, 'Top'), (2, 2, 'Floor');
	INSERT INTO recipe VALUES (1, 'Rye', '7d0f1c52-61b5-4a0e-9d57-0a6f3b1e2c01', 2, '{"ovens": [2]}');
	INSERT INTO step VALUES (1, 1, 'Mix'), (2, 1, 'Bake');
	INSERT INTO alarm VALUES (1, '7d0f1c52-61b5-4a0e-9d57-0a6f3b1e2c02', 'Hot', '{2} > 300'),
		(2, '7d0f1c52-61b5-4a0e-9d57-0a6f3b1e2c03', 'Hot', '{1} > 250');
	INSERT INTO term VALUES (1, 2, 2), (2, 1, 1);
	INSERT INTO remark VALUES (1, 'Oven', 2, 'Door sticks'), (2, 'Recipe', 1, 'Sells well');
	INSERT INTO setting VALUES (1, 'mail_password', 'hunter2'), (2, 'theme', 'dark');`

func TestADraftProposesTheWordsThatNoForeignKeyShows(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", bakeryTables, bakeryRows)
		text := draft(e)
		kit.Has(t, text,
			"key: [parent_id, name]", "ignore: [lft, rgt]", "on_create: {lft: 0, rgt: 0}", "{tables: [folder], tell:",
			"where: {deleted_at: null}", "secret: [wifi_psk]",
			"owner: oven_id # guess: its rows are unique only within",
			"identity: uuid", "{layout: {to: oven.id, path: '$.ovens[*]'}}",
			"list: id # guess: by its name the order matters", "owner: recipe_id",
			"key: [uuid]", "label: description", `{expression: {to: term.id, pattern: '\{(\d+)\}'}}`,
			"owner: alarm_id # guess: its ids stand in the text of alarm",
			"owner: subject_id", "- {to: oven.id, when: {subject_type: Oven}}",
			`secret: [{column: value, when: {name: "*password*"}}]`,
			"new_id: {counter: ids.nextid, where: {table_name: oven}}",
			"#   ids: the application hands out ids", "#   oven_log: by its name it is a log",
			"#   heat: it looks like a log: each row has a clock")
		kit.Lacks(t, text, "hunter2")
		wantNoFindings(e, text)

		target := kit.New(t, d, text, bakeryTables, `INSERT INTO ids VALUES ('oven', 50), ('term', 70)`)
		target.Import(kit.Open(t, e.DSN, "source", text).Locked(), "")
		target.Want(`SELECT layout FROM recipe`, `{"ovens": [51]}`)
		target.Want(`SELECT subject_id FROM remark WHERE subject_type = 'Oven'`, "51")
		target.Want(`SELECT a.name FROM step a JOIN step b ON a.id < b.id`, "Mix")
		term := target.Rows(`SELECT t.id FROM term t JOIN probe p ON p.id = t.probe_id WHERE p.name = 'Top'`)[0]
		target.Want(`SELECT expression FROM alarm WHERE expression LIKE '%300'`, "{"+term+"} > 300")
	})
}

func TestADraftFollowsPartsAndReferencesFromTheNamedTables(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", bakeryTables, bakeryRows)
	text := draft(e, "oven*")
	kit.Has(t, text,
		"probe: # a part of oven", "remark: # a part of oven",
		"where: {subject_type: {not: Recipe}}",
		"#   oven_log: by its name it is a log",
		"#   term: it refers to probe, but is a part of alarm",
		"#   recipe: it was not named, and remark can do without it",
		"no reference joins them to a table above:\n#     alarm, folder, setting, step")
	wantNoFindings(e, text)

	kit.Has(t, draft(e, "alarm"), "term: # alarm refers to it", "probe: # term refers to it", "oven: # probe refers")
	kit.Has(t, draft(e, "oven_log"), "\n  oven_log:\n")
}

func TestADraftFollowsOnlyTheUsedReferencesOfATableThatWasNotNamed(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", bakeryTables, bakeryRows, `UPDATE recipe SET folder_id = NULL`)
	kit.Has(t, draft(e, "step"), "ignore: [folder_id] # guess: folder_id refers to folder, which no row needs")
	kit.Has(t, draft(e, "recipe"), "folder: # recipe refers to it")
}

func TestADraftFindsOwnersThatTakeTurns(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE chassis (id $ID, name $TEXT UNIQUE);
		CREATE TABLE card (id $ID, name $TEXT UNIQUE);
		CREATE TABLE port (id $ID, chassis_id int REFERENCES chassis, card_id int REFERENCES card, name $TEXT,
			UNIQUE (chassis_id, name), UNIQUE (card_id, name));
		INSERT INTO chassis VALUES (1, 'a');
		INSERT INTO card VALUES (1, 'b');
		INSERT INTO port VALUES (1, 1, NULL, 'p'), (2, NULL, 1, 'p')`)
	kit.Has(t, draft(e), "owner: [chassis_id, card_id]", "key: [chassis_id, card_id, name]")
}

func TestOfTwoReferencesToOneTableTheOwnerIsTheOneThatCascades(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE shift (id $ID, name $TEXT NOT NULL UNIQUE);
		CREATE TABLE shift_swap (%s int NOT NULL REFERENCES shift (id) %s, %s int NOT NULL REFERENCES shift (id) %s,
			PRIMARY KEY (shift_id, other_id))`
	const cascade = "ON DELETE CASCADE"
	for _, c := range []struct{ ofShift, ofOther, owner string }{
		{ofShift: cascade, owner: "shift_id"},
		{ofOther: cascade, owner: "other_id"},
		// Where deletes do not tell, the column's name does.
		{ofShift: cascade, ofOther: cascade, owner: "shift_id"},
		{owner: "shift_id"},
	} {
		for _, script := range []string{
			fmt.Sprintf(tables, "shift_id", c.ofShift, "other_id", c.ofOther),
			fmt.Sprintf(tables, "other_id", c.ofOther, "shift_id", c.ofShift),
		} {
			kit.Has(t, draft(kit.New(t, kit.SQLite, "", script)), "owner: "+c.owner)
		}
	}
}

func TestADraftFindsAnOwnerThatMayBeNullAndNeverIs(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE recipe (id $ID, name $TEXT UNIQUE);
		CREATE TABLE step (id $ID, recipe_id int REFERENCES recipe, name $TEXT);
		CREATE TABLE remark (id $ID, subject_type $TEXT, subject_id int, body $TEXT);
		CREATE TABLE menu (id $ID, recipe_id int REFERENCES recipe, day int UNIQUE);
		INSERT INTO recipe VALUES (1, 'Rye');
		INSERT INTO step VALUES (1, 1, 'Mix'), (2, 1, 'Bake');
		INSERT INTO remark VALUES (1, 'Recipe', 1, 'Sells well');
		INSERT INTO menu VALUES (1, 1, 5)`)
	text := draft(e)
	kit.Has(t, text, "owner: subject_id", "list: id # guess: by its name the order matters")
	kit.Equal(t, "the tables that a recipe owns", strings.Count(text, "owner: recipe_id"), 1)
	wantNoFindings(e, text)

	e.Exec(`INSERT INTO step VALUES (3, NULL, 'Rest'); INSERT INTO remark VALUES (2, NULL, NULL, 'Loose')`)
	kit.Lacks(t, draft(e), "owner:")
}

func TestADraftLeavesToTheUserWhatMayWellBeAnOrdinaryValue(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE level (id $ID, name $TEXT UNIQUE);
		CREATE TABLE tank (id $ID, name $TEXT UNIQUE, target_level int, message $TEXT);
		INSERT INTO level VALUES (1, 'Ground'), (2, 'First');
		INSERT INTO tank VALUES (1, 'A', 1, 'Alarm level: 1 reached'), (2, 'B', 2, 'Alarm level: 2 reached')`)
	text := draft(e)
	kit.Lacks(t, text, "to: level.id", ": level.id")
	kit.Has(t, text, "# to do: target_level seems to hold ids", "# to do: message seems to hold ids")
	kit.Equal(t, "findings", len(findingsOf(e, text)), 2)
}

func TestAUUIDOfSixteenBytesIsDraftedAsTheIdentity(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL UNIQUE, uuid $BYTES);`
	kit.Each(t, func(t *testing.T, d string) {
		literal := map[string]string{kit.SQLite: "x'%s'", kit.Postgres: `'\x%s'`, kit.SQLServer: "0x%s"}[d]
		uuid := fmt.Sprintf(literal, "7d0f1c5261b54a0e9d570a6f3b1e2c01")
		e := kit.New(t, d, "", tables, `INSERT INTO pump (name, uuid) VALUES ('New', `+uuid+`), ('Bare', NULL)`)
		text := draft(e)
		kit.Has(t, text, "identity: uuid")

		target := kit.New(t, d, text, tables, `INSERT INTO pump (name, uuid) VALUES ('Old', `+uuid+`)`)
		target.Import(e.Under(text).Bundle(), "")
		target.Want(`SELECT name FROM pump WHERE id = 1`, "New")

		for _, noIdentity := range []string{uuid, fmt.Sprintf(literal, "7d0f")} {
			e.Exec(`UPDATE pump SET uuid = ` + noIdentity + ` WHERE name = 'Bare'`)
			kit.Lacks(t, draft(e), "identity:")
		}
	})
}

func TestARequiredTextThatIsUniqueInTheDataIsTheLastGuessAtAKey(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE gauge (id $ID, driver $TEXT NOT NULL, varname $TEXT NOT NULL, caption $TEXT NOT NULL);
		CREATE TABLE route (id $ID, description $TEXT NOT NULL, gateway $TEXT, network $TEXT NOT NULL);
		CREATE TABLE cleanup (id $ID, tablename $TEXT NOT NULL);
		INSERT INTO gauge VALUES (1, 'analog', 'flow', 'Flow'), (2, 'digital', 'heat', 'Heat');
		INSERT INTO route VALUES (1, 'Office', 'a', 'lan'), (2, 'Plant', 'b', 'field')`)
	kit.Has(t, draft(e), "key: [varname] # guess: it is unique in 2 rows",
		"#   route: it has no unique index", "#   cleanup: it has no unique index")
	kit.Has(t, draft(e, "route", "cleanup"), "key: [network] # guess", "key: [tablename] # guess")

	e.Exec(`UPDATE gauge SET varname = 'flow'`)
	kit.Has(t, draft(e), "key: [caption] # guess")
}

const refusedTables = `
	CREATE TABLE curve (id $ID, slope int);
	CREATE TABLE tuning (id $ID, name $TEXT UNIQUE, curve_id int NOT NULL REFERENCES curve (id));
	CREATE TABLE boot_log (id $ID, name $TEXT UNIQUE);
	CREATE TABLE patch (id $ID, name $TEXT UNIQUE, boot_id int NOT NULL REFERENCES boot_log (id));
	CREATE TABLE pump (id $ID, name $TEXT UNIQUE);`

func TestARefusalOfNamedTablesSaysWhyAndWhatToWriteAndNothingElse(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", refusedTables)
	refusal := func(glob string) error {
		return e.DB.Read(t.Context(), func(tx *database.Tx) error {
			_, err := survey.Draft(t.Context(), tx, "app", []string{glob})
			return err
		})
	}
	err := refusal("curve")
	kit.Fault(t, err, fault.NotFound, "curve: it has no unique index", "`curve: {key: [COLUMN]}`", "It has id, slope.")
	kit.Lacks(t, err.Error(), "tuning", "boot_log", "pump")

	kit.Fault(t, refusal("tuning"), fault.NotFound, "tuning: its required column curve_id", "`curve: {key: [COLUMN]}`")
	kit.Fault(t, refusal("patch"), fault.NotFound, "boot_log: by its name it is a log", "add --table boot_log")
	kit.Has(t, draft(e, "patch", "boot_log"), "\n  patch:\n")
}

func TestADraftTellsOfARefusedNamedTableBeforeItsTables(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", refusedTables)
	top, _, _ := strings.Cut(draft(e, "pump", "curve"), "\ntables:")
	kit.Has(t, top, "# to do: not every table", "`curve: {key: [COLUMN]}`")
	kit.Lacks(t, draft(e), "# to do: not every table")
}

func TestADraftLetsANameTravelThatOthersReferTo(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE chart (id $ID, name $TEXT NOT NULL UNIQUE, ref $TEXT UNIQUE);
		CREATE TABLE board (id $ID, name $TEXT NOT NULL UNIQUE, shows $TEXT REFERENCES chart (ref));`
	e := kit.New(t, kit.SQLite, "", tables,
		`INSERT INTO chart VALUES (1, 'Flow', 'abc'); INSERT INTO board VALUES (1, 'Main', 'abc')`)
	text := draft(e)
	wantNoFindings(e, text)
	target := kit.New(t, kit.SQLite, text, tables)
	target.Import(e.Under(text).Bundle(), "")
	target.Want(`SELECT shows FROM board`, "abc")
}

func TestADraftKeepsIDsBesideSecretsAndMakesAListOfUniquePlaces(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE chart (id $ID, name $TEXT UNIQUE);
		CREATE TABLE board (id $ID, name $TEXT UNIQUE, layout $TEXT);
		CREATE TABLE board_step (id $ID, board_id int NOT NULL REFERENCES board, position int, token $TEXT,
			next_step_id int, UNIQUE (board_id, position));
		CREATE TABLE client (id $ID, token $TEXT NOT NULL UNIQUE);
		CREATE TABLE setting (id $TEXT PRIMARY KEY, value $TEXT);
		INSERT INTO setting VALUES ('mail.password', 'x');
		INSERT INTO chart VALUES (7, 'Flow');
		INSERT INTO board VALUES (1, 'a', '{"chart_id": 7, "share_token": "x"}');
		INSERT INTO board_step VALUES (1, 1, 1, 'x', 2), (2, 1, 2, 'y', NULL)`)
	kit.Has(t, draft(e), "{to: chart.id, path: '$.chart_id'}", "secret: [layout]", "list: position",
		"{next_step_id: board_step.id}", "client: its likeliest key has token, which seems to hold secrets",
		"key: [id] # guess: its ids read like names", `{column: value, when: {id: "*password*"}}`)
}

// TestADraftOfAnySchemaPassesTheCheck joins at random the names and values that the guesses react to.
func TestADraftOfAnySchemaPassesTheCheck(t *testing.T) {
	t.Parallel()
	const schemas = 150
	drafts := 0
	for seed := range uint64(schemas) {
		random := rand.New(rand.NewPCG(seed, 0))
		script, tables := randomApplication(random)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e := kit.New(t, kit.SQLite, "", "PRAGMA foreign_keys = OFF;"+script)
			for _, globs := range [][]string{nil, tables[:1]} {
				var text string
				err := e.DB.Read(t.Context(), func(tx *database.Tx) (err error) {
					text, err = survey.Draft(t.Context(), tx, "app", globs)
					return err
				})
				if err == nil {
					drafts++
					err = check(e, text)
				}
				if err != nil && !fault.Is(err, fault.NotFound) {
					t.Fatalf("%v\n%s\n%s", err, script, text)
				}
			}
		})
	}
	if drafts < schemas {
		t.Errorf("only %d drafts had any table", drafts)
	}
}

var (
	randomTables = []string{
		"site", "pump", "pump_step", "term", "tag", "content_type", "settings", "token", "pump_log",
	}
	randomColumns = []string{
		"name TEXT", "name TEXT", "name TEXT NOT NULL", "tag TEXT", "value TEXT", "uuid TEXT", "position INT",
		"password TEXT", "psk TEXT", "is_secret BOOLEAN", "deleted_at TIMESTAMP", "deleted INT", "created_at TIMESTAMP",
		"created_by INT NOT NULL", "subject_type TEXT NOT NULL", "subject_id INT NOT NULL", "subject_id INT",
		"object_id INT NOT NULL", "content_type_id INT", "site_id INT", "site_id INT NOT NULL", "pump_id INT NOT NULL",
		"pump_id INT", "parent_id INT", "term_id INT", "expression TEXT", "layout JSON", "lft INT NOT NULL", "rgt INT",
		"pump_count INT NOT NULL", "site_ids TEXT", "last_seen TIMESTAMP", "description TEXT", "type TEXT", "key TEXT",
	}
	randomTexts = []string{
		"'site'", "'pump'", "'Pump_Log'", "'mail_password'", "''", "'{1} or {2}'", `'{"site": 1, "pump_id": 2}'`,
		"'site_id'", "'1'", "'1,2'", "'ftp://a:b@c'", "'{$X}'",
		`'{"site_id": 1, "token": "x"}'`, "'PWD=x;site_id=1'",
	}
)

// randomApplication returns a script that makes and fills some tables, and their names.
func randomApplication(random *rand.Rand) (script string, tables []string) {
	for _, i := range random.Perm(len(randomTables))[:2+random.IntN(5)] {
		tables = append(tables, randomTables[i])
	}
	for _, table := range tables {
		names := []string{"id"}
		ids := []string{"id INTEGER PRIMARY KEY", "id INT NOT NULL PRIMARY KEY", "id INT UNIQUE"}
		columns := []string{ids[random.IntN(len(ids))]}
		for _, i := range random.Perm(len(randomColumns))[:3+random.IntN(14)] {
			column := randomColumns[i]
			name, _, _ := strings.Cut(column, " ")
			if slices.Contains(names, name) {
				continue
			}
			to := strings.NewReplacer("parent_id", table, "created_by", "site", "_id", "").Replace(name)
			if to != name && slices.Contains(tables, to) && random.IntN(3) > 0 {
				column += " REFERENCES " + to + " (id)" + []string{"", " ON DELETE CASCADE"}[random.IntN(2)]
			}
			names, columns = append(names, name), append(columns, column)
		}
		definitions := slices.Clone(columns)
		for range random.IntN(3) {
			first, second := names[1+random.IntN(len(names)-1)], names[1+random.IntN(len(names)-1)]
			indexed := slices.Compact([]string{first, second})
			definitions = append(definitions, "UNIQUE ("+strings.Join(indexed, ", ")+")")
		}
		script += fmt.Sprintf("CREATE TABLE %s (%s);\n", table, strings.Join(definitions, ", "))
		for id := range random.IntN(5) {
			values := []string{fmt.Sprint(id + 1)}
			for _, column := range columns[1:] {
				values = append(values, randomValue(random, column))
			}
			script += fmt.Sprintf("INSERT OR IGNORE INTO %s VALUES (%s);\n", table, strings.Join(values, ", "))
		}
	}
	return script, tables
}

func randomValue(random *rand.Rand, column string) string {
	switch {
	case !strings.Contains(column, "NOT NULL") && random.IntN(4) == 0:
		return "NULL"
	case strings.HasPrefix(column, "uuid"):
		return fmt.Sprintf("'%032x'", random.IntN(12))
	case strings.HasPrefix(column, "subject_type"):
		return randomTexts[random.IntN(3)]
	case strings.Contains(column, " INT") || strings.Contains(column, "BOOLEAN"):
		return fmt.Sprint(random.IntN(3))
	case strings.Contains(column, "TIMESTAMP"):
		return "'2020-01-01 00:00:00'"
	default:
		return randomTexts[random.IntN(len(randomTexts))]
	}
}
