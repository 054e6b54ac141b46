package conformance

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/test/kit"
)

// The target's charts have other ids than the source's: Flow is 1 there and 3 here.
const (
	chartTables = `
		CREATE TABLE chart (id $ID, name $TEXT NOT NULL UNIQUE);
		CREATE TABLE board (id $ID, name $TEXT NOT NULL UNIQUE, kind $TEXT, layout $LONG);`
	boardCatalog = `
name: test
tables:
  chart: {key: [name]}
  board:
    key: [name]
    references:
      layout: `
	byPath       = boardCatalog + `{to: chart.id, path: '$.panels[*].chart'}`
	sourceCharts = `INSERT INTO chart (name) VALUES ('Flow'), ('Level');`
	targetCharts = `INSERT INTO chart (name) VALUES ('a'), ('b'), ('Flow');`
	layouts      = `SELECT name, layout FROM board`
)

func board(layout string) string {
	return `INSERT INTO board (name, layout) VALUES ('Main', '` + layout + `');`
}

func TestAnIDWithinATextArrivesAsTheTargets(t *testing.T) {
	t.Parallel()
	run(t, scenario{
		name:    "at a path, as a number or a string, with all around it as it was",
		tables:  chartTables,
		catalog: byPath,
		source: sourceCharts + board(
			`{ "z":1.50, "panels":[{"chart": 1},{"chart":"2" },{"chart":null},{"n":1}],"chart":1, "é":"\u00e9"}`),
		target:  targetCharts,
		selects: []string{"board:*"},
		query:   layouts,
		want: []string{
			`Main|{ "z":1.50, "panels":[{"chart": 3},{"chart":"4" },{"chart":null},{"n":1}],"chart":1, "é":"\u00e9"}`,
		},
	}, scenario{
		name:    "by a pattern, where the same id in the target is another row",
		tables:  chartTables,
		catalog: boardCatalog + `{to: chart.id, pattern: '\{(\d+)\}', empty: 0}`,
		source:  sourceCharts + board(`{1}>1 or {1}<{0}`),
		target:  targetCharts + board(`{1}>1 or {1}<{0}`),
		query:   layouts,
		want:    []string{`Main|{3}>1 or {3}<{0}`},
	}, scenario{
		name:   "by each form whose condition holds",
		tables: chartTables,
		catalog: boardCatalog + `
        - {to: chart.id, pattern: 'c(\d+)', when: {kind: "dash*"}}
        - {to: board.id, pattern: 'b(\d+)'}`,
		source: sourceCharts + `
			INSERT INTO board (name, kind, layout) VALUES ('One', 'Dashboard', 'c1 b2 b1'), ('Two', NULL, 'c1 b1');`,
		target: targetCharts + board(``),
		query:  layouts,
		want:   []string{`Main|`, `One|c3 b3 b2`, `Two|c1 b2`},
	}, scenario{
		name:    "but for what is declared ordinary",
		tables:  chartTables,
		catalog: boardCatalog + `[{to: chart.id, path: '$..id'}, {to: none, path: '$.b.id'}]`,
		source:  sourceCharts + board(`{"a":{"id":1},"b":{"id":1}}`),
		target:  targetCharts,
		query:   layouts,
		want:    []string{`Main|{"a":{"id":3},"b":{"id":1}}`},
	}, scenario{
		name: "in jsonb, which respells it, and in an array",
		only: []string{kit.Postgres},
		tables: `
			CREATE TABLE chart (id $ID, name $TEXT NOT NULL);
			CREATE TABLE board (id $ID, name $TEXT NOT NULL, layout jsonb, charts int[], grid text[][])`,
		catalog: byPath + `
      charts: {to: chart.id, path: '$[*]'}
      grid: {to: chart.id, path: '$[*][1]'}`,
		source: sourceCharts + `INSERT INTO board (name, layout, charts, grid)
			VALUES ('Main', '{"panels":[{"chart":1}]}', '{2,NULL,1}', '{{"a, \"1\"",1},{1,2}}')`,
		target: targetCharts,
		query:  `SELECT layout, charts, grid FROM board`,
		want:   []string{`{"panels": [{"chart": 3}]}|{4,NULL,3}|{{"a, \"1\"",3},{1,4}}`},
	}, scenario{
		name:    "in a BLOB, which stays one",
		only:    []string{kit.SQLite},
		tables:  strings.Replace(chartTables, "$LONG", "blob", 1),
		catalog: byPath,
		source:  sourceCharts + `INSERT INTO board VALUES (1, 'Main', NULL, CAST('{"panels":[{"chart":1}]}' AS blob))`,
		target:  targetCharts,
		query:   `SELECT typeof(layout), CAST(layout AS text) FROM board`,
		want:    []string{`blob|{"panels":[{"chart":3}]}`},
	}, scenario{
		name: "of rows that it owns, which need its own id first",
		tables: `
			CREATE TABLE alarm (id $ID, name $TEXT NOT NULL, expression $TEXT NOT NULL);
			CREATE TABLE term (id $ID, alarm_id int NOT NULL REFERENCES alarm (id), tag $TEXT NOT NULL)`,
		catalog: `
name: test
tables:
  alarm: {key: [name], references: {expression: {to: term.id, pattern: '\{(\d+)\}'}}}
  term: {list: id, owner: alarm_id}`,
		source: `
			INSERT INTO alarm (name, expression) VALUES ('High', '{2}>{1}');
			INSERT INTO term (alarm_id, tag) VALUES (1, 'flow'), (1, 'flow')`,
		target: `
			INSERT INTO alarm (name, expression) VALUES ('Other', '{1}');
			INSERT INTO term (alarm_id, tag) VALUES (1, 'level')`,
		query: `SELECT name, expression FROM alarm`,
		want:  []string{"Other|{1}", "High|{3}>{2}"},
	}, scenario{
		name:    "in texts that an index keeps unique, of rows that come later",
		tables:  `CREATE TABLE board (id $ID, name $TEXT NOT NULL, layout $TEXT NOT NULL UNIQUE)`,
		catalog: `{name: test, tables: {board: {key: [name], references: {layout: {to: board.id, pattern: '(\d+)'}}}}}`,
		source:  `INSERT INTO board (name, layout) VALUES ('b', '2'), ('a', '1')`,
		query:   `SELECT b.name, other.name FROM board b JOIN board other ON other.id = CAST(b.layout AS int)`,
		want:    []string{"a|b", "b|a"},
	}, scenario{
		name: "but not where it would no longer be found",
		tables: `
			CREATE TABLE chart (id $TEXT PRIMARY KEY, name $TEXT NOT NULL);
			CREATE TABLE board (id $ID, name $TEXT NOT NULL, layout $LONG)`,
		catalog: byPath,
		source:  `INSERT INTO chart VALUES ('7', 'Flow');` + board(`{"panels":[{"chart":7}]}`),
		target:  `INSERT INTO chart VALUES ('abc', 'Flow')`,
		refused: []string{"apply_refused", "chart “Flow”", "within the layout of board “Main”"},
	})
}

