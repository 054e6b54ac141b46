package check

import (
	"transport/internal/entity"
	"transport/internal/plan"
)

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

// oldKeysAreGivenUp blocks a row that takes the old key of a renamed one, if that rename is skipped.
func oldKeysAreGivenUp(in *Input, found *plan.Findings) {
	if len(in.Matches.Successions) == 0 {
		return
	}
	renamerOf := map[*entity.Row]*plan.Entity{}
	for _, row := range in.Matches.Incoming {
		if here := in.Matches.Match(row); in.Matches.Renamed[here] && !row.Stub {
			renamerOf[here] = in.Decisions.EntityOf(row)
		}
	}
	for _, s := range in.Matches.Successions {
		e, renamer := in.Decisions.EntityOf(s.Row), renamerOf[s.Holder]
		if e.Written() && renamer != nil && renamer.Action == plan.Skipped && in.Decisions.DeletedBy[s.Holder] == nil {
			found.Block(e, plan.KeyStaysHeld(in.Matches.SourceName(s.Row), renamer.Name()))
		}
	}
}

// identifiedRowsGetTheirKeys blocks a rename that follows from an identity, while a row that stays has the new key.
func identifiedRowsGetTheirKeys(in *Input, found *plan.Findings) {
	for _, d := range in.Matches.Displacements {
		e, here := in.Decisions.EntityOf(d.Row), in.Matches.Counterpart(d.Row)
		if in.Matches.Identified[here] && e.Written() && in.Decisions.DeletedBy[d.Holder] == nil {
			found.Block(e, plan.IdentifiedRowNeedsHeldKey(in.Matches.SourceName(d.Row), here, d.Holder))
		}
	}
}

// identitiesStayUnique blocks a row that would get an identity, unless the row that has it loses it.
func identitiesStayUnique(in *Input, found *plan.Findings) {
	if len(in.Matches.IdentityHolders) == 0 {
		return
	}
	overwritten := map[*entity.Row]bool{}
	for _, row := range in.Decisions.RowsToWrite() {
		overwritten[in.Matches.Match(row)] = true
	}
	for _, d := range in.Matches.IdentityHolders {
		e := in.Decisions.EntityOf(d.Row)
		if e.Written() && !overwritten[d.Holder] && in.Decisions.DeletedBy[d.Holder] == nil {
			found.Block(e, plan.IdentityStaysHeld(in.Matches.SourceName(d.Row), d.Holder))
		}
	}
}
