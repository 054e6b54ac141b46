package survey

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"transport/internal/schema"
)

// These patterns match names without separators.
var (
	allocatorName = regexp.MustCompile(`(^ids|sequences?|seqs?|counters?|allocators?|generators?|idgen|hilo|nextids?)$`)
	// nextName matches a column that can only be an allocator's, and counterValueName one that may be.
	nextName         = regexp.MustCompile(`^(next|last|max|current|cur)(id|val|value|hi|key)$`)
	counterValueName = regexp.MustCompile(`^(value|val|seq|counter|next|last|current|(seq|gen)(count|value|val|id))$`)
	// tableColumnName matches the column that says whose ids a row counts.
	tableColumnName = regexp.MustCompile(`^(table|tbl|entity|sequence|seq|gen|counter|object|class)?(name|key|type)?$`)
)

// allocator is a table in which an application keeps the last id that it gave out.
type allocator struct {
	table   *schema.Table
	counter *schema.Column
	// tableColumn says whose ids a row counts. It is nil where one row counts for all tables.
	tableColumn *schema.Column
}

// asAllocator returns nil for a table that has not the shape of one.
func asAllocator(table *schema.Table) *allocator {
	const mostColumns = 5
	if len(table.Columns) > mostColumns || len(table.ForeignKeys) > 0 {
		return nil
	}
	found := &allocator{table: table}
	isNamed := allocatorName.MatchString(joined(table.Name))
	for _, column := range table.Columns {
		name := joined(column.Name)
		counts := nextName.MatchString(name) || (isNamed && counterValueName.MatchString(name))
		switch {
		case counts && holdsWholeNumbers(column) && found.counter == nil && !strings.Contains(column.Name, "."):
			found.counter = column
		case holdsText(column) && tableColumnName.MatchString(name) && found.tableColumn == nil:
			found.tableColumn = column
		}
	}
	switch {
	case found.counter == nil:
		return nil
	case found.tableColumn == nil && (!isNamed || len(table.Columns) > 2):
		return nil
	case !isNamed && !found.saysTable() && len(table.Columns) > 2:
		return nil
	}
	return found
}

func isCounter(table *schema.Table, column *schema.Column) bool {
	found := asAllocator(table)
	return found != nil && found.counter == column
}

// saysTable reports whether the name of tableColumn says that the rows are for tables.
func (a *allocator) saysTable() bool {
	name := joined(a.tableColumn.Name)
	return strings.HasPrefix(name, "table") || strings.HasPrefix(name, "tbl")
}

// counter is where the last id of one table is kept.
type counter struct {
	*allocator
	// where picks the table's row. It is empty where the allocator has but one.
	where []test
	// holdsNext is set if the row has the id that is to be given out next.
	holdsNext bool
}

// sense says which id the counter is taken to hold, which the user must confirm.
func (c counter) sense() string {
	if c.holdsNext {
		return "next"
	}
	return "last"
}

func (c counter) yaml() string {
	text := "{counter: " + yamlText(c.table.Label()+"."+c.counter.Name)
	if len(c.where) > 0 {
		text += ", where: " + yamlCondition(c.where...)
	}
	if c.holdsNext {
		text += ", holds: next"
	}
	return text + "}"
}

// counterOf returns nil if no allocator seems to number a table's rows.
func (o *observer) counterOf(table *schema.Table) *counter {
	id := ownID(table)
	if !isNumbered(table) || id.Computed {
		return nil
	}
	// Where the database offers to number the rows, only a row of the allocator shows that it does not.
	mayBeUnlisted := !id.Identity && !id.HasDefault
	for _, a := range o.allocators {
		if a.table == table {
			continue
		}
		rows := o.sampleOf(a.table)
		if a.tableColumn == nil {
			stem := sequenceStem(a.table.Name)
			isForAll := len(o.names.exactly(stem, table)) == 0 || stem == snakeCase(a.table.Name)
			if rows.rows < 2 && (o.namesOnly(stem, table) || (isForAll && mayBeUnlisted)) {
				return o.counterIn(a, nil, table)
			}
			continue
		}
		if where, isListed := o.rowFor(a, rows, table); isListed {
			return o.counterIn(a, where, table)
		}
		// Applications add a table's row when they first need it. Rows that name no table count something else.
		namesTable := func(name string) bool { return len(o.names.exactly(sequenceStem(name), table)) > 0 }
		names := rows.texts(a.tableColumn)
		isForTables := slices.ContainsFunc(names, namesTable) ||
			(len(names) == 0 && (a.saysTable() || o.canRead(a.table)))
		// SQLite offers to number any integer key, so there the offer says little.
		if isForTables && (mayBeUnlisted || (id.AcceptsAnyType && a.saysTable())) {
			own := test{column: a.tableColumn, values: []string{yamlValue(table.Name)}}
			return o.counterIn(a, []test{own}, table)
		}
	}
	return nil
}

