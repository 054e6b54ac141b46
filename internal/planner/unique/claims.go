// Package unique is the planner's stage that holds the writes against the target's unique indexes.
// It lists the values that rows claim, asks which of the target's rows hold them, and blocks a
// claim that the database would refuse.
//
// It blocks only where it is sure. A value that the database chooses, and an index on a column
// that does not travel, are left to the database.
package unique

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
	"transport/internal/schema"
	"transport/internal/secret"
)

// Claims are the values that a plan's rows take in unique indexes.
type Claims struct {
	*plan.Pairing
	decisions *decide.Result
	// indexes are those with a claim, in the order of their first.
	indexes []*index
}

// index is one unique index, by the fields that fill it.
type index struct {
	*schema.Unique
	table *catalog.Table
	parts []part
	// hasKey is set if the index has the whole natural key, which matching keeps unique already.
	hasKey bool

	// final are the rows that are created, or that get another value in the index.
	final []*entity.Row
	// passing are the values with a NULL that rows hold only while a cycle of writes is broken.
	passing []passingValue
}

type part struct {
	field int
	// column has the collation by which this index compares it.
	column *schema.Column
}

type passingValue struct {
	row  *entity.Row
	step *plan.Step
}

// List returns the claims of the rows to write, and those of the steps' placeholders.
func List(pairing *plan.Pairing, decisions *decide.Result, steps []plan.Step) *Claims {
	byTable := make([][]*index, len(pairing.Catalog.Tables))
	for i, table := range pairing.Catalog.Tables {
		byTable[i] = indexesOf(table)
	}
	for i := range steps {
		for _, x := range byTable[steps[i].Table.Index] {
			x.addPassing(&steps[i])
		}
	}
	c := &Claims{Pairing: pairing, decisions: decisions}
	for i := range byTable {
		byTable[i] = slices.DeleteFunc(byTable[i], func(x *index) bool { return x.hasKey && len(x.passing) == 0 })
	}
	for e, row := range decisions.RowsToWrite() {
		for _, x := range byTable[row.Table.Index] {
			if !e.Waiting && (pairing.IsNew(row) || slices.ContainsFunc(pairing.ChangedFields(row), x.has)) {
				x.final = append(x.final, row)
			}
		}
	}
	for _, x := range slices.Concat(byTable...) {
		if len(x.final)+len(x.passing) > 0 {
			c.indexes = append(c.indexes, x)
		}
	}
	return c
}

// indexesOf returns the unique indexes of a table in which the plan knows what each row will hold.
func indexesOf(table *catalog.Table) []*index {
	var indexes []*index
	for _, unique := range table.Schema.Uniques {
		if x := indexOf(table, unique); x != nil {
			indexes = append(indexes, x)
		}
	}
	return indexes
}

func indexOf(table *catalog.Table, unique *schema.Unique) *index {
	x := &index{Unique: unique, table: table}
	for i, column := range unique.Columns {
		field := table.PlaceOf(column)
		if field < 0 || field >= len(table.Fields) || table.Fields[field].Forms.HaveEmbedded() {
			return nil
		}
		// A trigger may put another value in a local or secret column, and the import accepts that.
		if table.Schema.HasTriggers && !secret.Compared(table.Table, field) {
			return nil
		}
		compared := *column
		compared.Collation = unique.Collations[i]
		if !x.has(field) {
			x.parts = append(x.parts, part{field: field, column: &compared})
		}
	}
	// Matching knows nothing of hidden rows, nor of the values in a list.
	x.hasKey = !table.MayHide() && !table.IsList() && !slices.ContainsFunc(table.KeyColumns, func(at int) bool {
		return !slices.Contains(unique.Columns, table.Stored[at])
	})
	return x
}

func (x *index) has(field int) bool {
	return slices.ContainsFunc(x.parts, func(p part) bool { return p.field == field })
}

// addPassing lists a step's rows if NULL is all that it puts in their place in the index, and NULL can clash there.
func (x *index) addPassing(step *plan.Step) {
	placeholders := slices.DeleteFunc(slices.Clone(step.Placeholders), func(field int) bool { return !x.has(field) })
	madeUp := func(field int) bool { return !x.table.PlaceholderIsNull(field) }
	if !x.NullsClashAtOnce() || len(placeholders) == 0 || slices.ContainsFunc(placeholders, madeUp) {
		return
	}
	for _, row := range step.Rows {
		x.passing = append(x.passing, passingValue{row: row, step: step})
	}
}

// Wanted returns a question for each index with a claim.
func (c *Claims) Wanted() []plan.HoldersWanted {
	wanted := make([]plan.HoldersWanted, len(c.indexes))
	for i, x := range c.indexes {
		parts := make([]plan.PartWanted, len(x.parts))
		for at, p := range x.parts {
			parts[at] = plan.PartWanted{Field: p.field, Column: p.column}
		}
		ask := func(cells []cell) {
			for at, cell := range cells {
				c.addWanted(&parts[at], x.table, cell)
			}
		}
		var cells []cell
		for _, row := range x.final {
			cells = c.finalCells(cells, x, row)
			ask(cells)
		}
		for _, passing := range x.passing {
			cells = c.passingCells(cells, x, passing)
			ask(cells)
		}
		wanted[i] = plan.HoldersWanted{Table: x.table, Parts: parts}
	}
	return wanted
}

func (c *Claims) addWanted(wanted *plan.PartWanted, table *catalog.Table, claimed cell) {
	value := claimed.value
	if to := c.Stored(claimed.to); to != nil {
		if c.IsIncoming(to) {
			// No row of the target can refer to one that is new.
			return
		}
		value = to.Values.At(table.LinkOf(entity.Edge{Field: wanted.Field, To: to}).Referred[0])
	}
	// Neighbouring rows often share a value, such as their owner.
	if last := len(wanted.Values) - 1; last < 0 || !wanted.Values[last].Equal(value) {
		wanted.Values = append(wanted.Values, value)
	}
}
