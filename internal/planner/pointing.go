package planner

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// pointing is what one plan has made of the incoming rows' references.
type pointing struct {
	// staying gives the row that a reference to an incoming one is to lead to, and standsFor keeps its answers.
	staying   func(*entity.Row) *entity.Row
	standsFor map[*entity.Row]*entity.Row
	// These have what is not in the rows at the moment: the source's references, or after a swap the plan's.
	references []exchange[entity.Row]
	embeddings []exchange[entity.Embeddings]
}

// exchange is a place in a row, and the other pointer for it.
type exchange[T any] struct {
	place **T
	other *T
}

func swapAll[T any](exchanges []exchange[T]) {
	for i, x := range exchanges {
		*x.place, exchanges[i].other = x.other, *x.place
	}
}

// swap takes the plan's references out of the rows, or puts them back. A nil pointing has none.
func (p *pointing) swap() {
	if p != nil {
		swapAll(p.references)
		swapAll(p.embeddings)
	}
}

// pointAtTarget makes references lead to the target's rows wherever those stay as they are.
// Every key then reads as it will once the plan is applied.
func pointAtTarget(pairing *plan.Pairing, decisions *decide.Result) *pointing {
	keys := newKeySpeller(pairing, decisions)
	p := &pointing{standsFor: map[*entity.Row]*entity.Row{}}
	p.references = make([]exchange[entity.Row], 0, len(pairing.Incoming))
	p.staying = func(to *entity.Row) *entity.Row {
		if p.standsFor[to] == nil {
			p.standsFor[to] = to
			if e := decisions.EntityOf(to); pairing.Match(to) != nil && (e == nil || !e.Taken()) {
				p.standsFor[to] = keys.afterwards(pairing.Match(to))
			}
		}
		return p.standsFor[to]
	}
	for _, row := range pairing.Incoming {
		owner := row.Owner()
		for i, to := range row.Refs {
			if !pairing.Writes(row, row.Table.RefFields[i]) {
				// A local reference of an existing row stays as it is here.
				row.Refs[i] = pairing.Match(row).Refs[i]
			} else if to != nil && to != owner {
				row.Refs[i] = p.staying(to)
			}
			if row.Refs[i] != to {
				p.references = append(p.references, exchange[entity.Row]{place: &row.Refs[i], other: to})
			}
		}
		if row.Embedded != nil {
			p.embeddings = append(p.embeddings, exchange[entity.Embeddings]{place: &row.Embedded, other: row.Embedded})
			row.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return p.staying(edge.To) })
		}
	}
	return p
}

// keySpeller gives the target's rows that are not written the keys which they get from their parents' renames.
type keySpeller struct {
	pairing *plan.Pairing
	// spelt has the incoming row for each that is renamed, and what afterwards gave for any other.
	spelt map[*entity.Row]*entity.Row
}

func newKeySpeller(pairing *plan.Pairing, decisions *decide.Result) keySpeller {
	k := keySpeller{pairing: pairing, spelt: map[*entity.Row]*entity.Row{}}
	if !pairing.MayChangeKeys() {
		return k
	}
	for _, row := range decisions.RowsToWrite() {
		if here := pairing.Counterpart(row); here != nil && changesKey(pairing, row, here) {
			k.spelt[here] = row
		}
	}
	if len(k.spelt) > 0 {
		pairing.Respelt = map[*entity.Row]*entity.Row{}
	}
	return k
}

// afterwards returns the row itself, or a copy if a row in its key is renamed.
func (k keySpeller) afterwards(here *entity.Row) *entity.Row {
	if here == nil || len(k.spelt) == 0 {
		return here
	}
	if spelt := k.spelt[here]; spelt != nil {
		return spelt
	}
	respelt := *here
	respelt.Refs = slices.Clone(here.Refs)
	for edge := range here.KeyEdges() {
		respelt.Refs[here.Table.Fields[edge.Field].Ref] = k.afterwards(edge.To)
	}
	k.spelt[here] = here
	if !slices.Equal(respelt.Refs, here.Refs) {
		k.spelt[here] = &respelt
		k.pairing.Respelt[&respelt] = here
	}
	return k.spelt[here]
}
