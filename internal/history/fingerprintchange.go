package history

import (
	"context"
	"maps"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// noEntity is the fingerprint of an entity that the target was left without. It is that of no rows.
var noEntity plan.Hash

// fingerprintChange is what one import changes among the stored fingerprints.
type fingerprintChange struct {
	replaced, added []fingerprint
	// unwritten are the entities that get a fingerprint although the import does not write them.
	unwritten []*entity.Row
}

// fingerprinter makes the fingerprints of one import.
type fingerprinter struct {
	*plan.Hasher
	importID int64
	// missesRows is set if the import leaves alone a table whose rows belong to entities.
	missesRows bool
}

func newFingerprinter(p *plan.Plan, importID int64) fingerprinter {
	ownedAndLeftAlone := func(t *catalog.Table) bool { return t.LeftAlone && t.Owner != entity.NoOwner }
	missesRows := slices.ContainsFunc(p.Catalog.Tables, ownedAndLeftAlone)
	return fingerprinter{Hasher: plan.NewHasher(), importID: importID, missesRows: missesRows}
}

// of returns the fingerprint of an entity whose content has the given hash.
func (f fingerprinter) of(root *entity.Row, content plan.Hash) fingerprint {
	if f.missesRows && content != noEntity {
		// It must not answer for rows that the import never saw, so it is made to match no entity.
		content[0] ^= 1
	}
	return fingerprint{Entity: f.ID(root), Fingerprint: content, Import: f.importID}
}

// changeByImport gives a fingerprint to each entity that ends up as the source has it, and to each
// other that needs one.
func (l *Ledger) changeByImport(ctx context.Context, p *plan.Plan, id int64) (fingerprintChange, error) {
	fingerprints := newFingerprinter(p, id)
	outdated := writtenIDs(p, fingerprints.Hasher)
	ids := slices.Clone(outdated)
	for _, e := range p.Entities {
		if e.Taken() && !e.Written() {
			ids = append(ids, fingerprints.ID(e.Incoming))
		}
	}
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	var change fingerprintChange
	for _, e := range p.Entities {
		switch {
		case e.Written():
			change.added = append(change.added, fingerprints.of(e.Incoming, e.Fingerprint))
		case e.Taken():
			fresh := fingerprints.of(e.Incoming, fingerprints.Fingerprint(e.Incoming))
			stored := l.fingerprints[fresh.Entity]
			// A key that was renamed since may have been another entity's, however alike the two are.
			if fresh.Fingerprint != stored.Fingerprint || l.wasRenamedSince(stored, e.Here) {
				change.added = append(change.added, fresh)
				change.unwritten = append(change.unwritten, e.Incoming)
				outdated = append(outdated, fresh.Entity)
			}
		}
	}
	change.replaced = l.existing(outdated)
	return l.addSkipped(ctx, p, fingerprints, change)
}

// skippedEntity is an entity that a plan does not take, or takes only as a copy.
type skippedEntity struct {
	// root is the entity in the target or else the incoming one, under the key that it has after the import.
	root   *entity.Row
	isHere bool
	// baseCoversLess is set if the entity's imports did not cover all that this one does.
	baseCoversLess bool
}

// skippedWithoutDrift leaves out the entities that have drift, which skipping must not make go away,
// and those of which it is not known what they are here.
func skippedWithoutDrift(p *plan.Plan) []skippedEntity {
	var skipped []skippedEntity
	afterwards := p.KeysAfterwards()
	for _, e := range p.Entities {
		switch {
		case e.Taken() || e.Drift != nil:
		case e.Here != nil && e.Here.Owner() == nil:
			wanted := plan.BaseWanted{Incoming: e.Incoming, Here: e.Here}
			skipped = append(skipped, skippedEntity{
				root:           afterwards.Entity(e.Here),
				isHere:         true,
				baseCoversLess: e.Base != nil && !wanted.IsMetBy(e.Base),
			})
		case e.Here == nil && !e.Waiting:
			skipped = append(skipped, skippedEntity{root: e.Incoming})
		}
	}
	for _, original := range p.Originals {
		skipped = append(skipped, skippedEntity{root: afterwards.Entity(original), isHere: true})
	}
	return skipped
}

// addSkipped records how a plan finds the entities that it skips, so that a later change to one is
// drift. It does so where an entity has no fingerprint, or one from a catalog that covered less.
func (l *Ledger) addSkipped(
	ctx context.Context, p *plan.Plan, fingerprints fingerprinter, change fingerprintChange,
) (fingerprintChange, error) {
	skipped := skippedWithoutDrift(p)
	if len(skipped) == 0 {
		return change, nil
	}
	roots := make([]*entity.Row, len(skipped))
	for i, e := range skipped {
		roots[i] = e.root
	}
	next := l.after(fingerprints.importID, p.Renames, change)
	current, err := next.latestOf(ctx, roots)
	if err != nil {
		return change, err
	}
	for _, e := range skipped {
		stored := next.fingerprints[fingerprints.ID(e.root)]
		// Two entities of the plan may land on one key.
		if stored.Import == fingerprints.importID || current[e.root].exists() && !e.baseCoversLess {
			continue
		}
		content := noEntity
		if e.isHere {
			content = fingerprints.Fingerprint(e.root)
			change.unwritten = append(change.unwritten, e.root)
		}
		if stored.exists() {
			change.replaced = append(change.replaced, stored)
		}
		fresh := fingerprints.of(e.root, content)
		change.added = append(change.added, fresh)
		next.fingerprints[fresh.Entity] = fresh
	}
	return change, nil
}

// changeByUndo puts back the fingerprints that the undone import replaced, so that a change by hand
// which the undo restores is drift again. Where that would not cover all that Transport knows of an
// entity, and no such change is at stake, the entity gets the fingerprint of what the undo leaves.
func (l *Ledger) changeByUndo(ctx context.Context, p *plan.Plan, id, undone int64) (fingerprintChange, error) {
	fingerprints := newFingerprinter(p, id)
	ids := writtenIDs(p, fingerprints.Hasher)
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	replaced, err := l.replacedByImport(ctx, undone)
	if err != nil {
		return fingerprintChange{}, err
	}
	hadDrift := map[plan.Hash]bool{}
	for _, entityID := range replaced.drifted {
		hadDrift[entityID] = true
	}
	added := map[plan.Hash]fingerprint{}
	for _, entityID := range ids {
		if old := replaced.fingerprints[entityID]; old.exists() {
			added[entityID] = old
		}
	}
	change := fingerprintChange{replaced: l.existing(ids), added: slices.Collect(maps.Values(added))}

	written := slices.DeleteFunc(slices.Clone(p.Entities), func(e *plan.Entity) bool { return !e.Written() })
	roots := make([]*entity.Row, len(written))
	afterwards := p.KeysAfterwards()
	var wanted []plan.BaseWanted
	for i, e := range written {
		if e.Incoming == nil {
			roots[i] = afterwards.Row(e.Here)
			continue
		}
		roots[i] = e.Incoming
		wanted = append(wanted, plan.BaseWanted{Incoming: e.Incoming, Here: e.Incoming})
	}
	restored := l.after(id, p.Renames, change)
	current, err := restored.latestOf(ctx, roots)
	if err != nil {
		return fingerprintChange{}, err
	}
	bases, err := restored.Baselines(ctx, wanted)
	if err != nil {
		return fingerprintChange{}, err
	}
	for i, e := range written {
		fresh := fingerprints.of(roots[i], e.Fingerprint)
		var needed bool
		switch base := bases[e.Incoming]; {
		case e.Incoming == nil:
			// Its key may be that of another entity which the undo brings back, or of an older fingerprint.
			keyIsFree := !added[fresh.Entity].exists() && !restored.fingerprints[fresh.Entity].exists()
			needed = keyIsFree && !current[roots[i]].exists()
		case !current[roots[i]].exists():
			// The base of such drift lies under a key that was changed by hand, and a new one would hide it.
			needed = !hadDrift[fresh.Entity]
		case base != nil:
			needed = len(base.ChangesTo(e.Incoming, p.Catalog)) == 0
		case e.Action == plan.Update:
			// A later import may have covered more, and stays within reach only behind a new fingerprint.
			needed = l.fingerprints[fingerprints.ID(e.Here)].Import > undone
		}
		if needed {
			added[fresh.Entity] = fresh
		}
	}
	change.added = slices.Collect(maps.Values(added))
	return change, nil
}

func overwrittenDrift(p *plan.Plan) []plan.Hash {
	var ids []plan.Hash
	hasher := plan.NewHasher()
	for _, e := range p.Entities {
		if e.Action == plan.Update && e.Drift != nil {
			ids = append(ids, hasher.ID(e.Here))
		}
	}
	return ids
}

// writtenIDs returns the ids that the entities which a plan writes have before it and after it.
func writtenIDs(p *plan.Plan, hasher *plan.Hasher) []plan.Hash {
	var ids []plan.Hash
	for _, e := range p.Entities {
		if !e.Written() {
			continue
		}
		for _, root := range []*entity.Row{e.Here, e.Incoming} {
			if root != nil {
				ids = append(ids, hasher.ID(root))
			}
		}
	}
	return ids
}