func TestATextFromOneDialectIsUnchangedInAnotherThatRespellsIt(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE chart (id $ID, name $TEXT); CREATE TABLE board (id $ID, name $TEXT, layout $JSON);`
	source := kit.New(t, kit.SQLite, byPath, tables, sourceCharts, board(`{"z":1.0,  "panels":[{"chart":1}]}`))
	target := kit.New(t, kit.Postgres, byPath, tables, targetCharts)
	target.Import(source.Bundle(), "")
	target.Want(layouts, `Main|{"z": 1.0, "panels": [{"chart": 3}]}`)
}

func TestAnIDThatLeadsNowhereStopsTheExport(t *testing.T) {
	t.Parallel()
	for layout, words := range map[string]string{
		`{"panels":[{"chart":9}]}`:   "within layout that leads to no row with id 9",
		`{"panels":[{"chart":"x"}]}`: "no row with id x",
		`{"panels":[{"chart":[1]}]}`: "must end in [*]",
		`{"panels":[{"chart":{}}]}`:  "an object or a boolean",
		`{"panels":[`:                "a text that is not JSON",
	} {
		kit.Each(t, func(t *testing.T, d string) {
			source := kit.New(t, d, byPath, chartTables, sourceCharts, board(layout))
			kit.Fault(t, exportAll(source), fault.Usage, "board “Main” (id 1)", words)
		})
	}
}

func exportAll(e *kit.Env) error {
	_, err := tryExport(e, api.Export{All: true, NoEncrypt: true})
	return err
}

const (
	commentTables = `
		CREATE TABLE site (id $ID, name $TEXT NOT NULL);
		CREATE TABLE device (id $ID, name $TEXT NOT NULL);
		CREATE TABLE comment (id $ID, subject_type $TEXT, subject_id int, title $TEXT NOT NULL, body $TEXT);`
	commentForms = `
    references:
      subject_id:
        - {to: site.id, when: {subject_type: Site}}
        - {to: device.id, when: {subject_type: Device}}
        - {to: none, when: {subject_type: Ticket}}`
	commentCatalog = `
name: test
tables:
  site: {key: [name]}
  device: {key: [name]}
  comment:
    key: [subject_type, subject_id, title]`
	sourceSubjects = `INSERT INTO site (name) VALUES ('North'); INSERT INTO device (name) VALUES ('P1');`
	targetSubjects = `INSERT INTO site (name) VALUES ('a'); INSERT INTO device (name) VALUES ('a'), ('b'), ('P1');`
	threeComments  = `
		INSERT INTO comment (subject_type, subject_id, title)
		VALUES ('Site', 1, 'x'), ('device', 1, 'x'), ('Ticket', 1, 'x'), ('Ticket', 2, 'x'), ('Other', NULL, 'x');`
	comments = `SELECT subject_type, subject_id FROM comment`
)

func TestAReferenceLeadsToTheTableThatAnotherColumnNames(t *testing.T) {
	t.Parallel()
	arrived := []string{"Site|2", "device|3", "Ticket|1", "Ticket|2", "Other|NULL"}
	run(t, scenario{
		name:    "in a key, with the rows that it needs",
		tables:  commentTables,
		catalog: commentCatalog + commentForms,
		source:  sourceSubjects + threeComments,
		selects: []string{"comment:*"},
		target:  targetSubjects,
		query:   comments,
		want:    arrived,
	}, scenario{
		name:    "as the owner",
		tables:  commentTables,
		catalog: commentCatalog + "\n    owner: subject_id" + commentForms,
		source:  sourceSubjects + threeComments,
		target: targetSubjects + `
			INSERT INTO comment (subject_type, subject_id, title) VALUES ('Device', 3, 'old'), ('Ticket', 3, 'stays')`,
		choices: "allow_deletes: true",
		query:   comments,
		want:    append(arrived, "Ticket|3"),
	}, scenario{
		name:    "through a mapping and a copy",
		tables:  commentTables,
		catalog: commentCatalog + commentForms,
		source:  sourceSubjects + threeComments,
		selects: []string{"comment:Site/North/x", "comment:device/P1/x"},
		target:  targetSubjects,
		choices: `
mappings: [{table: site, from: [North], to: [a]}]
entities: [{table: device, key: [P1], action: copy, as: P2}]
on_conflict: overwrite`,
		query: comments,
		want:  []string{"Site|1", "device|4"},
	}, scenario{
		name: "among the values of a table of settings",
		tables: `
			CREATE TABLE site (id $ID, name $TEXT NOT NULL);
			CREATE TABLE setting (name $TEXT NOT NULL, value $TEXT)`,
		catalog: `
name: test
tables:
  site: {key: [name]}
  setting:
    key: [name]
    secret: [{column: value, when: {name: "*password"}}]
    references:
      value:
        - {to: site.id, when: {name: home}}
        - {to: site.id, pattern: '(\d+)', when: {name: shown}}
        - none`,
		source: north + `
			INSERT INTO setting VALUES ('home', '1'), ('shown', '1,1'), ('limit', '1'), ('mail_password', 'hunter2')`,
		target: `INSERT INTO site (name) VALUES ('a'); INSERT INTO setting VALUES ('home', '1'), ('limit', '2')`,
		query:  `SELECT name, value FROM setting`,
		want:   []string{"home|2", "shown|2,2", "limit|1", "mail_password|NULL"},
	}, scenario{
		name: "whose type is mapped to one of another table",
		tables: `
			CREATE TABLE kind (id $ID, name $TEXT NOT NULL);
			CREATE TABLE site (id $ID, name $TEXT NOT NULL);
			CREATE TABLE note (id $ID, title $TEXT, kind_id int REFERENCES kind (id), subject_id int)`,
		catalog: `
name: test
tables:
  kind: {key: [name], mapped: true}
  site: {key: [name]}
  note: {key: [title], references: {subject_id: {to: site.id, when: {kind_id: site}}}}`,
		source: north + `
			INSERT INTO kind (name) VALUES ('site'); INSERT INTO note (title, kind_id, subject_id) VALUES ('n', 1, 1)`,
		target:  `INSERT INTO kind (name) VALUES ('device')`,
		choices: "mappings: [{table: kind, from: [site], to: [device]}]",
		refused: []string{"value_does_not_fit", "note “n”", "would not lead where it does in the source"},
	})
}

func TestAValueThatNoFormCoversStopsTheExport(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, commentCatalog+commentForms, commentTables, sourceSubjects,
			`INSERT INTO comment (subject_type, subject_id, title) VALUES ('Rack', 1, 'x')`)
		kit.Fault(t, exportAll(source), fault.Usage, "(id 1)", "no form of subject_id covers the row",
			"subject_type is “Rack”", "`to: none`")
	})
}

func TestTheValueForNoneIsNoReference(t *testing.T) {
	t.Parallel()
	const folders = `SELECT f.name, f.parent_id FROM folder f`
	base := scenario{
		tables: `CREATE TABLE folder (id $ID, parent_id int NOT NULL, name $TEXT NOT NULL, UNIQUE (parent_id, name))`,
		catalog: `{name: test, tables: {
			folder: {key: [parent_id, name], references: {parent_id: {to: folder.id, empty: 0}}}}}`,
		source: `INSERT INTO folder (parent_id, name) VALUES (0, 'top'), (1, 'low')`,
		target: `INSERT INTO folder (parent_id, name) VALUES (0, 'other'), (0, 'top')`,
		query:  folders,
		want:   []string{"other|0", "top|0", "low|2"},
	}
	inKey, inCycle := base, base
	inKey.name, inKey.selects = "in a key", []string{`folder:\N/top/low`}
	inCycle.name = "and it breaks a cycle"
	inCycle.catalog = strings.Replace(base.catalog, "[parent_id, name]", "[name]", 1)
	inCycle.source = `INSERT INTO folder (parent_id, name) VALUES (2, 'a'), (1, 'b'), (0, 'other'), (3, 'top')`
	inCycle.query = `SELECT f.name, p.name FROM folder f LEFT JOIN folder p ON p.id = f.parent_id`
	inCycle.want = []string{"a|b", "b|a", "other|NULL", "top|other"}
	run(t, inKey, inCycle)
}

func TestAReferenceThatWouldBeStoredAsNoneIsRefused(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE chart (id int NOT NULL PRIMARY KEY, name $TEXT NOT NULL, uid $TEXT);
		CREATE TABLE board (id $ID, name $TEXT NOT NULL, kind $TEXT, layout $TEXT);`
	by := func(name, form, layout string) scenario {
		return scenario{
			name: name, tables: tables,
			catalog: strings.Replace(boardCatalog, "[name]}", "[name], new_id: max_plus_one}", 1) + form,
			source:  `INSERT INTO chart VALUES (5, 'Flow', 'abc');` + board(layout),
			target:  `INSERT INTO chart VALUES (0, 'Flow', NULL)`,
			refused: []string{"apply_refused", "board “Main” refers to chart “Flow”", "the reference would be lost"},
		}
	}
	toNewRow := by("to a new row whose column stays home", "chart.uid", "abc")
	toNewRow.catalog, toNewRow.target = boardCatalog+"chart.uid", ""
	toNewRow.tables = strings.Replace(tables, "int NOT NULL PRIMARY KEY", "$ID", 1)
	toNewRow.source = `INSERT INTO chart (name, uid) VALUES ('Flow', 'abc');` + board("abc")
	asIdentity := toNewRow
	asIdentity.name, asIdentity.refused = "but not if that is the identity", nil
	asIdentity.catalog = strings.Replace(toNewRow.catalog, "[name]}", "[name], identity: uid}", 1)
	asIdentity.query, asIdentity.want = layouts, []string{"Main|abc"}
	run(t, toNewRow, asIdentity,
		by("to a NULL", "chart.uid", "abc"),
		by("to a NULL, within a text", "{to: chart.uid, path: $.chart}", `{"chart":"abc"}`),
		by("to the value for none", "{to: chart.id, empty: 0}", "5"),
		by("to the value for none, within a text", "{to: chart.id, path: '$[*]', empty: 0}", "[5]"))
}

func TestATextThatItsPathCannotReadMayReferToEachIDWithinIt(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE device (id $ID, name $TEXT NOT NULL);
		CREATE TABLE point (id $ID, device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL);
		CREATE TABLE board (id $ID, name $TEXT NOT NULL, layout $TEXT);
		INSERT INTO device (name) VALUES ('P1');`
	const catalog = `
name: test
tables:
  device: {key: [name]}
  point: {key: [device_id, name], owner: device_id}
  board: {key: [name], references: {layout: {to: point.id, path: '$.points[*]'}}}`
	const point = `INSERT INTO point (device_id, name) VALUES (1, 'flow');`
	with := func(name, layout string) scenario {
		return scenario{
			name: name, tables: tables, catalog: catalog, choices: "allow_deletes: true", target: point + board(layout),
			refused: []string{"still_referenced", "point “P1/flow”", "1 row in board"},
		}
	}
	otherIDs := with("but to no other", `{"points":[11,]}`)
	otherIDs.refused, otherIDs.query = nil, `SELECT name FROM point`
	run(t, with("beside a boolean", `{"points":[1,false]}`), with("in broken JSON", `{"points":[1,]}`), otherIDs)
	const uuid = "7d444840-9dc0-11d1-b245-5ffdce74fad2"
	for id, layout := range map[string]string{"a b": `{''p'': ''a b''}`, "abc": "p=abc;", uuid: "p-" + uuid} {
		byText := with("with the id "+id, layout)
		byText.tables = strings.Replace(tables, "(id), name", "(id), uid $TEXT, name", 1)
		byText.catalog = strings.Replace(catalog, "point.id", "point.uid", 1)
		byText.target += `; UPDATE point SET uid = '` + id + `'`
		run(t, byText)
	}

	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, catalog, tables, point, board(`{"points":[1,false]}`))
		found, err := e.Exporter.Gather(t.Context(),
			exporter.Selection{Patterns: []string{"device:P1"}, With: []string{"board"}})
		kit.Check(t, err)
		defer found.Zero()
		kit.Fault(t, found.Refusal(), fault.Usage, "board “Main”", "a boolean in the place of an id")
	})
}

func TestAReferenceOfAnyFormBlocksADelete(t *testing.T) {
	t.Parallel()
	const catalog = `
name: test
tables:
  device: {key: [name]}
  point: {key: [device_id, name], owner: device_id}
  note:
    key: [title]
    where: {title: {not: hidden}}
    references:
      subject_id: [{to: point.id, when: {kind: point}}, {to: device.id}]
      body: {to: point.id, pattern: '#(\d+)'}`
	const tables = `
		CREATE TABLE device (id $ID, name $TEXT NOT NULL);
		CREATE TABLE point (id $ID, device_id int NOT NULL REFERENCES device (id), name $TEXT NOT NULL);
		CREATE TABLE note (id $ID, title $TEXT, kind $TEXT, subject_id int, body $TEXT);
		INSERT INTO device (name) VALUES ('P1');`
	with := func(name, note string) scenario {
		return scenario{
			name: name, tables: tables, catalog: catalog, choices: "allow_deletes: true",
			target: `INSERT INTO point (device_id, name) VALUES (1, 'flow');
				INSERT INTO note (title, kind, subject_id, body) VALUES (` + note + `)`,
			refused: []string{"still_referenced", "point “P1/flow”", "1 row in note"},
		}
	}
	otherTable := with("but not the same id of another table", `'n', 'device', 1, '#11'`)
	otherTable.refused, otherTable.query = nil, `SELECT name FROM point`
	ended := with("nor one that the import ends", `'n', 'point', 1, '#1 #1'`)
	ended.source = `INSERT INTO note (title, kind, subject_id, body) VALUES ('n', 'device', 1, 'none')`
	ended.refused, ended.query = nil, `SELECT name FROM point`
	run(t, with("a whole column", `'n', 'point', 1, ''`), with("a text", `'n', NULL, NULL, '#1 and #1'`),
		with("a hidden row", `'hidden', NULL, NULL, '#1'`), otherTable, ended)
}

func TestADiffNamesWhatAnIDLeadsToAndDriftSeesThroughIDs(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, byPath, chartTables, sourceCharts, board(`{"panels":[{"chart":1}]}`))
		target := kit.New(t, d, byPath, chartTables, targetCharts)
		target.Import(source.Bundle(), "")

		source.Exec(`UPDATE board SET layout = '{"panels":[{"chart":2}]}'`)
		p := target.Preview(source.Bundle("board:*"), "")
		kit.Equal(t, "blockers", kit.Blockers(p), "")
		kit.Has(t, asJSON(t, p), `{\"panels\":[{\"chart\":Flow}]}`, `{\"panels\":[{\"chart\":Level}]}`)

		target.Exec(`UPDATE board SET layout = '{"panels":[{"chart":1}]}'`)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle("board:*"), "")), "undecided_drift")
	})
}

