package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/target"
)

// Found is a selection and its dependencies, in the order of their keys.
type Found struct {
	Entities []entity.Entity
	// NeededBy gives, for each dependency, an entity that refers to it.
	NeededBy map[*entity.Row]*entity.Row
	Warnings []string

	catalog *catalog.Catalog
	reader  *target.Reader
}

// Zero overwrites what was read, secrets included.
func (f *Found) Zero() { f.reader.Set.Arena.Zero() }

// Gather reads what an export of the selection would hold. The caller zeroes it.
func (x *Exporter) Gather(ctx context.Context, selection Selection) (*Found, error) {
	found := &Found{
		NeededBy: map[*entity.Row]*entity.Row{},
		// An empty reader lets Zero work even if the real one is never made.
		reader: &target.Reader{},
	}
	err := x.DB.Read(ctx, func(tx *database.Tx) (err error) {
		found.catalog, err = target.Bind(ctx, tx, x.Catalog)
		if err != nil {
			return err
		}
		found.reader = target.NewReader(tx, found.catalog)
		if tx.Caveat != "" {
			found.Warnings = append(found.Warnings, tx.Caveat)
		}
		rows, err := found.selectRows(ctx, selection)
		if err != nil {
			return err
		}
		return found.addWithDependencies(ctx, rows, selection)
	})
	if err != nil {
		found.Zero()
		return nil, err
	}
	slices.SortFunc(found.Entities, func(a, b entity.Entity) int { return entity.Compare(a.Row, b.Row) })
	return found, nil
}

// addWithDependencies adds the entities that rows belong to, then those that they refer to,
// and so on until none is new.
func (f *Found) addWithDependencies(ctx context.Context, rows []*entity.Row, selection Selection) error {
	added := map[*entity.Row]bool{}
	var referred []*entity.Row
	for round := 0; len(rows) > 0; round++ {
		roots, err := f.readEntities(ctx, rows)
		if err != nil {
			return err
		}
		for _, root := range roots {
			added[root] = true
			f.Entities = append(f.Entities, entity.Entity{Row: root, Selected: round == 0})
		}
		// References are checked even if the rows that they lead to are left out.
		rows, referred, err = f.followReferences(roots, added, referred)
		if err != nil {
			return err
		}
		if selection.NoDependencies {
			clear(f.NeededBy)
			break
		}
	}
	return f.checkKeys(ctx, referred, selection.All)
}

// readEntities returns the entities that rows belong to. It refuses a row whose owner is missing.
func (f *Found) readEntities(ctx context.Context, rows []*entity.Row) ([]*entity.Row, error) {
	roots, err := f.reader.Entities(ctx, rows)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root.Stub {
			at := slices.IndexFunc(rows, func(row *entity.Row) bool { return row.Root() == root })
			return nil, f.brokenReference(rows[at], root)
		}
	}
	return roots, nil
}

// followReferences checks every reference within the entities of roots. It returns the entities
// that they lead to and that are not added yet, and notes in Because why each is needed. It also
// returns referred, extended by the very rows of those entities that the references lead to.
func (f *Found) followReferences(
	roots []*entity.Row, added map[*entity.Row]bool, referred []*entity.Row,
) (dependencies, allReferred []*entity.Row, err error) {
	for _, root := range roots {
		for row := range root.Tree() {
			for edge := range row.Edges() {
				if err := f.checkReference(row, edge); err != nil {
					return nil, nil, err
				}
				if edge.To == nil {
					continue
				}
				dependency := edge.To.Root()
				if added[dependency] {
					continue
				}
				referred = append(referred, edge.To)
				if f.NeededBy[dependency] == nil {
					f.NeededBy[dependency] = root
					dependencies = append(dependencies, dependency)
				}
			}
		}
	}
	return dependencies, referred, nil
}
