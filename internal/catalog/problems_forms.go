package catalog

import (
	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// This file words what can be wrong with the forms of a reference, and with a condition.

func (p problems) wordIsEmpty(line int, word string) {
	p.Problem(line, "%s is empty. Fill it in, between single quotes, or remove it.", word)
}

func (p problems) pathAndPattern(line int) {
	p.Problem(line, "A form has both `path` and `pattern`. Keep one, or write two forms in a list.")
}

func (p problems) cannotFindIDs(form formSpec, word yamlfile.Word, why error) {
	if form.path.Text != "" {
		p.Problem(word.Line, "The path '%s' cannot be read: %v. Write a JSONPath, as in '$.panels[*].chart'.",
			word.Text, why)
		return
	}
	p.Problem(word.Line, `The pattern '%s' cannot be used: %v. Write it between single quotes, as in '\{(\d+)\}'.`,
		word.Text, why)
}

func (p problems) formIsNeverReached(form formSpec) {
	p.Problem(form.to.Line,
		"The form that leads to %s is never used, since one before it has no `when`. "+
			"Give that a `when`, or put it last.",
		form.to.Text)
}

func (p problems) formsNameTwoColumns(form formSpec, table *tableBinding, column *schema.Column, earlier *Link) {
	p.Problem(form.to.Line,
		"%s.%s leads to %s already by its column %s. All of its whole-column forms must name that one.",
		table.Name, column.Name, earlier.Target.Name, earlier.ToColumns[0].Name)
}

func (p problems) emptyDoesNotFit(form formSpec, column *schema.Column, why error) {
	p.Problem(form.to.Line, "The value of `empty` for %s %v. Give what the application writes for none.",
		column.Name, why)
}

func (p problems) formsOnIgnored(spec referenceSpec, table *tableBinding) {
	p.Problem(spec.column.Line,
		"%s.%s is ignored or computed, so its references do not travel. Take it out of `ignore` or of `references`.",
		table.Name, spec.column.Text)
}

func (p problems) formsOnForeignKey(spec referenceSpec, table *tableBinding) {
	p.Problem(spec.column.Line,
		"The database has a foreign key on %s.%s, which decides where it leads. Take it out of `references`.",
		table.Name, spec.column.Text)
}

func (p problems) embeddedInNoText(spec referenceSpec, table *tableBinding, column *schema.Column) {
	p.Problem(spec.column.Line,
		"%s.%s is of type %s, so it has no text to find ids in. Remove `path` or `pattern`.",
		table.Name, column.Name, column.Declared)
}

func (p problems) embeddedInKey(spec referenceSpec, table *tableBinding) {
	p.Problem(spec.column.Line,
		"%s.%s has ids within its text, so it cannot be in the key. Choose another key, or use `list`.",
		table.Name, spec.column.Text)
}

func (p problems) conditionIsEmpty(line int, word string) {
	p.Problem(line, "%s tests no column. Write it as in `%[1]s: {deleted_at: null}`, or remove it.", word)
}

func (p problems) testHasNoValues(column yamlfile.Word) {
	p.Problem(column.Line, "The test of %s has no values. Give a value, a list, null, or `{not: VALUE}`.", column.Text)
}

func (p problems) testValueDoesNotFit(test testSpec, value entity.Part, why error) {
	p.Problem(test.line,
		"No row can have %q in %s, since that %v. A condition takes a value, a list, null, or `{not: VALUE}`.",
		value.Text, test.Column, why)
}

func (p problems) testKeyUnreadable(test testSpec, value entity.Part, why error) {
	p.Problem(test.line, "%s is a reference, and “%s” cannot be read as a key: %v.", test.Column, value.Text, why)
}

func (p problems) testOfColumnAtHome(test testSpec, table *tableBinding) {
	advice := "add it to `key`, since an id or a part of the primary key stays home otherwise"
	if table.isIgnoredOrComputed(table.Schema.Column(test.Column)) {
		advice = "take it out of `ignore` unless it is computed"
	}
	p.Problem(test.line,
		"`when` cannot test %s.%s, which does not travel. Test another column, or %s.",
		table.Name, test.Column, advice)
}

func (p problems) whereTestsIgnoredSecret(test testSpec, table *tableBinding) {
	p.Problem(test.line,
		"`where` cannot test %s.%s, which is both secret and ignored. Test another column.",
		table.Name, test.Column)
}

func (p problems) formTestsSecret(test testSpec, table *tableBinding) {
	p.Problem(test.line,
		"A reference cannot depend on %s.%s, which is secret. Test another column.",
		table.Name, test.Column)
}

func (p problems) testOfConditionalReference(test testSpec, table *tableBinding) {
	p.Problem(test.line,
		"A condition cannot test %s.%s, since the key that it leads to depends on a `when` or on a place in a list. "+
			"Test another column.",
		table.Name, test.Column)
}
