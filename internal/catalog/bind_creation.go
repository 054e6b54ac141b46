package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// addCreation works out how each column of a new row gets its value.
func (b *binder) addCreation(table *tableBinding) {
	table.OnCreate = map[int]entity.Value{}
	table.OnCreateIgnored = map[*schema.Column]entity.Value{}
	b.addCounter(table)
	for _, spec := range table.spec.onCreate {
		b.addOnCreate(table, spec)
	}
	for _, column := range table.Schema.Columns {
		if travels := table.fieldOf(column) >= 0; travels {
			continue
		}
		if table.getsNewID(column) {
			table.NewIDColumns = append(table.NewIDColumns, table.store([]*schema.Column{column})...)
		} else if _, isGiven := table.OnCreateIgnored[column]; !isGiven && !column.Optional() {
			table.Unfilled = append(table.Unfilled, column)
		}
	}
	if table.NewID != "" && table.NewIDColumns == nil {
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
	isIgnored := slices.Contains(table.Ignored, column) && !column.Computed
	if !isIgnored && (field < 0 || !table.Fields[field].Local) {
		b.report.onCreateNotLocal(line, column)
		return
	}
	if !isIgnored && table.Fields[field].To != nil && !spec.value.IsNull() {
		b.report.onCreateReferenceNotNull(line, column)
		return
	}
	value, err := column.Fit(spec.value, "")
	if err != nil {
		b.report.onCreateDoesNotFit(line, table, column, err)
		return
	}
	if isIgnored {
		table.OnCreateIgnored[column] = value
	} else {
		table.OnCreate[field] = value
	}
}

func (b *binder) addCounter(table *tableBinding) {
	spec := table.spec.counter
	if spec == nil {
		return
	}
	if !strings.Contains(spec.column.Text, ".") {
		b.report.counterNamesNoColumn(spec.column.Line)
		return
	}
	counters, column := b.findDottedColumn(spec.column)
	if column == nil {
		return
	}
	if _, err := column.Fit(entity.Int(2), entity.TypeInteger); err != nil || column.Computed {
		b.report.counterHoldsNoNumber(spec.column, column)
	}
	table.Counter = &Counter{Table: counters, Column: column, HoldsNext: spec.holdsNext, Line: spec.column.Line}
	for _, test := range spec.where {
		if tested := b.findColumn(counters, yamlfile.Word{Text: test.Column, Line: test.line}); tested != nil {
			b.checkValuesFit(test, tested)
			table.Counter.Where = append(table.Counter.Where, test.Test)
		}
	}
	if listed := b.bindingOf(counters); listed != nil && listed.mayOverwrite(table.Counter) {
		b.report.counterIsImported(spec.column)
	}
}

// mayOverwrite reports whether an import of this table could overwrite a counter that is kept in it.
func (t *tableBinding) mayOverwrite(counter *Counter) bool {
	field := t.fieldOf(counter.Column)
	if field < 0 || t.Fields[field].Local || t.Mapped {
		return false
	}
	// All that is known of the counter's row is what its own condition says.
	return entity.Fails != t.Where.Judge(func(name string) entity.Cell {
		column := t.Schema.Column(name)
		for _, test := range counter.Where {
			isOneValue := !test.Not && len(test.Values) == 1 && !strings.Contains(test.Values[0].Text, "*")
			if isOneValue && t.Schema.Column(test.Column) == column && !t.isInReference(column) {
				if value, err := column.Fit(test.Values[0].Value(), ""); err == nil {
					return entity.Cell{Value: value, Type: column.Type}
				}
			}
		}
		return entity.Cell{Value: entity.Absent()}
	})
}

// getsNewID reports whether a column is an id of the kind that the table's new_id makes.
func (t *tableBinding) getsNewID(column *schema.Column) bool {
	if t.NewID == "" || column.Computed || !t.staysHome(column) {
		return false
	}
	holdsNumbers := column.Type == entity.TypeInteger || column.Type == entity.TypeDecimal
	makesNumbers := t.NewID != NewUUID
	return column.Type == entity.TypeAny || holdsNumbers == makesNumbers
}
