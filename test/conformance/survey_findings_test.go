package conformance

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/survey"
	"transport/internal/target"
	"transport/test/kit"
)

// findingsOf returns the findings about a catalog, which must pass the check.
func findingsOf(e *kit.Env, text string) (findings []survey.Finding) {
	e.T.Helper()
	file, err := catalog.Parse("catalog.yaml", []byte(text))
	kit.Check(e.T, err)
	kit.Check(e.T, e.DB.Read(e.T.Context(), func(tx *database.Tx) error {
		bound, err := survey.Check(e.T.Context(), tx, file)
		if err == nil {
			findings, err = survey.FindingsFromAllTables(e.T.Context(), tx, bound)
		}
		return err
	}))
	return findings
}

func wantNoFindings(e *kit.Env, text string) {
	e.T.Helper()
	for _, finding := range findingsOf(e, text) {
		e.T.Errorf("unwanted finding: %s\nunder:\n%s", finding.Message, text)
	}
}

// pasted returns a catalog with words added to one of its tables, as a user would add them.
func pasted(t *testing.T, text, table string, words ...string) string {
	var file struct {
		Name   string
		Tables map[string]map[string]any
	}
	kit.Check(t, yaml.Unmarshal([]byte(text), &file))
	for _, word := range words {
		var added map[string]any
		kit.Check(t, yaml.Unmarshal([]byte(strings.Trim(word, "`")), &added))
		if added["list"] != nil {
			delete(file.Tables[table], "key")
		}
		if more, hasMore := added["secret"].([]any); hasMore {
			earlier, _ := file.Tables[table]["secret"].([]any)
			added["secret"] = append(earlier, more...)
		}
		maps.Copy(file.Tables[table], added)
	}
	out, err := yaml.Marshal(file)
	kit.Check(t, err)
	return string(out)
}

const surveyedTables = `
	CREATE TABLE site (id int NOT NULL PRIMARY KEY, name $TEXT);
	CREATE TABLE charts (id int NOT NULL PRIMARY KEY, name $TEXT);
	INSERT INTO site VALUES (1, 'North'), (2, 'South'), (3, 'East');
	INSERT INTO charts VALUES (1, 'Heat'), (7, 'Flow'), (9120, 'Wind'), (4455, 'Rain'), (7001, 'Tide');`

// surveyedCatalog lists site, charts and the given tables.
func surveyedCatalog(tables string) string {
	return "name: test\ntables:\n  site: {key: [name]}\n  charts: {key: [name]}\n  " + tables + "\n"
}