func TestFormsThatDifferBetweenTheSidesBlock(t *testing.T) {
	t.Parallel()
	const undeclared = `{name: test, tables: {chart: {key: [name]}, board: {key: [name]}}}`
	otherPath := boardCatalog + `{to: chart.id, path: '$.chart'}`
	for _, catalogs := range [][2]string{{undeclared, byPath}, {byPath, undeclared}, {byPath, otherPath}} {
		source := kit.New(t, kit.SQLite, catalogs[0], chartTables, sourceCharts, board(`{"panels":[{"chart":1}]}`))
		target := kit.New(t, kit.SQLite, catalogs[1], chartTables, targetCharts)
		kit.Has(t, kit.Blockers(target.Preview(source.Bundle(), "")), "column_mismatch: The references in board.layout")
		target.Import(source.Bundle("chart:*"), "")
		target.Import(source.Bundle(), "entities: [{table: board, key: [Main], action: skip}]")
	}
}

func TestABundleIsOfFormatTwoOnlyIfItsRowsNeedThat(t *testing.T) {
	t.Parallel()
	source := kit.New(t, kit.SQLite, byPath, chartTables, sourceCharts, board(`{}`))
	for pattern, format := range map[string]int{"chart:*": 1, "board:*": 2} {
		file, err := bundle.Read(bytes.NewReader(source.Bundle(pattern)), bundle.DefaultLimits)
		kit.Check(t, err)
		kit.Equal(t, "the format of "+pattern, file.Manifest.Format, format)
	}
}

