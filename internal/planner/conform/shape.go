package conform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// shape says where the values of a target's table stand in the rows of a source's table.
type shape struct {
	table *catalog.Table
	// positions has, for each value of an incoming row, its position in the source's row, or -1.
	positions []int
	lost      []lostField
	// mismatches block every row of the table.
	mismatches []mismatch
}

// lostField is a field of the source that the target has no column for.
type lostField struct {
	position int
	blocker  plan.Blocker
}

// shapesOf returns the shapes of the tables at stake, at the index of each source's table.
func shapesOf(c *catalog.Catalog, source *entity.Snapshot) ([]*shape, error) {
	// The rows that should go have tables of their own, and are fitted apart.
	own := *source
	own.Removed = nil
	shapes := make([]*shape, len(source.Tables))
	for _, from := range tablesAtStake(c, &own) {
		table := c.Table(from.Name)
		if table == nil {
			return nil, errOtherCatalog(c, source, from, "is not in this one")
		}
		s := &shape{table: table}
		for _, f := range table.Fields {
			s.positions = append(s.positions, from.Field(f.Name))
		}
		s.findMismatches(c, from)
		if how := s.disagreement(c, from); how != "" {
			return nil, errOtherCatalog(c, source, from, how)
		}
		s.findLostFields(from)
		s.dropMismatchedFields()
		s.addHomeColumns(from, source.HomeColumns[from])
		shapes[from.Index] = s
	}
	return shapes, nil
}

func errOtherCatalog(c *catalog.Catalog, source *entity.Snapshot, from *entity.Table, how string) error {
	difference := entity.Visible("table " + from.Name + " " + how)
	if source.FromTarget {
		return fault.New(fault.BadBundle, "The import was made under another version of the catalog “%s”: %s. "+
			"Undo it with the catalog that it was made under.", c.Name, difference)
	}
	return fault.New(fault.BadBundle, "The bundle was exported under another version of the catalog “%s”: %s. "+
		"Use the same catalog in both environments, and export again.", c.Name, difference)
}

// disagreement says how the source's table contradicts the target's, or returns nothing.
func (s *shape) disagreement(c *catalog.Catalog, from *entity.Table) string {
	here := s.table.Table
	notInSourceKey := func(field int) bool { return !from.InKey(s.positions[field]) }
	keysDiffer := len(here.Key) != len(from.Key) || slices.ContainsFunc(here.Key, notInSourceKey)
	if keysDiffer && here.IsList() == from.IsList() {
		return fmt.Sprintf("has another key (%s there, %s here)", keyNames(from), keyNames(here))
	}
	if !s.sameOwner(from) {
		return fmt.Sprintf("has another owner (%s there, %s here)", ownerName(from), ownerName(here))
	}
	for field, at := range s.positions {
		isPlain := at >= 0 && here.Fields[field].Forms == nil && from.Fields[at].Forms == nil
		if isPlain && !s.sameTarget(c, field, from.Fields[at].To) {
			return "does not refer to the same table by " + here.Fields[field].Name
		}
	}
	return ""
}

func keyNames(table *entity.Table) string { return "[" + fieldNames(table, table.Key) + "]" }

func fieldNames(table *entity.Table, fields []int) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = table.Fields[field].Name
	}
	return strings.Join(names, ", ")
}

func ownerName(table *entity.Table) string { return cmp.Or(fieldNames(table, table.Owners), "none") }

// sameTarget reports whether a field refers to the same table on both sides, or on neither to any.
func (s *shape) sameTarget(c *catalog.Catalog, field int, sourceTarget *entity.Table) bool {
	isReference := s.table.Fields[field].To != nil
	if !isReference || sourceTarget == nil {
		return !isReference && sourceTarget == nil
	}
	return c.Table(sourceTarget.Name) == s.table.Link(field).Target
}

func (s *shape) sameOwner(from *entity.Table) bool {
	return slices.EqualFunc(s.table.Owners, from.Owners, func(field, at int) bool { return s.positions[field] == at })
}

func (s *shape) findLostFields(from *entity.Table) {
	for at, f := range from.Fields {
		ignoredHere := slices.Contains(s.table.Ignored, s.table.Schema.Column(f.Name))
		if !slices.Contains(s.positions, at) && !ignoredHere && s.table.IsList() == from.IsList() {
			s.lost = append(s.lost, lostField{position: at, blocker: plan.TargetLacksColumn(s.table.Name, f.Name)})
		}
	}
}

// addHomeColumns carries over the ids that follow the fields of a source's rows, if it has any.
func (s *shape) addHomeColumns(from *entity.Table, names []string) {
	if len(names) == 0 {
		return
	}
	for _, column := range s.table.Stored[len(s.table.Fields):] {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) })
		if at >= 0 {
			at += len(from.Fields)
		}
		s.positions = append(s.positions, at)
	}
}
