package survey

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/schema"
)

// databaseMayFill reports whether the database may give a column a value in a new row that brings none.
func databaseMayFill(table *schema.Table, column *schema.Column) bool {
	return column.HasDefault || column.Identity || column.Computed || table.HasTriggers
}

// auditReferredColumns looks for a column by which rows refer to a table's, and which no new row would get.
func (a *auditor) auditReferredColumns(table *catalog.Table) {
	for at, column := range table.Stored {
		_, startsAnew := table.OnCreateIgnored[column]
		isFilled := at < len(table.Fields) || slices.Contains(table.NewIDColumns, at) || startsAnew
		if isFilled || table.Declares(column) || !column.Nullable || databaseMayFill(table.Schema, column) {
			continue
		}
		for _, fk := range table.Inbound {
			if a.travels(fk) && slices.Contains(fk.ToColumns, column) {
				a.add(ReferredColumn, table, column, adviseOnReferredColumn(table, column, fk.From))
				break
			}
		}
	}
}

// travels reports whether an import writes a reference.
func (a *auditor) travels(fk *schema.ForeignKey) bool {
	from := a.listed[fk.From]
	return from != nil && !slices.Contains(from.Ignored, fk.Columns[0])
}

// referredName returns a text beside the id by which others refer to a table's rows, or nil. It travels only as
// the identity or in the key.
func (d *drafter) referredName(table *tableDraft) *schema.Column {
	for _, column := range table.Columns {
		isHome := d.isReferredTo(table, column) && !slices.Contains(table.key, column) && table.linkOf(column) == nil
		isFilled := slices.Contains(table.PrimaryKey, column) || databaseMayFill(table.Table, column)
		isAlone := slices.ContainsFunc(table.Uniques, func(unique *schema.Unique) bool {
			return slices.Equal(unique.Columns, []*schema.Column{column})
		})
		if isHome && !isFilled && isAlone && holdsText(column) && !table.isSecret(column) {
			return column
		}
	}
	return nil
}
