package entity

import "strings"

// Entity is a row with all that it owns.
type Entity struct {
	*Row
	// Selected is set if the entity was asked for, and clear if it only came along as a dependency.
	Selected bool
}

// Snapshot is some of an environment's configuration at one moment. A bundle, a database
// and a record of history each yield one.
type Snapshot struct {
	Tables   []*Table
	Entities []Entity
	// Set holds every row that was read: those of the entities, and those that they only refer to.
	Set *Set
	// HomeColumns names, by table, the columns whose values follow a row's fields. These are the
	// columns that stay home, such as ids. A bundle has none; history keeps them for an undo.
	HomeColumns map[*Table][]string
	// Selection is what the export was asked for. It is nil in the bundles of earlier releases, and in history.
	Selection *Selection

	// Removed holds the entities that an import of the snapshot deletes. It is nil if there are none.
	Removed *Snapshot
	// Pruned are the tables that an import searches for entities which the snapshot lacks.
	Pruned []*Table
	// FromTarget is set if the rows were read from the very environment that they are imported
	// into. Their local values already belong there, so the catalog's on_create does not apply.
	FromTarget bool
}

// Table returns the named table, in any letter case, or nil.
func (s *Snapshot) Table(name string) *Table {
	for _, table := range s.Tables {
		if strings.EqualFold(table.Name, name) {
			return table
		}
	}
	return nil
}

// Present returns the entities that were read from a database. Those of mapped tables need only have been read
// as far as their keys.
func (s *Snapshot) Present() []*Row {
	var roots []*Row
	for _, e := range s.Entities {
		if !e.Stub && !e.Table.Mapped {
			roots = append(roots, e.Row)
		}
	}
	for _, row := range s.Set.Rows {
		if row.Table.Mapped && !row.Stub && !row.Hidden() {
			roots = append(roots, row)
		}
	}
	return roots
}

// Zero overwrites every value that was read.
func (s *Snapshot) Zero() {
	s.Set.Arena.Zero()
}
