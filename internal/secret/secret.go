// Package secret is the one policy that says which values are secret.
//
// Whatever shows, stores or hashes a row asks this package. The linter keeps all other code from
// reading the mark on a field, except where a catalog or a bundle's header declares it.
package secret

import (
	"slices"

	"transport/internal/entity"
)

// Is reports whether a field of a row holds a secret: by the row's own values, or because a plan has veiled it.
func Is(row *entity.Row, field int) bool {
	f := &row.Table.Fields[field]
	if f.SecretWhen == nil {
		return f.Secret && !leadsToRow(row, field)
	}
	isVeiled := row.Veiled&veilOf(row.Table, field) != 0 && !leadsToRow(row, field)
	return isVeiled || ByOwnValues(row, field)
}

// ByOwnValues is [Is] without what a plan knows of the row's other versions. A value that was left out is
// secret, and so is one of which it cannot be told.
func ByOwnValues(row *entity.Row, field int) bool {
	f := &row.Table.Fields[field]
	if !f.Secret && f.SecretWhen == nil || leadsToRow(row, field) {
		return false
	}
	return f.Secret || row.Values.At(field).IsAbsent() || MayMeet(row.Table, field, row.Cell)
}

// MayMeet reports whether the row whose columns cellOf gives may meet a condition that makes a field secret.
func MayMeet(table *entity.Table, field int, cellOf func(column string) entity.Cell) bool {
	return slices.ContainsFunc(table.Fields[field].SecretWhen, func(when entity.Condition) bool {
		return when.Judge(cellOf) != entity.Fails
	})
}

// leadsToRow reports whether a field holds a reference, which is never a secret.
func leadsToRow(row *entity.Row, field int) bool {
	return row.Table.Fields[field].To != nil && row.Ref(field) != nil
}

// Veil makes a value secret in one row, in a column that is so in some rows.
func Veil(row *entity.Row, field int) { row.Veiled |= veilOf(row.Table, field) }

// veilOf returns a field's bit in a row's Veiled. Beyond sixteen such fields two share one, which only hides more.
func veilOf(table *entity.Table, field int) uint16 {
	earlier := 0
	for i := range field {
		if table.Fields[i].SecretWhen != nil {
			earlier++
		}
	}
	return 1 << (earlier % 16)
}

// InSomeRows reports whether it depends on the row whether a field of a table is secret.
func InSomeRows(table *entity.Table, field int) bool {
	return !InColumn(table, field) && table.Fields[field].SecretWhen != nil
}

// InAnyRow reports whether a field of a table is secret in all rows or in some.
func InAnyRow(table *entity.Table, field int) bool {
	return InColumn(table, field) || InSomeRows(table, field)
}

// InColumn reports whether a field is secret in every row of a table.
func InColumn(table *entity.Table, field int) bool { return table.Fields[field].Secret }

// Compared reports whether a field counts in every row where two versions of an entity are compared: in
// fingerprints and in drift. A local value belongs to its environment, and
// comparing a secret would let a stored hash or a plan give it away.
func Compared(table *entity.Table, field int) bool {
	return !table.Fields[field].Local && !InAnyRow(table, field)
}

// ComparedIn is [Compared] for one row, which it judges by its own values.
func ComparedIn(row *entity.Row, field int) bool {
	return !row.Table.Fields[field].Local && !ByOwnValues(row, field)
}

// Mark makes a field secret that its own catalog or bundle did not call so. Marks are only ever
// added, so a column is secret if either side says that it is.
func Mark(table *entity.Table, field int) {
	table.Fields[field].Secret = true
	dropLabel(table, field)
}

// MarkWhen is [Mark] for the rows that meet a condition.
func MarkWhen(table *entity.Table, field int, when entity.Condition) {
	f := &table.Fields[field]
	isSame := func(other entity.Condition) bool { return other.String() == when.String() }
	if !slices.ContainsFunc(f.SecretWhen, isSame) {
		f.SecretWhen = append(f.SecretWhen, when)
	}
	dropLabel(table, field)
}

// dropLabel keeps a secret from being shown beside its row's key.
func dropLabel(table *entity.Table, field int) {
	if table.LabelField() == field {
		table.SetLabelField(-1)
	}
}

// CanBe reports whether a field can be secret at all. A part of the key cannot, nor one that only holds references.
func CanBe(table *entity.Table, field int) bool {
	f := &table.Fields[field]
	return !table.InKey(field) && (f.To == nil || f.Forms.AllowOrdinary())
}

// Copy marks the fields of a table that are secret in another description of it.
func Copy(table, from *entity.Table) {
	for field, f := range table.Fields {
		at := from.Field(f.Name)
		if at < 0 || !CanBe(table, field) {
			continue
		}
		if InColumn(from, at) {
			Mark(table, field)
		}
		for _, when := range from.Fields[at].SecretWhen {
			MarkWhen(table, field, when)
		}
	}
}
