package catalog

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
)

// addFields makes a field of each reference and of each other column that travels, in the order
// of the table's columns.
func (b *binder) addFields(table *tableBinding) {
	for _, column := range table.Schema.Columns {
		for _, fk := range table.references {
			// A reference of several columns becomes one field, in the place of its last column.
			if fk.Columns[len(fk.Columns)-1] == column {
				table.addReferenceField(column, Link{ForeignKey: fk, Target: b.bindingOf(fk.To).Table})
			}
		}
		if table.isIgnoredOrComputed(column) {
			continue
		}
		if column.Uncarried {
			b.report.typeNotCarried(table, column)
		}
		if !table.isInReference(column) && !table.staysHome(column) {
			table.addValueField(column)
		} else if slices.Contains(table.secretColumns, column) {
			b.report.secretIDOrReference(table, column)
		}
	}
}

func (t *tableBinding) addReferenceField(column *schema.Column, link Link) {
	t.Add(entity.Field{
		Name:  referenceName(link.ForeignKey),
		To:    link.Target.Table,
		Local: slices.Contains(t.localColumns, column),
	})
	t.Stored = append(t.Stored, column)
	t.Links = append(t.Links, link)
}

func (t *tableBinding) addValueField(column *schema.Column) {
	t.Add(entity.Field{
		Name:   column.Name,
		Type:   column.Type,
		Secret: slices.Contains(t.secretColumns, column),
		Local:  slices.Contains(t.localColumns, column),
	})
	t.Stored = append(t.Stored, column)
}

func (t *tableBinding) isIgnoredOrComputed(column *schema.Column) bool {
	return column.Computed || slices.Contains(t.Ignored, column)
}

func (t *tableBinding) isInReference(column *schema.Column) bool {
	return slices.ContainsFunc(t.references, func(fk *schema.ForeignKey) bool {
		return slices.Contains(fk.Columns, column)
	})
}

// staysHome reports whether a column is a surrogate: it identifies the row in one
// database, and means nothing in another.
func (t *tableBinding) staysHome(column *schema.Column) bool {
	if slices.Contains(t.keyColumns, column) {
		return false
	}
	if column.Identity || slices.Contains(t.Schema.PrimaryKey, column) {
		return true
	}
	return slices.ContainsFunc(t.Inbound, func(fk *schema.ForeignKey) bool {
		return slices.Contains(fk.ToColumns, column)
	})
}

// fieldOf returns the field that a column stands for, or -1 for a column that does not travel.
func (t *tableBinding) fieldOf(column *schema.Column) int {
	if at := t.PlaceOf(column); at < len(t.Fields) {
		return at
	}
	return -1
}

// addKey turns the key's columns into fields. Several columns of one reference give one field.
func (b *binder) addKey(table *tableBinding) {
	table.KeyIsValid = table.hasWholeKey()
	for _, column := range table.keyColumns {
		field := table.fieldOf(column)
		switch {
		case table.isIgnoredOrComputed(column):
			b.report.keyIgnoredOrComputed(table, column)
		case secret.InColumn(table.Table.Table, field) || table.Fields[field].Local:
			b.report.keySecretOrLocal(table, column)
		case !table.InKey(field):
			table.Key = append(table.Key, field)
		}
	}
}

// hasWholeKey reports whether every column of the key exists, travels and may be shown.
func (t *tableBinding) hasWholeKey() bool {
	if len(t.keyColumns) == 0 || len(t.keyColumns) != len(t.spec.key) {
		return false
	}
	return !slices.ContainsFunc(t.keyColumns, func(column *schema.Column) bool {
		return t.isIgnoredOrComputed(column) || slices.Contains(t.secretColumns, column)
	})
}

// placeColumns adds to Stored the columns that link rows and find them again, and notes their positions.
func (b *binder) placeColumns(table *tableBinding) {
	for i := range table.Links {
		link := &table.Links[i]
		link.Own = table.store(link.Columns)
		link.Referred = link.Target.store(link.ToColumns)
	}
	for _, field := range table.Key {
		for _, at := range table.ColumnsOf(field) {
			if !slices.Contains(table.KeyColumns, at) {
				table.KeyColumns = append(table.KeyColumns, at)
			}
		}
	}
	for _, fk := range table.Inbound {
		table.store(fk.ToColumns)
	}
	table.Identity = table.store(table.Schema.PrimaryKey)
	if len(table.Identity) == 0 {
		table.Identity = table.KeyColumns
	}
}
