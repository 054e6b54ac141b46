package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The schema is described twice: by a catalog for Transport, and by [wordTables] for the tests, which
// read nothing of the engine's. Every table also has an id, and a stamp by which a row can be traced.
const wordCatalog = `
name: words
ignore: [stamp]
tables:
  site: {key: [name], mapped: true}
  model: {key: [name], mapped: true}
  folder:
    key: [parent_id, name]
    identity: uuid
    new_id: max_plus_one
    references: {parent_id: {to: folder.id, empty: 0}}
  host:
    key: [site_id, name]
    identity: uuid
    where: {deleted_at: null}
    new_id: {counter: ids.last_id, where: {name: host}}
    secret: [password]
    local: [tuning]
    on_create: {stamp: created, tuning: idle}
    references:
      folder_id: {to: folder.id, empty: 0}
      summary: {to: item.id, pattern: '\{(\d+)\}'}
  item:
    key: [host_id, name]
    owner: host_id
    identity: uuid
    where: {flags: [0, 2]}
    references:
      formula:
        - {to: item.id, pattern: '\{(\d+)\}'}
        - {to: step.id, pattern: '\[(\d+)\]'}
  macro:
    key: [host_id, item_id, name]
    owner: [item_id, host_id]
    secret: [{column: content, when: {kind: "*password*"}}]
  step:
    list: id
    owner: item_id
    identity: uuid
    where: {state: {not: "off*"}}
    secret: [password]
    local: [tuning]
    on_create: {stamp: created}
    references: {code: {to: step.id, pattern: '\[(\d+)\]'}}
    $STEP_IDS
  setting: {key: [step_id, name], owner: step_id, secret: [password]}
  clause:
    list: pos
    owner: step_id
    secret: [password]
    local: [tuning]
  retry: {list: pos, owner: step_id, secret: [password], local: [tuning]}
  board:
    key: [name]
    identity: uuid
    references:
      layout:
        - {to: panel.id, path: '$.cells[*].panel'}
        - {to: host.id, path: '$.cells[*].host'}
        - {to: board.id, path: '$.next'}
  panel:
    list: pos
    owner: board_id
    identity: uuid
    where: {deleted_at: null}
    secret: [{column: content, when: {kind: "*password*"}}]
    local: [tuning]
    on_create: {stamp: created}
    references:
      target:
        - {to: host.id, when: {target_type: Host}}
        - {to: item.id, when: {target_type: Item}}
        - {to: panel.id, when: {target_type: Panel}}
        - {to: none, when: {target_type: URL}}
  note:
    key: [model_id, about_id, name]
    owner: about_id
    references:
      model_id: model.id
      about_id:
        - {to: host.id, when: {model_id: Host}}
        - {to: step.id, when: {model_id: Step}}
        - {to: board.id, when: {model_id: "B*"}}
        - {to: none, when: {model_id: Year}}
  watch:
    key: [about_type, about_id]
    references:
      about_id:
        - {to: item.id, when: {about_type: Item}}
        - {to: board.id, when: {about_type: Board}}
        - {to: none, when: {about_type: Year}}
`

const (
	// wordNull is NULL as the kit reads it.
	wordNull = "NULL"
	// wordSecret starts every secret, and nothing else.
	wordSecret = "hush"
	// modelColumn refers to a table of types. The tests' rows have the type's name in place of its id.
	modelColumn = "model_id"
)

type wordTable struct {
	name    string
	columns []wordColumn
	key     []string
	owners  []string
	// list is the column that orders the rows, if they have no key.
	list string
	// unique is an index that only some histories have, unless it is a list's.
	unique []string
	// lacksID is set where that index is the primary key. The tests then take every row's id to be 0.
	lacksID bool
	// startsStamped is set where on_create gives the stamp.
	startsStamped bool
	// rows is how many the source starts with, at most.
	rows int
}

