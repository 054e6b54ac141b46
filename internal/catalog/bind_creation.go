package catalog

import (
	"transport/internal/entity"
	"transport/internal/schema"
)

// addCreation works out how each column of a new row gets its value.
func (b *binder) addCreation(table *tableBinding) {
	table.OnCreate = map[int]entity.Value{}
	for _, spec := range table.spec.onCreate {
		b.addOnCreate(table, spec)
	}
	for _, column := range table.Schema.Columns {
		if travels := table.fieldOf(column) >= 0; travels {
			continue
		}
		if table.getsNewID(column) {
			table.NewIDColumns = append(table.NewIDColumns, table.store([]*schema.Column{column})...)
		} else if !column.Optional() {
			table.Unfilled = append(table.Unfilled, column)
		}
	}
	// Any other value of new_id was reported when it was read.
	makesIDs := table.NewID == NewUUID || table.NewID == NewMaxPlusOne
	if makesIDs && table.NewIDColumns == nil {
		b.report.noColumnForNewID(table)
	}
}

func (b *binder) addOnCreate(table *tableBinding, spec onCreateSpec) {
	column := b.findColumn(table.Schema, spec.column)
	if column == nil {
		return
	}
	line := spec.column.Line
	field := table.fieldOf(column)
	if field < 0 || !table.Fields[field].Local {
		b.report.onCreateNotLocal(line, column)
		return
	}
	if table.Fields[field].To != nil && !spec.value.IsNull() {
		b.report.onCreateReferenceNotNull(line, column)
		return
	}
	value, err := column.Fit(spec.value, "")
	if err != nil {
		b.report.onCreateDoesNotFit(line, table, column, err)
		return
	}
	table.OnCreate[field] = value
}

// getsNewID reports whether a column is an id of the kind that the table's new_id makes.
func (t *tableBinding) getsNewID(column *schema.Column) bool {
	if t.NewID == "" || column.Computed || !t.staysHome(column) {
		return false
	}
	holdsNumbers := column.Type == entity.TypeInteger || column.Type == entity.TypeDecimal
	makesNumbers := t.NewID == NewMaxPlusOne
	return column.Type == entity.TypeAny || holdsNumbers == makesNumbers
}
