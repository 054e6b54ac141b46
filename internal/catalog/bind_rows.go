package catalog

import (
	"slices"

	"transport/internal/schema"
)

// addListOrder finds the column that the word list names, and how a row of the list is found again.
func (b *binder) addListOrder(table *tableBinding) {
	if table.spec.list.Text == "" {
		return
	}
	column := b.findColumn(table.Schema, table.spec.list)
	if len(table.spec.owners) == 0 {
		b.report.listHasNoOwner(table)
	}
	if column == nil || !table.IsOwned() {
		return
	}
	table.ListOrder = column.Name
	table.OrderColumn = table.store([]*schema.Column{column})[0]
	if len(table.Schema.PrimaryKey) == 0 {
		table.Identity = b.identityWithoutPrimaryKey(table, column)
	}
	table.KeyColumns = table.Identity
	isID := table.HasRisingIDs() && table.Identity[0] == table.OrderColumn
	if !isID && !table.holdsPlainValues(column) {
		b.report.cannotOrderList(table, column)
	}
}

// identityWithoutPrimaryKey returns a list's id, or else its owner and order, if an index keeps those unique.
func (b *binder) identityWithoutPrimaryKey(table *tableBinding, order *schema.Column) []int {
	if order.Identity {
		return []int{table.OrderColumn}
	}
	identity := append(slices.Clone(table.KeyColumns), table.OrderColumn)
	keepsUnique := func(unique *schema.Unique) bool {
		positions, _ := table.Positions(unique.Columns)
		return !slices.ContainsFunc(positions, func(at int) bool { return !slices.Contains(identity, at) })
	}
	if !slices.ContainsFunc(table.Schema.Uniques, keepsUnique) {
		b.report.listRowsCannotBeFound(table, order)
	}
	return identity
}

// holdsPlainValues reports whether a column travels as it is, and is compared and shown in every row.
func (t *tableBinding) holdsPlainValues(column *schema.Column) bool {
	field := t.fieldOf(column)
	if field < 0 || slices.Contains(t.secretColumns, column) {
		return false
	}
	f := t.Fields[field]
	return f.To == nil && f.Forms == nil && !f.Local
}

func (b *binder) addIdentityAndLabel(table *tableBinding) {
	if column := table.identityColumn; column != nil {
		if table.holdsPlainValues(column) {
			table.SetIdentityField(table.fieldOf(column))
		} else {
			b.report.cannotBeIdentity(table, column)
		}
	}
	if table.spec.label.Text == "" {
		return
	}
	column := b.findColumn(table.Schema, table.spec.label)
	if column == nil {
		return
	}
	field := table.fieldOf(column)
	if field < 0 || slices.Contains(table.secretColumns, column) || table.Fields[field].Forms.HaveEmbedded() {
		b.report.cannotBeLabel(table, column)
		return
	}
	table.SetLabelField(field)
}