type wordColumn struct {
	name, sql string
	// values are drawn from. In one, <table> stands for the id of a row, and <new> for a text that is used once.
	values []string
	// follows is the column whose value says which of valuesBy are drawn from, in place of values.
	follows  string
	valuesBy map[string][]string
	// hides is the value that takes a row out of the table's where.
	hides    string
	local    bool
	onCreate string
	// embeds has, by table, a pattern whose group is an id. Without it, only a whole value is one.
	embeds map[string]*regexp.Regexp
}

var (
	nameColumn     = wordColumn{name: "name", sql: "$TEXT NOT NULL", values: []string{"a", "b", "c", "d"}}
	textColumn     = wordColumn{name: "remark", sql: "$TEXT", values: []string{"x", "y", "7", wordNull}}
	uuidColumn     = wordColumn{name: "uuid", sql: "$TEXT", values: []string{"<new>", "<new>", "<new>", wordNull, ""}}
	rareUUIDColumn = wordColumn{name: "uuid", sql: "$TEXT", values: []string{wordNull, wordNull, wordNull, "<new>"}}
	passwordColumn = wordColumn{name: "password", sql: "$TEXT", values: []string{wordSecret + "<new>"}}
	tuningColumn   = wordColumn{name: "tuning", sql: "$TEXT", values: []string{"<new>"}, local: true}
	deletedColumn  = wordColumn{name: "deleted_at", sql: "$TEXT", values: []string{wordNull}, hides: "May"}
	kindColumn     = wordColumn{name: "kind", sql: "$TEXT", values: []string{"text", "DB_Password_1", wordNull}}
	contentColumn  = wordColumn{name: "content", sql: "$TEXT", follows: "kind", valuesBy: map[string][]string{
		"text": {"x", "y"}, wordNull: {"x", wordNull}, "DB_Password_1": {wordSecret + "<new>"},
	}}

	inBraces   = regexp.MustCompile(`\{(\d+)\}`)
	inBrackets = regexp.MustCompile(`\[(\d+)\]`)
)

// inJSON finds the ids under a name. The layouts put a space before the colon where that name is off the path.
func inJSON(name string) *regexp.Regexp { return regexp.MustCompile(`"` + name + `":\s*"?(\d+)`) }

func foreignKeyTo(table string) wordColumn {
	sql := "int NOT NULL REFERENCES " + table + " (id)"
	return wordColumn{name: table + "_id", sql: sql, values: []string{"<" + table + ">"}}
}

// polymorphicColumns returns a column that names a type, and one that has a row of that table or else a plain value.
func polymorphicColumns(typeColumn, column, sql string, types ...string) []wordColumn {
	valuesBy := map[string][]string{}
	for _, name := range types {
		valuesBy[name] = []string{"<" + strings.ToLower(name) + ">"}
	}
	valuesBy["URL"] = []string{"http://x/9", "9", wordNull}
	valuesBy["Year"] = []string{"9", "10", "1999"}
	typeSQL := "$TEXT NOT NULL"
	if typeColumn == modelColumn {
		typeSQL = "int NOT NULL"
	}
	return []wordColumn{
		{name: typeColumn, sql: typeSQL, values: types},
		{name: column, sql: sql, follows: typeColumn, valuesBy: valuesBy},
	}
}

