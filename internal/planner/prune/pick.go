package prune

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/planner/match"
	"transport/internal/schema"
)

// picker runs a selection on the target's entities as an export would, with each key as the source spells it.
type picker struct {
	*Scope
	speller *match.Speller
}

// pick returns those of some entities that the selection picks.
func (p picker) pick(roots []*entity.Row) map[*entity.Row]bool {
	picked := map[*entity.Row]bool{}
	var named []*entity.Row
	referrersOf := map[*entity.Row][]*entity.Row{}
	for _, root := range roots {
		if !p.meetsWhere(root) || p.isExcluded(root) {
			continue
		}
		if p.isNamed(root) {
			picked[root] = true
			named = append(named, root)
			continue
		}
		for _, referred := range p.referredBy(root) {
			referrersOf[referred] = append(referrersOf[referred], root)
		}
	}
	// The list grows while it is walked, until no more are found.
	for i := 0; i < len(named); i++ {
		for _, root := range referrersOf[named[i]] {
			if !picked[root] {
				picked[root] = true
				named = append(named, root)
			}
		}
	}
	return picked
}

// meetsWhere holds an entity against the source's where. The reader has left out what fails the target's.
func (p picker) meetsWhere(root *entity.Row) bool {
	from := p.described[root.Table]
	if !slices.Contains(p.SourceTables, from) {
		return false
	}
	return entity.Fails != from.Where.Judge(func(column string) entity.Cell {
		cell := p.catalog.Of(root).CellOf(root, column)
		cell.To = p.speller.Row(cell.To)
		return cell
	})
}

func (p picker) isNamed(root *entity.Row) bool {
	selects := func(pattern catalog.Pattern) bool { return pattern.Selects(root, p.speller.Key) }
	return p.source.Selection.All || slices.ContainsFunc(p.patterns, selects)
}

// isExcluded takes a key in any letter case where the target does, since the bundle has no row to match it by.
func (p picker) isExcluded(root *entity.Row) bool {
	ignoresCase := func(column *schema.Column) bool { return column.IgnoresCase }
	return slices.ContainsFunc(p.excluded, func(pattern catalog.Pattern) bool {
		if pattern.Table.Table == root.Table && slices.ContainsFunc(pattern.Table.Stored, ignoresCase) {
			return pattern.Glob.MatchesInAnyCase(p.speller.Key(root))
		}
		return pattern.Selects(root, p.speller.Key)
	})
}

// referredBy returns the entities that one refers to from a row of a with table, or from what that row owns.
func (p picker) referredBy(row *entity.Row) (referred []*entity.Row) {
	if len(p.with) == 0 {
		return nil
	}
	if !slices.Contains(p.with, p.catalog.Of(row)) {
		for _, owned := range row.Owned {
			referred = append(referred, p.referredBy(owned)...)
		}
		return referred
	}
	seen := map[*entity.Row]bool{}
	for part := range row.Tree() {
		for edge := range part.Edges() {
			if edge.To != nil && !seen[edge.To.Root()] {
				seen[edge.To.Root()] = true
				referred = append(referred, edge.To.Root())
			}
		}
	}
	return referred
}
