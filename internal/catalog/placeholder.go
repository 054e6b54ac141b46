package catalog

import (
	"slices"

	"transport/internal/schema"
)

// A placeholder is what a field holds for a while, so that rows which wait for each other can be written.

// NullClashes reports whether a unique index lets only one row at a time be NULL in a field.
func (t *Table) NullClashes(field int) bool {
	columns := t.Columns(t.ColumnsOf(field))
	// What an application writes for "none" is a value like any other.
	hasEmpty := t.Fields[field].To != nil && t.Link(field).Empty != nil
	return slices.ContainsFunc(t.Schema.Uniques, func(unique *schema.Unique) bool {
		inIndex := func(column *schema.Column) bool { return slices.Contains(unique.Columns, column) }
		return (unique.NullsClashAtOnce() || hasEmpty && !unique.Deferrable) && slices.ContainsFunc(columns, inIndex)
	})
}

// PlaceholderIsNull reports whether a field's placeholder is NULL. Otherwise it is a made-up value, if it can have any.
func (t *Table) PlaceholderIsNull(field int) bool {
	if t.Fields[field].To != nil {
		link := t.Link(field)
		lacksSpare := func(column *schema.Column) bool { return !column.HasSpareValues() }
		canDangle := link.Deferrable && !slices.ContainsFunc(link.Columns, lacksSpare)
		return link.Nullable() && (!t.NullClashes(field) || !canDangle)
	}
	column := t.Stored[field]
	omitsItsNulls := func(unique *schema.Unique) bool {
		return unique.OmitsNulls && slices.Contains(unique.Columns, column)
	}
	switch {
	case !column.Nullable:
		return false
	case t.NullClashes(field):
		return !column.HasSpareValues() && !column.HasUnlikelyValues()
	default:
		// A made-up value may break a CHECK that NULL passes, so NULL is taken where an index shows that it is usual.
		return !column.HasSpareValues() || slices.ContainsFunc(t.Schema.Uniques, omitsItsNulls)
	}
}
