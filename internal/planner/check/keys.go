package check

import "transport/internal/plan"

// keysDoNotCollide blocks two entities that would both put a row under one key.
func keysDoNotCollide(in *Input, found *plan.Findings) {
	for _, c := range in.Matches.Collisions {
		first, second := in.Decisions.EntityOf(c.First), in.Decisions.EntityOf(c.Second)
		if first.Taken() && second.Taken() {
			found.Stop(first)
			found.Block(second, plan.RowsLandOnOneKey(in.Matches.SourceName(c.First), in.Matches.SourceName(c.Second)))
		}
	}
}
