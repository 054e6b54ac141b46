package api

import (
	"cmp"
	"slices"

	"transport/internal/plan"
)

// A plan is long if it lists more entities than this, or more rows of those that it updates.
const (
	mostEntitiesListed = 100
	mostRowsListed     = 1000
)

// IsLong reports whether a plan is past reading line by line.
func (p *Plan) IsLong() bool {
	entities, rows := 0, 0
	for _, e := range p.Entities {
		if e.Action != plan.Unchanged {
			entities++
		}
		if e.Action == plan.Update {
			rows += e.Rows.Create + e.Rows.Update + e.Rows.Delete
		}
	}
	return entities > mostEntitiesListed || rows > mostRowsListed
}

// Tally counts the entities of one table that have one action, and their rows.
type Tally struct {
	Action   plan.Action
	Table    string
	Entities int
	Rows     RowCounts
}

// Tallies counts all but the unchanged entities, in the order of their tables' names.
func (p *Plan) Tallies() []Tally {
	byKind := map[Tally]*Tally{}
	for _, e := range p.Entities {
		if e.Action == plan.Unchanged {
			continue
		}
		kind := Tally{Action: e.Action, Table: e.Table}
		if byKind[kind] == nil {
			byKind[kind] = new(kind)
		}
		tally := byKind[kind]
		tally.Entities++
		if e.Action != plan.Skipped {
			tally.Rows.Create += e.Rows.Create
			tally.Rows.Update += e.Rows.Update
			tally.Rows.Delete += e.Rows.Delete
		}
	}
	var tallies []Tally
	for _, tally := range byKind {
		tallies = append(tallies, *tally)
	}
	slices.SortFunc(tallies, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Action, b.Action))
	})
	return tallies
}
