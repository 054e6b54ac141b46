package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
	"transport/internal/yamlfile"
)

// addConditions checks the where of a table, and the when of its secrets and of its forms.
func (b *binder) addConditions(table *tableBinding) {
	table.Where = b.bindCondition(table, table.spec.where, false)
	table.OwnWhere = table.Where
	table.storeWhere()
	for _, entry := range table.spec.secret {
		column := table.Schema.Column(entry.column.Text)
		when := b.bindCondition(table, entry.when, true)
		if column != nil && when != nil && table.fieldOf(column) >= 0 {
			secret.MarkWhen(table.Table.Table, table.fieldOf(column), when)
		}
	}
	for _, column := range table.Schema.Columns {
		forms := table.forms[column]
		if forms == nil {
			continue
		}
		for i, when := range forms.whenOfWhole {
			forms.Whole[i].When = b.bindFormCondition(table, when)
		}
		for i, when := range forms.whenOfEmbedded {
			forms.Embedded[i].When = b.bindFormCondition(table, when)
		}
		for i, when := range forms.whenOfExempt {
			forms.Exempt[i].When = b.bindFormCondition(table, when)
		}
	}
}

// bindFormCondition refuses a test of a secret, without which a bundle's row could not be judged.
func (b *binder) bindFormCondition(table *tableBinding, spec conditionSpec) entity.Condition {
	for _, test := range spec {
		if slices.Contains(table.secretColumns, table.Schema.Column(test.Column)) {
			b.report.formTestsSecret(test, table)
		}
	}
	return b.bindCondition(table, spec, true)
}

// bindCondition returns a condition that names each column as its field does. One that is to judge a
// bundle's rows can test only columns that travel.
func (b *binder) bindCondition(table *tableBinding, spec conditionSpec, judgesBundle bool) entity.Condition {
	var condition entity.Condition
	for _, test := range spec {
		column := b.findColumn(table.Schema, yamlfile.Word{Text: test.Column, Line: test.line})
		if column == nil {
			continue
		}
		test.Column = column.Name
		switch field := table.fieldOf(column); {
		case field < 0 && judgesBundle:
			b.report.testOfColumnAtHome(test, table)
		case field < 0 && slices.Contains(table.secretColumns, column):
			// What where tests is read with the ids, which history keeps.
			b.report.whereTestsIgnoredSecret(test, table)
		case field < 0 || table.Fields[field].To == nil && table.Fields[field].Forms == nil:
			b.checkValuesFit(test, column)
		case !table.CanBeTested(field):
			b.report.testOfConditionalReference(test, table)
		case table.Fields[field].To != nil:
			test.Column = table.Fields[field].Name
			b.checkKeyGlobs(test)
		}
		condition = append(condition, test.Test)
	}
	return condition
}

// checkValuesFit reports a value that no row can have, which would make its test mean nothing.
func (b *binder) checkValuesFit(test testSpec, column *schema.Column) {
	if column.Type == entity.TypeText {
		return
	}
	for _, value := range test.Values {
		isBoolean := strings.EqualFold(value.Text, "true") || strings.EqualFold(value.Text, "false")
		if value.Null || value.Text == "" || isBoolean || strings.Contains(value.Text, "*") {
			continue
		}
		// SQLite lets a column hold other values than its type's, but hardly a column of numbers or booleans.
		mayHoldIt := column.AcceptsAnyType && column.Type != entity.TypeInteger && column.Type != entity.TypeBoolean
		if _, err := column.Fit(value.Value(), ""); err != nil && !mayHoldIt {
			b.report.testValueDoesNotFit(test, value, err)
		}
	}
}

func (b *binder) checkKeyGlobs(test testSpec) {
	for _, value := range test.Values {
		if _, err := entity.ParseGlob(value.Text); err != nil {
			b.report.testKeyUnreadable(test, value, err)
		}
	}
}

// CanBeTested reports whether a condition can test a field. The key that a reference leads to must be known
// before any condition is judged, so it can depend neither on one nor on a place in a list.
func (t *Table) CanBeTested(field int) bool { return t.leadsToPlainKeys(field, map[*Table]bool{}) }

func (t *Table) leadsToPlainKeys(field int, seen map[*Table]bool) bool {
	f := &t.Fields[field]
	if f.To == nil {
		return true
	}
	if f.Forms.AreConditional() {
		return false
	}
	to := t.Link(field).Target
	if seen[to] {
		return true
	}
	seen[to] = true
	isConditional := func(field int) bool { return !to.leadsToPlainKeys(field, seen) }
	return !to.IsList() && !slices.ContainsFunc(slices.Concat(to.Key, to.Owners), isConditional)
}