// missed are the things that a catalog can miss. The table that misses one is called t.
var missed = []struct{ name, script, tables, kind, column, advice string }{
	{
		name:   "an id named after its table",
		script: `CREATE TABLE t (name $TEXT, backup_site_id int); INSERT INTO t VALUES ('a', 2)`,
		kind:   survey.UndeclaredID, column: "backup_site_id", advice: "references: {backup_site_id: site.id}",
	}, {
		name:   "an id without a separator, and no rows",
		script: `CREATE TABLE t (name $TEXT, chartid int)`,
		kind:   survey.UndeclaredID, column: "chartid", advice: "references: {chartid: charts.id}",
	}, {
		name:   "an id that is called a foreign key",
		script: `CREATE TABLE t (name $TEXT, fk_site int)`,
		kind:   survey.UndeclaredID, column: "fk_site", advice: "references: {fk_site: site.id}",
	}, {
		name:   "an id that is named from the front",
		script: `CREATE TABLE t (name $TEXT, id_site int); INSERT INTO t VALUES ('a', 2)`,
		kind:   survey.UndeclaredID, column: "id_site", advice: "references: {id_site: site.id}",
	}, {
		name:   "an id that is named by its role and its table",
		script: `CREATE TABLE t (name $TEXT, default_chart int); INSERT INTO t VALUES ('a', 7)`,
		kind:   survey.UndeclaredID, column: "default_chart", advice: "references: {default_chart: charts.id}",
	}, {
		name: "a type and a primary key",
		script: `CREATE TABLE t (name $TEXT, object_type $TEXT, object_pk $TEXT);
			INSERT INTO t VALUES ('a', 'site', '2')`,
		kind: survey.TypedID, column: "object_pk", advice: "{to: site.id, when: {object_type: site}}",
	}, {
		name: "a type and an id in JSON",
		script: `CREATE TABLE t (name $TEXT, config $TEXT);
			INSERT INTO t VALUES ('a', '{"on": [{"type": "site", "id": 2}, {"type": "line", "id": 3}]}')`,
		kind: survey.IDInJSON, column: "config", advice: `{to: site.id, path: '$.on[?@.type=="site"].id'}`,
	}, {
		name: "a type and an id as a whole document",
		script: `CREATE TABLE t (name $TEXT, config $JSON);
			INSERT INTO t VALUES ('a', '{"type": "site", "id": 2}'), ('b', '{"type": "line", "id": 3}')`,
		kind: survey.IDInJSON, column: "config",
		advice: `{to: site.id, path: '$.id', when: {config: ['{*"type":"site"*', '{*"type": "site"*']}}`,
	}, {
		name:   "an id in YAML",
		script: `CREATE TABLE t (name $TEXT, config $TEXT); INSERT INTO t VALUES ('a', 'site_id: 2')`,
		kind:   survey.IDInText, column: "config", advice: `{to: site.id, pattern: '\bsite_id: (\d+)\b'}`,
	}, {
		name:   "an id in XML",
		script: `CREATE TABLE t (name $TEXT, config $TEXT); INSERT INTO t VALUES ('a', '<map siteId=''2''/>')`,
		kind:   survey.IDInText, column: "config", advice: `{to: site.id, pattern: '\bsiteId=''(\d+)\b'}`,
	}, {
		name: "a column that others refer to, and that nothing fills",
		script: `CREATE TABLE t (id $ID, name $TEXT, uid $TEXT UNIQUE);
			CREATE TABLE u (name $TEXT, t_uid $TEXT REFERENCES t (uid))`,
		tables: "t: {key: [name]}\n  u: {key: [name]}",
		kind:   survey.ReferredColumn, column: "uid", advice: "identity: uid",
	}, {
		name: "a number that others refer to, and that nothing fills",
		script: `CREATE TABLE t (id $ID, name $TEXT, num int UNIQUE);
			CREATE TABLE u (name $TEXT, t_num int REFERENCES t (num))`,
		tables: "t: {key: [name]}\n  u: {key: [name]}",
		kind:   survey.ReferredColumn, column: "num", advice: "new_id: max_plus_one",
	}, {
		name: "secret rows that a test of a reference misses",
		script: `CREATE TABLE param (id int NOT NULL PRIMARY KEY, name $TEXT);
			CREATE TABLE t (param_id int REFERENCES param (id), value $TEXT);
			INSERT INTO param VALUES (3, 'smtp_password');
			INSERT INTO t VALUES (3, 'hunter2')`,
		tables: "t: {key: [param_id], secret: [{column: value, when: {param_id: 3}}]}\n  param: {key: [name]}",
		kind:   survey.SecretRows, column: "value", advice: `when: {param_id: "*password*"}`,
	}, {
		name: "an id that only its values place",
		script: `CREATE TABLE t (name $TEXT, source_id int);
			INSERT INTO t VALUES ('a', 9120), ('b', 4455), ('c', 7001)`,
		kind: survey.UndeclaredID, column: "source_id", advice: "references: {source_id: charts.id}",
	}, {
		name: "a parent with 0 for none",
		script: `CREATE TABLE t (id $ID, name $TEXT, parent_id int);
			INSERT INTO t (name, parent_id) VALUES ('a', 0), ('b', 1)`,
		kind: survey.UndeclaredID, column: "parent_id", advice: "{parent_id: {to: t.id, empty: 0}}",
	}, {
		name: "a type and an id",
		script: `CREATE TABLE t (name $TEXT, subject_type $TEXT, subject_id int);
			INSERT INTO t VALUES ('a', 'Site', 1), ('b', 'App\Models\Chart', 1), ('c', 'Ticket', 5555)`,
		kind: survey.TypedID, column: "subject_id",
		advice: `[{to: charts.id, when: {subject_type: "App\\Models\\Chart"}}, ` +
			`{to: site.id, when: {subject_type: Site}}, {to: none, when: {subject_type: Ticket}}]`,
	}, {
		name: "a type that is a reference, and one that leads out of the catalog",
		script: `CREATE TABLE content_type (id int NOT NULL PRIMARY KEY, app $TEXT, model $TEXT);
			CREATE TABLE rack (id int NOT NULL PRIMARY KEY);
			CREATE TABLE t (name $TEXT, content_type_id int REFERENCES content_type (id), object_id int);
			INSERT INTO content_type VALUES (1, 'map', 'site'), (2, 'map', 'rack');
			INSERT INTO rack VALUES (1);
			INSERT INTO t VALUES ('a', 1, 3), ('b', 2, 1)`,
		tables: "t: {key: [name]}\n  content_type: {key: [app, model]}",
		kind:   survey.TypedID, column: "object_id",
		advice: "{to: site.id, when: {content_type_id: map/site}}}` and `where: {content_type_id: {not: map/rack}}",
	}, {
		name: "ids in JSON",
		script: `CREATE TABLE t (name $TEXT, layout $JSON); INSERT INTO t VALUES
			('a', '{"id": 4, "width": 7, "panels": [{"chart": 7}], "by": {"0a1b2c3d4e": {"siteId": "2"}}}')`,
		kind: survey.IDInJSON, column: "layout",
		advice: "[{to: site.id, path: '$.by.*.siteId'}, {to: charts.id, path: '$.panels[*].chart'}]",
	}, {
		name: "a member that a user-defined field explains",
		script: `CREATE TABLE custom_field (name $TEXT, related_table $TEXT);
			CREATE TABLE t (name $TEXT, extra $LONG);
			INSERT INTO custom_field VALUES ('spares', 'site');
			INSERT INTO t VALUES ('a', '{"spares": [1, 3]}')`,
		kind: survey.IDInJSON, column: "extra", advice: "{to: site.id, path: '$.spares[*]'}",
	}, {
		name: "the ids of a row's own parts in its text",
		script: `CREATE TABLE t (id int NOT NULL PRIMARY KEY, name $TEXT, test $TEXT);
			CREATE TABLE term (id int NOT NULL PRIMARY KEY, t_id int REFERENCES t (id));
			INSERT INTO t VALUES (1, 'a', '{3} > 5'), (2, 'b', '{1} or {2}');
			INSERT INTO term VALUES (1, 2), (2, 2), (3, 1)`,
		tables: "t: {key: [name]}\n  term: {list: id, owner: t_id}",
		kind:   survey.IDInText, column: "test", advice: `{to: term.id, pattern: '\{(\d+)\}'}`,
	}, {
		name:   "ids behind a table's name",
		script: `CREATE TABLE t (name $TEXT, body $TEXT); INSERT INTO t VALUES ('a', 'See [chart:7], at 12:30')`,
		kind:   survey.IDInText, column: "body", advice: `{to: charts.id, pattern: '\bchart:(\d+)\]'}`,
	}, {
		name:   "a list of ids",
		script: `CREATE TABLE t (name $TEXT, site_ids $TEXT); INSERT INTO t VALUES ('a', '1,3')`,
		kind:   survey.IDInText, column: "site_ids", advice: `{to: site.id, pattern: '(\d+)'}`,
	}, {
		name: "an id as the key",
		script: `CREATE TABLE t (id $ID, site_id int REFERENCES site (id), name $TEXT);
			INSERT INTO t (site_id, name) VALUES (1, 'a'), (2, 'a')`,
		tables: "t: {key: [id]}",
		kind:   survey.SurrogateKey, column: "id", advice: "key: [site_id, name]",
	}, {
		name:   "an id as the key of parts",
		script: `CREATE TABLE t (id $ID, site_id int REFERENCES site (id), wait int)`,
		tables: "t: {key: [id], owner: site_id}",
		kind:   survey.SurrogateKey, column: "id", advice: "list: id",
	}, {
		name:   "a nested set",
		script: `CREATE TABLE t (id $ID, name $TEXT, lft int NOT NULL, rght int NOT NULL, tree_id int)`,
		kind:   survey.TreeColumns, column: "lft",
		advice: "`ignore: [lft, rght, tree_id]` and `on_create: {lft: 0, rght: 0}`",
	}, {
		name: "a depth and a path of ids",
		script: `CREATE TABLE t (id int NOT NULL PRIMARY KEY, name $TEXT, parent_id int REFERENCES t (id),
				depth int, id_path $TEXT);
			INSERT INTO t VALUES (4, 'a', NULL, 0, '/'), (5, 'b', 4, 1, '/4/')`,
		kind: survey.TreeColumns, column: "depth", advice: "`ignore: [depth, id_path]`",
	}, {
		name: "a count of other entities",
		script: `CREATE TABLE t (id int NOT NULL PRIMARY KEY, name $TEXT, member_count int NOT NULL);
			CREATE TABLE pump (name $TEXT, t_id int REFERENCES t (id));
			INSERT INTO t VALUES (1, 'a', 2);
			INSERT INTO pump VALUES ('p', 1), ('q', 1)`,
		kind: survey.RowCount, column: "member_count", advice: "on_create: {member_count: 0}",
	}, {
		name:   "soft deletes",
		script: `CREATE TABLE t (name $TEXT, deleted_at $STAMP)`,
		kind:   survey.SoftDelete, column: "deleted_at", advice: "where: {deleted_at: null}",
	}, {
		name: "a shared key",
		script: `CREATE TABLE t (name $TEXT, tls_psk $TEXT, tls_psk_identity $TEXT);
			INSERT INTO t VALUES ('a', 'hunter2', 'x')`,
		kind: survey.SecretColumn, column: "tls_psk", advice: "secret: [tls_psk]",
	}, {
		name: "secret settings",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('mail_password', 'hunter2'), ('maps.apiKey', 'hunter2'),
				('token.prod', 'hunter2')`,
		kind: survey.SecretRows, column: "value",
		advice: `{column: value, when: {name: ["*api*key", "*password*", "*token*"]}}`,
	}, {
		name:   "settings with a flag",
		script: `CREATE TABLE t (name $TEXT, value $TEXT, is_secret $BOOL)`,
		kind:   survey.SecretRows, column: "value", advice: `{column: value, when: {is_secret: true}}`,
	}, {
		name:   "a password in an address",
		script: `CREATE TABLE t (name $TEXT, url $TEXT); INSERT INTO t VALUES ('a', 'amqp://app:hunter2@broker/')`,
		kind:   survey.SecretRows, column: "url", advice: `{column: url, when: {url: "*://*:*@*"}}`,
	}, {
		name: "a token in JSON",
		script: `CREATE TABLE t (name $TEXT, options $JSON);
			INSERT INTO t VALUES ('a', '{"auth": {"token": "hunter2"}}')`,
		kind: survey.SecretRows, column: "options", advice: `secret: [options]`,
	}, {
		name: "settings with secrets of several kinds",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('mail_password', 'hunter2'), ('database', 'postgres://u:hunter2@h/db'),
				('login', '{"client_secret": "hunter2"}'), ('title', 'Plant')`,
		kind: survey.SecretRows, column: "value",
		advice: `{name: "*password*"}}, {column: value, when: {value: ["*://*:*@*", "*secret*:*"]}}`,
	}, {
		name: "a secret setting that a condition misses",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('mail_password', 'hunter2'), ('maps_token', 'hunter2')`,
		tables: `t: {key: [name], secret: [{column: value, when: {name: "*password*"}}]}`,
		kind:   survey.SecretRows, column: "value", advice: `secret: [{column: value, when: {name: "*token*"}}]`,
	}, {
		name: "a secret setting that its type does not mark",
		script: `CREATE TABLE t (name $TEXT, type $TEXT, value $TEXT);
			INSERT INTO t VALUES ('mail', 'password', 'hunter2'), ('maps_token', 'string', 'hunter2')`,
		tables: `t: {key: [name], secret: [{column: value, when: {type: password}}]}`,
		kind:   survey.SecretRows, column: "value", advice: `secret: [{column: value, when: {name: "*token*"}}]`,
	}, {
		name: "connection strings",
		script: `CREATE TABLE t (name $TEXT, conn $TEXT); INSERT INTO t VALUES ('a', 'UID=sa;PWD=hunter2'),
			('b', 'Server=x; Password = hunter2'), ('c', 'AccountName=a;AccountKey=hunter2'),
			('d', 'passphrase=''hunter2 b'' host=h'), ('e', 'https://h/?api_key=hunter2&token=${T}')`,
		kind: survey.SecretRows, column: "conn",
		advice: `["*account*key*=*", "*api*key*=*", "*passphrase*=*", "*password*=*", "*pwd*=*"]`,
	}, {
		name:   "a secret with a number and a format",
		script: `CREATE TABLE t (name $TEXT, private_key_pem2 $TEXT, max_tokens $TEXT, has_password $TEXT)`,
		kind:   survey.SecretColumn, column: "private_key_pem2", advice: "secret: [private_key_pem2]",
	}, {
		name: "settings with a letter for a flag",
		script: `CREATE TABLE t (name $TEXT, value $TEXT, is_secret char(1));
			INSERT INTO t VALUES ('a', 'hunter2', 'Y')`,
		kind: survey.SecretRows, column: "value", advice: `when: {is_secret: [1, t, true, x, y, yes]}`,
	}, {
		name:   "settings with short column names",
		script: `CREATE TABLE t (k $TEXT, v $TEXT); INSERT INTO t VALUES ('mail_password', 'hunter2')`,
		tables: "t: {key: [k]}",
		kind:   survey.SecretRows, column: "v", advice: `when: {k: "*password*"}`,
	}, {
		name: "settings whose names are in another table",
		script: `CREATE TABLE def (id int NOT NULL PRIMARY KEY, name $TEXT);
			CREATE TABLE t (def_id int REFERENCES def (id), stringvalue $TEXT);
			INSERT INTO def VALUES (1, 'mail_password');
			INSERT INTO t VALUES (1, 'hunter2')`,
		tables: "t: {key: [def_id]}\n  def: {key: [name]}",
		kind:   survey.SecretRows, column: "stringvalue", advice: `when: {def_id: "*password*"}`,
	}, {
		name:   "ids in JSON, some of deleted rows",
		script: `CREATE TABLE t (name $TEXT, layout $JSON); INSERT INTO t VALUES ('a', '{"charts": [1, 7, 8]}')`,
		kind:   survey.IDInJSON, column: "layout", advice: "{to: charts.id, path: '$.charts[*]'}",
	}, {
		name: "ids in secret JSON",
		script: `CREATE TABLE t (name $TEXT, layout $JSON);
			INSERT INTO t VALUES ('a', '{"chart_id": 7, "token": "hunter2"}')`,
		tables: "t: {key: [name], secret: [layout]}",
		kind:   survey.IDInJSON, column: "layout", advice: "{to: charts.id, path: '$.chart_id'}",
	}, {
		name: "ids in secret JSON whose names are the secrets",
		script: `CREATE TABLE t (name $TEXT, clients $JSON);
			INSERT INTO t VALUES ('a',
				'{"hunter2": {"chart_id": 7}, "key_hunter2": {"chart_id": 7}, "hunter2_id": 1}')`,
		tables: "t: {key: [name], secret: [clients]}",
		kind:   survey.IDInJSON, column: "clients", advice: "{clients: {to: charts.id, path: '$.*.chart_id'}}",
	}, {
		name: "ids in JSON beside values that stand for none",
		script: `CREATE TABLE t (name $TEXT, layout $LONG); INSERT INTO t VALUES ('a', 'null'),
			('b', '[{"chart": 7, "Site Id": 2, "a": {"site_id": 1}}]'),
			('c', '[{"chart": -1, "Site Id": "", "a": {"site_id": "any"}}]')`,
		kind: survey.IDInJSON, column: "layout",
		advice: `[{to: site.id, path: '$[*].a.site_id'}, {to: charts.id, path: '$[*].chart', empty: -1}, ` +
			`{to: site.id, path: '$[*]["Site Id"]', empty: ""}]`,
	}, {
		name: "ids in the JSON of one setting",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('title', 'Plant'), ('home', '{"chart": 7}')`,
		kind: survey.IDInJSON, column: "value", advice: "{to: charts.id, path: '$.chart', when: {name: home}}",
	}, {
		name: "an id in one setting",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('title', 'Plant'), ('home.chartId', '7'), ('site_id', '2'), ('retries', '2')`,
		kind: survey.IDInSetting, column: "value",
		advice: "{value: [{to: charts.id, when: {name: home.chartId}}, " +
			"{to: site.id, when: {name: site_id}}, {to: none}]}",
	}, {
		name:   "a list of ids in one setting",
		script: `CREATE TABLE t (name $TEXT, value $TEXT); INSERT INTO t VALUES ('site_ids', '1,3'), ('size', '1,3')`,
		kind:   survey.IDInSetting, column: "value",
		advice: `{value: {to: site.id, pattern: '(\d+)', when: {name: site_ids}}}`,
	}, {
		name: "an id in a setting whose name is in another table",
		script: `CREATE TABLE def (id int NOT NULL PRIMARY KEY, name $TEXT);
			CREATE TABLE t (def_id int REFERENCES def (id), int_value int);
			INSERT INTO def VALUES (1, 'default_chart');
			INSERT INTO t VALUES (1, 7)`,
		tables: "t: {key: [def_id]}\n  def: {key: [name]}",
		kind:   survey.IDInSetting, column: "int_value", advice: "{to: charts.id, when: {def_id: default_chart}}",
	}, {
		name: "an id in a setting beside secrets that only their values show",
		script: `CREATE TABLE t (name $TEXT, value $TEXT);
			INSERT INTO t VALUES ('chart_id', '7'), ('broker', 'amqp://app:hunter2@broker/')`,
		tables: `t: {key: [name], secret: [{column: value, when: {value: "*://*:*@*"}}]}`,
		kind:   survey.IDInSetting, column: "value",
		advice: "{value: {to: charts.id, pattern: '^(.+)$', when: {name: chart_id}}}",
	}, {
		name:   "ids in JSON among other texts",
		script: `CREATE TABLE t (name $TEXT, layout $TEXT); INSERT INTO t VALUES ('a', 'auto'), ('b', '{"chart": 7}')`,
		kind:   survey.IDInJSON, column: "layout", advice: `path: '$.chart', when: {layout: ["{*", "[*"]}}`,
	}, {
		name:   "a place as the key of parts with secrets",
		script: `CREATE TABLE t (id $ID, site_id int REFERENCES site (id), pos int, token $TEXT)`,
		tables: "t: {key: [site_id, pos], owner: site_id, secret: [token]}",
		kind:   survey.PlaceAsKey, column: "pos", advice: "list: pos",
	}, {
		name:   "soft deletes with an empty text",
		script: `CREATE TABLE t (name $TEXT, deleted_at $TEXT); INSERT INTO t VALUES ('a', ''), ('b', '2024-01-01')`,
		kind:   survey.SoftDelete, column: "deleted_at", advice: `where: {deleted_at: [null, ""]}`,
	}, {
		name:   "soft deletes with a letter",
		script: `CREATE TABLE t (name $TEXT, deleted char(1) NOT NULL); INSERT INTO t VALUES ('a', 'Y'), ('b', 'N')`,
		kind:   survey.SoftDelete, column: "deleted", advice: `where: {deleted: N}`,
	}, {
		name: "soft deletes with a date for never",
		script: `CREATE TABLE t (name $TEXT, deleted_on date NOT NULL);
			INSERT INTO t VALUES ('a', '9999-12-31'), ('b', '2024-01-01')`,
		kind: survey.SoftDelete, column: "deleted_on", advice: `where: {deleted_on: 9999-12-31}`,
	},
}

var pasteable = regexp.MustCompile("`[^`]+`")

// wantSilenceable requires that a finding ends with either of its two answers.
func wantSilenceable(t *testing.T, e *kit.Env, text string, finding survey.Finding) {
	words := pasteable.FindAllString(finding.Message, -1)
	last := len(words) - 1
	wantNoFindings(e, pasted(t, text, finding.Table, words[:last]...))
	wantNoFindings(e, pasted(t, text, finding.Table, words[last]))
}

func TestEachFindingSaysWhatToWriteAndEndsWhenThatIsWritten(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		for _, c := range missed {
			t.Run(c.name, func(t *testing.T) {
				e := kit.New(t, d, "", surveyedTables, c.script)
				text := surveyedCatalog("t: {key: [name]}")
				if c.tables != "" {
					text = surveyedCatalog(c.tables)
				}
				findings := findingsOf(e, text)
				if len(findings) != 1 {
					t.Fatalf("want one finding, got %+v", findings)
				}
				got := findings[0]
				kit.Equal(t, "the finding", fmt.Sprint(got.Kind, got.Table, got.Column, got.Line),
					fmt.Sprint(c.kind, "t", c.column, 5))
				kit.Has(t, got.Message, "t."+c.column, c.advice)
				kit.Lacks(t, got.Message, "hunter2", "0a1b2c3d4e")
				wantSilenceable(t, e, text, got)
			})
		}
	})
}

