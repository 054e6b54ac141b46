package conformance

import (
	"strings"
	"testing"

	"transport/test/kit"
)

const everyType = `
	CREATE TABLE tag (
		id $ID,
		name $TEXT NOT NULL,
		big bigint,
		exact decimal(20, 4),
		rough float,
		flag $BOOL,
		day date,
		clock time,
		stamp $STAMP,
		moment $INSTANT,
		uid $UUID,
		bytes $BYTES,
		doc $JSON,
		words $LONG
	)`

func fillEveryType(e *kit.Env) {
	e.Exec(`
		INSERT INTO tag (name, big, exact, rough, flag, day, clock, stamp, moment, uid, doc) VALUES
			('one', 9007199254740993, 0.995, 0.1, $TRUE,
				'2024-02-29', '23:59:58', '2025-12-31 23:59:58.123456', '2025-06-01 12:00:00+02:00',
				'7d444840-9dc0-11d1-b245-5ffdce74fad2', '{"b": 1.50, "a": [null]}'),
			('two', -9223372036854775807, 123456789012.5, 1.7e308, $FALSE,
				'0001-01-01', '00:00:00', '1970-01-01 00:00:00', '1999-12-31 23:00:00-08:00',
				'00000000-0000-0000-0000-000000000000', '[]');
		INSERT INTO tag (name) VALUES ('nulls')`)
	binary := []byte(strings.Repeat("\x00\x01\xfe\"\\", 2000))
	words := "a\r\n\t{b}%34\\ \"Ж水💧\" " + strings.Repeat("long ", 20_000)
	kit.Check(e.T, e.DB.Run(e.T.Context(), `UPDATE tag SET bytes = ?, words = ? WHERE name = 'one'`, binary, words))
	e.Exec(`UPDATE tag SET words = '' WHERE name = 'two'`)
}

func TestValuesSurviveEveryPairOfDialects(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, from string) {
		source := kit.New(t, from, tagCatalog, everyType)
		fillEveryType(source)
		kit.Each(t, func(t *testing.T, to string) {
			// The same literals, stored by the target itself, are the right result.
			target := kit.New(t, to, tagCatalog, everyType)
			native := kit.New(t, to, tagCatalog, everyType)
			fillEveryType(native)
			target.Import(source.Bundle(), "")
			const plain = `SELECT name, big, exact, rough, flag, day, clock, stamp, uid, bytes, words FROM tag`
			kit.Same(t, "values", target.Rows(plain), native.Rows(plain))
			instants := `SELECT name FROM tag WHERE moment = '2025-06-01 10:00:00+00:00'`
			if to == kit.SQLite {
				instants = `
					SELECT name
					FROM tag
					WHERE unixepoch(substr(moment, 1, 19) || substr(moment || ':00', 20, 6)) = 1748772000`
			}
			target.Want(instants, "one")
			againstNative := native.Preview(source.Bundle(), "")
			kit.Equal(t, "changes against the target's own spelling", againstNative.Summary.Changes(), 0)
			kit.Equal(t, "changes on the way back", source.Preview(target.Bundle(), "").Summary.Changes(), 0)
		})
	})
}

func TestOtherSpellingsOfOneValueAreNoChange(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, kit.SQLite, tagCatalog, `
			CREATE TABLE tag (id $ID, name $TEXT, exact TEXT, moment $INSTANT, doc $JSON);
			INSERT INTO tag VALUES (1, 'a', '1.50', '2025-06-01T12:00:00+02:00', '{"a":1,"b":2}')`)
		target := kit.New(t, d, tagCatalog, `
			CREATE TABLE tag (id $ID, name $TEXT, exact decimal(9, 3), moment $INSTANT, doc $LONG);
			INSERT INTO tag (name, exact, moment, doc)
			VALUES ('a', 1.5, '2025-06-01 05:00:00-05:00', '{"b": 2, "a": 1}')`)
		kit.Equal(t, "unchanged", target.Preview(source.Bundle(), "").Summary.Unchanged, 1)
	})
}

func TestAValueThatWouldBeRoundedBlocks(t *testing.T) {
	t.Parallel()
	// SQLite, the first dialect, is left out because it does not enforce a column's size.
	for _, d := range kit.Dialects()[1:] {
		source := kit.New(t, kit.SQLite, tagCatalog, `
			CREATE TABLE tag (id $ID, name $TEXT, exact decimal, n int);
			INSERT INTO tag VALUES (1, 'a', 0.995, 40000)`)
		target := kit.New(t, d, tagCatalog, `CREATE TABLE tag (id $ID, name $TEXT, exact decimal(5, 2), n smallint)`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")),
			"exact has more digits than the column keeps",
			"n is outside the column's range")
	}
}

