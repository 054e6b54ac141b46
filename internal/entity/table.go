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
	// Owners lists the fields that may refer to a row's owner. The first that is not NULL does.
	Owners []int
	// ListOrder names the column that orders an owner's rows, if they are a list. Key is then the same as
	// Owners, and a row's place is the last part of its key. The column is no field if it is the id.
	ListOrder string
	// Where says which rows are configuration.
	Where Condition
	// Mapped is set if the rows belong to one environment, and are never overwritten.
	Mapped bool
	// LeftAlone is set, for one import and in its record, on a table that the source does not know.
	// Its rows are then no part of the entities that own them.
	LeftAlone bool
	// HasNewPlaces is set, in a record of history, on a list whose rows the catalog numbers otherwise by now.
	HasNewPlaces bool
	// identity and label are the positions of those fields plus one, so that zero stands for none.
	identity, label int
	// positions has those of a wide table's fields by their names in lower case, as far as [Table.Add] added them.
	positions map[string]int
}

// Field is a column that travels, or a reference made of one or more columns.
type Field struct {
	Name string
	Type Type
	// To is the table that a reference leads to, or the first of several. It is nil for a plain value.
	To *Table
	// Forms is nil for a plain value without ids in it, and for a reference that a foreign key could be.
	Forms *Forms
	// Ref is a reference's position in Row.Refs.
	Ref int
	// Secret is what a catalog or a bundle declared. Ask package secret instead of reading it.
	Secret bool
	// SecretWhen makes the value secret in the rows that meet any of these.
	SecretWhen []Condition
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
	if len(t.Fields) > narrowTable {
		if t.positions == nil {
			t.positions = map[string]int{}
		}
		t.positions[strings.ToLower(f.Name)] = t.searchField(f.Name)
	}
	return len(t.Fields) - 1
}

// narrowTable is how many fields are searched faster than they are looked up.
const narrowTable = 16

// Field returns the position of the named field, in any letter case, or -1.
func (t *Table) Field(name string) int {
	if t.positions != nil {
		at, known := t.positions[strings.ToLower(name)]
		if known && at < len(t.Fields) && strings.EqualFold(t.Fields[at].Name, name) {
			return at
		}
	}
	return t.searchField(name)
}

// FieldLike is [Table.Field] for the name of another table's field, which mostly has the same position.
func (t *Table) FieldLike(other *Table, field int) int {
	name := other.Fields[field].Name
	if field < len(t.Fields) && t.Fields[field].Name == name {
		return field
	}
	return t.Field(name)
}

func (t *Table) searchField(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// IsOwned reports whether the table's rows can have owners.
func (t *Table) IsOwned() bool { return len(t.Owners) > 0 }

// IsOwner reports whether a field may refer to a row's owner.
func (t *Table) IsOwner(field int) bool { return slices.Contains(t.Owners, field) }

// OwnerTables returns the tables whose rows can own this one's.
func (t *Table) OwnerTables() []*Table {
	var tables []*Table
	for _, field := range t.Owners {
		tables = append(tables, t.Fields[field].Targets()...)
	}
	return tables
}

// IsList reports whether an owner's rows have no names, only an order.
func (t *Table) IsList() bool { return t.ListOrder != "" }

// IdentityField returns the field whose value stays with a row for life, or -1.
func (t *Table) IdentityField() int { return t.identity - 1 }

// SetIdentityField takes -1 for none.
func (t *Table) SetIdentityField(field int) { t.identity = field + 1 }

// LabelField returns the field that is shown beside a row's key, or -1.
func (t *Table) LabelField() int { return t.label - 1 }

// SetLabelField takes -1 for none.
func (t *Table) SetLabelField(field int) { t.label = field + 1 }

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

// keyHasNameBeside reports whether the natural key has another part that is no reference.
func (t *Table) keyHasNameBeside(part int) bool {
	return slices.ContainsFunc(t.Key, func(field int) bool { return field != part && t.Fields[field].To == nil })
}