func TestAnAllocatorIsFoundForTheTablesThatItNumbers(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", `
			CREATE TABLE id_sequence (sequence_name $TEXT, next_val int);
			CREATE TABLE pump (id int NOT NULL PRIMARY KEY, name $TEXT);
			CREATE TABLE valve (id $ID, name $TEXT);
			INSERT INTO id_sequence VALUES ('pump_seq', 40), ('invoice', 3)`)
		const text = "name: test\ntables:\n  pump: {key: [name], new_id: max_plus_one}\n  valve: {key: [name]}\n"
		findings := findingsOf(e, text)
		kit.Equal(t, "findings", len(findings), 1)
		kit.Has(t, findings[0].Message, "new_id: {counter: id_sequence.next_val, where: {sequence_name: pump_seq}}")
		wantSilenceable(t, e, text, findings[0])

		e.Exec(`INSERT INTO pump VALUES (39, 'last')`)
		kit.Has(t, findingsOf(e, text)[0].Message, "{sequence_name: pump_seq}, holds: next}")

		wide := pasted(t, text, "pump", "new_id: {counter: id_sequence.next_val, where: {sequence_name: '*'}}")
		kit.Fault(t, check(e, wide), fault.Usage, "The counter of table pump matches 2 rows of id_sequence")
	})
}

func TestAllRowsOfAnAllocatorHoldTheLastIDOrAllTheNext(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE ids (table_name $TEXT, next_id int);
		CREATE TABLE pump (id int NOT NULL PRIMARY KEY, name $TEXT);
		CREATE TABLE valve (id int NOT NULL PRIMARY KEY, name $TEXT);
		INSERT INTO pump VALUES (2, 'a');
		INSERT INTO valve VALUES (2, 'a');
		INSERT INTO ids VALUES ('pump', 3), ('valve', 6)`)
	kit.Equal(t, "counters of the next id", strings.Count(draft(e), "holds: next}"), 2)

	e.Exec(`UPDATE ids SET next_id = 2 WHERE table_name = 'valve'`)
	kit.Lacks(t, draft(e), "holds: next}")
}