// counterIn returns the counter in the row that a condition picks.
func (o *observer) counterIn(a *allocator, where []test, table *schema.Table) *counter {
	return &counter{allocator: a, where: where, holdsNext: o.holdsNext(a, table)}
}

// holdsNext reports whether an allocator has the ids that are to be given out next. One program keeps all of its
// rows, so a table whose last rows were deleted goes by the others.
func (o *observer) holdsNext(a *allocator, asking *schema.Table) bool {
	if !strings.HasPrefix(joined(a.counter.Name), "next") {
		return false
	}
	isOneAbove := false
	rows := o.sampleOf(a.table)
	for row := range rows.rows {
		table := o.numberedBy(a, rows, row, asking)
		if table == nil || !isNumbered(table) || !o.canRead(table) || !o.idsOf(table).whole {
			continue
		}
		switch rows.at(a.counter, row).String() {
		case strconv.FormatInt(o.idsOf(table).highest, 10):
			return false
		case strconv.FormatInt(o.idsOf(table).highest+1, 10):
			isOneAbove = true
		}
	}
	return isOneAbove
}

// numberedBy returns the table whose ids a row of an allocator counts, or nil.
func (o *observer) numberedBy(a *allocator, rows *sample, row int, asking *schema.Table) *schema.Table {
	if a.tableColumn == nil {
		return asking
	}
	name := rows.at(a.tableColumn, row).String()
	for _, word := range []string{name, sequenceStem(name)} {
		if named := o.names.exactly(word, asking); named != nil {
			return named[0].Table
		}
	}
	return nil
}

var sequenceEnding = regexp.MustCompile(`^(seq|sq|gen)_|(_id)?(_(seq|sequence|gen|counter))?$`)

// sequenceStem returns the table's name in that of a sequence, as site in site_id_seq.
func sequenceStem(name string) string { return sequenceEnding.ReplaceAllString(snakeCase(name), "") }

// namesOnly reports whether a word is likelier to name this table than any other.
func (o *observer) namesOnly(word string, table *schema.Table) bool {
	if joined(word) == joined(table.Name) {
		return true
	}
	named := o.names.exactly(word, table)
	return len(named) > 0 && named[0].Table == table
}

// rowFor returns the condition that picks a table's row in an allocator, and whether there is such a row.
func (o *observer) rowFor(a *allocator, rows *sample, table *schema.Table) (where []test, isListed bool) {
	var own []int
	for row := range rows.rows {
		name := rows.at(a.tableColumn, row).String()
		if strings.EqualFold(name, table.Name) || o.namesOnly(sequenceStem(name), table) {
			own = append(own, row)
		}
	}
	testOf := func(column *schema.Column, row int) test {
		return test{column: column, values: []string{yamlValue(rows.at(column, row).String())}}
	}
	if len(own) == 1 {
		return []test{testOf(a.tableColumn, own[0])}, true
	}
	// An allocator that counts several columns of a table says which in a column of its own.
	for _, row := range own {
		for _, column := range a.table.Columns {
			if column != a.tableColumn && strings.EqualFold(rows.at(column, row).String(), ownID(table).Name) {
				return []test{testOf(a.tableColumn, row), testOf(column, row)}, true
			}
		}
	}
	return nil, false
}
