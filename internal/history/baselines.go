package history

import (
	"context"
	"maps"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Baselines returns how imports left those of the wanted entities that are gone, or whose fingerprint has changed.
func (l *Ledger) Baselines(ctx context.Context, wanted []plan.BaseWanted) (plan.Baselines, error) {
	roots := make([]*entity.Row, len(wanted))
	for i, w := range wanted {
		roots[i] = w.Here
	}
	left, err := l.lastLeft(ctx, roots)
	if err != nil {
		return nil, err
	}
	l.dropUntouched(left)
	latest, err := l.load(ctx, left)
	if err != nil {
		return nil, err
	}
	if err := l.addEarlier(ctx, wanted, latest); err != nil {
		return nil, err
	}
	baselines := plan.Baselines{}
	for _, w := range wanted {
		if base := latest[w.Here]; base != nil {
			baselines[w.Incoming] = base
		}
	}
	return baselines, nil
}

// dropUntouched drops the entities that are as they were left, so that their records need not be read.
func (l *Ledger) dropUntouched(left leftAs) {
	for id, roots := range left.byImport() {
		asThen := plan.NewHasher(l.Renames.Since(id)...)
		for _, root := range roots {
			now := noEntity
			if !root.Stub {
				now = asThen.Fingerprint(root)
			}
			if left[root].Fingerprint == now {
				delete(left, root)
			}
		}
	}
}

// load reads the rows that fingerprints stand for.
func (l *Ledger) load(ctx context.Context, left leftAs) (map[*entity.Row]*plan.Baseline, error) {
	baselines := map[*entity.Row]*plan.Baseline{}
	for id, roots := range left.byImport() {
		record, err := readSnapshot(ctx, l.tx, id, afterPart)
		if err != nil {
			return nil, err
		}
		l.catalog.MarkSecrets(record.Tables)
		recorded := map[plan.Hash]*entity.Row{}
		hasher := plan.NewHasher()
		for _, e := range record.Entities {
			recorded[hasher.ID(e.Row)] = e.Row
		}
		renames := l.Renames.Since(id)
		for _, root := range roots {
			base := &plan.Baseline{Import: id, Root: recorded[left[root].Entity], Record: record, Renames: renames}
			if base.Root != nil || left[root].Fingerprint == noEntity {
				baselines[root] = base
			}
		}
	}
	return baselines, nil
}

// addEarlier follows each entity's baselines back, until they cover all that the import is about or there are no more.
func (l *Ledger) addEarlier(ctx context.Context, wanted []plan.BaseWanted, latest map[*entity.Row]*plan.Baseline) error {
	oldest := maps.Clone(latest)
	for len(oldest) > 0 {
		withGaps := leftAs{}
		for _, w := range wanted {
			if oldest[w.Here] != nil && !w.IsMetBy(latest[w.Here]) {
				withGaps[w.Here] = fingerprint{Import: oldest[w.Here].Import}
			}
		}
		replaced, err := l.replacedBy(ctx, withGaps)
		if err != nil {
			return err
		}
		earlier, err := l.load(ctx, replaced)
		if err != nil {
			return err
		}
		for root, base := range earlier {
			oldest[root].Earlier = base
		}
		oldest = earlier
	}
	return nil
}

// replacedBy returns the fingerprints that the entities had before the imports that left them.
func (l *Ledger) replacedBy(ctx context.Context, left leftAs) (leftAs, error) {
	earlier := leftAs{}
	for id, roots := range left.byImport() {
		details, err := GetDetails(ctx, l.tx, id)
		if err != nil {
			return nil, err
		}
		replaced := byID(details.Replaced)
		asBefore := plan.NewHasher(l.Renames.Since(id - 1)...)
		for _, root := range roots {
			if f := replaced[asBefore.ID(root)]; f.exists() {
				earlier[root] = f
			}
		}
	}
	return earlier, nil
}
