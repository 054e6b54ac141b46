package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
)

// Referrer says why [Selection.With] selects an entity.
type Referrer struct {
	// To is a selected entity that it refers to.
	To *entity.Row
	// AlsoNamed is set if a pattern selects it too.
	AlsoNamed bool
}

// withTables returns the tables that names stand for, each once.
func (f *Found) withTables(names []string) ([]*catalog.Table, error) {
	var tables []*catalog.Table
	for _, name := range names {
		table := f.catalog.Table(name)
		if table == nil {
			return nil, fault.New(fault.Usage, "The catalog has no table %q to select with the rest. %s",
				name, f.catalog.Suggest(name))
		}
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// referringEntities returns the entities with a row of one of tables that refers to the entity of one of named,
// or to one that was found so. It notes each in Referrers.
func (f *Found) referringEntities(
	ctx context.Context, named []*entity.Row, tables []*catalog.Table,
) ([]*entity.Row, error) {
	referrersOf, err := f.indexReferrers(ctx, tables)
	if err != nil {
		return nil, err
	}
	var selected []*entity.Row
	isNamed := map[*entity.Row]bool{}
	for _, row := range named {
		if root := entityOf(row); !isNamed[root] {
			isNamed[root] = true
			selected = append(selected, root)
		}
	}
	namedCount := len(selected)
	f.Referrers = map[*entity.Row]Referrer{}
	// The list grows while it is walked, until no more are found.
	for i := 0; i < len(selected); i++ {
		for _, root := range referrersOf[selected[i]] {
			if _, isKnown := f.Referrers[root]; isKnown {
				continue
			}
			f.Referrers[root] = Referrer{To: selected[i], AlsoNamed: isNamed[root]}
			if !isNamed[root] {
				selected = append(selected, root)
			}
		}
	}
	return selected[namedCount:], nil
}

// indexReferrers gives, for an entity, the others that refer to it from a row of one of tables or from
// what that row owns. It leaves out those that are excluded.
func (f *Found) indexReferrers(ctx context.Context, tables []*catalog.Table) (map[*entity.Row][]*entity.Row, error) {
	referrersOf := map[*entity.Row][]*entity.Row{}
	for _, table := range tables {
		rows, err := f.reader.Table(ctx, table)
		if err != nil {
			return nil, err
		}
		if _, err := f.reader.Entities(ctx, rows); err != nil {
			return nil, err
		}
		for _, row := range rows {
			root := entityOf(row)
			// A part whose owner is missing is no entity, and nothing has asked for it by name.
			if f.excluded[root] || root.Owner() != nil {
				continue
			}
			entities, err := f.entitiesReferredTo(ctx, row)
			if err != nil {
				return nil, err
			}
			for _, referred := range entities {
				if referred != root {
					referrersOf[referred] = append(referrersOf[referred], root)
				}
			}
		}
	}
	return referrersOf, nil
}

// entitiesReferredTo returns the entities that a row and its parts refer to. One may be there several times.
func (f *Found) entitiesReferredTo(ctx context.Context, top *entity.Row) ([]*entity.Row, error) {
	var referred []*entity.Row
	for row := range top.Tree() {
		for edge := range row.Edges() {
			switch {
			case edge.To != nil && !edge.To.Stub:
				referred = append(referred, entityOf(edge.To))
			case edge.Embedded:
				// Such a row stops the export, which is better than to be left out in silence.
				possible, err := f.reader.PossiblyReferredTo(ctx, row, edge.Field)
				if err != nil {
					return nil, err
				}
				for _, to := range possible {
					referred = append(referred, entityOf(to))
				}
			}
		}
	}
	return slices.Compact(referred), nil
}

// TablesThatMayRefer names the tables whose rows, or their parts, can refer to what is selected.
func (f *Found) TablesThatMayRefer() []string {
	isSelected := map[*entity.Table]bool{}
	for _, e := range f.Entities {
		if e.Selected {
			for row := range e.Tree() {
				isSelected[row.Table] = true
			}
		}
	}
	hasSelected := func(table *entity.Table) bool { return isSelected[table] }
	mayRefer := map[*entity.Table]bool{}
	for _, table := range f.catalog.Tables {
		for at, field := range table.Fields {
			if slices.ContainsFunc(field.Targets(), hasSelected) && !table.IsOwner(at) {
				addWithOwners(mayRefer, table.Table)
			}
		}
	}
	var names []string
	for table := range mayRefer {
		names = append(names, table.Name)
	}
	slices.Sort(names)
	return names
}

// addWithOwners adds a table to a set, and every table whose entities can have its rows as parts.
func addWithOwners(set map[*entity.Table]bool, table *entity.Table) {
	if !set[table] {
		set[table] = true
		for _, owner := range table.OwnerTables() {
			addWithOwners(set, owner)
		}
	}
}
