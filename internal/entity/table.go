package entity

import (
	"slices"
	"strings"
)

// Table is the shape in which a table's rows travel. A field is named by its position in Fields.
type Table struct {
	Name string
	// Index is the table's position among the tables of its catalog or bundle.
	Index  int
	Fields []Field
	// RefFields lists the fields that are references, in the order of Row.RefFields.
	RefFields []int
	// Key lists the fields of the natural key.
	Key []int
	// Owner is the field that refers to the owner, or NoOwner.
	Owner int
	// Mapped is set if the rows belong to one environment, and are never overwritten.
	Mapped bool
	// LeftAlone is set, for one import and in its record, on a table that the source does not know.
	// Its rows are then no part of the entities that own them.
	LeftAlone bool
}

// NoOwner is the Owner of a table whose rows are all entities.
const NoOwner = -1

// Field is a column that travels, or a reference made of one or more columns.
type Field struct {
	Name string
	Type Type
	// To is the table that a reference leads to. It is nil for a plain value.
	To *Table
	// Ref is a reference's position in Row.Refs.
	Ref int
	// Secret is what a catalog or a bundle declared. Ask package secret instead of reading it.
	Secret bool
	// Local is set if the value is written for a new row, and never compared or overwritten.
	Local bool
}

// Add appends a field and returns its position.
func (t *Table) Add(f Field) int {
	if f.To != nil {
		f.Ref = len(t.RefFields)
		t.RefFields = append(t.RefFields, len(t.Fields))
	}
	t.Fields = append(t.Fields, f)
	return len(t.Fields) - 1
}

// Field returns the position of the named field, in any letter case, or -1.
func (t *Table) Field(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// OwnerTable returns the table whose rows own this one's, or nil.
func (t *Table) OwnerTable() *Table {
	if t.Owner == NoOwner {
		return nil
	}
	return t.Fields[t.Owner].To
}

// InKey reports whether a field is part of the natural key.
func (t *Table) InKey(field int) bool { return slices.Contains(t.Key, field) }

// keyForks reports whether the natural key has more than one reference.
func (t *Table) keyForks() bool {
	references := 0
	for _, field := range t.Key {
		if t.Fields[field].To != nil {
			references++
		}
	}
	return references > 1
}
