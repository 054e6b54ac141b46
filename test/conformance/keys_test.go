package conformance

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/fault"
	"transport/test/kit"
)

const tagCatalog = "{name: test, tables: {tag: {key: [name]}}}"

func TestRowsAreMatchedByKeyAlone(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:   "the same name under other ids, and the same id for other things",
		source: pump,
		target: `
			INSERT INTO site (name) VALUES ('South'), ('North');
			INSERT INTO kind (name, note) VALUES ('Valve', 'v'), ('Pump', 'a');
			INSERT INTO device (site_id, name, kind_id) VALUES (1, 'P1', 1);`,
		query: devices,
		want:  []string{"1|South|P1|Valve", "2|North|P1|Pump"},
	}, scenario{
		name:    "a key that occurs twice in the target",
		source:  pump,
		target:  north + `INSERT INTO kind (name, note) VALUES ('Pump', 'a'), ('Pump', 'b');`,
		refused: []string{"ambiguous_key", "kind “Pump”", "(id 1)", "(id 2)"},
	}, scenario{
		name:    "duplicates that the selection does not touch",
		source:  pump + `INSERT INTO kind (name) VALUES ('Twin'), ('Twin');`,
		selects: []string{"device:*"},
		target:  north + `INSERT INTO kind (name) VALUES ('Other'), ('Other');`,
		query:   devices,
		want:    []string{"1|North|P1|Pump"},
	}, scenario{
		name:    "letter case that the collation ignores",
		tables:  `CREATE TABLE tag (id $ID, name $FOLDED NOT NULL UNIQUE, n int)`,
		catalog: tagCatalog,
		source:  `INSERT INTO tag (name, n) VALUES ('Admin', 2)`,
		target:  `INSERT INTO tag (name, n) VALUES ('x', 0), ('admin', 1)`,
		query:   `SELECT id, name, n FROM tag`,
		want:    []string{"1|x|0", "2|Admin|2"},
	}, scenario{
		name:    "trailing spaces that the collation ignores",
		tables:  `CREATE TABLE tag (id $ID, name $PADDED NOT NULL UNIQUE, n int)`,
		catalog: tagCatalog,
		source:  `INSERT INTO tag (name, n) VALUES ('admin  ', 2)`,
		target:  `INSERT INTO tag (name, n) VALUES ('admin', 1)`,
		query:   `SELECT id, n FROM tag`,
		want:    []string{"1|2"},
	}, scenario{
		name: "a unique index on lower(name)",
		only: []string{kit.Postgres},
		tables: `
			CREATE TABLE tag (id $ID, name $TEXT NOT NULL, n int);
			CREATE UNIQUE INDEX ON tag (lower(name))`,
		catalog: tagCatalog,
		source:  `INSERT INTO tag (name, n) VALUES ('Admin', 2)`,
		target:  `INSERT INTO tag (name, n) VALUES ('admin', 1)`,
		query:   `SELECT id, name, n FROM tag`,
		want:    []string{"1|Admin|2"},
	}, scenario{
		name:    "keys with separators, quotes, emoji, NULL and the empty string",
		tables:  `CREATE TABLE tag (id $ID, a $TEXT, b $TEXT, n int)`,
		catalog: "{name: test, tables: {tag: {key: [a, b]}}}",
		source: `
			INSERT INTO tag (a, b, n) VALUES
				('x/y', 'z', 1),
				('x', 'y/z', 2),
				('a=b', '"it''s"', 3),
				('p💧', '*', 4),
				(NULL, '', 5),
				('', NULL, 6),
				('\N', '', 7),
				(NULL, NULL, 8)`,
		target: `INSERT INTO tag (a, b, n) VALUES ('', NULL, 0), ('x', 'y/z', 0), ('', '', 0)`,
		query:  `SELECT n, a, b FROM tag WHERE id <= 3 OR n IN (1, 3, 4, 5, 7, 8)`,
		want: []string{
			"1|x/y|z",
			"2|x|y/z",
			`3|a=b|"it's"`,
			"4|p💧|*",
			"5|NULL|",
			"6||NULL",
			`7|\N|`,
			"8|NULL|NULL",
			"0||",
		},
	})
}

func TestKeysThatOnlyTheTargetHoldsEqualCollide(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, kit.SQLite, tagCatalog, `
			CREATE TABLE tag (id $ID, name $TEXT);
			INSERT INTO tag (name) VALUES ('Admin'), ('admin')`)
		target := kit.New(t, d, tagCatalog, `CREATE TABLE tag (id $ID, name $FOLDED UNIQUE)`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "key_collision", "“Admin”", "“admin”")
	})
}