// wordTables are in an order in which they can be filled.
var wordTables = []*wordTable{
	{name: "site", key: []string{"name"}, columns: []wordColumn{nameColumn}},
	{name: "folder", rows: 3, key: []string{"parent_id", "name"}, unique: []string{"parent_id", "name"},
		columns: []wordColumn{
			{name: "parent_id", sql: "int NOT NULL", values: []string{"0", "<folder>"}},
			nameColumn, uuidColumn, textColumn,
		}},
	{name: "host", rows: 3, key: []string{"site_id", "name"}, unique: []string{"site_id", "name"}, startsStamped: true,
		columns: []wordColumn{
			foreignKeyTo("site"), nameColumn, uuidColumn, deletedColumn, passwordColumn,
			{name: "tuning", sql: "$TEXT", values: []string{"<new>"}, local: true, onCreate: "idle"},
			{name: "folder_id", sql: "int NOT NULL", values: []string{"0", "<folder>"}},
			{name: "summary", sql: "$LONG NOT NULL", values: []string{"", "{<item>}", "é {<item>} of 9"},
				embeds: map[string]*regexp.Regexp{"item": inBraces}},
		}},
	{name: "item", rows: 4, key: []string{"host_id", "name"}, owners: []string{"host_id"},
		unique: []string{"host_id", "name"},
		columns: []wordColumn{
			foreignKeyTo("host"), nameColumn, uuidColumn,
			{name: "flags", sql: "int NOT NULL", values: []string{"0", "2"}, hides: "4"},
			{name: "formula", sql: "$LONG", embeds: map[string]*regexp.Regexp{"item": inBraces, "step": inBrackets},
				values: []string{wordNull, "9", "{<item>}{<item>}", " {x} 10*{<item>}\r\n{ 9} ", "[<step>]>{<item>}"}},
		}},
	{name: "macro", rows: 3, key: []string{"host_id", "item_id", "name"}, owners: []string{"item_id", "host_id"},
		columns: []wordColumn{
			{name: "host_id", sql: "int REFERENCES host (id)", values: []string{wordNull, "<host>", "<host>"}},
			{name: "item_id", sql: "int REFERENCES item (id)", values: []string{wordNull, "<item>"}},
			nameColumn, kindColumn, contentColumn,
		}},
	{name: "step", rows: 7, list: "id", owners: []string{"item_id"}, startsStamped: true,
		columns: []wordColumn{
			foreignKeyTo("item"), rareUUIDColumn, passwordColumn, tuningColumn,
			{name: "state", sql: "$TEXT", values: []string{wordNull, wordNull, "on"}, hides: "OFF now"},
			{name: "code", sql: "$TEXT NOT NULL", values: []string{"trim", "scale", "round", "sum", "go to [<step>]"},
				embeds: map[string]*regexp.Regexp{"step": inBrackets}},
		}},
	{name: "setting", rows: 2, key: []string{"step_id", "name"}, owners: []string{"step_id"},
		columns: []wordColumn{foreignKeyTo("step"), nameColumn, textColumn, passwordColumn}},
	{name: "clause", rows: 5, list: "pos", owners: []string{"step_id"},
		columns: []wordColumn{
			foreignKeyTo("step"), textColumn, passwordColumn, tuningColumn,
			{name: "pos", sql: "int NOT NULL", values: []string{"2", "2", "10"}},
		}},
	{name: "retry", rows: 3, list: "pos", owners: []string{"step_id"}, unique: []string{"step_id", "pos"},
		lacksID: true,
		columns: []wordColumn{
			foreignKeyTo("step"), textColumn, passwordColumn, tuningColumn,
			{name: "pos", sql: "int NOT NULL", values: []string{"1", "2", "3", "10"}},
		}},
	{name: "board", rows: 2, key: []string{"name"}, unique: []string{"name"},
		columns: []wordColumn{
			nameColumn, uuidColumn,
			{name: "layout", sql: "$LONG",
				embeds: map[string]*regexp.Regexp{
					"panel": inJSON("panel"), "host": inJSON("host"), "board": inJSON("next"),
				},
				values: []string{
					`{"next": null, "cells": [{"w": 1.50}], "host" : 9}`,
					`{"next":<board>}`,
					"{ \"cells\": [{\"panel\":\n\"<panel>\"}, {\"panel\":  <panel>, \"w\": 1e1}], \"a\": \"\\u00e9\" }",
					`{"z": {"next" : 10}, "cells": [{"host": "<host>", "panel": <panel>}], "next": "<board>"}`,
				}},
		}},
	{name: "panel", rows: 5, list: "pos", owners: []string{"board_id"}, unique: []string{"board_id", "pos"},
		startsStamped: true,
		columns: append(polymorphicColumns("target_type", "target", "$TEXT", "URL", "Host", "Item", "Panel"),
			foreignKeyTo("board"), rareUUIDColumn, deletedColumn, kindColumn, contentColumn, tuningColumn,
			wordColumn{name: "pos", sql: "int NOT NULL", values: []string{"0", "1", "2", "3", "10", "11"}},
		)},
	{name: "note", rows: 3, key: []string{"model_id", "about_id", "name"}, owners: []string{"about_id"},
		columns: append(polymorphicColumns("model_id", "about_id", "int NOT NULL", "Year", "Host", "Step", "Board"),
			nameColumn, textColumn,
		)},
	{name: "watch", rows: 2, key: []string{"about_type", "about_id"},
		columns: append(polymorphicColumns("about_type", "about_id", "int NOT NULL", "Year", "Item", "Board"),
			textColumn,
		)},
}

