package prune

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// A ghost is a vanished entity as the target would have it if it were still there, so that the selection can be
// run on it. Without that, an entity which is retired on both sides would be drift for ever.

// ghostMaker is the state of one call of ghostsOf.
type ghostMaker struct {
	*Scope
	// present has the target's rows by their ids.
	present map[plan.Hash]*entity.Row
	made    map[*entity.Row]*entity.Row
}

// ghostsOf returns a ghost for each vanished entity whose key the source does not have.
func (s *Scope) ghostsOf(
	vanished []plan.Vanished, here *entity.Snapshot, matches *match.Result,
) map[*entity.Row]plan.Vanished {
	if len(vanished) == 0 {
		return nil
	}
	g := ghostMaker{Scope: s, present: map[plan.Hash]*entity.Row{}, made: map[*entity.Row]*entity.Row{}}
	hasher := plan.NewHasher()
	for _, row := range here.Set.Rows {
		if !row.Stub && !row.Hidden() {
			g.present[hasher.ID(row)] = row
		}
	}
	inSource := map[plan.Hash]bool{}
	for _, row := range matches.Incoming {
		if row.Owner() == nil && matches.Match(row) == nil {
			inSource[hasher.ID(matches.KeyInTarget(row))] = true
		}
	}
	ghosts := map[*entity.Row]plan.Vanished{}
	for _, v := range vanished {
		id := v.Now.ID(v.Root)
		isGone := v.Here == nil && g.present[id] == nil
		if isGone && !inSource[id] && slices.Contains(s.Tables, s.catalog.Table(v.Root.Table.Name)) {
			ghosts[g.rowFor(v.Root, v.Now)] = v
		}
	}
	return ghosts
}

// rowFor returns the target's row for one of a record, or else its ghost.
func (g ghostMaker) rowFor(recorded *entity.Row, now *plan.Hasher) *entity.Row {
	if recorded == nil {
		return nil
	}
	if here := g.present[now.ID(recorded)]; here != nil {
		return here
	}
	table := g.catalog.Table(recorded.Table.Name)
	if g.made[recorded] != nil || table == nil {
		return g.made[recorded]
	}
	ghost := &entity.Row{Table: table.Table, Refs: make([]*entity.Row, len(table.RefFields)), Place: recorded.Place}
	g.made[recorded] = ghost
	values := slices.Repeat([]entity.Value{entity.Absent()}, len(table.Stored))
	for field, f := range table.Fields {
		at := recorded.Table.Field(f.Name)
		if at < 0 {
			continue
		}
		values[field] = recorded.Values.At(at)
		if edge, isReference := recorded.Edge(at); isReference && f.To != nil {
			ghost.Refs[f.Ref] = g.rowFor(edge.To, now)
		}
		if embedding := recorded.Embedding(at); embedding != nil {
			ghost.Embed(entity.Embedding{Field: field, Around: embedding.Around, IDs: embedding.IDs})
		}
	}
	ghost.Values = entity.TupleOf(values...)
	ghost.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return g.rowFor(edge.To, now) })
	for _, owned := range recorded.Owned {
		if part := g.rowFor(owned, now); part != nil {
			ghost.Owned = append(ghost.Owned, part)
		}
	}
	return ghost
}
