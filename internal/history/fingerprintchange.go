package history

import (
	"context"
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
	// Those that are merged are here in the bundle's version.
	unwritten []*entity.Row
	// sightings are the ids of those among them that the source may never have had so.
	sightings []plan.Hash
	// rebased are the ids whose fingerprints an undo must put back, although nothing is written under them.
	rebased []plan.Hash
	// bases gives the id of an entity's fingerprint, where a merge has kept another key than the bundle's.
	bases map[plan.Hash]plan.Hash
}

// fingerprinter makes the fingerprints of one import.
type fingerprinter struct {
	*plan.Hasher
	importID int64
	// missesRows is set if the import leaves alone a table whose rows belong to entities.
	missesRows bool
}

func newFingerprinter(p *plan.Plan, importID int64) fingerprinter {
	ownedAndLeftAlone := func(t *catalog.Table) bool { return t.LeftAlone && t.IsOwned() }
	missesRows := slices.ContainsFunc(p.Catalog.Tables, ownedAndLeftAlone)
	return fingerprinter{Hasher: plan.NewHasher(), importID: importID, missesRows: missesRows}
}

// of returns the fingerprint of an entity whose content has the given hash.
func (f fingerprinter) of(root *entity.Row, content plan.Hash) fingerprint {
	if f.missesRows && content != noEntity {
		// It must not answer for rows that the import never saw.
		content = matchingNoEntity(content)
	}
	return fingerprint{Entity: f.ID(root), Fingerprint: content, Import: f.importID}
}

// matchingNoEntity changes one bit of a hash, so that a plan always goes on to compare the recorded rows.
func matchingNoEntity(content plan.Hash) plan.Hash {
	content[0] ^= 1
	return content
}

// changeByImport gives a fingerprint to each entity that ends up as the source has it, and to each
// other that needs one.
func (l *Ledger) changeByImport(ctx context.Context, p *plan.Plan, id int64) (fingerprintChange, error) {
	fingerprints := newFingerprinter(p, id)
	outdated := writtenIDs(p, fingerprints.Hasher)
	absent := absentIDs(p, fingerprints.Hasher)
	forgotten := forgottenIDs(p)
	outdated = slices.Concat(outdated, absent, forgotten)
	ids := slices.Clone(outdated)
	for _, e := range p.Entities {
		if mergesIncoming(e) || e.Taken() && !e.Written() {
			ids = append(ids, fingerprints.ID(e.Offered()))
		}
	}
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	change := fingerprintChange{bases: map[plan.Hash]plan.Hash{}, rebased: forgotten}
	asBefore := plan.NewHasher(p.Renames...)
	for _, e := range p.AllEntities() {
		switch {
		case e.Action == plan.Delete:
		case mergesIncoming(e):
			fresh := fingerprints.of(e.Offered(), fingerprints.Fingerprint(e.Offered()))
			change.added = append(change.added, fresh)
			change.unwritten = append(change.unwritten, e.Offered())
			outdated = append(outdated, fresh.Entity)
			if !e.Written() {
				change.rebased = append(change.rebased, fresh.Entity)
			}
			if written := fingerprints.ID(e.Incoming); written != fresh.Entity {
				change.bases[written] = fresh.Entity
			}
		case e.Written():
			change.added = append(change.added, fingerprints.of(e.Incoming, e.Fingerprint))
		case e.Taken():
			content := fingerprints.Fingerprint(e.Incoming)
			fresh := fingerprints.of(e.Incoming, content)
			stored := l.fingerprints[fresh.Entity]
			// A key that was renamed since may have been another entity's, however alike the two are.
			isOutdated := fresh.Fingerprint != stored.Fingerprint || l.wasRenamedSince(stored, e.Here)
			// An import may rename a row back to what the fingerprint has, which is not to be followed any further.
			usesRenamed := len(p.Renames) > 0 && asBefore.Fingerprint(e.Incoming) != content
			standing := plan.Agreed
			if !isOutdated && !usesRenamed {
				var err error
				if standing, err = l.standingOf(ctx, stored, e.Incoming, false); err != nil {
					return change, err
				}
			}
			if isOutdated || usesRenamed || standing != plan.Agreed {
				change.added = append(change.added, fresh)
				change.unwritten = append(change.unwritten, e.Incoming)
				outdated = append(outdated, fresh.Entity)
			}
		}
	}
	change.addAbsent(absent, id)
	change.replaced = l.existing(outdated)
	return l.addSkipped(ctx, p, fingerprints, change)
}

