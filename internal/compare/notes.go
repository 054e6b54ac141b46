package compare

import (
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// notes says what only one side can have, and what is therefore not compared or is all on one side.
func (d *differ) notes(c *catalog.Catalog, patterns []catalog.Pattern) (notes []string) {
	source, target := d.names()
	var onlyInSource, onlyInTarget, treatedApart []string
	known := map[*catalog.Table]bool{}
	for _, from := range d.sourceSnapshot.Tables {
		table := c.Table(from.Name)
		if table == nil {
			continue
		}
		known[table] = true
		treatedApart = append(treatedApart, differingRules(from, table.Table)...)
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
	if treatedApart != nil {
		notes = append(notes, "The two catalogs differ in what is local, secret, mapped or hidden, and what either "+
			"leaves out is not compared: "+strings.Join(treatedApart, ", ")+".")
	}
	if len(patterns) == 0 {
		return slices.Concat(notes, d.A.noteOnSelection("A"), d.B.noteOnSelection("B"))
	}
	if !slices.ContainsFunc(patterns, func(p catalog.Pattern) bool { return !p.Table.Mapped }) {
		notes = append(notes, "Only mapped rows are selected, and no entity under them. "+selectUnderMapped)
	}
	return notes
}

const selectUnderMapped = "To select what a mapped row has, name that table, as in “TABLE:ROW/*”."

// differingRules names a table, or those of its columns, that two catalogs do not treat alike.
func differingRules(one, other *entity.Table) (names []string) {
	if one.Mapped != other.Mapped || one.Where.String() != other.Where.String() {
		names = append(names, other.Name)
	}
	for field, f := range one.Fields {
		if at := other.Field(f.Name); at >= 0 && secret.Compared(one, field) != secret.Compared(other, at) {
			names = append(names, other.Name+"."+f.Name)
		}
	}
	return names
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
