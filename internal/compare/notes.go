package compare

import (
	"slices"
	"strings"

	"transport/internal/catalog"
)

// notes says what only one side can have, and what is therefore not compared or is all on one side.
func (d *differ) notes(c *catalog.Catalog) (notes []string) {
	source, target := "A", "B"
	if !d.sourceIsA {
		source, target = target, source
	}
	var onlyInSource, onlyInTarget []string
	known := map[*catalog.Table]bool{}
	for _, from := range d.sourceSnapshot.Tables {
		table := c.Table(from.Name)
		if table == nil {
			continue
		}
		known[table] = true
		for _, f := range from.Fields {
			if table.Field(f.Name) < 0 {
				onlyInSource = append(onlyInSource, table.Name+"."+f.Name)
			}
		}
		for _, f := range table.Fields {
			if from.Field(f.Name) < 0 {
				onlyInTarget = append(onlyInTarget, table.Name+"."+f.Name)
			}
		}
	}
	for _, table := range c.Tables {
		if !known[table] {
			onlyInTarget = append(onlyInTarget, table.Name)
		}
	}
	notes = slices.Concat(notCompared(source, onlyInSource), notCompared(target, onlyInTarget))
	if len(d.Patterns) == 0 {
		notes = slices.Concat(notes, d.A.noteOnSelection("A"), d.B.noteOnSelection("B"))
	}
	return notes
}

func notCompared(side string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	list := strings.Join(names, ", ")
	return []string{"Not compared, since only " + side + " has such a table or column: " + list + "."}
}

func (s Side) noteOnSelection(name string) []string {
	if s.DB != nil || s.Content.Selection == nil || s.Content.Selection.All && s.Content.Selection.Exclude == nil {
		return nil
	}
	return []string{name + " holds a selection, so its source may have what it lacks. --select narrows the comparison."}
}
