package catalog

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
	"transport/internal/yamlfile"
)

// Catalog is a catalog file bound to one database's tables.
type Catalog struct {
	Name   string
	Tables []*Table
}

// Table joins the shape in which rows travel to the table that stores them.
// Columns are named by their position in Stored.
type Table struct {
	*entity.Table
	Schema *schema.Table
	Line   int
	// Stored is what is read of a row: first a column for each field, then the
	// columns that stay home.
	Stored []*schema.Column
	// Links has an entry for each reference, in the order of Refs.
	Links []Link
	// Identity finds one row again: the primary key, or else the natural key.
	Identity []int
	// KeyColumns hold the natural key.
	KeyColumns []int
	// Inbound is every reference to this table, from inside the catalog or not.
	Inbound []*schema.ForeignKey
	// OnCreate holds the starting values of local fields.
	OnCreate map[int]entity.Value
	// NewID says how to fill MadeIDs, which the database does not fill itself.
	NewID   string
	MadeIDs []int
	// Unfilled columns need a value that no new row can bring.
	Unfilled []*schema.Column
	Ignored  []*schema.Column
	// NotSecret columns only look like secrets.
	NotSecret []*schema.Column
	// WholeKey is false, in a catalog under review, where a part of the key is wrong.
	WholeKey bool
}

// Link is how a reference is stored.
type Link struct {
	*schema.ForeignKey
	Target        *Table
	Own, Referred []int // its columns, here and in Target
}

// Nullable reports whether the reference can be NULL.
func (l Link) Nullable() bool {
	return slices.ContainsFunc(l.Columns, func(c *schema.Column) bool { return c.Nullable })
}

// Link returns how a reference field is stored.
func (t *Table) Link(field int) *Link { return &t.Links[t.Fields[field].Ref] }

// ColumnsOf returns the columns that store a field.
func (t *Table) ColumnsOf(field int) []int {
	if t.Fields[field].To == nil {
		return []int{field}
	}
	return t.Link(field).Own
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
		parts[i] = t.Stored[at].Name + " " + entity.Key{entity.PartOf(row.Values.At(at))}.String()
	}
	return strings.Join(parts, ", ")
}

// Table finds a table in any letter case. A schema that only one side names is
// passed over, so that dbo.Site finds site.
func (c *Catalog) Table(name string) *Table {
	var loose []*Table
	for _, t := range c.Tables {
		if strings.EqualFold(t.Name, name) {
			return t
		}
		_, bare, qualified := strings.Cut(name, ".")
		if strings.EqualFold(t.Schema.Name, name) || qualified && t.Schema.Default && strings.EqualFold(t.Schema.Name, bare) {
			loose = append(loose, t)
		}
	}
	if len(loose) == 1 {
		return loose[0]
	}
	return nil
}

// CutTable splits TABLE:REST. It tries each colon, since a table's name may hold one.
func (c *Catalog) CutTable(text string) (*Table, string, error) {
	for i, char := range text {
		if char != ':' {
			continue
		}
		if t := c.Table(text[:i]); t != nil {
			return t, text[i+1:], nil
		}
	}
	name, _, found := strings.Cut(text, ":")
	if !found {
		return nil, "", fault.New(fault.Usage, "“%s” must begin with a table and a colon, as in “%s:*”.", text, c.Tables[0].Name)
	}
	return nil, "", fault.New(fault.Usage, "The catalog has no table %q. %s", name, c.Suggest(name))
}

// Shapes returns the shape in which each table's rows travel.
func (c *Catalog) Shapes() []*entity.Table {
	shapes := make([]*entity.Table, len(c.Tables))
	for i, t := range c.Tables {
		shapes[i] = t.Table
	}
	return shapes
}

// Of returns the table of a row that was read under this catalog.
func (c *Catalog) Of(row *entity.Row) *Table { return c.Tables[row.Table.Index] }

// Suggest returns a sentence that offers tables in place of an unknown one.
func (c *Catalog) Suggest(wrong string) string {
	names := make([]string, len(c.Tables))
	for i, t := range c.Tables {
		names[i] = t.Name
	}
	return yamlfile.Suggest(wrong, names)
}

// InKeyOrder returns the tables so that each follows those that its key refers
// to, as far as loops allow.
func (c *Catalog) InKeyOrder() []*Table {
	var order []*Table
	seen := map[*Table]bool{}
	var visit func(*Table)
	visit = func(t *Table) {
		if seen[t] {
			return
		}
		seen[t] = true
		for _, field := range t.Key {
			if t.Fields[field].To != nil {
				visit(t.Link(field).Target)
			}
		}
		order = append(order, t)
	}
	for _, t := range c.Tables {
		visit(t)
	}
	return order
}
