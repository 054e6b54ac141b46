package target

import (
	"fmt"
	"slices"

	"transport/internal/database/dialect"
	"transport/internal/plan"
	"transport/internal/schema"
)

// lookupsOf says how often the database will have to find rows by which columns, to carry out a plan's steps.
func lookupsOf(p *plan.Plan) []dialect.Lookup {
	var lookups []dialect.Lookup
	positions := map[string]int{}
	add := func(lookup dialect.Lookup) {
		name := fmt.Sprintf("%q %q", lookup.Table.Label(), schema.Names(lookup.Columns))
		if at, known := positions[name]; known {
			lookups[at].Times += lookup.Times
			return
		}
		positions[name] = len(lookups)
		lookups = append(lookups, lookup)
	}
	// While a reference dangles, each new row is searched for what refers to it.
	hasPlaceholders := slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return len(step.Placeholders) > 0 })
	for _, step := range p.Steps {
		table, rows := step.Table, len(step.Rows)
		if step.Action == plan.Create {
			// One query reads the ids of a step's new rows.
			add(dialect.Lookup{Table: table.Schema, Columns: table.Columns(table.KeyColumns), Times: 1})
		} else {
			add(dialect.Lookup{Table: table.Schema, Columns: table.Columns(table.Identity), Times: rows})
		}
		checksUses := step.Action == plan.Delete ||
			step.Action == plan.Update && slices.ContainsFunc(step.Fields, table.IsReferredTo) ||
			step.Action == plan.Create && hasPlaceholders
		for _, fk := range table.Inbound {
			if checksUses && fk.IsDeclared() && !fk.UsesNoIndex {
				add(dialect.Lookup{Table: fk.From, Columns: fk.Columns, Referred: fk.ToColumns, Times: rows})
			}
		}
	}
	return lookups
}
