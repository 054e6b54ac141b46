package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// Table joins the shape in which rows travel to the table that stores them.
// Columns are named by their position in Stored.
type Table struct {
	*entity.Table
	Schema *schema.Table
	// Line is where the catalog file lists the table.
	Line int
	// Stored is what is read of a row: first a column for each field, then the
	// columns that stay home, such as its id.
	Stored []*schema.Column
	// Links has an entry for each reference, in the order of Refs. Where a field can lead to several
	// tables, it is that of the first.
	Links []Link
	// Identity finds one row again: the primary key, or else the natural key and what where tests.
	Identity []int
	// KeyColumns hold the natural key. A list stores none, and has its Identity here.
	KeyColumns []int
	// OrderColumn is the one by which a list is ordered.
	OrderColumn int
	// OwnWhere is the catalog's. During an import, Where has the tests of the source's as well.
	OwnWhere entity.Condition
	// Inbound is every reference to this table, from inside the catalog or not.
	Inbound []*schema.ForeignKey
	// OnCreate holds the starting values of local fields, by field.
	OnCreate map[int]entity.Value
	// OnCreateIgnored holds those of ignored columns.
	OnCreateIgnored map[*schema.Column]entity.Value
	// NewID says how to fill NewIDColumns, which the database does not fill itself.
	NewID        string
	NewIDColumns []int
	// Counter is set if NewID is NewFromCounter.
	Counter *Counter
	// Unfilled columns need a value that no new row can bring.
	Unfilled []*schema.Column
	// Ignored columns never travel.
	Ignored []*schema.Column
	// NotSecret columns only look like secrets.
	NotSecret []*schema.Column
	// KeyIsValid is false if the key is missing, or has a column that is unknown, ignored, computed
	// or secret. Only [File.Review] returns such a table.
	KeyIsValid bool

	// formLinks has an entry for each field that has forms.
	formLinks map[int]*formLinks
	// declared has the entries of references.
	declared map[*schema.Column]referenceSpec
}

// Counter is where an application keeps the last id that it has given out.
type Counter struct {
	Table  *schema.Table
	Column *schema.Column
	// Where picks the row. It tests plain values alone.
	Where entity.Condition
	// HoldsNext is set if the row has the id that the application will give out next, and not its last.
	HoldsNext bool
	// Line is where the catalog file names the counter.
	Line int
}

// ListedCounters returns the counters that are kept in tables of the catalog.
func (c *Catalog) ListedCounters() (counters []*Counter) {
	for _, counted := range c.Tables {
		holdsIt := func(table *Table) bool { return table.Schema == counted.Counter.Table }
		if counted.Counter != nil && slices.ContainsFunc(c.Tables, holdsIt) {
			counters = append(counters, counted.Counter)
		}
	}
	return counters
}

// Link is how a reference is stored.
type Link struct {
	*schema.ForeignKey
	Target *Table
	// Own holds the positions of the reference's columns in its own table.
	Own []int
	// Referred holds the positions in Target of the columns that it refers to.
	Referred []int
	// Empty is what the application writes for "none", unless that is NULL.
	Empty entity.Value
}

// Nullable reports whether the reference can lead to no row.
func (l Link) Nullable() bool {
	return l.Empty != nil || slices.ContainsFunc(l.Columns, func(c *schema.Column) bool { return c.Nullable })
}

// Link returns how a reference field is stored. See [Table.LinkOf] for one that can lead to several tables.
func (t *Table) Link(field int) *Link { return &t.Links[t.Fields[field].Ref] }

// ColumnsOf returns the columns that store a field.
func (t *Table) ColumnsOf(field int) []int {
	if t.Fields[field].To == nil {
		return []int{field}
	}
	return t.Link(field).Own
}

// PlaceOf returns the reference with the fewest columns that a column is part of, or else its
// position in Stored, or -1.
func (t *Table) PlaceOf(column *schema.Column) int {
	narrowest := -1
	for _, field := range t.RefFields {
		columns := t.Link(field).Columns
		if !slices.Contains(columns, column) {
			continue
		}
		if narrowest < 0 || len(columns) < len(t.Link(narrowest).Columns) {
			narrowest = field
		}
	}
	if narrowest >= 0 {
		return narrowest
	}
	return slices.Index(t.Stored, column)
}

// Reaches reports whether a foreign key refers to one of the columns that store a field.
func (t *Table) Reaches(fk *schema.ForeignKey, field int) bool {
	return slices.ContainsFunc(t.ColumnsOf(field), func(at int) bool {
		return slices.Contains(fk.ToColumns, t.Stored[at])
	})
}

// IsReferredTo reports whether other rows store a field's value in order to refer to its row.
func (t *Table) IsReferredTo(field int) bool {
	return slices.ContainsFunc(t.Inbound, func(fk *schema.ForeignKey) bool { return t.Reaches(fk, field) })
}

// Columns returns the columns at the given positions.
func (t *Table) Columns(positions []int) []*schema.Column {
	columns := make([]*schema.Column, len(positions))
	for i, at := range positions {
		columns[i] = t.Stored[at]
	}
	return columns
}

// Positions returns where columns stand in Stored, and whether all of them do.
func (t *Table) Positions(columns []*schema.Column) ([]int, bool) {
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = slices.Index(t.Stored, c)
	}
	return positions, !slices.Contains(positions, -1)
}

// store makes sure that columns are read, and returns their positions.
func (t *Table) store(columns []*schema.Column) []int {
	for _, c := range columns {
		if !slices.Contains(t.Stored, c) {
			t.Stored = append(t.Stored, c)
		}
	}
	positions, _ := t.Positions(columns)
	return positions
}

// Locate returns the columns that find a stored row again, as in "id 5".
func (t *Table) Locate(row *entity.Row) string {
	parts := make([]string, len(t.Identity))
	for i, at := range t.Identity {
		value := entity.Key{entity.PartOf(row.Values.At(at))}
		parts[i] = t.Stored[at].Name + " " + value.String()
	}
	return strings.Join(parts, ", ")
}

// LastingPlace is [Table.Locate] where a rename leaves that as it is, and otherwise empty.
func (t *Table) LastingPlace(row *entity.Row) string {
	if slices.ContainsFunc(t.Identity, func(at int) bool { return slices.Contains(t.KeyColumns, at) }) {
		return ""
	}
	return t.Locate(row)
}

// withPositions appends those that a list lacks, without writing to it.
func withPositions(list, positions []int) []int {
	for _, at := range positions {
		if !slices.Contains(list, at) {
			list = append(slices.Clip(list), at)
		}
	}
	return list
}
