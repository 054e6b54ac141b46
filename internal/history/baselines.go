package history

import (
	"context"
	"maps"
	"math"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Baselines returns how imports left those of the wanted entities that are gone, or whose fingerprint has changed.
func (l *Ledger) Baselines(ctx context.Context, wanted []plan.BaseWanted) (plan.Baselines, error) {
	baselines := plan.Baselines{}
	unknown, err := l.addBaselines(ctx, wanted, baselines)
	// An entity that history does not know may be known under the key that it had before a rename by
	// hand. Each such rename is tried alone, since most are only mappings between two environments.
	for nth := 0; len(unknown) > 0 && err == nil; nth++ {
		groups := map[[2]plan.Hash][]plan.BaseWanted{}
		for _, w := range unknown {
			if nth < len(w.MaybeRenamed) {
				ids := [2]plan.Hash{w.MaybeRenamed[nth].FromID, w.MaybeRenamed[nth].ToID}
				groups[ids] = append(groups[ids], w)
			}
		}
		unknown = nil
		for _, group := range groups {
			stillUnknown, err := l.assuming(group[0].MaybeRenamed[nth]).addBaselines(ctx, group, baselines)
			if err != nil {
				return nil, err
			}
			unknown = append(unknown, stillUnknown...)
		}
	}
	return baselines, err
}

// assuming returns the ledger as if a rename had been made after every import.
func (l *Ledger) assuming(rename plan.Rename) *Ledger {
	assumed := *l
	assumed.Renames = append(slices.Clip(l.Renames), renamingImport{id: math.MaxInt64, renames: []plan.Rename{rename}})
	return &assumed
}

// addBaselines adds those that it finds, and returns the entities that have no fingerprint and may have been renamed.
func (l *Ledger) addBaselines(
	ctx context.Context, wanted []plan.BaseWanted, baselines plan.Baselines,
) (unknown []plan.BaseWanted, err error) {
	if l.empty {
		return nil, nil
	}
	roots := make([]*entity.Row, len(wanted))
	for i, w := range wanted {
		roots[i] = w.Here
	}
	left, err := l.lastLeft(ctx, roots)
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		if !left[w.Here].exists() && len(w.MaybeRenamed) > 0 {
			unknown = append(unknown, w)
		}
	}
	l.dropUntouched(left)
	latest, err := l.load(ctx, left)
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		if base := latest[w.Here]; base != nil {
			baselines[w.Incoming] = base
		}
	}
	return unknown, l.addEarlier(ctx, wanted, latest)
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
func (l *Ledger) addEarlier(
	ctx context.Context, wanted []plan.BaseWanted, latest map[*entity.Row]*plan.Baseline,
) error {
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
