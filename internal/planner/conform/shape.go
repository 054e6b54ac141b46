package conform

import (
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/secret"
)

// shape says where the values of a target's table stand in the rows of a source's table.
type shape struct {
	table *catalog.Table
	// positions has, for each value of an incoming row, its position in the source's row, or -1.
	positions []int
	lost      []lostField
}

// lostField is a field of the source that the target has no column for.
type lostField struct {
	position int
	blocker  plan.Blocker
}

// tablesInUse returns the tables that a snapshot has rows of, in the order of their first rows.
// The others cannot affect the import, so they may differ from the target's in any way.
func tablesInUse(source *entity.Snapshot) []*entity.Table {
	var tables []*entity.Table
	seen := make([]bool, len(source.Tables))
	for _, row := range source.Set.Rows {
		if !seen[row.Table.Index] {
			seen[row.Table.Index] = true
			tables = append(tables, row.Table)
		}
	}
	return tables
}

// AdoptColumnMarks adds to a catalog what a source knows of its columns: that one is secret, and
// that one holds JSON where the target has it only as text. The target's rows share the catalog's
// tables, so the marks hold for them too.
func AdoptColumnMarks(c *catalog.Catalog, source *entity.Snapshot) {
	for _, from := range tablesInUse(source) {
		if table := c.Table(from.Name); table != nil {
			adoptMarks(table.Table, from)
		}
	}
	if source.Removed != nil {
		AdoptColumnMarks(c, source.Removed)
	}
}

func adoptMarks(table, from *entity.Table) {
	for field, f := range table.Fields {
		at := from.Field(f.Name)
		if at < 0 || f.To != nil {
			continue
		}
		if secret.InColumn(from, at) {
			secret.Mark(table, field)
		}
		if from.Fields[at].Type == entity.TypeJSON && f.Type == entity.TypeText && !table.InKey(field) {
			table.Fields[field].Type = entity.TypeJSON
		}
	}
}

// shapesOf returns the shapes of the tables in use, at the index of each source's table.
func shapesOf(c *catalog.Catalog, source *entity.Snapshot) ([]*shape, error) {
	shapes := make([]*shape, len(source.Tables))
	for _, from := range tablesInUse(source) {
		table := c.Table(from.Name)
		if table == nil {
			return nil, errOtherCatalog(c, from, "is not in this one")
		}
		s := &shape{table: table}
		for _, f := range table.Fields {
			s.positions = append(s.positions, from.Field(f.Name))
		}
		if how := s.disagreement(c, from); how != "" {
			return nil, errOtherCatalog(c, from, how)
		}
		s.findLostFields(from)
		s.addHomeColumns(from, source.HomeColumns[from])
		shapes[from.Index] = s
	}
	return shapes, nil
}

func errOtherCatalog(c *catalog.Catalog, from *entity.Table, how string) error {
	return fault.New(fault.BadBundle,
		"The bundle was exported under another version of the catalog “%s”: table %s %s. "+
			"Use the same catalog in both environments, and export again.",
		c.Name, entity.Visible(from.Name), how)
}

// disagreement says how the source's table contradicts the target's, or returns nothing.
func (s *shape) disagreement(c *catalog.Catalog, from *entity.Table) string {
	for field, at := range s.positions {
		if at >= 0 && !s.sameTarget(c, field, from.Fields[at].To) {
			return "does not refer to the same table by " + s.table.Fields[field].Name
		}
	}
	notInSourceKey := func(field int) bool { return !from.InKey(s.positions[field]) }
	if len(s.table.Key) != len(from.Key) || slices.ContainsFunc(s.table.Key, notInSourceKey) {
		return "has another key"
	}
	if !s.sameOwner(from) {
		return "has another owner"
	}
	return ""
}

// sameTarget reports whether a field refers to the same table on both sides, or on neither to any.
func (s *shape) sameTarget(c *catalog.Catalog, field int, sourceTarget *entity.Table) bool {
	isReference := s.table.Fields[field].To != nil
	if !isReference || sourceTarget == nil {
		return !isReference && sourceTarget == nil
	}
	return c.Table(sourceTarget.Name) == s.table.Link(field).Target
}

func (s *shape) sameOwner(from *entity.Table) bool {
	if s.table.Owner == entity.NoOwner || from.Owner == entity.NoOwner {
		return s.table.Owner == from.Owner
	}
	return s.positions[s.table.Owner] == from.Owner
}

func (s *shape) findLostFields(from *entity.Table) {
	for at, f := range from.Fields {
		ignoredHere := slices.Contains(s.table.Ignored, s.table.Schema.Column(f.Name))
		if !slices.Contains(s.positions, at) && !ignoredHere {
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
