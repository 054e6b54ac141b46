package views

import (
	"net/url"
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/target"
)

// RowLink names a row of this environment, and leads to it.
type RowLink struct {
	Table string
	// Key is as people read it.
	Key string
	URL string
	// Twin says which of the rows with this key it is, if there are several.
	Twin string
	// Distinction tells it from rows that read alike.
	Distinction string
	Broken      bool
}

// Keys is a page of one table's rows.
type Keys struct {
	Table  string
	Search string
	Rows   []RowLink
	Pager  Pager
}

// Entity is one entity of this environment.
type Entity struct {
	RowLink
	// TypedKey is the key as a flag takes it. It is empty if the key reads the same, or cannot be typed.
	TypedKey string
	// Twins are the other rows with its key, and BrokenRows those of its own that have a broken reference.
	Twins, BrokenRows FirstRows
	Rows              []StoredRow
	Pager             Pager
	Uses, UsedBy      Neighbours
}

// FirstRows is the start of a list of rows.
type FirstRows struct {
	Links []RowLink
	Total int
}

func (f FirstRows) unlisted() int { return f.Total - len(f.Links) }

// StoredRow is a row as the database has it.
type StoredRow struct {
	RowLink
	// Opened is set on the part that a link led to.
	Opened bool
	Values []StoredValue
}

// OpenedRowID is the id of the element that shows the part which a link led to.
const OpenedRowID = "opened"

// StoredValue is one value of a [StoredRow].
type StoredValue struct {
	Column string
	Cell   api.Cell
	// Reference is set on a reference that leads to a row. Broken says what any other leads to.
	Reference *RowLink
	Broken    string
	// NamesTable is set where the column leads to a table that depends on the row.
	NamesTable bool
	// Within are the rows whose ids are within the text, and BrokenWithin is to those what Broken is to Reference.
	Within       FirstRows
	BrokenWithin string
	// WholeURL is set where Cell has only the start of the value.
	WholeURL string
}

// plainLines returns a text of several lines, safe to show.
func plainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = api.Plain(line)
	}
	return strings.Join(lines, "\n")
}

// WholeValue is one value, however long.
type WholeValue struct {
	Row   RowLink
	Value StoredValue
}

// Neighbours are the first entities that use another or are used by it.
type Neighbours struct {
	Title string
	FirstRows
	// More counts, by table, the entities that are not among the first.
	More    map[string]int
	Counted []target.CountedUsers
	// AllURL lists them all.
	AllURL string
}

// hasUnread reports whether some were too many to read, so that the total is not known.
func (n Neighbours) hasUnread() bool {
	return slices.ContainsFunc(n.Counted, func(c target.CountedUsers) bool { return c.Why == target.TooMany })
}

// NeighbourList is a page of all the entities that use another or are used by it.
type NeighbourList struct {
	Title string
	Of    RowLink
	// Path and Query say where a search goes.
	Path    string
	Query   url.Values
	Search  string
	Rows    []RowLink
	Pager   Pager
	Counted []target.CountedUsers
}

func countedText(counted target.CountedUsers) string {
	text := entity.Count(counted.Rows, "row", "rows") + " in " + counted.Table
	columns := strings.Join(counted.Columns, ", ")
	switch counted.Why {
	case target.OutsideCatalog:
		return text + ", which is outside the catalog (by " + columns + ")"
	case target.IgnoredReference:
		return text + ", by " + columns + ", which the catalog ignores"
	case target.HiddenRows:
		return text + ", which the catalog's where leaves out (by " + columns + ")"
	default:
		return text + " (by " + columns + ")"
	}
}

func tableURL(name string) string { return "/browse/table?table=" + url.QueryEscape(name) }
