package catalog

import (
	"cmp"
	"strings"

	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// problems collects what is wrong with a catalog file. It has a method for each message.
type problems struct{ *yamlfile.File }

func (p problems) noName(line int) {
	p.Problem(line, "The catalog has no name. Add a line such as `name: plant`.")
}

func (p problems) noTables(line int) {
	p.Problem(line, "The catalog has no tables. List them under `tables:`.")
}

func (p problems) unknownTable(name yamlfile.Word, s *schema.Schema) {
	var known []string
	for _, table := range s.Tables {
		if !table.Own() {
			known = append(known, table.Label())
		}
	}
	p.Problem(name.Line, "The application has no table %q. %s", name.Text, yamlfile.Suggest(name.Text, known))
}

func (p problems) unknownColumn(name yamlfile.Word, table *schema.Table) {
	suggestion := yamlfile.Suggest(name.Text, schema.Names(table.Columns))
	p.Problem(name.Line, "Table %s has no column %q. %s", table.Label(), name.Text, suggestion)
}

func (p problems) tableListedTwice(line int, earlier *tableBinding) {
	p.Problem(line, "Table %s is already listed on line %d. Keep one of the two.", earlier.Name, earlier.Line)
}

func (p problems) noKey(table *tableBinding) {
	p.Problem(table.Line,
		"Table %s has no key. Name the columns that tell its rows apart, as in `key: [name]`.",
		table.Name)
}

func (p problems) keyIgnoredOrComputed(table *tableBinding, column *schema.Column) {
	p.Problem(table.Line,
		"%s.%s is in the key, so it cannot be ignored or computed. Choose another key, or take it out of `ignore`.",
		table.Name, column.Name)
}

func (p problems) keySecretOrLocal(table *tableBinding, column *schema.Column) {
	p.Problem(table.Line,
		"%s.%s is in the key, so it cannot be secret or local. Take it out of one of them.",
		table.Name, column.Name)
}

func (p problems) typeNotCarried(table *tableBinding, column *schema.Column) {
	p.Problem(table.Line,
		"%s.%s is of type %s, which Transport cannot carry exactly. Put the column under `ignore`.",
		table.Name, column.Name, column.Declared)
}

func (p problems) referenceNamesNoColumn(spec referenceSpec, form formSpec) {
	p.Problem(form.to.Line,
		"A reference names a table and its column, as in `%s: %s.id`.",
		spec.column.Text, cmp.Or(form.to.Text, "table"))
}

func (p problems) referenceLeavesCatalog(table *tableBinding, fk *schema.ForeignKey) {
	p.Problem(table.Line,
		"%s.%s refers to table %s, which is not in the catalog. Add that table, or put the column under `ignore`.",
		table.Name, referenceName(fk), fk.To.Label())
}

func (p problems) secretIDOrReference(table *tableBinding, column *schema.Column) {
	p.Problem(table.Line,
		"%s.%s is an id or a reference, so it cannot be a secret. Take it out of `secret`.",
		table.Name, column.Name)
}

func (p problems) ownerNotReference(table *tableBinding, column *schema.Column) {
	p.Problem(table.spec.owners[0].Line,
		"The owner %s.%s is not a reference. Declare it, as in `references: {%s: table.id}`.",
		table.Name, column.Name, column.Name)
}

func (p problems) ownerLocal(table *tableBinding, column *schema.Column) {
	p.Problem(table.spec.owners[0].Line,
		"The owner %s.%s cannot be local. Take it out of `local`.",
		table.Name, column.Name)
}

func (p problems) ownerOfMapped(table *tableBinding) {
	p.Problem(table.spec.owners[0].Line,
		"Table %s is mapped, so it cannot have an owner. Remove one of the two words.",
		table.Name)
}

func (p problems) ownerLoop(table *tableBinding, path []string) {
	p.Problem(table.spec.owners[0].Line,
		"Ownership goes round in a loop: %s. Remove one `owner`.",
		strings.Join(path, " → "))
}

func (p problems) onCreateNotLocal(line int, column *schema.Column) {
	p.Problem(line, "on_create is for local and ignored columns. Add %s to `local` or to `ignore`.", column.Name)
}

func (p problems) onCreateReferenceNotNull(line int, column *schema.Column) {
	p.Problem(line, "%s is a reference, so on_create can only make it null.", column.Name)
}

func (p problems) onCreateDoesNotFit(line int, table *tableBinding, column *schema.Column, why error) {
	p.Problem(line, "The on_create value of %s.%s %v.", table.Name, column.Name, why)
}

func (p problems) noColumnForNewID(table *tableBinding) {
	p.Problem(table.spec.newID.Line,
		"Table %s has no id column that `new_id: %s` can fill. Remove the word, or choose the other kind.",
		table.Name, table.NewID)
}

func (p problems) unknownNewID(line int) {
	p.Problem(line, "new_id must be uuid or max_plus_one, or name a counter as in `{counter: ids.last_id}`.")
}

func (p problems) counterNamesNoColumn(line int) {
	p.Problem(line, "A counter names a table and its column, as in `new_id: {counter: ids.last_id}`.")
}

func (p problems) counterIsImported(name yamlfile.Word) {
	p.Problem(name.Line,
		"The counter %s is in a table of the catalog, so an import could set it back to the source's. "+
			"Give that table a `where` that leaves the counter's row out by a column which the counter's `where` "+
			"tests, as in `where: {name: {not: last_id}}`, or make the column `local`.",
		name.Text)
}

func (p problems) counterHoldsNoNumber(name yamlfile.Word, column *schema.Column) {
	p.Problem(name.Line,
		"The counter %s is of type %s, or computed, so no id can be written to it. "+
			"Name the column that has the last id.",
		name.Text, column.Declared)
}

func (p problems) secretNamesNoColumn(line int) {
	p.Problem(line, "A secret of some rows names its column, as in `{column: value, when: {kind: password}}`.")
}

func (p problems) keyAndList(table *tableBinding) {
	p.Problem(table.spec.list.Line,
		"Table %s has both `key` and `list`. Keep `key` if its rows have names, and `list` if they only have an order.",
		table.Name)
}

func (p problems) listHasNoOwner(table *tableBinding) {
	p.Problem(table.spec.list.Line,
		"Table %s is a list, so it needs an owner whose rows are ordered. Add `owner`, or use `key`.",
		table.Name)
}

func (p problems) cannotOrderList(table *tableBinding, column *schema.Column) {
	p.Problem(table.spec.list.Line,
		"%s.%s cannot order a list. Name an id that is a number, or a column that travels "+
			"and is neither secret, local nor a reference.",
		table.Name, column.Name)
}

func (p problems) listRowsCannotBeFound(table *tableBinding, order *schema.Column) {
	p.Problem(table.spec.list.Line,
		"Table %s is a list, and nothing tells two equal rows of it apart. "+
			"Give it a primary key, or a unique index on its owner and %s, or use `key`.",
		table.Name, order.Name)
}

func (p problems) cannotBeIdentity(table *tableBinding, column *schema.Column) {
	p.Problem(table.spec.identity.Line,
		"%s.%s cannot be an identity. Name a column that travels, and is neither secret, local nor a reference.",
		table.Name, column.Name)
}

func (p problems) cannotBeLabel(table *tableBinding, column *schema.Column) {
	p.Problem(table.spec.label.Line,
		"%s.%s cannot be a label. Name a column that travels, is not secret and has no ids within it.",
		table.Name, column.Name)
}

func (p problems) stepIsIncomplete(line int) {
	p.Problem(line, "A step of after_apply needs `tables`, and `sql` or `tell`.")
}

func (p problems) stepTableNotInCatalog(name yamlfile.Word) {
	p.Problem(name.Line,
		"Table %s is not in the catalog, so no import writes it. Take it out of the step's `tables`.",
		name.Text)
}
