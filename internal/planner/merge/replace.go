package merge

import (
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/planner/conform"
	"transport/internal/planner/match"
)

// replacer is the state of one call of [Result.Replace].
type replacer struct {
	*conform.Result
	// matches are those from before the merges.
	matches *match.Result
	// incomingFor has the incoming row that stands for a row of the target.
	incomingFor map[*entity.Row]*entity.Row
}

// Replace returns the source with each merge's outcome in the place of its entity, to be matched again.
// It changes the incoming rows, which were made for one plan alone.
//
// A row that is kept from here becomes an incoming one, and each row of the target that it refers to becomes a stub.
// An incoming row that stays away becomes a stub too. The stubs are pinned, and so are the rows of lists.
func (r *Result) Replace(source *conform.Result, matches *match.Result) *conform.Result {
	merged := *source
	merged.Incoming, merged.Source = slices.Clip(source.Incoming), slices.Clip(source.Source)
	merged.Problems = maps.Clone(source.Problems)
	merged.Pins = map[*entity.Row]conform.Pin{}
	rp := replacer{Result: &merged, matches: matches, incomingFor: map[*entity.Row]*entity.Row{}}
	for _, m := range r.entities {
		m.keepOffered()
		for _, n := range m.nodes {
			if n.stays && n.rows[here] != nil {
				rp.incomingFor[n.rows[here]] = rp.rowOf(n)
			}
		}
	}
	for _, m := range r.entities {
		for _, n := range m.nodes {
			if !m.merged.NothingWritten {
				rp.replaceRow(n)
			}
		}
	}
	return &merged
}

// rowOf returns a node's incoming row, and adds one if only the target has it.
func (rp replacer) rowOf(n *node) *entity.Row {
	if n.rows[bundle] != nil {
		return n.rows[bundle]
	}
	if row := rp.incomingFor[n.rows[here]]; row != nil {
		return row
	}
	return rp.add(n.rows[here])
}

// add adds an incoming row that has the fields of one of the target, and no references yet.
func (rp replacer) add(stored *entity.Row) *entity.Row {
	// The columns that stay home follow the fields, and an incoming row must not bring them.
	home := stored.Values
	for range stored.Table.Fields {
		_, home = home.Cut()
	}
	row := &entity.Row{
		Table:  stored.Table,
		Values: stored.Values[:len(stored.Values)-len(home)],
		Refs:   make([]*entity.Row, len(stored.Refs)),
		N:      int32(len(rp.Incoming)),
		Place:  stored.Place,
	}
	rp.Incoming = append(rp.Incoming, row)
	rp.Source = append(rp.Source, stored)
	return row
}

// standIn returns the incoming row for one of the target, which is a new stub unless a merge has the row.
func (rp replacer) standIn(stored *entity.Row) *entity.Row {
	if stored == nil || rp.incomingFor[stored] != nil {
		return rp.incomingFor[stored]
	}
	stub := rp.add(stored)
	stub.Stub = true
	rp.incomingFor[stored] = stub
	rp.Pins[stub] = conform.Pin{Here: stored}
	for edge := range stored.KeyEdges() {
		stub.Refs[stored.Table.Fields[edge.Field].Ref] = rp.standIn(edge.To)
	}
	return stub
}

func (rp replacer) replaceRow(n *node) {
	if !n.stays {
		if row := n.rows[bundle]; row != nil {
			row.Stub, row.Owned = true, nil
			rp.Pins[row] = conform.Pin{Here: rp.movedTo(row)}
		}
		return
	}
	row := rp.rowOf(n)
	for field := range row.Table.Fields {
		if slices.Contains(n.kept, field) || n.rows[bundle] == nil {
			rp.takeFromHere(row, n.rows[here], field)
		}
	}
	row.Owned = nil
	for _, g := range n.groups {
		for i, part := range g.outcome {
			owned := rp.rowOf(part)
			row.Owned = append(row.Owned, owned)
			if g.table.IsList() {
				owned.Place = int32(i + 1)
			}
			// An owner that the entity lacks here may come from another, and the merge has not seen its rows there.
			if g.table.IsList() && n.rows[here] != nil {
				rp.Pins[owned] = conform.Pin{Here: part.rows[here], ByPlace: part.byPlace && part.isOnBothSides()}
			}
		}
	}
}

// movedTo returns the row that an incoming one is by its identity, or nil. If a hand has moved that to
// another owner, the source's references follow it there.
func (rp replacer) movedTo(row *entity.Row) *entity.Row {
	if here := rp.matches.Match(row); rp.matches.Identified[here] {
		return here
	}
	return nil
}

// takeFromHere gives an incoming row one value of the target's, in the form in which a bundle would bring it.
func (rp replacer) takeFromHere(row, stored *entity.Row, field int) {
	rp.Problems.Forget(row, field)
	edge, _ := stored.Edge(field)
	embedding := stored.Embedding(field)
	switch value := stored.Values.At(field); {
	case edge.To != nil:
		row.SetValue(field, nil, rp.Arena)
		row.Refs[row.Table.Fields[field].Ref] = rp.standIn(edge.To)
	case embedding != nil:
		blank := embedding.Blank()
		row.SetValue(field, blank, rp.Arena)
		clear(blank)
		incoming := *embedding
		incoming.IDs = slices.Clone(embedding.IDs)
		for i, id := range incoming.IDs {
			incoming.IDs[i].To = rp.standIn(id.To)
		}
		row.Embed(incoming)
	case row.Table.Fields[field].To != nil || row.Embedding(field) != nil || !value.Equal(row.Values.At(field)):
		row.SetValue(field, value, rp.Arena)
	}
}
