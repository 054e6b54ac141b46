package catalog

import (
	"slices"
	"strings"

	"transport/internal/schema"
)

// findReferences gathers the references of a table that travel. It also fills in Inbound, for
// this table and for those that it refers to.
func (b *binder) findReferences(table *tableBinding) {
	outbound := slices.Clone(table.Schema.ForeignKeys)
	table.declared = map[*schema.Column]referenceSpec{}
	table.forms = map[*schema.Column]*boundForms{}
	for _, spec := range table.spec.references {
		column := b.findColumn(table.Schema, spec.column)
		if column != nil {
			table.declared[column] = spec
		}
		if !spec.isForeignKey() {
			b.addForms(table, column, spec)
		} else if fk := b.undeclaredReference(table, column, spec, spec.forms[0]); fk != nil {
			outbound = append(outbound, fk)
		}
	}
	for _, other := range b.schema.Tables {
		for _, fk := range other.ForeignKeys {
			if fk.To == table.Schema {
				table.addInbound(fk)
			}
		}
	}
	for _, fk := range outbound {
		to := b.bindingOf(fk.To)
		if to != nil {
			to.addInbound(fk)
		}
		if slices.ContainsFunc(fk.Columns, table.isIgnoredOrComputed) || containsReference(table.references, fk) {
			continue
		}
		if to == nil {
			b.report.referenceLeavesCatalog(table, fk)
			continue
		}
		table.references = append(table.references, fk)
	}
}

// undeclaredReference returns the foreign key that a form describes, or reports what is wrong with the
// form and returns nil. The column is nil if it is unknown.
func (b *binder) undeclaredReference(
	table *tableBinding, column *schema.Column, spec referenceSpec, form formSpec,
) *schema.ForeignKey {
	if !strings.Contains(form.to.Text, ".") {
		b.report.referenceNamesNoColumn(spec, form)
		return nil
	}
	to, toColumn := b.findDottedColumn(form.to)
	if column == nil || toColumn == nil {
		return nil
	}
	return &schema.ForeignKey{
		From:      table.Schema,
		Columns:   []*schema.Column{column},
		To:        to,
		ToColumns: []*schema.Column{toColumn},
		// The database does not know of this reference, so it never checks it.
		Deferrable: true,
	}
}

func (t *tableBinding) addInbound(fk *schema.ForeignKey) {
	if !containsReference(t.Inbound, fk) {
		t.Inbound = append(t.Inbound, fk)
	}
}

// containsReference reports whether one of references joins the same columns as fk.
func containsReference(references []*schema.ForeignKey, fk *schema.ForeignKey) bool {
	return slices.ContainsFunc(references, func(other *schema.ForeignKey) bool {
		return slices.Equal(fk.Columns, other.Columns) && slices.Equal(fk.ToColumns, other.ToColumns)
	})
}

// referenceName names the field that a reference becomes.
func referenceName(fk *schema.ForeignKey) string { return strings.Join(schema.Names(fk.Columns), "+") }
