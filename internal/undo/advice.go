package undo

import (
	"context"
	"math"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/check"
)

// adviser holds the rules of one plan of an undo, and then makes each blocker's advice fit its cause.
// A rule can read no history, so it leaves a way to word its blocker once the trails are filled in.
type adviser struct {
	*Undo
	trails
	history      History
	renamedSince []plan.Rename
	// asLeft gives a row of the target the id that it had when the import left it.
	asLeft *plan.Hasher
	// comparer is for the rows of records and of the target, which no plan changes.
	comparer plan.Comparer
	// wordings has a function for each cause of which history can say more.
	wordings map[string]func() plan.Blocker
}

func newAdviser(u *Undo, history History) *adviser {
	renamedSince := history.RenamedBetween(u.Import, math.MaxInt64)
	return &adviser{
		Undo: u,
		trails: trails{
			entities: map[plan.Hash]*entityTrail{},
			counts:   map[counted]*countTrail{},
			hasher:   plan.NewHasher(),
		},
		history:      history,
		renamedSince: renamedSince,
		asLeft:       plan.NewHasher(renamedSince...),
		wordings:     map[string]func() plan.Blocker{},
	}
}

// block stops an entity. Word is called now, and again when history has been read.
func (a *adviser) block(found *plan.Findings, e *plan.Entity, word func() plan.Blocker) {
	blocker := word()
	a.wordings[blocker.Cause] = word
	found.Block(e, blocker)
}

// noteMissingRows prepares to say what became of each row that the undo refers to and cannot find.
// The planner would advise another export, but these rows were here when the import ran.
func (a *adviser) noteMissingRows(in *check.Input, found *plan.Findings) {
	if len(found.Blockers) == 0 {
		return
	}
	for _, e := range in.Decisions.Entities {
		for _, row := range ownedAndUsed(e.Incoming) {
			if !row.Stub || row.Table.Mapped || in.Matches.Match(row) != nil {
				continue
			}
			name := in.Matches.SourceName(row)
			exists, renames := a.watchRow(a.hasher.ID(row)), a.watchRenames(row)
			a.wordings[plan.RefersToUnknownRow(e.Name(), name).Cause] = func() plan.Blocker {
				if row.StandsForNoRow() {
					return plan.ReferenceWasBroken(e.Name(), name, a.Import)
				}
				return plan.NeededRowGoneSince(e.Name(), name, a.since(exists.removed(), renames.by))
			}
		}
	}
}

// noteRenamedRows prepares to say what became of each row that the import renamed, if it is gone.
// The planner would advise to correct a mapping that the user never made.
func (a *adviser) noteRenamedRows(_ *check.Input, found *plan.Findings) {
	listed := causesOf(found)
	for _, r := range a.renames {
		name := plan.Name{Table: r.Table, Key: r.From}
		if cause := plan.RenameOfMissingRow(name, r.To).Cause; listed[cause] {
			exists, renames := a.watchRow(r.ToID), a.watchRenames()
			renames.ids[r.ToID] = true
			a.wordings[cause] = func() plan.Blocker {
				return plan.RenamedRowIsGone(name, r.To, a.since(exists.removed(), renames.by))
			}
		}
	}
}

func causesOf(found *plan.Findings) map[string]bool {
	causes := map[string]bool{}
	for _, b := range found.Blockers {
		causes[b.Cause] = true
	}
	return causes
}

// noteUsedRows prepares to name the imports that made the references which keep a row from being deleted.
func (a *adviser) noteUsedRows(in *check.Input, found *plan.Findings) {
	if len(found.Blockers) == 0 {
		return
	}
	listed := causesOf(found)
	for _, e := range in.Decisions.Entities {
		for _, here := range e.Deleted {
			for _, use := range in.Uses[here] {
				// The planner's count leaves out the references that the undo itself ends.
				for ; use.Count > 0; use.Count-- {
					if used := plan.DeletedRowIsUsed(e.Name(), here, use); listed[used.Cause] {
						a.noteUse(in, used, here, use)
						break
					}
				}
			}
		}
	}
}

func (a *adviser) noteUse(in *check.Input, used plan.Blocker, here *entity.Row, use plan.Use) {
	for _, table := range in.Matches.Catalog.Tables {
		if table.Schema == use.From {
			uses := a.watchUses(a.asLeft.ID(here), table.Name)
			a.wordings[used.Cause] = func() plan.Blocker { return plan.UsedSince(used, a.since(uses.added())) }
		}
	}
}

// reword returns the blockers of a plan with the advice that fits an undo. It reads the records
// of later imports only if a blocker may be their doing.
func (a *adviser) reword(ctx context.Context, blockers []plan.Blocker) ([]plan.Blocker, error) {
	if len(a.wordings) > 0 {
		if err := a.follow(ctx, a.history, a.Import); err != nil {
			return nil, err
		}
	}
	var reworded []plan.Blocker
	listed := map[string]bool{}
	for _, b := range blockers {
		fitting := a.fitting(b)
		fitting.Table, fitting.Key = b.Table, b.Key
		// Two rules may turn out to have met the same cause.
		if message := fitting.Message(); !listed[message] {
			listed[message] = true
			reworded = append(reworded, fitting)
		}
	}
	return reworded, nil
}

func (a *adviser) fitting(b plan.Blocker) plan.Blocker {
	if word := a.wordings[b.Cause]; word != nil {
		return word()
	}
	if b.Offers(plan.MapRow) {
		return plan.MappedRowGoneSince(plan.Name{Table: b.Table, Key: b.Key}, a.Import)
	}
	return b.InAnUndo()
}

// since names the imports of some trails as the cause of a blocker.
func (a *adviser) since(trails ...steps) plan.Since {
	since := plan.Since{Undone: a.Import}
	for _, s := range slices.Concat(trails...) {
		since.Imports = append(since.Imports, s.id)
		if s.undoes == a.Import {
			since.UndoneBy = s.id
		}
	}
	slices.Sort(since.Imports)
	since.Imports = slices.Compact(since.Imports)
	return since
}

// changesByHand reports whether an entity was changed before any of the later imports wrote it, or
// between two of them, and whether it was changed after the last.
func (a *adviser) changesByHand(trail *entityTrail, here *entity.Row) (before, after bool) {
	last, lastID := trail.left, a.Import
	for _, s := range trail.by {
		renames := a.history.RenamedBetween(lastID, s.id-1)
		before = before || len(a.comparer.Compare(last, s.write.Before, renames...)) > 0
		last, lastID = s.write.After, s.id
	}
	return before, len(a.comparer.Compare(last, here, a.history.RenamedBetween(lastID, math.MaxInt64)...)) > 0
}
