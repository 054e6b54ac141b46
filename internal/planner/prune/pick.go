package prune

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
	"transport/internal/schema"
)

// picker runs a selection on the target's entities as an export would, with each key as the source spells it.
type picker struct {
	*Scope
	speller *match.Speller
	// earlierKeys has the keys that the source had in earlier imports for each mapped row.
	earlierKeys map[*entity.Row][]entity.Key
}

func earlierKeysOf(earlier []plan.EarlierMatch, here []*entity.Row) map[*entity.Row][]entity.Key {
	byName := map[string][]entity.Key{}
	for _, m := range earlier {
		name := plan.FoldedName(m.Table, m.To)
		byName[name] = append(byName[name], m.From)
	}
	keys := map[*entity.Row][]entity.Key{}
	for _, row := range here {
		if row.Table.Mapped {
			keys[row] = byName[plan.FoldedName(row.Table.Name, row.Key())]
		}
	}
	return keys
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

// isExcluded also takes a key under the earlier mappings, and in any letter case where the target does, since the
// bundle has no row to match it by.
func (p picker) isExcluded(root *entity.Row) bool {
	if len(p.excluded) == 0 {
		return false
	}
	if p.isExcludedAs(root, p.speller.Key) {
		return true
	}
	for _, mapped := range append(mappedInKey(root), root) {
		for _, earlier := range p.earlierKeys[mapped] {
			asEarlier := func(row *entity.Row) entity.Key {
				return p.speller.Row(row).KeyUnder(p.speller.Row(mapped), earlier)
			}
			if p.isExcludedAs(root, asEarlier) {
				return true
			}
		}
	}
	return false
}

func (p picker) isExcludedAs(root *entity.Row, keyOf func(*entity.Row) entity.Key) bool {
	ignoresCase := func(column *schema.Column) bool { return column.IgnoresCase }
	return slices.ContainsFunc(p.excluded, func(pattern catalog.Pattern) bool {
		if pattern.Table.Table == root.Table && slices.ContainsFunc(pattern.Table.Stored, ignoresCase) {
			return pattern.Glob.MatchesInAnyCase(keyOf(root))
		}
		return pattern.Selects(root, keyOf)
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
