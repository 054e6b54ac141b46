package survey

import (
	"regexp"

	"transport/internal/schema"
)

var (
	// definitionsName matches the name, without separators, of a table in which users define fields of their own.
	definitionsName = regexp.MustCompile(`(field|attribute|propert(y|ie))s?(def(inition)?s?)?$`)
	fieldName       = regexp.MustCompile(`^(name|key|slug|code)$`)
	// fieldTargetName matches the column in which such a field says which table its values are ids of.
	fieldTargetName = regexp.MustCompile(`(^|_)(related|target|ref|referenced|lookup|foreign)(_|$)`)
	defaultName     = regexp.MustCompile(`^default(_value)?$`)
)

// fieldDefinition is a row that defines a field whose values are ids.
type fieldDefinition struct {
	row        int
	nameColumn *schema.Column
	name       string
	to         *schema.Table
}

// fieldTarget returns the table to which a user-defined field of this name refers, or nil.
// Such a field's values are kept in JSON, under a name that need not tell.
func (o *observer) fieldTarget(name string) *schema.Table {
	if o.fields == nil {
		o.fields = map[string]*schema.Table{}
		for _, table := range o.tables {
			for _, field := range o.definitionsIn(table, func() *sample { return o.sampleOf(table) }) {
				o.fields[field.name] = field.to
			}
		}
	}
	return o.fields[name]
}

// definitionsIn calls read only for a table that has the shape of one of definitions.
func (o *observer) definitionsIn(table *schema.Table, read func() *sample) []fieldDefinition {
	nameColumn := firstNamed(table, fieldName, holdsText)
	target := firstNamed(table, fieldTargetName, func(column *schema.Column) bool {
		return holdsText(column) || firstWithColumn(table.ForeignKeys, column) != nil
	})
	if !definitionsName.MatchString(joined(table.Name)) || nameColumn == nil || target == nil {
		return nil
	}
	var keys map[string]string
	if fk := firstWithColumn(table.ForeignKeys, target); fk != nil {
		keys = o.spelledKeys(fk, o.keyOf(fk.To))
	}
	var definitions []fieldDefinition
	rows := read()
	for row := range rows.rows {
		typeName := rows.at(target, row).String()
		if keys != nil {
			typeName = keys[typeName]
		}
		name := rows.at(nameColumn, row).String()
		if to := o.tableOfType(typeName, table, nil); to != nil && memberName.MatchString(name) {
			definitions = append(definitions, fieldDefinition{row: row, nameColumn: nameColumn, name: name, to: to})
		}
	}
	return definitions
}

// defaultIDs sees the ids among the default values of user-defined fields.
func (o *observer) defaultIDs(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	if !nameIs(column, defaultName) {
		return nil
	}
	found := &hiddenIDs{kind: IDInJSON, column: column, evidence: "the default of a field that refers to a table"}
	for _, field := range o.definitionsIn(table, func() *sample { return rows }) {
		own := membersOf(rows.only(func(row int) bool { return row == field.row }), column)
		for _, path := range []string{"$", "$[*]"} {
			if m := own[path]; m != nil && m.others == 0 {
				when := &test{column: field.nameColumn, values: []string{yamlValue(field.name)}}
				found.forms = append(found.forms, form{to: field.to, path: path, when: when})
			}
		}
	}
	if found.forms == nil {
		return nil
	}
	return found
}
