// Package prune is the planner's stage that finds the target's entities which a bundle's selection would pick,
// and which the bundle lacks. It says of each whether it goes by default.
package prune

import (
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// Result is what a bundle lacks.
type Result struct {
	// Roots are the target's entities, in the order of their keys.
	Roots []*entity.Row
	// Forgotten are those of the vanished entities that it lacks too.
	Forgotten []plan.Vanished
	Warnings  []string
	// Blockers stop the whole plan.
	Blockers []plan.Blocker

	// withheld are the entities that would be among the roots, if a match or a mapping were not in doubt.
	withheld []*entity.Row
	// underOtherKeys has what imports left of those entities that were renamed by hand.
	underOtherKeys map[*entity.Row]plan.Vanished
	speller        *match.Speller
}

// Lacking runs the selection on a snapshot that has the scope's tables whole, and on the vanished entities.
func (s *Scope) Lacking(
	here *entity.Snapshot, vanished []plan.Vanished, matches *match.Result, earlier []plan.EarlierMatch,
) *Result {
	present := here.Present()
	ghosts := s.ghostsOf(vanished, here, matches)
	roots := slices.AppendSeq(slices.Clone(present), maps.Keys(ghosts))
	spellers := matches.Spellers(s.source.Tables)
	r := &Result{speller: spellers[0], underOtherKeys: map[*entity.Row]plan.Vanished{}}
	for _, v := range vanished {
		r.underOtherKeys[v.Here] = v
	}
	earlierKeys := earlierKeysOf(earlier, present)
	readings := make([]map[*entity.Row]bool, len(spellers))
	for i, speller := range spellers {
		readings[i] = picker{Scope: s, speller: speller, earlierKeys: earlierKeys}.pick(roots)
	}

	inSource := entitiesInSource(matches)
	waiting := waitingTables(matches)
	isWarnedOf := map[*entity.Table]bool{}
	slices.SortFunc(roots, entity.Compare)
	for _, root := range roots {
		picks := func(picked map[*entity.Row]bool) bool { return picked[root] }
		if root.Table.Mapped || root.Table.IsList() || inSource[root] || !slices.ContainsFunc(readings, picks) {
			continue
		}
		gone, isGhost := ghosts[root]
		disagrees := func(picked map[*entity.Row]bool) bool { return picked[root] != readings[0][root] }
		dissent := slices.IndexFunc(readings, disagrees)
		switch {
		case isGhost:
			if dissent < 0 && waiting[root.Table] == nil {
				r.Forgotten = append(r.Forgotten, gone)
			}
		case waiting[root.Table] != nil:
			r.withheld = append(r.withheld, root)
			if !isWarnedOf[root.Table] {
				isWarnedOf[root.Table] = true
				name := matches.SourceName(waiting[root.Table])
				r.Warnings = append(r.Warnings, plan.NothingIsPrunedYet(root.Table.Name, name))
			}
		case dissent >= 0:
			r.withheld = append(r.withheld, root)
			if r.Blockers == nil {
				one, other := spellers[0].Disagreement(spellers[dissent], append(mappedInKey(root), present...))
				r.Blockers = append(r.Blockers, plan.SelectionIsAmbiguous(root, one, other))
			}
		default:
			r.Roots = append(r.Roots, root)
		}
	}
	return r
}

// entitiesInSource returns the target's entities that the source is known to have: those that its rows stand
// for, those that it refers to, and the originals of its copies.
func entitiesInSource(matches *match.Result) map[*entity.Row]bool {
	inSource := map[*entity.Row]bool{}
	for _, row := range matches.Incoming {
		here := matches.Match(row)
		// A part may move to another entity, and what a merge refers to is the target's own.
		if here != nil && (here.Owner() == nil || row.Stub) && !matches.IsPinned(row) {
			inSource[here.Root()] = true
		}
	}
	for _, c := range matches.Copies {
		inSource[c.Original] = true
	}
	return inSource
}

// waitingTables has the first row that waits, for each table. Any entity of that table may turn out to be it.
func waitingTables(matches *match.Result) map[*entity.Table]*entity.Row {
	waiting := map[*entity.Table]*entity.Row{}
	for _, row := range matches.Incoming {
		if matches.Waiting(row) && waiting[row.Table] == nil {
			waiting[row.Table] = row
		}
	}
	return waiting
}

// mappedInKey returns each mapped row that a row's key leads to.
func mappedInKey(row *entity.Row) []*entity.Row {
	var mapped []*entity.Row
	seen := map[*entity.Row]bool{nil: true}
	for below := []*entity.Row{row}; len(below) > 0; below = below[1:] {
		for edge := range below[0].KeyEdges() {
			if seen[edge.To] {
				continue
			}
			seen[edge.To] = true
			below = append(below, edge.To)
			if edge.To.Table.Mapped {
				mapped = append(mapped, edge.To)
			}
		}
	}
	return mapped
}
