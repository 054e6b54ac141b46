package survey

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/schema"
	"transport/internal/secret"
)

func (a *auditor) auditKey(table *catalog.Table, rows *sample) {
	for _, field := range table.Key {
		column := table.Stored[field]
		if table.Fields[field].To != nil || table.Declares(column) || !isSurrogate(table.Schema, column) {
			continue
		}
		// An id that is borrowed from another table has a finding of its own.
		if a.hiddenIDsIn(table.Schema, rows, column) == nil {
			a.add(SurrogateKey, table, column, adviseOnKey(table.Name, column, betterKey(table, rows, column)))
		}
	}
}

func (a *auditor) auditIdentity(table *catalog.Table) {
	field := table.IdentityField()
	if field < 0 || table.InKey(field) {
		return
	}
	if column := table.Stored[field]; isSurrogate(table.Schema, column) && !table.Declares(column) {
		a.add(SurrogateKey, table, column, adviseOnIdentity(table.Name, column))
	}
}

// auditPlaceAsKey passes rows that an import overwrites whole, since it does not matter which of those is which.
func (a *auditor) auditPlaceAsKey(table *catalog.Table) {
	isOwner := func(field int) bool { return slices.Contains(table.Owners, field) }
	own := slices.DeleteFunc(slices.Clone(table.Key), isOwner)
	if !table.IsOwned() || table.IsList() || len(own) != 1 || table.IdentityField() >= 0 {
		return
	}
	place := table.Stored[own[0]]
	keepsSomething := len(table.Inbound) > 0
	for field := range table.Fields {
		keepsSomething = keepsSomething || !secret.Compared(table.Table, field)
	}
	if keepsSomething && isCopied(table, place) && isOrder(place) && !table.Declares(place) {
		a.add(PlaceAsKey, table, place, adviseOnPlaceAsKey(table.Name, place))
	}
}

// isSurrogate reports whether a column is a number that each database gives its own rows.
func isSurrogate(table *schema.Table, column *schema.Column) bool {
	if !holdsWholeNumbers(column) {
		return false
	}
	_, hasID := idStem(column.Name)
	// SQLite offers to number any integer primary key, also one such as year.
	isNumberedByDatabase := column.Identity && !column.AcceptsAnyType
	return isNumberedByDatabase || (ownID(table) == column && (hasID || snakeCase(column.Name) == "pk"))
}

// betterKey returns what to write in place of a key with an id in it, as far as the sample can tell.
func betterKey(table *catalog.Table, rows *sample, id *schema.Column) string {
	var candidates, scopes [][]*schema.Column
	for _, unique := range table.Schema.Uniques {
		candidates = append(candidates, unique.Columns)
	}
	slices.SortStableFunc(candidates, func(a, b []*schema.Column) int { return keyRank(a) - keyRank(b) })
	for _, field := range slices.Concat(table.Owners, []int{-1}, table.RefFields) {
		if field < 0 {
			scopes = append(scopes, nil)
		} else {
			scopes = append(scopes, table.Link(field).Columns)
		}
	}
	for _, name := range nameColumns(table.Schema) {
		for _, scope := range scopes {
			candidates = append(candidates, append(slices.Clone(scope), name))
		}
	}
	mayBeInKey := func(column *schema.Column) bool {
		field := table.PlaceOf(column)
		travels := field >= 0 && field < len(table.Fields) && !table.Fields[field].Local
		return column != id && travels && !secret.InAnyRow(table.Table, field) && !looksSecret(table.Schema, column)
	}
	for _, key := range candidates {
		if every(key, mayBeInKey) && rows.repeats(key) == 0 {
			return "key: " + yamlList(key)
		}
	}
	if table.IsOwned() {
		return "list: " + yamlText(id.Name)
	}
	return "key: [COLUMN]"
}
