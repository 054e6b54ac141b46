package planner

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
)

// pointAtTarget makes references lead to the target's rows wherever those stay as they are.
// Every key then reads as it will once the plan is applied.
// It returns the function by which it finds the row that a reference is to lead to.
func pointAtTarget(pairing *plan.Pairing, decisions *decide.Result) (staying func(*entity.Row) *entity.Row) {
	keys := newKeySpeller(pairing, decisions)
	staying = func(to *entity.Row) *entity.Row {
		if e := decisions.EntityOf(to); pairing.Match(to) == nil || e != nil && e.Taken() {
			return to
		}
		return keys.afterwards(pairing.Match(to))
	}
	for _, row := range pairing.Incoming {
		for i, to := range row.Refs {
			if !pairing.Writes(row, row.Table.RefFields[i]) {
				// A local reference of an existing row stays as it is here.
				row.Refs[i] = pairing.Match(row).Refs[i]
			} else if to != nil && to != row.Owner() {
				row.Refs[i] = staying(to)
			}
		}
		if row.Embedded != nil {
			row.RedirectEmbedded(func(edge entity.Edge) *entity.Row { return staying(edge.To) })
		}
	}
	return staying
}

// keySpeller gives the target's rows that are not written the keys which they get from their parents' renames.
type keySpeller struct {
	pairing *plan.Pairing
	// spelt has the incoming row for each that is renamed, and what afterwards gave for any other.
	spelt map[*entity.Row]*entity.Row
}

func newKeySpeller(pairing *plan.Pairing, decisions *decide.Result) keySpeller {
	k := keySpeller{pairing: pairing, spelt: map[*entity.Row]*entity.Row{}}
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
