package catalog

import (
	"maps"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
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
		canBeSecret := false
		if forms := table.forms[column]; forms != nil {
			table.addFormsField(column)
			canBeSecret = forms.Whole == nil || forms.AllowOrdinary()
		} else if !table.isInReference(column) && !table.staysHome(column) {
			table.Add(table.valueField(column))
			table.Stored = append(table.Stored, column)
			canBeSecret = true
		}
		if !canBeSecret && slices.Contains(table.secretColumns, column) {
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

func (t *tableBinding) valueField(column *schema.Column) entity.Field {
	inEveryRow := func(entry secretSpec) bool {
		// The names are compared first, since finding a column reads them all.
		name := entry.column.Text
		return entry.when == nil && strings.EqualFold(name, column.Name) && t.Schema.Column(name) == column
	}
	return entity.Field{
		Name:   column.Name,
		Type:   column.Type,
		Secret: slices.ContainsFunc(t.spec.secret, inEveryRow),
		Local:  slices.Contains(t.localColumns, column),
	}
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
	if slices.Contains(t.keyColumns, column) || column == t.identityColumn || t.ordersByValue(column) {
		return false
	}
	if column.Identity || slices.Contains(t.Schema.PrimaryKey, column) {
		return true
	}
	return slices.ContainsFunc(t.Inbound, func(fk *schema.ForeignKey) bool {
		return slices.Contains(fk.ToColumns, column)
	})
}

// ordersByValue reports whether a column orders a list and is not its id, although it may be in the primary key.
func (t *tableBinding) ordersByValue(column *schema.Column) bool {
	isID := column.Identity || slices.Equal(t.Schema.PrimaryKey, []*schema.Column{column})
	return !isID && t.spec.list.Text != "" && t.Schema.Column(t.spec.list.Text) == column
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
	if table.spec.list.Text != "" {
		table.Key = table.Owners
		return
	}
	table.KeyIsValid = table.hasWholeKey()
	for _, column := range table.keyColumns {
		field := table.fieldOf(column)
		switch {
		case table.isIgnoredOrComputed(column):
			b.report.keyIgnoredOrComputed(table, column)
		case slices.Contains(table.secretColumns, column) || table.Fields[field].Local:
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

// placeLinks adds to Stored the columns that link rows, and notes their positions.
func (b *binder) placeLinks(table *tableBinding) {
	var links []*Link
	for i := range table.Links {
		links = append(links, &table.Links[i])
	}
	for _, field := range slices.Sorted(maps.Keys(table.formLinks)) {
		links = append(links, table.formLinks[field].all()...)
	}
	for _, link := range links {
		link.Own = table.store(link.Columns)
		link.Referred = link.Target.store(link.ToColumns)
	}
}

// placeKey does the same for the columns that find a row again.
func (b *binder) placeKey(table *tableBinding) {
	for _, field := range table.Key {
		table.KeyColumns = withPositions(table.KeyColumns, table.ColumnsOf(field))
		if forms := table.Fields[field].Forms; forms != nil {
			// One id is another row's under each form, so what the forms test is a part of the stored key.
			for _, form := range forms.Whole {
				table.KeyColumns = withPositions(table.KeyColumns, table.storeTested(form.When))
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
