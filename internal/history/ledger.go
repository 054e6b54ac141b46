package history

import (
	"context"
	"maps"
	"slices"

	"transport/internal/catalog"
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
	// catalog says what is secret now, which may be more than a record knew.
	catalog *catalog.Catalog
	// empty is set if the database had no fingerprints' table when the ledger was opened.
	empty bool
	// fingerprints has an entry for each entity that was looked up. It is zero if there is none.
	fingerprints map[plan.Hash]fingerprint
}

// OpenLedger reads the renames. A database that has seen no import has an empty ledger.
func OpenLedger(ctx context.Context, tx *database.Tx, c *catalog.Catalog) (*Ledger, error) {
	renames, err := readRenames(ctx, tx)
	if err != nil {
		return nil, err
	}
	exists, err := tx.HasTable(ctx, fingerprintTable)
	if err != nil {
		return nil, err
	}
	fingerprints := map[plan.Hash]fingerprint{}
	return &Ledger{Renames: renames, tx: tx, catalog: c, empty: !exists, fingerprints: fingerprints}, nil
}

// leftAs has the fingerprints of some entities, each under the entity as the target has it or would key it.
type leftAs map[*entity.Row]fingerprint

// byImport groups the entities by the import that left each.
func (left leftAs) byImport() map[int64][]*entity.Row {
	groups := map[int64][]*entity.Row{}
	for root, f := range left {
		groups[f.Import] = append(groups[f.Import], root)
	}
	return groups
}

// lastLeft finds the fingerprints of the target's entities.
//
// A fingerprint is stored under the key that its entity had at the time. The imports that renamed
// rows cut history into periods, so an entity is looked for under its key in each, newest first.
func (l *Ledger) lastLeft(ctx context.Context, roots []*entity.Row) (leftAs, error) {
	found := leftAs{}
	for period := len(l.Renames); period >= 0 && len(roots) > 0 && !l.empty; period-- {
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
			// In another period, that key may have been another entity's.
			if left := l.fingerprints[ids[i]]; left.exists() && l.Renames.inPeriod(left.Import, period) {
				found[root] = left
			} else {
				notFound = append(notFound, root)
			}
		}
		roots = notFound
	}
	return found, nil
}

// after returns the ledger as it will be once an import has made some renames and a change. Every
// fingerprint that the change touches must have been looked up.
func (l *Ledger) after(id int64, renames []plan.Rename, change fingerprintChange) *Ledger {
	next := *l
	next.fingerprints = maps.Clone(l.fingerprints)
	for _, f := range change.replaced {
		next.fingerprints[f.Entity] = fingerprint{}
	}
	for _, f := range change.added {
		next.fingerprints[f.Entity] = f
	}
	if len(renames) > 0 {
		next.Renames = append(slices.Clip(l.Renames), renamingImport{id: id, renames: renames})
	}
	return &next
}
