package conformance

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"strconv"

	"pgregory.net/rapid"

	"transport/test/kit"
)

// dice draws evenly. Rapid's own numbers favour the small ones, which would make long histories dull.
type dice struct{ *rapid.T }

// below returns a number from 0 to n-1. It shrinks towards 0.
func (d dice) below(n int) int {
	width := bits.Len(uint(n)) + 2
	number := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), width, width).Draw(d.T, "bits") {
		number *= 2
		if bit {
			number++
		}
	}
	return number * n >> width
}

// chance is true so many times in a hundred. It shrinks towards false.
func (d dice) chance(percent int) bool { return d.below(20)*5 >= 100-percent }

func drawOne[T any](d dice, items ...T) T { return items[d.below(len(items))] }

// drawnSchema is the tables of an application, parents first.
type drawnSchema struct {
	tables []*drawnTable
	// defaultChild is set if a trigger gives each new device the channel [defaultChannel].
	defaultChild bool
	// guard is what only the target enforces, and what planning cannot know. It is nil if there is none.
	guard *drawnGuard
}

// drawnTable has an id, a name, and perhaps a parent. Its key is the parent's and the name.
type drawnTable struct {
	name   string
	parent *drawnTable
	owned  bool
	// cascades is set if the database deletes a row with its parent.
	cascades   bool
	keyIndexed bool
	// refersToKind is set if the table has the nullable reference kind_id, which is no part of its key.
	refersToKind bool
	columns      []drawnColumn
}

type drawnColumn struct {
	table, name      string
	number, nullable bool
	// unique lists the columns of a unique constraint that ends in this one, or is empty.
	unique string
}

// drawnGuard objects to some values in the first column of a table.
type drawnGuard struct {
	table *drawnTable
	// form is check, index or trigger.
	form string
	// sqlState is the code of the trigger's error on PostgreSQL.
	sqlState string
}

const (
	defaultChannel = "c1"
	// guardRefusal begins the message of a trigger that refuses a row.
	guardRefusal = "not this row"
	// valuesPerColumn is small, so that the two sides often want the same unique value.
	valuesPerColumn = 10
)

func (c drawnColumn) String() string { return c.table + "." + c.name }

// value returns one of a column's values. A text is like no other, so finding it in an output proves a leak.
func (c drawnColumn) value(n int) string {
	if c.number {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%dx%.4x", n, sha256.Sum256(fmt.Append(nil, c, n)))
}

// rowName returns a name that begins with the table's letter, so a key shows which table it is of.
func (t *drawnTable) rowName(n int) string { return t.name[:1] + strconv.Itoa(n+1) }

func (t *drawnTable) parentColumn() string {
	if t.parent == nil {
		return ""
	}
	return t.parent.name + "_id"
}

// tableOf returns the table of a row's path, or the table of a name. It is nil if the schema has none.
func (s *drawnSchema) tableOf(path string) *drawnTable {
	for _, table := range s.tables {
		if table.name[0] == lastName(path)[0] {
			return table
		}
	}
	return nil
}

// entityOf returns the path of the entity that a row is part of.
func (s *drawnSchema) entityOf(path string) string {
	for s.tableOf(path).owned {
		path = parentPath(path)
	}
	return path
}

// drawSchema draws devices that own channels and refer to kinds. A device may be at a mapped site,
// a channel may own alarms, and either owns the tags that a catalog may at first leave out.
func drawSchema(d dice, dialect string) *drawnSchema {
	hasTriggers := dialect != kit.SQLServer
	s := &drawnSchema{defaultChild: d.chance(40) && hasTriggers}
	add := func(name string, parent *drawnTable, owned bool) *drawnTable {
		table := &drawnTable{name: name, parent: parent, owned: owned, keyIndexed: d.chance(75)}
		table.cascades = owned && d.chance(50)
		for n := range 1 + d.below(3) {
			table.columns = append(table.columns, s.drawColumn(d, table, n))
		}
		s.tables = append(s.tables, table)
		return table
	}
	kind := add("kind", nil, false)
	var above *drawnTable
	switch drawOne(d, "", "site", "site", "kind") {
	case "site":
		above = add("site", nil, false)
	case "kind":
		above = kind
	}
	device := add("device", above, false)
	device.refersToKind = above != kind
	channel := add("channel", device, true)
	channel.refersToKind = d.chance(25)
	if d.chance(40) {
		add("alarm", channel, true)
	}
	add("tag", drawOne(d, device, device, channel), true)
	if d.chance(40) {
		s.guard = &drawnGuard{
			table:    drawOne(d, device, channel, kind),
			form:     drawOne(d, "check", "index", "trigger", "trigger"),
			sqlState: drawOne(d, "P0001", "23514", "42501", "53400", "55000", "XX000"),
		}
		if !hasTriggers && s.guard.form == "trigger" {
			s.guard.form = "check"
		}
	}
	return s
}

func (s *drawnSchema) drawColumn(d dice, table *drawnTable, n int) drawnColumn {
	c := drawnColumn{table: table.name, name: fmt.Sprint("v", n+1), nullable: !d.chance(40)}
	// The first column is text, so that each table has one which can become secret.
	c.number = n > 0 && d.chance(30)
	if d.chance(30) {
		c.unique = c.name
		if table.owned && d.chance(60) {
			c.unique = table.parentColumn() + ", " + c.name
		}
		// A trigger that gave its row a unique value could collide with any other, which no plan can foresee.
		c.nullable = c.nullable || s.defaultChild && table.name == "channel"
	}
	return c
}
