package history

import (
	"context"
	"fmt"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
)

// Ledger is history as one transaction sees it. It serves one plan and then that plan's record,
// and reads no fingerprint twice.
type Ledger struct {
	// Renames are all that imports have made.
	Renames Renames

	tx *database.Tx
	// empty is set if the database had no fingerprints' table when the ledger was opened.
	empty bool
	// fingerprints has an entry for each entity that was looked up. It is zero if there is none.
	fingerprints map[plan.Hash]fingerprint
}

// OpenLedger reads the renames. A database that has seen no import has an empty ledger.
func OpenLedger(ctx context.Context, tx *database.Tx) (*Ledger, error) {
	renames, err := readRenames(ctx, tx)
	if err != nil {
		return nil, err
	}
	exists, err := tx.HasTable(ctx, fingerprintTable)
	if err != nil {
		return nil, err
	}
	return &Ledger{Renames: renames, tx: tx, empty: !exists, fingerprints: map[plan.Hash]fingerprint{}}, nil
}

// Baselines returns how imports left those of the target's entities whose fingerprint has changed since.
func (l *Ledger) Baselines(ctx context.Context, roots []*entity.Row) (plan.Baselines, error) {
	byImport, err := l.lastLeft(ctx, roots)
	if err != nil {
		return nil, err
	}
	baselines := plan.Baselines{}
	for id, fingerprints := range byImport {
		renames := l.Renames.Since(id)
		asThen := plan.NewHasher(renames...)
		changed := map[plan.Hash]*entity.Row{}
		for root, left := range fingerprints {
			if left.Fingerprint != asThen.Fingerprint(root) {
				changed[left.Entity] = root
			}
		}
		if len(changed) == 0 {
			continue
		}
		after, err := readSnapshot(ctx, l.tx, id, afterPart)
		if err != nil {
			return nil, err
		}
		hasher := plan.NewHasher()
		for _, left := range after.Entities {
			if root := changed[hasher.ID(left.Row)]; root != nil {
				baselines[root] = &plan.Baseline{Import: id, Root: left.Row, Renames: renames}
			}
		}
	}
	return baselines, nil
}

// lastLeft finds the fingerprints of the target's entities, and groups them by the import that left each.
//
// A fingerprint is stored under the key that its entity had at the time. The imports that renamed
// rows cut history into periods, so an entity is looked for under its key in each, newest first.
func (l *Ledger) lastLeft(ctx context.Context, roots []*entity.Row) (map[int64]map[*entity.Row]fingerprint, error) {
	byImport := map[int64]map[*entity.Row]fingerprint{}
	for period := len(l.Renames); period >= 0 && len(roots) > 0; period-- {
		later := l.Renames[period:]
		asThen := plan.NewHasher(later.combined()...)
		ids := make([]plan.Hash, len(roots))
		for i, root := range roots {
			ids[i] = asThen.ID(root)
		}
		if err := l.lookUp(ctx, ids); err != nil {
			return nil, err
		}
		var notFound []*entity.Row
		for i, root := range roots {
			left := l.fingerprints[ids[i]]
			// In another period, that key may have been another entity's.
			if !left.exists() || !l.Renames.inPeriod(left.Import, period) {
				notFound = append(notFound, root)
				continue
			}
			if byImport[left.Import] == nil {
				byImport[left.Import] = map[*entity.Row]fingerprint{}
			}
			byImport[left.Import][root] = left
		}
		roots = notFound
	}
	return byImport, nil
}

// RemovedByHand returns a note for each entity that a plan creates although an import has left it here before.
func (l *Ledger) RemovedByHand(ctx context.Context, p *plan.Plan) ([]string, error) {
	hasher := plan.NewHasher()
	var created []*entity.Row
	var ids []plan.Hash
	for _, e := range p.Entities {
		if e.Action == plan.Create {
			created = append(created, e.Incoming)
			ids = append(ids, hasher.ID(e.Incoming))
		}
	}
	if err := l.lookUp(ctx, ids); err != nil {
		return nil, err
	}
	var notes []string
	for i, root := range created {
		if left := l.fingerprints[ids[i]]; left.exists() {
			notes = append(notes, fmt.Sprintf("%s was removed or renamed here after import %d, "+
				"and this plan creates it again. Skip it to keep it away.", root, left.Import))
		}
	}
	return notes, nil
}
