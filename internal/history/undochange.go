package history

import (
	"context"
	"maps"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// changeByUndo puts back the fingerprints that the undone import replaced, so that a change by hand
// which the undo restores is drift again. Where that would not cover all that Transport knows of an
// entity, and no such change is at stake, the entity gets the fingerprint of what the undo leaves.
func (l *Ledger) changeByUndo(ctx context.Context, p *plan.Plan, id, undone int64) (fingerprintChange, error) {
	u := undoFingerprinter{
		fingerprinter: newFingerprinter(p, id),
		plan:          p,
		undone:        undone,
		before:        l,
		added:         map[plan.Hash]fingerprint{},
		hadDrift:      map[plan.Hash]bool{},
	}
	ids := writtenIDs(p, u.Hasher)
	bases, err := u.basesUnderOtherKeys(ctx, ids)
	if err != nil {
		return fingerprintChange{}, err
	}
	rebased, err := u.stillRebased(ctx)
	if err != nil {
		return fingerprintChange{}, err
	}
	absent, err := u.absencesUnderOtherKeys(ctx)
	if err != nil {
		return fingerprintChange{}, err
	}
	ids = slices.Concat(ids, slices.Collect(maps.Values(bases)), rebased, absent)
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	if err := u.putBack(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	change := fingerprintChange{replaced: l.existing(ids), added: slices.Collect(maps.Values(u.added)), bases: bases}
	change.rebased = rebased
	u.restored = l.after(id, p.Renames, change)
	if last := len(u.restored.Renames) - 1; len(p.Renames) > 0 {
		u.restored.Renames[last].undoes = undone
	}
	if err := u.addFresh(ctx); err != nil {
		return fingerprintChange{}, err
	}
	change.added = slices.Collect(maps.Values(u.added))
	return change, nil
}

// undoFingerprinter is the state of one call of [Ledger.changeByUndo].
type undoFingerprinter struct {
	fingerprinter
	plan   *plan.Plan
	undone int64
	// before is the ledger as the undo finds it, and restored has the old fingerprints back.
	before, restored *Ledger
	// added has the fingerprints that the undo stores, by entity.
	added map[plan.Hash]fingerprint
	// hadDrift has the entities whose drift the undone import overwrote.
	hadDrift map[plan.Hash]bool
	comparer plan.Comparer
}

// basesUnderOtherKeys gives the ids under which the undone import stored the bases of some entities, where a merge
// kept another key. That key is drift.
func (u *undoFingerprinter) basesUnderOtherKeys(ctx context.Context, ids []plan.Hash) (map[plan.Hash]plan.Hash, error) {
	index, err := u.before.storedOutcomes(ctx, u.undone)
	if err != nil || index == nil {
		return nil, err
	}
	bases := map[plan.Hash]plan.Hash{}
	for _, id := range ids {
		if base, isOther := index.bases[id]; isOther {
			bases[id], u.hadDrift[id] = base, true
		}
	}
	return bases, nil
}

// stillRebased returns the ids that the undone import marked as rebased, and that no later one has touched.
func (u *undoFingerprinter) stillRebased(ctx context.Context) ([]plan.Hash, error) {
	index, err := u.before.storedOutcomes(ctx, u.undone)
	if err != nil || index == nil {
		return nil, err
	}
	if err := u.before.lookUp(ctx, index.rebased); err != nil {
		return nil, err
	}
	isTouchedSince := func(id plan.Hash) bool { return u.before.fingerprints[id].Import > u.undone }
	return slices.DeleteFunc(slices.Clone(index.rebased), isTouchedSince), nil
}

// absencesUnderOtherKeys returns the ids under which the undone import noted that entities were gone, where the undo
// brings those back under parents that it renames.
func (u *undoFingerprinter) absencesUnderOtherKeys(ctx context.Context) (ids []plan.Hash, err error) {
	asBefore := plan.NewHasher(u.plan.Renames...)
	for _, e := range u.plan.Entities {
		if e.Action == plan.Create && asBefore.ID(e.Incoming) != u.ID(e.Incoming) {
			ids = append(ids, asBefore.ID(e.Incoming))
		}
	}
	err = u.before.lookUp(ctx, ids)
	return slices.DeleteFunc(ids, func(id plan.Hash) bool {
		stored := u.before.fingerprints[id]
		return stored.Import != u.undone || stored.Fingerprint != noEntity
	}), err
}

// putBack adds the fingerprints that some entities had before the undone import.
func (u *undoFingerprinter) putBack(ctx context.Context, ids []plan.Hash) error {
	replaced, err := u.before.replacedByImport(ctx, u.undone)
	if err != nil {
		return err
	}
	for _, id := range replaced.drifted {
		u.hadDrift[id] = true
	}
	for _, id := range ids {
		if old := replaced.fingerprints[id]; old.exists() {
			u.added[id] = old
		}
	}
	return nil
}

// addFresh adds the fingerprint of what the undo leaves, for each written entity that needs one.
func (u *undoFingerprinter) addFresh(ctx context.Context) error {
	written := slices.DeleteFunc(u.plan.AllEntities(), func(e *plan.Entity) bool { return !e.Written() })
	roots := make([]*entity.Row, len(written))
	afterwards := u.plan.KeysAfterwards()
	var wanted []plan.BaseWanted
	for i, e := range written {
		if e.Incoming == nil {
			roots[i] = afterwards.Row(e.Here)
			continue
		}
		roots[i] = e.Incoming
		wanted = append(wanted, plan.BaseWanted{Incoming: e.Incoming, Here: e.Incoming})
	}
	known, err := u.restored.latestOf(ctx, roots)
	if err != nil {
		return err
	}
	bases, err := u.restored.Baselines(ctx, wanted)
	if err != nil {
		return err
	}
	for i, e := range written {
		fresh := u.of(roots[i], e.Fingerprint)
		var needed bool
		if known[roots[i]].exists() {
			needed = u.mayCoverMore(e, bases[e.Incoming])
		} else {
			needed = u.mayGetFirst(e, fresh.Entity)
		}
		if needed {
			u.added[fresh.Entity] = fresh
		}
	}
	return nil
}

// mayGetFirst reports whether an entity that has no fingerprint can get one without hiding another.
func (u *undoFingerprinter) mayGetFirst(e *plan.Entity, id plan.Hash) bool {
	if e.Incoming == nil {
		// A removed entity's key may be that of one which the undo brings back, or of an older fingerprint.
		return !u.added[id].exists() && !u.restored.fingerprints[id].exists()
	}
	// If it had drift all the same, its base lies under a key that was changed by hand.
	return !u.hadDrift[id]
}

// mayCoverMore reports whether a new fingerprint would answer for more of an entity than its old
// one does, and hide no change by hand. The base is nil where the old one fits the entity.
func (u *undoFingerprinter) mayCoverMore(e *plan.Entity, base *plan.Baseline) bool {
	if base != nil {
		return len(base.ChangesTo(e.Incoming, u.plan.Catalog, &u.comparer)) == 0
	}
	// A later import may have covered more, and stays within reach only behind a new fingerprint.
	return e.Action == plan.Update && u.before.fingerprints[u.ID(e.Here)].Import > u.undone
}