func TestADraftQuotesNoNameFromSecretJSON(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, clients $JSON);
		INSERT INTO t VALUES ('a', '{"hunter2": {"chart_id": 7, "token": "x"}}')`)
	text := draft(e)
	kit.Has(t, text, "$.*.chart_id")
	kit.Lacks(t, text, "hunter2")
}

func TestOrdinaryColumnsHaveNoFindings(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", surveyedTables, `
			CREATE TABLE t (
				id int NOT NULL PRIMARY KEY, name $TEXT, paid int, grid int, valid int, vid int, vlan_id int,
				circuit_id $TEXT, uuid $TEXT, level int, retry_count int, part_count int, compass $TEXT,
				site_id int REFERENCES site (id), site_type $TEXT, formula $TEXT, message $TEXT, options $JSON,
				volts_pk int);
			CREATE TABLE part (t_id int REFERENCES t (id), name $TEXT, value $TEXT);
			INSERT INTO t VALUES (1, 'a', 1, 2, 1, 3, 1, 'X-17', 'u', 2, 5, 3, 'N', 1, 'depot',
				'\d{3}-[a-z]{2}', 'Hello {0}, see {1} at host:80, "&password="+p',
				'{"id": 1, "max_sites": 2, "charts": 7, "token": ""}', 325);
			INSERT INTO part VALUES (1, 'password_length', '8'), (1, 'require_password', 'true'),
				(1, 'password_attempts', '5'), (1, 'token', '${TOKEN}')`)
		wantNoFindings(e, surveyedCatalog("t: {key: [name]}\n  part: {key: [t_id, name], owner: t_id}"))
	})
}

func TestTheKeysOfNetworkProtocolsAreKnownAsSecrets(t *testing.T) {
	t.Parallel()
	for _, column := range []string{"psk", "preshared_key", "auth_key", "community"} {
		e := kit.New(t, kit.SQLite, "", surveyedTables, `CREATE TABLE t (name $TEXT, `+column+` $TEXT)`)
		findings := findingsOf(e, surveyedCatalog("t: {key: [name]}"))
		if len(findings) != 1 {
			t.Fatalf("want one finding for %s, got %+v", column, findings)
		}
		kit.Has(t, findings[0].Message, "secret: ["+column+"]")
	}
}

func TestAnIDAsTheIdentityIsReported(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `CREATE TABLE t (id $ID, name $TEXT)`)
	findings := findingsOf(e, surveyedCatalog("t: {key: [name], identity: id}"))
	kit.Equal(t, "findings", len(findings), 1)
	kit.Has(t, findings[0].Message, "t.id is the identity", "`references: {id: none}`")
	wantNoFindings(e, surveyedCatalog("t: {key: [name], identity: id, references: {id: none}}"))
}

func TestAnIDOfAnUnknownTableIsStillReported(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, external_id int, target_type int, target_id int);
		INSERT INTO t VALUES ('a', 1, NULL, NULL)`)
	findings := findingsOf(e, surveyedCatalog("t: {key: [name]}"))
	kit.Equal(t, "findings", len(findings), 2)
	kit.Has(t, findings[0].Message, "{external_id: TABLE.id}", "the values fit site, charts")
	kit.Has(t, findings[1].Message, "No row shows which tables", "when: {target_type: TYPE}")
}

