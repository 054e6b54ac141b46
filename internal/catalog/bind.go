package catalog

import (
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// Bind checks the file against a database's tables and reports every problem.
func (f *File) Bind(s *schema.Schema) (*Catalog, error) {
	catalog, report, err := f.Review(s)
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	return catalog, nil
}

// Review binds as much as it can. It returns the problems apart, so that the caller can add its own.
func (f *File) Review(s *schema.Schema) (*Catalog, *yamlfile.File, error) {
	spec, report, err := f.read()
	if err != nil {
		return nil, nil, err
	}
	b := &binder{schema: s, report: report}
	b.bind(spec)
	catalog := &Catalog{Name: spec.name, secretColumns: SecretColumns{tables: spec.tables}}
	for _, table := range b.tables {
		catalog.Tables = append(catalog.Tables, table.Table)
	}
	catalog.AfterApply = b.bindAfterApply(spec.afterApply)
	return catalog, report.File, nil
}

// binder checks a file against a schema, and goes on after each problem.
type binder struct {
	schema *schema.Schema
	report problems
	tables []*tableBinding
}

// tableBinding is a [Table] that is being filled in, with what only the binder's passes need.
type tableBinding struct {
	*Table
	spec *tableSpec
	// These are the columns that the words key, secret and local name, without any unknown ones.
	keyColumns []*schema.Column
	// identityColumn is nil unless the word identity names one.
	identityColumn *schema.Column
	secretColumns  []*schema.Column
	localColumns   []*schema.Column
	// references holds the foreign keys that travel, whether the database or the catalog declares them.
	references []*schema.ForeignKey
	// forms holds the entries of references that say more than a foreign key could.
	forms map[*schema.Column]*boundForms
}

// bind runs the passes. Each needs the one before it to be done for every table.
// The words of a table are checked and stored by these:
//
//	mapped, ignore, not_secret   addTable
//	references                   findReferences
//	secret, local                addFields
//	owner                        addOwner, checkOwnerLoop
//	key, list                    addKey, addListOrder
//	where, when                  addConditions
//	identity, label              addIdentityAndLabel
//	on_create, new_id            addCreation
func (b *binder) bind(spec *catalogSpec) {
	for _, table := range spec.tables {
		b.addTable(table, spec.ignore)
	}
	passes := []func(*tableBinding){
		b.findReferences,
		b.addFields,
		b.placeLinks,
		b.addOwner,
		b.addKey,
		b.placeKey,
		b.addListOrder,
		b.checkOwnerLoop,
		b.addConditions,
		b.addIdentityAndLabel,
		b.addCreation,
	}
	for _, pass := range passes {
		for _, table := range b.tables {
			pass(table)
		}
	}
}

// addTable looks up a table, and the columns that its words list. It also stores mapped, ignore
// and not_secret, which need no pass of their own.
func (b *binder) addTable(spec *tableSpec, ignoreEverywhere []yamlfile.Word) {
	found := b.findTable(spec.name)
	if found == nil {
		return
	}
	if earlier := b.bindingOf(found); earlier != nil {
		b.report.tableListedTwice(spec.name.Line, earlier)
		return
	}
	shape := &entity.Table{
		Name:   found.Label(),
		Index:  len(b.tables),
		Mapped: spec.mapped,
	}
	table := &tableBinding{
		Table: &Table{Table: shape, Schema: found, Line: spec.name.Line, NewID: spec.newID.Text},
		spec:  spec,
	}
	table.Ignored = b.findColumns(found, spec.ignore)
	for _, name := range ignoreEverywhere {
		if column := found.Column(name.Text); column != nil {
			table.Ignored = append(table.Ignored, column)
		}
	}
	table.NotSecret = b.findColumns(found, spec.notSecret)
	switch isList := spec.list.Text != ""; {
	case isList && len(spec.key) > 0:
		b.report.keyAndList(table)
	case !isList && len(spec.key) == 0:
		b.report.noKey(table)
	}
	table.keyColumns = b.findColumns(found, spec.key)
	for _, entry := range spec.secret {
		if column := b.findColumn(found, entry.column); column != nil {
			table.secretColumns = append(table.secretColumns, column)
		}
	}
	if spec.identity.Text != "" {
		table.identityColumn = b.findColumn(found, spec.identity)
	}
	table.localColumns = b.findColumns(found, spec.local)
	b.tables = append(b.tables, table)
}

// bindingOf returns nil for a table that is not in the catalog.
func (b *binder) bindingOf(found *schema.Table) *tableBinding {
	for _, table := range b.tables {
		if table.Schema == found {
			return table
		}
	}
	return nil
}

// findTable returns one of the application's tables, or reports the name and returns nil.
func (b *binder) findTable(name yamlfile.Word) *schema.Table {
	table := b.schema.Table(name.Text)
	if table == nil || table.Own() {
		b.report.unknownTable(name, b.schema)
		return nil
	}
	return table
}

// findDottedColumn looks up a name that is written as TABLE.COLUMN, and has a dot. Where it is unknown,
// it reports that and returns nil for the column.
func (b *binder) findDottedColumn(name yamlfile.Word) (*schema.Table, *schema.Column) {
	dot := strings.LastIndex(name.Text, ".")
	table := b.findTable(yamlfile.Word{Text: name.Text[:dot], Line: name.Line})
	if table == nil {
		return nil, nil
	}
	return table, b.findColumn(table, yamlfile.Word{Text: name.Text[dot+1:], Line: name.Line})
}

// findColumn returns a column, or reports the name and returns nil.
func (b *binder) findColumn(table *schema.Table, name yamlfile.Word) *schema.Column {
	column := table.Column(name.Text)
	if column == nil {
		b.report.unknownColumn(name, table)
	}
	return column
}

// findColumns returns the columns that exist, and reports the other names.
func (b *binder) findColumns(table *schema.Table, names []yamlfile.Word) []*schema.Column {
	var columns []*schema.Column
	for _, name := range names {
		if column := b.findColumn(table, name); column != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

func (b *binder) bindAfterApply(specs []afterApplySpec) []AfterApply {
	var steps []AfterApply
	for _, spec := range specs {
		step := AfterApply{SQL: spec.sql, Tell: spec.tell, Line: spec.line}
		for _, name := range spec.tables {
			found := b.findTable(name)
			if table := b.bindingOf(found); table != nil {
				step.Tables = append(step.Tables, table.Table)
			} else if found != nil {
				b.report.stepTableNotInCatalog(name)
			}
		}
		steps = append(steps, step)
	}
	return steps
}
