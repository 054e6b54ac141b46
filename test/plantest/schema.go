// Package plantest builds the planner's inputs from a few lines of text, so that its stages can be
// tested without a database.
package plantest

import (
	"strings"
	"testing"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Tables describes the tables that a case has unless it gives others: a name, then its columns.
//
// A column is text and NOT NULL. The suffix ":TYPE" gives it another type, ">TABLE" makes it refer
// to that table's first column, and "?" makes it nullable. The first column is the primary key,
// which the database numbers if it is called id. A word "a+b" or "a+" is a unique index,
// and the suffix "!" makes NULLs clash in it.
const Tables = `
	site       id name
	connection id site_id>site name endpoint password
	kind       id name parent_id>kind? note?
	device     id site_id>site name kind_id>kind? connection_id>connection? enabled:boolean? pin?
	point      id device_id>device name position:integer? device_id+position
	sensor     id device_id>device? serial
	alarm      id name point_id>point?
	unit       code
	gauge      id name unit_code>unit
	shift      id name next_id>shift
`

// Catalog is the catalog of [Tables].
const Catalog = `
name: test
tables:
  site:       {key: [name], mapped: true}
  connection: {key: [site_id, name], mapped: true, secret: [password]}
  kind:       {key: [name]}
  device:     {key: [site_id, name], local: [enabled], on_create: {enabled: false}, secret: [pin]}
  point:      {key: [device_id, name], owner: device_id}
  sensor:     {key: [serial], owner: device_id}
  alarm:      {key: [name]}
  unit:       {key: [code]}
  gauge:      {key: [name]}
  shift:      {key: [name]}
`

// bind returns a catalog that is bound to tables of its own.
func bind(t testing.TB, tables, catalogText string) *catalog.Catalog {
	t.Helper()
	s := &schema.Schema{}
	for line := range strings.Lines(strings.TrimSpace(tables)) {
		words := strings.Fields(line)
		table := &schema.Table{Name: words[0], InDefaultSchema: true}
		s.Tables = append(s.Tables, table)
		for _, word := range words[1:] {
			addToTable(s, table, word)
		}
		table.PrimaryKey = table.Columns[:1]
		table.Uniques = append(table.Uniques, schema.NewUnique(table.PrimaryKey))
	}
	file, err := catalog.Parse("catalog", []byte(catalogText))
	Check(t, err)
	bound, err := file.Bind(s)
	Check(t, err)
	return bound
}

// addToTable adds a column or a unique index. A word "a+b>TABLE.x+y" is a foreign key of several columns.
func addToTable(s *schema.Schema, table *schema.Table, word string) {
	word, nullable := strings.CutSuffix(word, "?")
	word, oneNull := strings.CutSuffix(word, "!")
	word, referred, isReference := strings.Cut(word, ">")
	if strings.Contains(word, "+") {
		columns := columnsOf(table, word)
		if !isReference {
			unique := schema.NewUnique(columns)
			unique.NullsClash = oneNull
			table.Uniques = append(table.Uniques, unique)
			return
		}
		toName, toColumns, _ := strings.Cut(referred, ".")
		to := s.Table(toName)
		fk := &schema.ForeignKey{From: table, Columns: columns, To: to, ToColumns: columnsOf(to, toColumns)}
		table.ForeignKeys = append(table.ForeignKeys, fk)
		return
	}
	name, typeName, typed := strings.Cut(word, ":")
	column := &schema.Column{Name: name, Type: entity.TypeText, Nullable: nullable}
	table.Columns = append(table.Columns, column)
	switch {
	case name == "id":
		column.Type = entity.TypeInteger
		column.Identity = true
	case typed:
		column.Type = entity.Type(typeName)
	case isReference:
		to := s.Table(referred)
		column.Type = to.Columns[0].Type
		fk := &schema.ForeignKey{From: table, Columns: []*schema.Column{column}, To: to, ToColumns: to.Columns[:1]}
		table.ForeignKeys = append(table.ForeignKeys, fk)
	}
	column.Declared = string(column.Type)
}

func columnsOf(table *schema.Table, names string) []*schema.Column {
	var columns []*schema.Column
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "+"), "+") {
		columns = append(columns, table.Column(name))
	}
	return columns
}
