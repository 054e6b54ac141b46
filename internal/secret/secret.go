// Package secret is the one policy that says which values are secret.
//
// Whatever shows, stores or hashes a row asks this package. The linter keeps all other code from
// reading the mark on a field, except where a catalog or a bundle's header declares it.
package secret

import "transport/internal/entity"

// Is reports whether a field of a row holds a secret.
func Is(row *entity.Row, field int) bool { return InColumn(row.Table, field) }

// InColumn reports whether a field of a table is secret. It is for code that has no row to ask about.
func InColumn(table *entity.Table, field int) bool { return table.Fields[field].Secret }

// Compared reports whether a field counts where two versions of an entity are compared: in
// fingerprints and in drift. A local value belongs to its environment, and
// comparing a secret would let a stored hash or a plan give it away.
func Compared(table *entity.Table, field int) bool {
	return !table.Fields[field].Local && !InColumn(table, field)
}

// Mark makes a field secret that its own catalog or bundle did not call so. Marks are only ever
// added, so a column is secret if either side says that it is.
func Mark(table *entity.Table, field int) { table.Fields[field].Secret = true }

// Copy marks the fields of a table that are secret in another description of it. A key and a
// reference cannot be secret, so they are passed over.
func Copy(table, from *entity.Table) {
	for field, f := range table.Fields {
		at := from.Field(f.Name)
		if at >= 0 && InColumn(from, at) && f.To == nil && !table.InKey(field) {
			Mark(table, field)
		}
	}
}