func TestADeclaredPathCoversOnlyItsOwnMember(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, layout $JSON);
		INSERT INTO t VALUES ('a', '{"panels": [{"chart": 7}], "site_id": 2}')`)
	const declared = `t: {key: [name], references: {layout: {to: charts.id, path: '$..chart'}}}`
	findings := findingsOf(e, surveyedCatalog(declared))
	kit.Equal(t, "findings", len(findings), 1)
	kit.Has(t, findings[0].Message, "$.site_id")
	kit.Lacks(t, findings[0].Message, "chart")
}

func TestADeclaredPatternCoversOnlyItsOwnIDs(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", surveyedTables, `
		CREATE TABLE t (name $TEXT, body $TEXT);
		INSERT INTO t VALUES ('a', '{chart:7} {site:2}')`)
	const declared = `t: {key: [name], references: {body: [{to: charts.id, pattern: 'chart:(\d+)'}%s]}}`
	findings := findingsOf(e, surveyedCatalog(fmt.Sprintf(declared, "")))
	kit.Equal(t, "findings", len(findings), 1)
	const denial = `{to: none, pattern: '\bsite:(\d+)\}'}`
	kit.Has(t, findings[0].Message, "{to: site.id, pattern:", denial)
	wantNoFindings(e, surveyedCatalog(fmt.Sprintf(declared, ", "+denial)))
}

func TestAPasswordInAKeyIsFoundAndNeverQuoted(t *testing.T) {
	t.Parallel()
	const insert = `INSERT INTO t VALUES ('https://u:hunter2@h/')`
	const text = "{name: test, tables: {t: {key: [address]}}}"
	e := kit.New(t, kit.SQLite, "", `CREATE TABLE t (address $TEXT);`, insert)
	kit.Has(t, fmt.Sprint(findingsOf(e, text)), "Take it out of the key")
	e.Exec(insert)
	kit.Fault(t, check(e, text), fault.Usage, "address (hidden) (2 rows)")
}

func TestTheSampleCatalogsHaveNoFindings(t *testing.T) {
	t.Parallel()
	staging, _ := kit.Demo(t)
	wantNoFindings(staging, string(kit.Read(t, kit.Root("internal", "plant", "catalog.yaml"))))
	text := string(kit.Read(t, kit.Grid(t, "catalog.yaml")))
	wantNoFindings(kit.Open(t, kit.Grid(t, "staging.db"), "grid", text), text)
}

func TestFindingsReadASampleAndLookUpTheIDsBeyondIt(t *testing.T) {
	t.Parallel()
	const numbers = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)`
	e := kit.New(t, kit.SQLite, "", `
		CREATE TABLE pump (id $ID, name $TEXT, url $TEXT);
		CREATE TABLE t (name $TEXT, layout $JSON);
		`+numbers+` INSERT INTO pump SELECT i, 'p' || i, NULL FROM n;
		UPDATE pump SET url = 'ftp://a:b@c' WHERE id = 30000;
		INSERT INTO t VALUES ('a', '{"pump": 29999}')`)
	findings := findingsOf(e, "{name: test, tables: {pump: {key: [name]}, t: {key: [name]}}}")
	kit.Equal(t, "findings, without the last pump's address", len(findings), 1)
	kit.Has(t, findings[0].Message, "{to: pump.id, path: '$.pump'}")
}