func TestExportNamesAKeyThatOccursTwice(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, siteCatalog, siteTables, pump+`INSERT INTO kind (name) VALUES ('Pump');`)
		_, err := source.Export(t.Context(), io.Discard, api.Export{Select: []string{"device:*"}, NoEncrypt: true})
		kit.Fault(t, err, fault.Usage, "kind “Pump” occurs 2 times", "id 1", "id 2")
	})
}

func TestReferencesOfEveryShapeAreImportedWhole(t *testing.T) {
	t.Parallel()
	const (
		peers       = `CREATE TABLE tag (id $ID, name $TEXT NOT NULL, peer_id int REFERENCES tag (id))`
		peerNames   = `SELECT a.name, b.name FROM tag a JOIN tag b ON b.id = a.peer_id`
		twoRequired = `CREATE TABLE tag (id $ID, name $TEXT NOT NULL, peer_id int NOT NULL REFERENCES tag (id) %s)`
		loop        = `INSERT INTO tag (name, peer_id) VALUES ('a', 2), ('b', 1)`
	)
	run(t, scenario{
		name:    "entities that refer to each other and to themselves",
		tables:  peers,
		catalog: tagCatalog,
		source: `
			INSERT INTO tag (name) VALUES ('a'), ('b'), ('c');
			UPDATE tag SET peer_id = CASE id WHEN 1 THEN 2 WHEN 2 THEN 1 ELSE 3 END`,
		target: `INSERT INTO tag (name) VALUES ('z')`,
		query:  peerNames,
		want:   []string{"a|b", "b|a", "c|c"},
	}, scenario{
		name:    "a child listed before its parent",
		tables:  peers,
		catalog: tagCatalog,
		source: `
			INSERT INTO tag (name) VALUES ('a'), ('z');
			UPDATE tag SET peer_id = 2 WHERE id = 1`,
		query: peerNames,
		want:  []string{"a|z"},
	}, scenario{
		name:    "a cycle of NOT NULL references that can wait",
		only:    []string{kit.SQLite, kit.Postgres},
		tables:  fmt.Sprintf(twoRequired, "DEFERRABLE"),
		catalog: tagCatalog,
		source:  loop,
		query:   peerNames,
		want:    []string{"a|b", "b|a"},
	}, scenario{
		name:    "a cycle of NOT NULL references that cannot",
		only:    []string{kit.Postgres, kit.SQLServer},
		tables:  fmt.Sprintf(twoRequired, ""),
		catalog: tagCatalog,
		source:  loop,
		refused: []string{"cycle", "tag “a”", "tag “b”"},
	}, scenario{
		name: "link tables, composite foreign keys and awkward names",
		tables: `
			CREATE TABLE "order" (id $ID, "select" $TEXT NOT NULL);
			CREATE TABLE "unit ""x""" (
				plant $TEXT NOT NULL,
				"no." int NOT NULL,
				"it's" $TEXT,
				PRIMARY KEY (plant, "no.")
			);
			CREATE TABLE "order unit" (
				order_id int NOT NULL REFERENCES "order" (id),
				plant $TEXT NOT NULL,
				"no." int NOT NULL,
				"group" int,
				PRIMARY KEY (order_id, plant, "no."),
				FOREIGN KEY (plant, "no.") REFERENCES "unit ""x""" (plant, "no.")
			)`,
		catalog: "{name: test, tables: {" +
			"ORDER: {key: [Select]}, " +
			`'unit "x"': {key: [plant, no.]}, ` +
			"order unit: {key: [order_id, plant, no.], owner: order_id}}}",
		source: `
			INSERT INTO "order" ("select") VALUES ('o');
			INSERT INTO "unit ""x""" VALUES ('A', 1, 'one'), ('A', 2, 'two'), ('B', 1, 'three');
			INSERT INTO "order unit" VALUES (1, 'A', 2, 7), (1, 'B', 1, 8)`,
		target: `
			INSERT INTO "order" ("select") VALUES ('n'), ('o');
			INSERT INTO "unit ""x""" VALUES ('A', 1, 'one'), ('A', 2, 'two');
			INSERT INTO "order unit" VALUES (2, 'A', 1, 0), (2, 'A', 2, 0)`,
		choices: "allow_deletes: true",
		query:   `SELECT * FROM "order unit"`,
		want:    []string{"2|A|2|7", "2|B|1|8"},
	}, scenario{
		name: "a table in another schema",
		only: []string{kit.Postgres},
		tables: `
			CREATE SCHEMA app;
			CREATE TABLE app.tag (id $ID, name $TEXT)`,
		catalog: "{name: test, tables: {App.Tag: {key: [name]}}}",
		source:  `INSERT INTO app.tag (name) VALUES ('a')`,
		query:   `SELECT name FROM app.tag`,
		want:    []string{"a"},
	}, scenario{
		name:    "a UUID in 32 characters",
		tables:  `CREATE TABLE tag (id char(32) NOT NULL PRIMARY KEY, name $TEXT)`,
		catalog: "{name: test, tables: {tag: {key: [name], new_id: uuid}}}",
		source:  `INSERT INTO tag VALUES ('1', 'a')`,
		query:   `SELECT name FROM tag WHERE id NOT LIKE '%-%'`,
		want:    []string{"a"},
	}, scenario{
		name: "an undeclared reference, and ids that the application makes",
		tables: `
			CREATE TABLE tag (id int NOT NULL PRIMARY KEY, name $TEXT);
			CREATE TABLE note (id $UUID NOT NULL PRIMARY KEY, name $TEXT, tag_id int)`,
		catalog: "{name: test, tables: {" +
			"tag: {key: [name], new_id: max_plus_one}, " +
			"note: {key: [name], new_id: uuid, references: {tag_id: tag.id}}}}",
		source: `
			INSERT INTO tag VALUES (1, 'a');
			INSERT INTO note VALUES ('7d444840-9dc0-11d1-b245-5ffdce74fad2', 'n', 1)`,
		target: `INSERT INTO tag VALUES (40, 'z')`,
		query: `
			SELECT n.name, t.id, t.name
			FROM note n
			JOIN tag t ON t.id = n.tag_id
			WHERE n.id <> '7d444840-9dc0-11d1-b245-5ffdce74fad2'`,
		want: []string{"n|41|a"},
	})
}

