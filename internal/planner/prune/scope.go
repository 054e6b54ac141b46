package prune

import (
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
)

// Scope is a source's selection, read under the target's catalog.
type Scope struct {
	// Tables are those in which the selection can pick a row. They must be read whole.
	Tables []*catalog.Table
	// SourceTables describes those, and the tables in their keys, as the source does.
	SourceTables []*entity.Table

	catalog            *catalog.Catalog
	source             *entity.Snapshot
	patterns, excluded []catalog.Pattern
	with               []*catalog.Table
	// described gives the source's table for each of the catalog that it has.
	described map[*entity.Table]*entity.Table
}

// ScopeOf refuses a source whose selection cannot be run here. It must come before any row is read,
// since it makes the catalog read the columns that the source's where tests.
func ScopeOf(c *catalog.Catalog, source *entity.Snapshot) (*Scope, error) {
	if source.Selection == nil {
		return nil, errNoSelection()
	}
	s := &Scope{catalog: c, source: source, described: map[*entity.Table]*entity.Table{}}
	for _, from := range source.Tables {
		if table := c.Table(from.Name); table != nil {
			s.described[table.Table] = from
		}
	}
	if err := s.readSelection(*source.Selection); err != nil {
		return nil, errCannotRun(strings.TrimSpace(err.Error()))
	}
	for _, table := range s.Tables {
		if err := s.addSourceTable(table.Table); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Scope) readSelection(selection entity.Selection) (err error) {
	if s.patterns, err = s.catalog.ParsePatterns(selection.Patterns); err != nil {
		return err
	}
	if s.excluded, err = s.catalog.ParsePatterns(selection.Exclude); err != nil {
		return err
	}
	for _, name := range selection.With {
		table := s.catalog.Table(name)
		if table == nil {
			return fault.New(fault.Usage, "The catalog has no table %q.", name)
		}
		s.with = append(s.with, table)
	}
	for _, table := range s.catalog.Tables {
		isNamed := slices.ContainsFunc(s.patterns, func(p catalog.Pattern) bool { return p.Table == table })
		if s.described[table.Table] != nil && (selection.All || isNamed || slices.Contains(s.with, table)) {
			s.Tables = append(s.Tables, table)
		}
	}
	return nil
}

// addSourceTable adds a table, and those of its key and its owners, if the two sides read their keys alike.
func (s *Scope) addSourceTable(table *entity.Table) error {
	from := s.described[table]
	if from == nil || slices.Contains(s.SourceTables, from) {
		return nil
	}
	s.SourceTables = append(s.SourceTables, from)
	if lacking := s.catalog.Tables[table.Index].ReadColumnsOf(from.Where); lacking != "" {
		return errCannotRun(fmt.Sprintf("Its `where` tests %s.%s, and there is no such column here.",
			table.Name, lacking))
	}
	for _, field := range slices.Concat(table.Key, table.Owners) {
		f := &table.Fields[field]
		at := from.Field(f.Name)
		isAlike := at >= 0 && s.catalog.SpellForms(f) == s.catalog.SpellForms(&from.Fields[at])
		if !isAlike || table.IsList() != from.IsList() {
			return errCannotRun("Its catalog gives " + table.Name + " another key or owner than this one does.")
		}
		for _, parent := range f.Targets() {
			if err := s.addSourceTable(parent); err != nil {
				return err
			}
		}
	}
	return nil
}

func errNoSelection() error {
	return fault.New(fault.Usage, "This bundle cannot prune: it does not record its selection, as those of earlier "+
		"releases do not. So an entity that it lacks may be gone, or may not have been asked for. "+
		"Export it again, or import it without pruning.")
}

func errCannotRun(why string) error {
	return fault.New(fault.Usage, "This bundle cannot prune, since its selection cannot be run here. %s "+
		"Use the same catalog in both environments and export again, or import without pruning.", entity.Visible(why))
}
