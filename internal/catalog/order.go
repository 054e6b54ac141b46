package catalog

import "transport/internal/entity"

// IsOrderedByID reports whether a list has no order but that of its ids.
func (t *Table) IsOrderedByID() bool { return t.IsList() && t.OrderColumn >= len(t.Fields) }

// HasRisingIDs reports whether the table's id is one number that stays home, so that a newer row has a higher one.
func (t *Table) HasRisingIDs() bool {
	if len(t.Identity) != 1 || t.Identity[0] < len(t.Fields) {
		return false
	}
	idType := t.Stored[t.Identity[0]].Type
	return idType == entity.TypeInteger || idType == entity.TypeDecimal
}

// CompareOrder orders two rows of a list by its column. Only stored rows have one that is their id.
func (t *Table) CompareOrder(a, b *entity.Row) int {
	return t.Stored[t.OrderColumn].Type.Compare(a.Values.At(t.OrderColumn), b.Values.At(t.OrderColumn))
}

// Tie reports whether nothing but their ids orders two rows of a list.
func (t *Table) Tie(a, b *entity.Row) bool { return t.IsOrderedByID() || t.CompareOrder(a, b) == 0 }

// CompareIDs orders two stored rows of a table that [Table.HasRisingIDs].
func (t *Table) CompareIDs(a, b entity.Tuple) int {
	at := t.Identity[0]
	return t.Stored[at].Type.Compare(a.At(at), b.At(at))
}