func TestRowsWhoseKeysDifferOnlyInTheirTablesAreToldApart(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE site (id $ID, name $TEXT NOT NULL);
		CREATE TABLE device (id $ID, name $TEXT NOT NULL);
		INSERT INTO site (name) VALUES ('N');
		INSERT INTO device (name) VALUES ('N');
		CREATE TABLE comment (%s subject_type $TEXT, subject_id int, title $TEXT, pos int, pin $TEXT);`
	const insert = `INSERT INTO comment (subject_type, subject_id, title, pos, pin) VALUES `
	keyed := strings.Replace(commentCatalog, "subject_type, ", "", 1) + "\n    owner: subject_id" + commentForms
	created := scenario{
		name: "as they are created", tables: fmt.Sprintf(tables, "id $ID,"), catalog: keyed,
		source: insert + `('Site', 1, 'x', 1, NULL), ('Device', 1, 'x', 1, NULL)`,
		query:  comments, want: []string{"Site|1", "Device|1"},
	}
	named := created
	named.name, named.choices = "and no choice names just one", "mappings: [{table: comment, from: [N, x], to: [N, y]}]"
	named.refused = []string{"usage", "stands for several rows"}
	run(t, created, named, scenario{
		name: "without a primary key", tables: fmt.Sprintf(tables, ""), catalog: keyed,
		source: insert + `('Device', 1, 'x', 1, NULL)`, target: created.source, choices: "allow_deletes: true",
		query: comments, want: []string{"Device|1"},
	}, scenario{
		name: "by the undo of a move in a list", tables: fmt.Sprintf(tables, "id $ID,"),
		catalog: strings.Replace(keyed, "key: [subject_id, title]", "list: pos\n    secret: [pin]", 1),
		source:  insert + `('Site', 1, 'top', 1, NULL), ('Site', 1, 'a', 2, NULL), ('Device', 1, 'e', 1, NULL)`,
		target:  insert + `('Site', 1, 'a', 1, 'of a'), ('Device', 1, 'd', 1, 'of d')`,
		query:   `SELECT title, pin FROM comment`, want: []string{"top|NULL", "a|of a", "e|of d"},
	})
}
