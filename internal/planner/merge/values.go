package merge

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
)

// identifier spells the row that a reference of one version leads to.
type identifier func(v version, to *entity.Row) []byte

// spell returns bytes that are the same for two versions of a field exactly if they mean the same.
// known is clear if the version has nothing to compare there.
func spell(v version, row *entity.Row, f *entity.Field, identify identifier) (spelt string, known bool) {
	at := row.Table.Field(f.Name)
	if at < 0 || row.Values.At(at).IsAbsent() || !plan.HoldAlike(&row.Table.Fields[at], f) {
		return "", false
	}
	if !secret.ComparedIn(row, at) {
		return "", false
	}
	if edge, isReference := row.Edge(at); isReference {
		return "to " + string(identify(v, edge.To)), true
	}
	value := row.Comparable(at, func(to *entity.Row) []byte { return identify(v, to) })
	return "is " + string(f.Type.Canonical(value)), true
}

// compare says whether two versions of a row have one value in a field, if both have any.
func (m *entityMerge) compare(n *node, field int, one, other version) (same, known bool) {
	if n.rows[one] == nil || n.rows[other] == nil {
		return false, false
	}
	f := &n.row().Table.Fields[field]
	oneValue, oneIsKnown := spell(one, n.rows[one], f, m.identify)
	otherValue, otherIsKnown := spell(other, n.rows[other], f, m.identify)
	known = oneIsKnown && otherIsKnown
	return known && oneValue == otherValue, known
}

// differingFields returns those in which the two sides of a row differ, and between which a merge must choose.
// A secret is none of them, since only consent replaces one.
func (m *entityMerge) differingFields(n *node) []int {
	row := n.rows[bundle]
	var fields []int
	for field := range row.Table.Fields {
		if same, known := m.compare(n, field, here, bundle); known && !same && !m.isRenamedByUser(n, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// isRenamedByUser reports whether a field is in the key of a row that the user has mapped, which is their
// decision about its name.
func (m *entityMerge) isRenamedByUser(n *node, field int) bool {
	stored := n.rows[here]
	return stored.Table.InKey(field) && m.matches.Renamed[stored] && !m.matches.Identified[stored]
}

// isOrderColumn reports whether a field only says where a row stands in its list.
func isOrderColumn(table *entity.Table, field int) bool {
	return strings.EqualFold(table.Fields[field].Name, table.ListOrder)
}

// hasChanged reports whether one side has changed a row since the base, or anything that the row owns.
// Another number in a list is no change of the row's own.
func (m *entityMerge) hasChanged(n *node, side version) bool {
	row := n.rows[side]
	for field := range row.Table.Fields {
		same, known := m.compare(n, field, base, side)
		if !isOrderColumn(row.Table, field) && (known && !same || !known && m.isNewValue(row, field)) {
			return true
		}
	}
	for _, g := range n.groups {
		was, is := g.inOrder[base], g.inOrder[side]
		if len(was) != len(is) || g.table.IsList() && !slices.Equal(was, is) {
			return true
		}
		for _, owned := range g.inOrder[side] {
			if owned.rows[base] == nil || m.hasChanged(owned, side) {
				return true
			}
		}
	}
	return false
}

// hasMoved reports whether a side has moved a row of a list. One that has kept its number was only passed by another.
func (m *entityMerge) hasMoved(n *node, side version) bool {
	table := n.row().Table
	if field := table.Field(table.ListOrder); n.isOutOfOrder[side] && field >= 0 {
		hasKeptItsNumber, _ := m.compare(n, field, base, side)
		return !hasKeptItsNumber
	}
	return n.isOutOfOrder[side]
}

// isNewValue reports whether a value that the base lacks could be a change: it travels now, and is not NULL.
func (m *entityMerge) isNewValue(row *entity.Row, field int) bool {
	value := row.Values.At(field)
	edge, _ := row.Edge(field)
	hasValue := !value.IsAbsent() && (!value.IsNull() || edge.To != nil)
	return hasValue && m.travels(row.Table, &row.Table.Fields[field]) && secret.ComparedIn(row, field)
}

// travels reports whether the source has a column, as far as the entity's rows tell.
func (m *entityMerge) travels(table *entity.Table, f *entity.Field) bool {
	from := m.sourceTables[table]
	return from == nil || from.Field(f.Name) >= 0
}