func TestFindingsNeedNoOtherRightsThanAnExport(t *testing.T) {
	t.Parallel()
	const text = "{name: test, tables: {t: {key: [name], ignore: [private]}}}"
	e := kit.New(t, kit.Postgres, text, surveyedTables, `
		CREATE TABLE t (name $TEXT, site_id int, private $TEXT);
		INSERT INTO t VALUES ('a', 1, 'x');
		CREATE ROLE surveyor;
		GRANT SELECT (name, site_id) ON t TO surveyor`)
	defer e.Exec(`DROP OWNED BY surveyor; DROP ROLE surveyor`)
	// The catalog is bound in another transaction, as a page may have it.
	var bound *catalog.Catalog
	kit.Check(t, e.DB.Read(t.Context(), func(tx *database.Tx) (err error) {
		bound, err = target.Bind(t.Context(), tx, e.Exporter.Catalog)
		return err
	}))
	kit.Check(t, e.DB.Read(t.Context(), func(tx *database.Tx) error {
		kit.Check(t, tx.Run(t.Context(), "SET LOCAL ROLE surveyor"))
		findings, err := survey.Findings(t.Context(), tx, bound)
		kit.Has(t, fmt.Sprint(findings), "Add site to the catalog and write `references: {site_id: site.id}`")
		return err
	}))
}

