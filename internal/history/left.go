package history

import (
	"cmp"
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// This file says what an import or an undo leaves as the baseline of each entity.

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
	id int64
	// partial is set if the import leaves alone a table whose rows belong to entities.
	partial bool
}

func newFingerprinter(p *plan.Plan, id int64) fingerprinter {
	ownedAndLeftAlone := func(t *catalog.Table) bool { return t.LeftAlone && t.Owner != entity.NoOwner }
	partial := slices.ContainsFunc(p.Catalog.Tables, ownedAndLeftAlone)
	return fingerprinter{Hasher: plan.NewHasher(), id: id, partial: partial}
}

// of returns the fingerprint of an entity that has the given hash.
func (f fingerprinter) of(root *entity.Row, content plan.Hash) fingerprint {
	if f.partial && content != noEntity {
		// It must not vouch for rows that the import never saw, so it is made to match no entity.
		content[0] ^= 1
	}
	return fingerprint{Entity: f.ID(root), Fingerprint: content, Import: f.id}
}

// changeByImport gives a fingerprint to each entity that ends up as the source has it, and to each
// other that has none yet.
func (l *Ledger) changeByImport(ctx context.Context, p *plan.Plan, id int64) (fingerprintChange, error) {
	printer := newFingerprinter(p, id)
	outdated := writtenIDs(p, printer.Hasher)
	ids := slices.Clone(outdated)
	for _, e := range p.Entities {
		if e.Taken() && !e.Written() {
			ids = append(ids, printer.ID(e.Incoming))
		}
	}
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	var change fingerprintChange
	for _, e := range p.Entities {
		switch {
		case e.Written():
			change.added = append(change.added, printer.of(e.Incoming, e.Fingerprint))
		case e.Taken():
			fresh := printer.of(e.Incoming, printer.Fingerprint(e.Incoming))
			if fresh.Fingerprint != l.fingerprints[fresh.Entity].Fingerprint {
				change.added = append(change.added, fresh)
				change.unwritten = append(change.unwritten, e.Incoming)
				outdated = append(outdated, fresh.Entity)
			}
		}
	}
	change.replaced = l.existing(outdated)
	return l.addPassedOver(ctx, p, printer, change)
}

// addPassedOver records how a plan finds the entities that it skips, so that a later change to one
// is drift. That never replaces a fingerprint, or skipping would make drift go away.
func (l *Ledger) addPassedOver(
	ctx context.Context, p *plan.Plan, printer fingerprinter, change fingerprintChange,
) (fingerprintChange, error) {
	var roots []*entity.Row
	missing := map[*entity.Row]bool{}
	afterwards := p.KeysAfterwards()
	for _, e := range p.Entities {
		switch {
		case e.Taken() || e.Base != nil:
		case e.Here != nil:
			roots = append(roots, afterwards.Entity(e.Here))
		case !e.Waiting:
			roots = append(roots, e.Incoming)
			missing[e.Incoming] = true
		}
	}
	if len(roots) == 0 {
		return change, nil
	}
	next := l.after(printer.id, p.Renames, change)
	left, err := next.lastLeft(ctx, roots)
	if err != nil {
		return change, err
	}
	for _, root := range roots {
		// Two entities may land on one key, and a key may still be that of another's fingerprint.
		if left[root].exists() || next.fingerprints[printer.ID(root)].exists() {
			continue
		}
		content := noEntity
		if !missing[root] {
			content = printer.Fingerprint(root)
			change.unwritten = append(change.unwritten, root)
		}
		fresh := printer.of(root, content)
		change.added = append(change.added, fresh)
		next.fingerprints[fresh.Entity] = fresh
	}
	return change, nil
}

// changeByUndo puts back the fingerprints that the undone import replaced, so that a change by hand
// which the undo restores is drift again. An entity that had none gets that of what the undo leaves.
func (l *Ledger) changeByUndo(ctx context.Context, p *plan.Plan, id, undone int64) (fingerprintChange, error) {
	printer := newFingerprinter(p, id)
	ids := writtenIDs(p, printer.Hasher)
	if err := l.lookUp(ctx, ids); err != nil {
		return fingerprintChange{}, err
	}
	restored, err := l.toRestore(ctx, p, printer, undone)
	if err != nil {
		return fingerprintChange{}, err
	}
	change := fingerprintChange{replaced: l.existing(ids), added: restored}

	var written []*plan.Entity
	var roots []*entity.Row
	for _, e := range p.Entities {
		if e.Written() {
			written = append(written, e)
			roots = append(roots, cmp.Or(e.Incoming, e.Here))
		}
	}
	next := l.after(id, p.Renames, change)
	left, err := next.lastLeft(ctx, roots)
	if err != nil {
		return fingerprintChange{}, err
	}
	// The entities that go come last, so one that takes such an entity's key has its fingerprint first.
	for i, e := range written {
		fresh := printer.of(roots[i], e.Fingerprint)
		if !left[roots[i]].exists() && !next.fingerprints[fresh.Entity].exists() {
			change.added = append(change.added, fresh)
			next.fingerprints[fresh.Entity] = fresh
		}
	}
	return change, nil
}

// toRestore returns the fingerprints that an import replaced, of the entities that its undo writes.
func (l *Ledger) toRestore(
	ctx context.Context, p *plan.Plan, printer fingerprinter, undone int64,
) ([]fingerprint, error) {
	details, err := GetDetails(ctx, l.tx, undone)
	if err != nil {
		return nil, err
	}
	replaced := byID(details.Replaced)
	overtaken := leftAs{}
	for _, e := range p.Entities {
		if e.Action != plan.Update {
			continue
		}
		old := replaced[printer.ID(e.Incoming)]
		if old.exists() && l.fingerprints[printer.ID(e.Here)].Import > undone {
			overtaken[e.Incoming] = old
		}
	}
	// A later import may have covered more of an entity. Its baseline stays within reach only behind
	// one of the undo's own, which can stand in for the old one unless a change by hand comes back.
	bases, err := l.after(printer.id, p.Renames, fingerprintChange{}).load(ctx, overtaken)
	if err != nil {
		return nil, err
	}
	for root, base := range bases {
		if len(base.ChangesTo(root, p.Catalog)) == 0 {
			delete(replaced, overtaken[root].Entity)
		}
	}

	var restored []fingerprint
	for _, id := range writtenIDs(p, printer.Hasher) {
		if old := replaced[id]; old.exists() {
			restored = append(restored, old)
			delete(replaced, id)
		}
	}
	return restored, nil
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