func (t *wordTable) column(name string) wordColumn {
	return t.columns[slices.IndexFunc(t.columns, func(c wordColumn) bool { return c.name == name })]
}

func (t *wordTable) columnNames() []string {
	names := []string{"id", "stamp"}
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	return names
}

// wordSchema is what differs from one history's tables to another's.
type wordSchema struct {
	// indexed gives keys a unique index, which a hidden row holds too. Without it, hidden twins can exist.
	indexed bool
	// countsSteps takes the ids of steps from a counter, and not from the database.
	countsSteps bool
	// cascades has the database delete a row with its owner, which must not happen when that is made again.
	cascades bool
	// tunesOnce gives the local column of steps a unique index, which a row that is made again must hand over.
	tunesOnce bool
}

func (s wordSchema) hasCounter(t *wordTable) bool {
	return t.name == "host" || t.name == "step" && s.countsSteps
}

func (s wordSchema) generatesIDs(t *wordTable) bool {
	return t.name != "folder" && !t.lacksID && !s.hasCounter(t)
}

func (s wordSchema) hasIndex(t *wordTable) bool {
	return t.unique != nil && (s.indexed || t.list != "")
}

func (s wordSchema) catalog() string {
	var stepIDs string
	if s.countsSteps {
		stepIDs = "new_id: {counter: ids.last_id, where: {name: step}}"
	}
	return strings.Replace(wordCatalog, "$STEP_IDS", stepIDs, 1)
}

// script makes the tables of one side, whose models get their ids in this order.
func (s wordSchema) script(models ...string) string {
	statements := []string{
		"CREATE TABLE model (id $ID, name $TEXT NOT NULL)",
		"INSERT INTO model (name) VALUES ('" + strings.Join(models, "'), ('") + "')",
		"CREATE TABLE ids (name $TEXT NOT NULL PRIMARY KEY, last_id int NOT NULL)",
		"INSERT INTO ids (name, last_id) VALUES ('host', 0), ('step', 0), ('other', 3)",
	}
	for _, t := range wordTables {
		parts := []string{"id int NOT NULL PRIMARY KEY", "stamp $TEXT"}
		if s.generatesIDs(t) {
			parts[0] = "id $ID"
		}
		for _, c := range t.columns {
			part := c.name + " " + c.sql
			if s.cascades && strings.Contains(part, "NOT NULL REFERENCES") {
				part += " ON DELETE CASCADE"
			}
			if s.tunesOnce && t.name == "step" && c.local {
				part += " UNIQUE"
			}
			parts = append(parts, part)
		}
		if t.lacksID {
			parts = append(parts[1:], "PRIMARY KEY ("+strings.Join(t.unique, ", ")+")")
		} else if s.hasIndex(t) {
			parts = append(parts, "UNIQUE ("+strings.Join(t.unique, ", ")+")")
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(parts, ", ")))
	}
	return strings.Join(statements, ";\n")
}
