package exporter

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/target"
)

// Found is a selection and its dependencies, in the order of their keys, with all that
// keeps them from being exported.
type Found struct {
	Entities []entity.Entity
	// NeededBy gives, for each dependency, an entity that refers to it.
	NeededBy map[*entity.Row]*entity.Row
	// ByParts gives, for an entity, the patterns that select it because they fit one of its parts.
	ByParts  map[*entity.Row][]string
	Warnings []string
	// Referrers has the entities that [Selection.With] selects.
	Referrers map[*entity.Row]Referrer

	Unmatched []Unmatched
	Broken    []Broken

	catalog    *catalog.Catalog
	reader     *target.Reader
	tablesRead map[*catalog.Table]rowsByKey
	excluded   map[*entity.Row]bool
	// reached has each entity that the bundle should hold, and says whether it was selected.
	reached map[*entity.Row]bool
	// leftOut has the excluded entities that the bundle refers to.
	leftOut map[*entity.Row]bool
	// referred has the rows that references lead to, unless their entity had been reached before.
	referred []*entity.Row
	// named has each row whose key the bundle will hold.
	named []*entity.Row
	// notedStubs keeps a broken reference from being noted twice.
	notedStubs map[*entity.Row]bool
	// notedHidden does the same for a row and a hidden one that it refers to.
	notedHidden map[[2]*entity.Row]bool
	// users is made when it is first asked what needs a broken row.
	users *users
}

// Zero overwrites what was read, secrets included.
func (f *Found) Zero() { f.reader.Set.Arena.Zero() }

// Gather reads what an export of the selection would hold. The caller asks for its [Found.Refusal], and zeroes it.
func (x *Exporter) Gather(ctx context.Context, selection Selection) (*Found, error) {
	found := &Found{
		NeededBy: map[*entity.Row]*entity.Row{},
		ByParts:  map[*entity.Row][]string{},
		// An empty reader lets Zero work even if the real one is never made.
		reader:      &target.Reader{},
		tablesRead:  map[*catalog.Table]rowsByKey{},
		excluded:    map[*entity.Row]bool{},
		reached:     map[*entity.Row]bool{},
		leftOut:     map[*entity.Row]bool{},
		notedStubs:  map[*entity.Row]bool{},
		notedHidden: map[[2]*entity.Row]bool{},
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
		tables, err := tx.Inspect(ctx)
		if err != nil {
			return err
		}
		if tables.Caveat != "" {
			found.Warnings = append(found.Warnings, tables.Caveat)
		}
		rows, err := found.selectRows(ctx, selection)
		if err != nil {
			return err
		}
		if err := found.addWithDependencies(ctx, rows, selection.NoDependencies); err != nil {
			return err
		}
		return found.checkKeys(ctx, selection.All)
	})
	if err != nil {
		found.Zero()
		return nil, err
	}
	found.checkExcludedParts()
	if len(found.leftOut) > 0 {
		found.Warnings = append(found.Warnings, leftOutWarning(found.leftOut))
	}
	slices.SortFunc(found.Entities, func(a, b entity.Entity) int { return entity.Compare(a.Row, b.Row) })
	slices.SortStableFunc(found.Broken, func(a, b Broken) int { return entity.Compare(a.rows[0], b.rows[0]) })
	return found, nil
}

// addWithDependencies adds the entities that rows belong to, then those that they refer to,
// and so on until none is new.
func (f *Found) addWithDependencies(ctx context.Context, rows []*entity.Row, noDependencies bool) error {
	for selected := true; len(rows) > 0; selected = false {
		roots, err := f.reader.Entities(ctx, f.reachOwned(rows, selected))
		if err != nil {
			return err
		}
		for _, root := range roots {
			f.reached[root] = selected
			f.Entities = append(f.Entities, entity.Entity{Row: root, Selected: selected})
		}
		// References are checked even if the rows that they lead to are left out.
		rows = f.followReferences(roots)
		if noDependencies {
			clear(f.NeededBy)
			clear(f.leftOut)
			break
		}
	}
	return nil
}

// reachOwned returns rows without those whose owner is missing, which it notes as broken.
func (f *Found) reachOwned(rows []*entity.Row, selected bool) []*entity.Row {
	return slices.DeleteFunc(rows, func(row *entity.Row) bool {
		root := entityOf(row)
		if root.Owner() == nil && !root.Table.IsList() {
			return false
		}
		_, isNoted := f.reached[root]
		f.reached[root] = selected
		delete(f.NeededBy, root)
		if root.Owner() != nil {
			f.noteBrokenReference(root, entity.Edge{Field: root.OwnerField(), To: root.Owner()})
		} else if !isNoted {
			f.Broken = append(f.Broken, outsideAnyList(f.catalog.Of(root), root))
		}
		return true
	})
}

// followReferences checks every reference within the entities of roots. It returns the entities
// that they lead to and that are neither reached yet nor excluded, and notes why each is needed.
func (f *Found) followReferences(roots []*entity.Row) (dependencies []*entity.Row) {
	for _, root := range roots {
		for row := range root.Tree() {
			for edge := range row.Edges() {
				f.checkReference(row, edge)
				if edge.To == nil || edge.To.Stub || edge.To.Hidden() {
					continue
				}
				dependency := entityOf(edge.To)
				if _, isReached := f.reached[dependency]; isReached {
					continue
				}
				f.referred = append(f.referred, edge.To)
				if f.excluded[dependency] {
					f.leftOut[dependency] = true
				} else if f.NeededBy[dependency] == nil {
					f.NeededBy[dependency] = root
					dependencies = append(dependencies, dependency)
				}
			}
		}
	}
	return dependencies
}

// checkExcludedParts notes each excluded row that the bundle would hold all the same, as a part of an entity.
func (f *Found) checkExcludedParts() {
	for row := range f.excluded {
		if _, isReached := f.reached[entityOf(row)]; isReached {
			f.Broken = append(f.Broken, excludedPart(row))
		}
	}
}