func TestOnlyRowsThatAreConfigurationCanRepeatAKey(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", `
			CREATE TABLE pump (id int NOT NULL PRIMARY KEY, name $TEXT, gone int);
			CREATE TABLE step (id $ID, pump_id int REFERENCES pump (id), name $TEXT);
			INSERT INTO pump VALUES (1, 'P1', 0), (2, 'P1', 1);
			INSERT INTO step (pump_id, name) VALUES (2, 'x'), (2, 'x')`)
		const text = "{name: test, tables: {pump: {key: [name], where: {gone: 0}}, " +
			"step: {key: [pump_id, name], owner: pump_id}}}"
		kit.Check(t, check(e, text))

		e.Exec(`UPDATE step SET pump_id = 1`)
		kit.Fault(t, check(e, text), fault.Usage, "1 problem", "In table step, 1 key occurs", "name “x” (2 rows)")
		kit.Check(t, check(e, pasted(t, text, "step", "list: id")))

		e.Exec(`INSERT INTO pump VALUES (3, 'P1', 0)`)
		kit.Fault(t, check(e, text), fault.Usage, "In table pump, 1 key occurs more than once: name “P1” (2 rows)")
	})
}

func TestAnIdentityMayRepeatOnlyUnderOtherMappedRows(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.New(t, d, "", surveyedTables, `
			CREATE TABLE pump (site_id int REFERENCES site (id), name $TEXT, uuid $TEXT);
			INSERT INTO pump VALUES (1, 'a', 'u1'), (2, 'a', 'u1'), (1, 'b', ''), (1, 'c', '')`)
		const text = "{name: test, tables: {site: {key: [name], mapped: true}, " +
			"pump: {key: [site_id, name], identity: uuid}}}"
		kit.Check(t, check(e, text))
		e.Exec(`INSERT INTO pump VALUES (2, 'b', 'u1')`)
		kit.Fault(t, check(e, text), fault.Usage, "In table pump, 1 identity occurs more than once: uuid “u1” (2 rows)")
	})
}

func TestAColumnThatIsSecretInSomeRowsCountsAsDeclared(t *testing.T) {
	t.Parallel()
	e := kit.New(t, kit.SQLite, "", `CREATE TABLE t (name $TEXT, password $TEXT)`)
	wantNoFindings(e, `{name: test, tables: {t: {key: [name], secret: [{column: password, when: {name: "a*"}}]}}}`)
}
