package web

import (
	"fmt"
	"time"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
)

func errEarlierUpload() error {
	return fault.New(fault.Usage,
		"That page belonged to an earlier upload, so nothing was done. This is the import that is open now.")
}

func errUnresolvedMappings(count int, first *plan.Mapping) error {
	return fault.New(fault.PlanBlocked, "%s a choice, starting with %s. Pick a row for it, or have it created.",
		entity.Count(count, "row still needs", "rows still need"), entity.Name(first.Table, first.From))
}

func errRenameNotTaken(rename plan.MappingChoice) error {
	return fault.New(fault.Usage,
		"The rename was not taken: this environment has no single %s that is not renamed already. Check its whole key.",
		entity.TypedName(rename.Table, rename.To))
}

func errNoLongerRemoved() error {
	return fault.New(fault.PlanStale, "Nothing was done: that entity is no longer among the removals. "+
		"This is the plan as it is now.")
}

func errNoSuchConflict() error {
	return fault.New(fault.PlanStale, "No side was taken: the plan no longer has that conflict. "+
		"This is the entity as it is now.")
}

func errUnknownRun() error {
	return fault.New(fault.NotFound, "That apply is not in history, and this node is not running it. "+
		"If its node has stopped, nothing was changed: upload the bundle again. "+
		"If another node is running it, history will show it.")
}

func errNeverCommitted() error {
	return fault.New(fault.DatabaseUnavailable, "Nothing was changed: the connection to the database was lost, "+
		"and the commit did not get through. Upload the bundle again.")
}

func errRenameNeedsKey(row plan.Name) error {
	return fault.New(fault.Usage, "Say which row here %s is renamed from, then press the button again.", row.Readable())
}

func errCopyNeedsName(original plan.Name) error {
	return fault.New(fault.Usage,
		"A copy of %s needs a name of its own. Type one, then press Copy.", original.Readable())
}

func errCopyNameTaken(asCopy plan.EntityChoice) error {
	return fault.New(fault.Usage, "The copy was not made: this environment or the bundle has another %s “%s” "+
		"in the same place. Type another name, then press Copy.", asCopy.Table, asCopy.As)
}

func errSecretChangedSinceReview(button string) error {
	return fault.New(fault.PlanStale, "Your choices and values are saved, and nothing was applied yet: a secret has "+
		"changed with them. The one that you typed last counts, in whichever tab. Check it, then press %s again.",
		button)
}

func errAppliedAlready() error {
	return fault.New(fault.PlanStale, "This import has been applied already, so what you pressed or typed was not "+
		"taken. History shows what was applied.")
}

func errRunUnderWay(isRehearsal bool) error {
	if isRehearsal {
		return fault.New(fault.PlanStale, "This import is being rehearsed, so what you pressed or typed was not "+
			"taken. Try again once the rehearsal is over.")
	}
	return fault.New(fault.PlanStale,
		"This import is being applied, so what you pressed or typed was not taken. Open Import to follow it.")
}

func errLeftTyped(kind string, row plan.Name) error {
	if kind == copyKind {
		return fault.New(fault.PlanBlocked, "Nothing was changed: you typed a name for a copy of %s, and the plan "+
			"has no such copy. Press Copy, or empty that field.", row.Readable())
	}
	return fault.New(fault.PlanBlocked, "Nothing was changed: you gave an old key for %s, and the plan has no "+
		"such rename. Press “Same row, renamed”, or empty that field.", row.Readable())
}

func typedKeyFitsNone(table, text string) string {
	return fmt.Sprintf("This environment has no %s “%s”. Type its whole key as Browse shows it, or empty this field.",
		table, text)
}

func typedKeyFitsSeveral(table string, keys []entity.Key) string {
	if keys[0].Equal(keys[1]) {
		return fmt.Sprintf("Several rows of %s have that key here. Rename one of them, or choose another row.", table)
	}
	return fmt.Sprintf("Several rows of %s read like that. Type one exactly, such as “%s” or “%s”.",
		table, keys[0], keys[1])
}

// mappingNow says where a mapped row stands after the target has moved.
func mappingNow(mapping *plan.Mapping) string {
	name := entity.Name(mapping.Table, mapping.From)
	switch {
	case mapping.Status == plan.Creating:
		return name + ", which would now be created"
	case mapping.To != nil:
		return name + ", which now stands for “" + mapping.To.Readable() + "”"
	}
	return name + ", which now has no match"
}

// deletesAreNotAllowedYet ends a choices file.
func deletesAreNotAllowedYet(rows int) string {
	return fmt.Sprintf("# The plan deletes %s, which the review had not allowed. To allow it:\n# allow_deletes: true\n",
		entity.Count(rows, "row", "rows"))
}

// whyReleased says what became of an import session. It is empty for the reasons that the user has seen already.
func whyReleased(reason importsession.Reason, idleLimit time.Duration) string {
	switch reason {
	case importsession.Left:
		return "Your earlier import was closed when you left its page. Nothing was changed."
	case importsession.Expired:
		return fmt.Sprintf("Your earlier import was closed after %.0f minutes without a step. Nothing was changed.",
			idleLimit.Minutes())
	}
	return ""
}

// whyNotHere says what became of an import session that this process does not know.
func whyNotHere(startedSince bool) string {
	const outcome = " Nothing was changed unless you had pressed Apply, and then History shows it."
	if startedSince {
		return "Transport has restarted, which closed your earlier import." + outcome
	}
	return "Your earlier import is no longer open, as happens when another node has taken over." + outcome
}

const importNoLongerOpen = "That import is no longer open, so nothing was done. History shows whether it was applied."