// mergesIncoming reports whether an import merges an entity that its source has.
func mergesIncoming(e *plan.Entity) bool { return e.IsMerged() && e.Incoming != nil }

// absentIDs returns the ids of the entities that a pruning import leaves the target without.
func absentIDs(p *plan.Plan, hasher *plan.Hasher) (ids []plan.Hash) {
	afterwards := p.KeysAfterwards()
	for _, e := range p.Entities {
		if e.Action == plan.Delete {
			ids = append(ids, hasher.ID(afterwards.Row(e.Here)))
		}
	}
	return ids
}

// forgottenIDs returns those of the fingerprints that no entity answers to after a pruning import.
func forgottenIDs(p *plan.Plan) (ids []plan.Hash) {
	for _, v := range p.Forgotten {
		ids = append(ids, v.Stored)
	}
	for _, e := range p.Entities {
		if e.Action == plan.Delete && e.Removal != nil && e.Removal.FormerID != (plan.Hash{}) {
			ids = append(ids, e.Removal.FormerID)
		}
	}
	return ids
}

// addAbsent gives each of some entities the fingerprint of its absence, unless another has taken its key.
func (c *fingerprintChange) addAbsent(ids []plan.Hash, importID int64) {
	if len(ids) == 0 {
		return
	}
	taken := byID(c.added)
	for _, id := range ids {
		if !taken[id].exists() {
			taken[id] = fingerprint{Entity: id, Fingerprint: noEntity, Import: importID}
			c.added = append(c.added, taken[id])
		}
	}
}

// skippedEntity is an entity that a plan does not take, takes only as a copy, or maps a row to.
type skippedEntity struct {
	// root is the entity in the target or else the incoming one, under the key that it has after the import.
	root   *entity.Row
	isHere bool
	// baseCoversLess is set if the entity's imports did not cover all that this one does.
	baseCoversLess bool
	// isAsInSource is set if it is left alone only because nothing needs it.
	isAsInSource bool
}

// skippedWithoutDrift leaves out the entities that have drift, which skipping must not make go away,
// those of which it is not known what they are here, and those that no source has.
func skippedWithoutDrift(p *plan.Plan) []skippedEntity {
	var skipped, absent []skippedEntity
	afterwards := p.KeysAfterwards()
	for _, e := range p.Entities {
		switch {
		case e.Taken() || e.Drift != nil || e.Removal != nil:
		case e.Waiting && e.Base != nil && len(e.Base.ChangesTo(e.Here, p.Catalog, new(plan.Comparer))) > 0:
			// A plan flags no drift in an entity that waits, and a new base would hide it for good.
		case e.Here != nil && e.Here.Owner() == nil:
			wanted := plan.BaseWanted{Incoming: e.Incoming, Here: e.Here}
			skipped = append(skipped, skippedEntity{
				root:           afterwards.Entity(e.Here),
				isHere:         true,
				isAsInSource:   e.Action == plan.Unchanged,
				baseCoversLess: e.Base != nil && !wanted.IsMetBy(e.Base),
			})
		case e.Here == nil && !e.Waiting:
			absent = append(absent, skippedEntity{root: e.Incoming})
		}
	}
	for _, original := range p.Originals {
		skipped = append(skipped, skippedEntity{root: afterwards.Entity(original), isHere: true})
	}
	for _, m := range p.Mappings {
		if here := p.Match(m.Row); here != nil {
			skipped = append(skipped, skippedEntity{root: afterwards.Entity(here), isHere: true})
		}
	}
	// A new entity may have the key of one here whose rename is skipped too, and the first for a key counts.
	return append(skipped, absent...)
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
		if !e.isAsInSource && !e.root.Table.Mapped {
			change.sightings = append(change.sightings, fresh.Entity)
		}
	}
	return change, nil
}

func overwrittenDrift(p *plan.Plan) []plan.Hash {
	var ids []plan.Hash
	hasher := plan.NewHasher()
	for _, e := range p.Entities {
		if e.Written() && e.Here != nil && e.Drift != nil {
			ids = append(ids, hasher.ID(e.Here))
		}
	}
	return ids
}

// writtenIDs returns the ids that the entities which a plan writes have before it and after it.
func writtenIDs(p *plan.Plan, hasher *plan.Hasher) []plan.Hash {
	var ids []plan.Hash
	for _, e := range p.AllEntities() {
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