func TestTypesOfOneDialect(t *testing.T) {
	t.Parallel()
	const computed = `SELECT name, n, twice FROM tag`
	run(t, scenario{
		name:    "enums, arrays and network types travel as their text",
		only:    []string{kit.Postgres},
		catalog: tagCatalog,
		tables: `
			CREATE TYPE mood AS ENUM ('calm', 'loud');
			CREATE DOMAIN port AS int CHECK (VALUE > 0);
			CREATE TABLE tag (
				id serial PRIMARY KEY,
				name inet,
				m mood,
				list text[],
				net cidr,
				mac macaddr,
				span interval,
				p port,
				small real
			)`,
		source: `
			INSERT INTO tag (name, m, list, net, mac, span, p, small)
			VALUES ('10.0.0.1', 'loud', '{"a,b",NULL}', '10.0.0.0/8', '08:00:2b:01:02:03', '90 minutes', 502, 0.1)`,
		query: `SELECT name, m, list::text, net, mac, span, p, small::text FROM tag`,
		want:  []string{`10.0.0.1|loud|{"a,b",NULL}|10.0.0.0/8|08:00:2b:01:02:03|01:30:00|502|0.1`},
	}, scenario{
		name:    "the far ends of numbers and times",
		only:    []string{kit.Postgres},
		catalog: tagCatalog,
		tables: `
			CREATE TABLE tag (
				id $ID,
				name $TEXT,
				f float8,
				round numeric(3, -2),
				fine numeric(3, 5),
				vast numeric,
				clock time,
				day date,
				moment timestamptz
			)`,
		source: `
			INSERT INTO tag
			VALUES (1, 'a', 'NaN', 12300, 0.00123, 'Infinity', '24:00', '0044-03-15 BC', '12000-01-01 00:00+00')`,
		query: `SELECT f::text, round, fine, vast, clock::text, day::text, moment::text FROM tag`,
		want:  []string{"NaN|12300|0.00123|Infinity|24:00:00|0044-03-15 BC|12000-01-01 00:00:00+00"},
	}, scenario{
		name:    "text that SQLite keeps in columns of other types",
		only:    []string{kit.SQLite},
		catalog: tagCatalog,
		tables:  `CREATE TABLE tag (id $ID, name $TEXT, flag BOOLEAN, bytes BLOB, n int)`,
		source:  `INSERT INTO tag VALUES (1, 'a', 'true', '0x1f', 'many')`,
		query:   `SELECT quote(flag), quote(bytes), quote(n) FROM tag`,
		want:    []string{"'true'|'0x1f'|'many'"},
	}, scenario{
		name:    "a generated column is never written",
		only:    []string{kit.SQLite, kit.Postgres},
		catalog: tagCatalog,
		tables:  `CREATE TABLE tag (id $ID, name $TEXT, n int, twice int GENERATED ALWAYS AS (2 * n) STORED)`,
		source:  `INSERT INTO tag (name, n) VALUES ('a', 2), ('b', 3)`,
		target:  `INSERT INTO tag (name, n) VALUES ('a', 1)`,
		query:   computed,
		want:    []string{"a|2|4", "b|3|6"},
	}, scenario{
		name:    "computed and rowversion columns are never written",
		only:    []string{kit.SQLServer},
		catalog: tagCatalog,
		keeps:   true,
		tables: `IF @@VERSION LIKE '%Babelfish%' EXEC sp_babelfish_configure 'escape_hatch_rowversion', 'ignore';
			EXEC ('CREATE TABLE tag (id $ID, name $TEXT, n int, twice AS (2 * n) PERSISTED, version rowversion)')`,
		source: `INSERT INTO tag (name, n) VALUES ('a', 2), ('b', 3)`,
		target: `INSERT INTO tag (name, n) VALUES ('a', 1)`,
		query:  computed,
		want:   []string{"a|2|4", "b|3|6"},
	}, scenario{
		name:    "the older types of SQL Server",
		only:    []string{kit.SQLServer},
		catalog: tagCatalog,
		tables:  `CREATE TABLE tag (id $ID, name char(5), at datetime, cash money, tiny tinyint, small real)`,
		source: `
			INSERT INTO tag (name, at, cash, tiny, small)
			VALUES ('a', '2025-01-02 03:04:05.003', 12.3456, 255, 0.1)`,
		query: `SELECT name, at, cash, tiny FROM tag WHERE small = CAST(0.1 AS real)`,
		want:  []string{"a    |2025-01-02T03:04:05.003Z|12.3456|255"},
	})
}
