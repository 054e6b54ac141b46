package planner

import (
	"cmp"
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
)

// ComparisonInput is what a comparison starts from.
type ComparisonInput struct {
	// Catalog is the target's. As for a plan, it must be bound for this comparison alone.
	Catalog  *catalog.Catalog
	Source   *entity.Snapshot
	Mappings []plan.MappingChoice
	// Patterns select the entities that count. With none, all do.
	Patterns []catalog.Pattern
	// TargetName is what a fault calls the target.
	TargetName string
	// Find is [Target.Find].
	Find func(context.Context, plan.Wanted) (*entity.Snapshot, plan.Folds, error)
}

// Compare pairs a source with all of a target as an import would, and says how the two differ.
// The caller zeroes the comparison's arena.
func Compare(ctx context.Context, in ComparisonInput) (_ *plan.Comparison, err error) {
	conform.ReconcileCatalogs(in.Catalog, in.Source)
	conform.AdoptTypes(in.Catalog, in.Source)
	choices := plan.Choices{CreateMissing: true, Mappings: in.Mappings}
	conformed, err := conform.Source(in.Catalog, in.Source, choices, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			conformed.Arena.Zero()
		}
	}()
	wanted := conformed.Wanted
	isLeftAlone := func(t *catalog.Table) bool { return t.LeftAlone }
	wanted.Whole = slices.DeleteFunc(slices.Clone(in.Catalog.Tables), isLeftAlone)
	here, folds, err := in.Find(ctx, wanted)
	if err != nil {
		return nil, err
	}
	for _, row := range conformed.Incoming {
		// Nobody is asked about a mapped row that the source only refers to, so it counts as new if it has no match.
		row.Stub = row.Stub && !row.Table.Mapped
	}
	matches := match.Rows(conformed, here, folds)
	for _, row := range conformed.Choices.RowsWithMappings() {
		if to := conformed.Choices.MappingOf[row].To; !matches.TargetHas(row.Table, to) {
			return nil, ErrNoSuchRow(in.TargetName, row.Table.Name, to)
		}
	}

	chosen := selection{patterns: in.Patterns, matches: matches, speller: matches.Spellers(in.Source.Tables)[0]}
	chosen.isUsed = make([]bool, len(in.Patterns))
	comparison := &plan.Comparison{Arena: conformed.Arena}
	for _, compared := range diff.BothWays(conformed.Entities, here.Entities, matches) {
		isSame := compared.Source != nil && compared.Target != nil && compared.Changes == nil && compared.Problem == ""
		switch isMapped := cmp.Or(compared.Source, compared.Target).Table.Mapped; {
		case !chosen.selects(compared), isSame && isMapped:
		case isSame:
			comparison.Same++
		case isMapped && compared.Problem == "":
			comparison.Mapped = append(comparison.Mapped, compared)
		default:
			comparison.Entities = append(comparison.Entities, compared)
		}
	}
	if at := slices.Index(chosen.isUsed, false); at >= 0 {
		return nil, fault.New(fault.NotFound, "Nothing matches “%s” on either side. "+
			"A pattern covers a whole key; * stands for any text.", in.Patterns[at].Text)
	}
	for _, list := range [][]plan.Compared{comparison.Entities, comparison.Mapped} {
		slices.SortStableFunc(list, func(a, b plan.Compared) int {
			return entity.Compare(cmp.Or(a.Source, a.Target), cmp.Or(b.Source, b.Target))
		})
	}
	return comparison, nil
}

// ErrNoSuchRow is the fault of a comparison's mapping that names no row of a side.
func ErrNoSuchRow(side, table string, key entity.Key) error {
	return fault.New(fault.Usage, "A mapping names %s, which %s does not have. Give A's whole key before the "+
		"equals sign and B's after it, as the differences show them.", entity.TypedName(table, key), side)
}

// selection is the patterns of a comparison. Each may spell a key as either side does.
type selection struct {
	patterns []catalog.Pattern
	matches  *match.Result
	speller  *match.Speller
	isUsed   []bool
}

func (s selection) keyInTarget(row *entity.Row) entity.Key { return s.matches.KeyInTarget(row).Key() }

func (s selection) selects(compared plan.Compared) bool {
	isSelected := len(s.patterns) == 0
	for i, p := range s.patterns {
		ownKey := (*entity.Row).Key
		fitsSource := p.Selects(compared.Source, ownKey) || p.Selects(compared.Source, s.keyInTarget)
		fitsTarget := p.Selects(compared.Target, ownKey) || p.Selects(compared.Target, s.speller.Key)
		if fitsSource || fitsTarget {
			s.isUsed[i], isSelected = true, true
		}
	}
	return isSelected
}