func TestReferencesThatShareAColumnMustAgreeOnIt(t *testing.T) {
	t.Parallel()
	tenants := scenario{
		tables: `
			CREATE TABLE tenant (id $ID, name $TEXT);
			CREATE TABLE job (
				id $ID,
				tenant_id int NOT NULL REFERENCES tenant (id),
				name $TEXT,
				UNIQUE (tenant_id, id)
			);
			CREATE TABLE person (
				id $ID,
				tenant_id int NOT NULL REFERENCES tenant (id),
				name $TEXT,
				job_id int,
				FOREIGN KEY (tenant_id, job_id) REFERENCES job (tenant_id, id)
			)`,
		catalog: "{name: test, tables: {" +
			"tenant: {key: [name], mapped: true}, " +
			"job: {key: [tenant_id, name], mapped: true}, " +
			"person: {key: [tenant_id, name]}}}",
		source: `
			INSERT INTO tenant (name) VALUES ('a');
			INSERT INTO job (tenant_id, name) VALUES (1, 'lead');
			INSERT INTO person (tenant_id, name, job_id) VALUES (1, 'x', 1)`,
		target: `
			INSERT INTO tenant (name) VALUES ('b'), ('a');
			INSERT INTO job (tenant_id, name) VALUES (1, 'hand')`,
	}

	across := tenants
	across.name = "one is mapped to another tenant"
	across.choices = "mappings: [{table: job, from: [a, lead], to: [b, hand]}]"
	across.refused = []string{"value_does_not_fit", "different values in its one column tenant_id"}

	created := tenants
	created.name = "one is new"
	created.choices = "create_missing: true"
	created.keeps = true
	created.query = `SELECT tenant_id, job_id FROM person`
	created.want = []string{"2|2"}

	fresh := tenants
	fresh.name = "both are new"
	fresh.choices = "create_missing: true"
	fresh.keeps = true
	fresh.target = ""
	fresh.query = created.query
	fresh.want = []string{"1|1"}

	run(t, across, created, fresh)
}

