package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/target"
)

// Selection says which entities to export.
type Selection struct {
	All bool
	// Patterns are each TABLE:GLOB.
	Patterns       []string
	NoDependencies bool
}

// Found is a selection and its dependencies, in the order of their keys.
type Found struct {
	Entities []entity.Entity
	// Because gives, for each dependency, an entity that refers to it.
	Because  map[*entity.Row]*entity.Row
	Warnings []string

	catalog *catalog.Catalog
	reader  *target.Reader
}

// Zero overwrites what was read, secrets included.
func (f *Found) Zero() { f.reader.Set.Arena.Zero() }

// Gather reads what an export of the selection would hold. The caller zeroes it.
func (x *Exporter) Gather(ctx context.Context, s Selection) (*Found, error) {
	f := &Found{Because: map[*entity.Row]*entity.Row{}, reader: &target.Reader{}}
	err := x.DB.Read(ctx, func(tx *database.Tx) (err error) {
		if f.catalog, err = target.Bind(ctx, tx, x.Catalog); err != nil {
			return err
		}
		if f.reader = target.NewReader(tx, f.catalog); tx.Caveat != "" {
			f.Warnings = append(f.Warnings, tx.Caveat)
		}
		selected, err := f.selected(ctx, s)
		if err != nil {
			return err
		}
		return f.complete(ctx, selected, s)
	})
	if err != nil {
		f.Zero()
		return nil, err
	}
	slices.SortFunc(f.Entities, func(a, b entity.Entity) int { return entity.Compare(a.Row, b.Row) })
	return f, nil
}

func (f *Found) selected(ctx context.Context, s Selection) ([]*entity.Row, error) {
	var selected []*entity.Row
	if s.All {
		for _, t := range f.catalog.InKeyOrder() {
			rows, err := f.reader.Table(ctx, t)
			if err != nil {
				return nil, err
			}
			selected = append(selected, rows...)
		}
		if len(selected) == 0 {
			return nil, fault.New(fault.NotFound, "There is nothing to export: the catalog's tables are empty. Check that this is the right database.")
		}
	}
	keys := map[*catalog.Table]map[string][]*entity.Row{}
	for _, pattern := range s.Patterns {
		t, glob, err := f.parse(pattern)
		if err != nil {
			return nil, err
		}
		if keys[t] == nil {
			rows, err := f.reader.Table(ctx, t)
			if err != nil {
				return nil, err
			}
			keys[t] = map[string][]*entity.Row{}
			for _, row := range rows {
				text := row.Key().String()
				keys[t][text] = append(keys[t][text], row)
			}
		}
		matches := entity.Matching(glob, keys[t])
		if len(matches) == 0 {
			return nil, nothingMatches(pattern, t, f.reader.Rows(t))
		}
		selected = append(selected, slices.Concat(matches...)...)
	}
	slices.SortFunc(selected, func(a, b *entity.Row) int { return int(a.N - b.N) })
	return selected, nil
}

func nothingMatches(pattern string, t *catalog.Table, rows []*entity.Row) error {
	if len(rows) == 0 {
		return fault.New(fault.NotFound, "Nothing matches “%s”: table %s is empty. Check that this is the right database.", pattern, t.Name)
	}
	return fault.New(fault.NotFound, "Nothing matches “%s”. A pattern covers a whole key, such as “%s”; * stands for any text.", pattern, rows[0].Key())
}

func (f *Found) parse(pattern string) (*catalog.Table, entity.Glob, error) {
	t, text, err := f.catalog.CutTable(pattern)
	if err != nil {
		return nil, entity.Glob{}, err
	}
	glob, err := entity.ParseGlob(text)
	if err != nil {
		return nil, glob, fault.New(fault.Usage, "The selection “%s” cannot be read: %v.", pattern, err)
	}
	return t, glob, nil
}

// complete reads the entities of rows, and of what they refer to, until none is new.
func (f *Found) complete(ctx context.Context, rows []*entity.Row, s Selection) error {
	taken := map[*entity.Row]bool{}
	var referred []*entity.Row
	for selected := true; len(rows) > 0 && (selected || !s.NoDependencies); selected = false {
		roots, err := f.reader.Entities(ctx, rows)
		if err != nil {
			return err
		}
		for _, root := range roots {
			if root.Stub {
				at := slices.IndexFunc(rows, func(row *entity.Row) bool { return row.Root() == root })
				return f.broken(rows[at], root)
			}
			taken[root], f.Entities = true, append(f.Entities, entity.Entity{Row: root, Selected: selected})
		}
		if rows, err = f.dependencies(roots, taken, &referred); err != nil {
			return err
		}
	}
	if s.NoDependencies {
		clear(f.Because)
	}
	return f.checkKeys(ctx, referred, s.All)
}

// dependencies returns the entities, not yet taken, that roots refer to.
func (f *Found) dependencies(roots []*entity.Row, taken map[*entity.Row]bool, referred *[]*entity.Row) ([]*entity.Row, error) {
	var next []*entity.Row
	for _, root := range roots {
		for row := range root.Tree() {
			for i, ref := range row.Refs {
				if err := f.checkReference(row, i); err != nil {
					return nil, err
				}
				if ref == nil || taken[ref.Root()] {
					continue
				}
				if *referred = append(*referred, ref); f.Because[ref.Root()] == nil {
					f.Because[ref.Root()], next = root, append(next, ref.Root())
				}
			}
		}
	}
	return next, nil
}

func (f *Found) checkReference(row *entity.Row, i int) error {
	t, ref := f.catalog.Of(row), row.Refs[i]
	if ref != nil && ref.Stub {
		return f.broken(row, ref)
	}
	if ref != nil || len(t.Links[i].Own) == 1 {
		return nil
	}
	for _, at := range t.Links[i].Own {
		travels := false
		for other, link := range t.Links {
			travels = travels || row.Refs[other] != nil && slices.Contains(link.Own, at)
		}
		if !travels && !row.Values.At(at).IsNull() {
			return fault.New(fault.Usage, "%s (%s) has a value in %s while the rest of that reference is NULL, and a bundle cannot carry half a reference. Complete it or clear it.", row, t.Locate(row), t.Stored[at].Name)
		}
	}
	return nil
}

func (f *Found) broken(row, stub *entity.Row) error {
	return fault.New(fault.Usage, "%s (%s) has a reference to %s that leads to %s. Repair the reference, or leave the entity out of the selection.",
		row, f.catalog.Of(row).Locate(row), stub.Table.Name, f.reader.Why(stub))
}