func TestEveryRowThatTheDatabaseWouldReachIsSeen(t *testing.T) {
	t.Parallel()
	const (
		owned = "{name: test, tables: {tag: {key: [name]}, part: {key: [tag, name], owner: tag}}}"
		parts = `
			CREATE TABLE tag (id $ID, name $TEXT);
			CREATE TABLE part (id $ID, tag int REFERENCES tag (id), name $TEXT);`
		aTag    = `INSERT INTO tag (name) VALUES ('a');`
		aPart   = aTag + `INSERT INTO part (tag, name) VALUES (1, 'p');`
		consent = "allow_deletes: true"
	)
	sqlite := []string{kit.SQLite}
	postgres := []string{kit.Postgres}
	run(t, scenario{
		name:    "a reference in another letter case would cascade",
		only:    sqlite,
		catalog: "{name: test, tables: {tag: {key: [name]}, part: {key: [name], owner: tag}}}",
		tables: `
			CREATE TABLE tag (id $ID, name $TEXT);
			CREATE TABLE part (name $FOLDED PRIMARY KEY, tag int REFERENCES tag);
			CREATE TABLE log (part TEXT REFERENCES part ON DELETE CASCADE)`,
		source: aTag,
		target: aTag + `
			INSERT INTO part VALUES ('ABC', 1);
			INSERT INTO log VALUES ('abc')`,
		choices: consent,
		refused: []string{"still_referenced"},
	}, scenario{
		name:    "an owned row refers in another letter case",
		only:    sqlite,
		catalog: owned,
		tables: `
			CREATE TABLE tag (name $FOLDED PRIMARY KEY);
			CREATE TABLE part (tag TEXT REFERENCES tag, name $TEXT, n int)`,
		source: aTag + `INSERT INTO part VALUES ('a', 'p', 2)`,
		target: aTag + `INSERT INTO part VALUES ('A', 'p', 1)`,
		query:  `SELECT * FROM part`,
		want:   []string{"A|p|2"},
	}, scenario{
		name:    "an owned row refers by text to a number",
		only:    sqlite,
		catalog: owned,
		tables: `
			CREATE TABLE tag (id $ID, name $TEXT);
			CREATE TABLE part (id $ID, tag REFERENCES tag, name $TEXT, n int)`,
		source: aTag + `INSERT INTO part VALUES (1, 1, 'p', 2)`,
		target: aTag + `INSERT INTO part VALUES (1, '1', 'p', 1)`,
		query:  `SELECT * FROM part`,
		want:   []string{"1|1|p|2"},
	}, scenario{
		name:    "a partition's own foreign key would cascade",
		only:    postgres,
		catalog: owned,
		source:  aTag,
		choices: consent,
		tables: parts + `
			CREATE TABLE log (year int, part int) PARTITION BY LIST (year);
			CREATE TABLE log1 (part int REFERENCES part ON DELETE CASCADE, year int);
			ALTER TABLE log ATTACH PARTITION log1 FOR VALUES IN (1)`,
		target:  aPart + `INSERT INTO log VALUES (1, 1)`,
		refused: []string{"still_referenced", "in log"},
	}, scenario{
		name:    "a table that inherits has the same id",
		only:    postgres,
		catalog: tagCatalog,
		tables: `
			CREATE TABLE tag (id $ID, name $TEXT, n int);
			CREATE TABLE heir () INHERITS (tag)`,
		source: `INSERT INTO tag (name, n) VALUES ('a', 2), ('b', 3)`,
		target: `
			INSERT INTO tag (name, n) VALUES ('a', 1);
			INSERT INTO heir VALUES (1, 'other', 7)`,
		query: `SELECT name, n FROM tag`,
		want:  []string{"a|2", "b|3", "other|7"},
	})
	t.Run("row-level security would hide it", func(t *testing.T) {
		target := kit.New(t, kit.Postgres, owned, parts+aPart+`
			CREATE TABLE log (part int REFERENCES part ON DELETE CASCADE);
			INSERT INTO log VALUES (1);
			ALTER TABLE log ENABLE ROW LEVEL SECURITY;
			CREATE ROLE policed LOGIN;
			GRANT ALL ON ALL TABLES IN SCHEMA public TO policed;
			GRANT ALL ON SCHEMA public TO policed`)
		policed := kit.Open(t, strings.Replace(target.DSN, "//transport@", "//policed@", 1), "test", owned)
		source := kit.New(t, kit.SQLite, owned, parts+aTag)
		_, err := policed.Try(source.Bundle(), consent)
		kit.Fault(t, err, fault.Forbidden, "row-level security")
		target.Want(`SELECT part FROM log`, "1")
	})
}

func TestATreeAThousandDeepIsImportedWhole(t *testing.T) {
	t.Parallel()
	rows := []string{"('n0', NULL)"}
	for i := 1; i < 1000; i++ {
		rows = append(rows, fmt.Sprintf("('n%d', %d)", i, i))
	}
	for name, words := range map[string]string{
		"of entities":     "key: [name]",
		"keyed by parent": "key: [parent_id, name]",
		"of owned rows":   "key: [parent_id, name], owner: parent_id",
	} {
		run(t, scenario{
			name: name,
			tables: `
				CREATE TABLE node (id $ID, name $TEXT NOT NULL, parent_id int REFERENCES node (id));
				CREATE INDEX node_parent ON node (parent_id, name)`,
			catalog: "{name: test, tables: {node: {" + words + "}}}",
			source:  "INSERT INTO node (name, parent_id) VALUES " + strings.Join(rows, ", "),
			target:  `INSERT INTO node (name) VALUES ('n7777')`,
			query: `
				SELECT COUNT(*)
				FROM node c
				JOIN node p ON p.id = c.parent_id
				WHERE CAST(SUBSTRING(c.name, 2, 4) AS int) = CAST(SUBSTRING(p.name, 2, 4) AS int) + 1`,
			want: []string{"999"},
		})
	}
}
