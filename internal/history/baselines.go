package history

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/target"
)

// Baselines returns how imports left those of the wanted entities that are gone, or whose fingerprint has changed.
func (l *Ledger) Baselines(ctx context.Context, wanted []plan.BaseWanted) (plan.Baselines, error) {
	baselines := plan.Baselines{}
	search := baseSearch{Ledger: l}
	unknown, err := search.addBaselines(ctx, wanted, baselines)
	if err == nil {
		unknown, err = search.addThoseOfOldUndos(ctx, unknown, baselines)
	}
	if err != nil {
		return nil, err
	}
	notUnderItsKey := slices.Clone(unknown)

	// What history does not know of an entity, it may know under the key from before a rename by hand.
	for _, w := range wanted {
		if base := baselines[w.Incoming]; base != nil && len(w.Guesses) > 0 && !w.IsMetBy(base) {
			unknown = append(unknown, w)
		}
	}
	search.assumesRename = true
	for _, group := range guessGroups(unknown) {
		members, others, renames := splitByGroup(unknown, group)
		// The renames count as made after every import.
		search.Ledger = l.with(math.MaxInt64, renames...)
		stillUnknown, err := search.addBaselines(ctx, members, baselines)
		if err != nil {
			return nil, err
		}
		unknown = slices.Concat(others, stillUnknown)
	}
	hasBase := func(w plan.BaseWanted) bool { return baselines[w.Incoming] != nil }
	identified, renames, err := search.guessByIdentity(ctx, slices.DeleteFunc(notUnderItsKey, hasBase))
	if err != nil || len(identified) == 0 {
		return baselines, err
	}
	search.Ledger = l.with(math.MaxInt64, renames...)
	_, err = search.addBaselines(ctx, identified, baselines)
	return baselines, err
}

// baseSearch is the state of one call of [Ledger.Baselines].
type baseSearch struct {
	*Ledger
	// assumesRename is set while the ledger has a rename that may have been made by hand.
	assumesRename bool
}

// addBaselines adds those that it finds, and returns the entities that have no fingerprint.
func (s baseSearch) addBaselines(
	ctx context.Context, wanted []plan.BaseWanted, baselines plan.Baselines,
) (unknown []plan.BaseWanted, err error) {
	if s.empty {
		return nil, nil
	}
	roots := make([]*entity.Row, len(wanted))
	for i, w := range wanted {
		roots[i] = w.Here
	}
	left, err := s.latestOf(ctx, roots)
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		if !left[w.Here].exists() {
			unknown = append(unknown, w)
		}
	}
	wantedAnyway := fingerprintByRoot{}
	for _, w := range wanted {
		if w.EvenIfUntouched && left[w.Here].exists() {
			wantedAnyway[w.Here] = left[w.Here]
		}
	}
	s.dropUntouched(left)
	maps.Copy(left, wantedAnyway)
	latest, err := s.load(ctx, left)
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		switch base := latest[w.Here]; {
		case base == nil:
		case (w.Here.Stub || s.assumesRename && w.ByIdentity) && isAnotherRow(base.Root, w.Here):
			delete(latest, w.Here)
			unknown = append(unknown, w)
		default:
			baselines[w.Incoming] = s.joined(baselines[w.Incoming], base)
		}
	}
	return unknown, s.addEarlier(ctx, wanted, latest)
}

// joined puts a baseline behind the oldest of those that are known already, if it is older than that.
func (s baseSearch) joined(known, found *plan.Baseline) *plan.Baseline {
	if known == nil {
		return found
	}
	oldest := known
	for oldest.Earlier != nil {
		oldest = oldest.Earlier
	}
	if found.Import < oldest.Import {
		s.link(oldest, found)
	}
	return known
}

func (s baseSearch) link(later, earlier *plan.Baseline) {
	later.Earlier = earlier
	later.ReplacedSecrets = s.replacements[later.Import].anySecret
}

// dropUntouched drops the entities that are as they were left, so that their records need not be read.
func (l *Ledger) dropUntouched(left fingerprintByRoot) {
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

// leftEntities is the entities that one import left, by their ids at the time.
type leftEntities struct {
	snapshot *entity.Snapshot
	byID     map[plan.Hash]*entity.Row
	written  map[*entity.Row]bool
	// asRecorded knows the ids of the entities, and of the rows in their keys, under the catalog of that time.
	asRecorded *plan.Hasher
}

// entitiesLeftBy reads an import's record, unless the ledger has read it before.
func (l *Ledger) entitiesLeftBy(ctx context.Context, id int64) (leftEntities, error) {
	if left, read := l.records[id]; read {
		return left, nil
	}
	snapshot, err := readSnapshot(ctx, l.tx, id, afterPart)
	if err != nil {
		return leftEntities{}, err
	}
	left := leftEntities{snapshot: snapshot, byID: map[plan.Hash]*entity.Row{}, written: map[*entity.Row]bool{}}
	hasher := plan.NewHasher()
	for _, e := range snapshot.Entities {
		// Of a merged entity's two versions the bundle's comes last, and is the base.
		left.byID[hasher.ID(e.Row)] = e.Row
		left.written[e.Row] = e.Selected
	}
	outcomes, err := l.storedOutcomes(ctx, id)
	if err != nil {
		return leftEntities{}, err
	}
	if outcomes != nil {
		// What a merge wrote under another key than the bundle's is no base either.
		maps.DeleteFunc(left.byID, func(id plan.Hash, root *entity.Row) bool {
			_, hasOtherBase := outcomes.bases[id]
			return hasOtherBase && left.written[root]
		})
	}
	if err := target.Reread(ctx, l.tx, l.catalog, snapshot); err != nil {
		return leftEntities{}, err
	}
	l.catalog.MarkSecrets(snapshot.Tables)
	left.asRecorded = hasher
	l.records[id] = left
	return left, nil
}

// withIDsOfNow returns renames that lead from the ids which the record's rows have under today's catalog.
func (left leftEntities) withIDsOfNow(renames []plan.Rename) []plan.Rename {
	if len(renames) == 0 {
		return nil
	}
	asNow := plan.NewHasher()
	changed := map[plan.Hash]plan.Hash{}
	for row, id := range left.asRecorded.Known() {
		if asNow.ID(row) != id {
			changed[id] = asNow.ID(row)
		}
	}
	renames = slices.Clone(renames)
	for i, r := range renames {
		renames[i].FromID = cmp.Or(changed[r.FromID], r.FromID)
	}
	return slices.DeleteFunc(renames, func(r plan.Rename) bool { return r.FromID == r.ToID })
}

// load reads the rows that fingerprints stand for.
func (s baseSearch) load(ctx context.Context, left fingerprintByRoot) (map[*entity.Row]*plan.Baseline, error) {
	baselines := map[*entity.Row]*plan.Baseline{}
	for id, roots := range left.byImport() {
		record, err := s.entitiesLeftBy(ctx, id)
		if err != nil {
			return nil, err
		}
		renames := record.withIDsOfNow(s.Renames.Since(id))
		for _, root := range roots {
			recorded := record.byID[left[root].Entity]
			// That the target once lacked a key is no sign that a row was renamed from it.
			if recorded == nil && (left[root].Fingerprint != noEntity || s.assumesRename) {
				continue
			}
			base := &plan.Baseline{Import: id, Root: recorded, Record: record.snapshot, Renames: renames}
			if base.Standing, err = s.standingOf(ctx, left[root], recorded, record.written[recorded]); err != nil {
				return nil, err
			}
			baselines[root] = base
		}
	}
	return baselines, nil
}

// addEarlier follows each entity's baselines back, until they cover all that the import is about and one is
// more than a sighting, or there are no more.
func (s baseSearch) addEarlier(
	ctx context.Context, wanted []plan.BaseWanted, latest map[*entity.Row]*plan.Baseline,
) error {
	oldest := maps.Clone(latest)
	for len(oldest) > 0 {
		withGaps := fingerprintByRoot{}
		for _, w := range wanted {
			if oldest[w.Here] != nil && (!w.IsMetBy(latest[w.Here]) || isOnlySighted(latest[w.Here])) {
				withGaps[w.Here] = fingerprint{Import: oldest[w.Here].Import}
			}
		}
		replaced, err := s.replacedBy(ctx, withGaps)
		if err != nil {
			return err
		}
		earlier, err := s.load(ctx, replaced)
		if err != nil {
			return err
		}
		for root, base := range earlier {
			s.link(oldest[root], base)
		}
		oldest = earlier
	}
	return nil
}

func isOnlySighted(base *plan.Baseline) bool {
	return base == nil || base.Standing == plan.Sighted && isOnlySighted(base.Earlier)
}

// replacedBy returns the fingerprints that the entities had before the imports that left them.
func (l *Ledger) replacedBy(ctx context.Context, left fingerprintByRoot) (fingerprintByRoot, error) {
	earlier := fingerprintByRoot{}
	for root, later := range left {
		f, err := l.earlierWithRecord(ctx, root, later.Import)
		if err != nil {
			return nil, err
		}
		if f.exists() {
			earlier[root] = f
		}
	}
	return earlier, nil
}

// earlierWithRecord returns the fingerprint that an entity had before an import. It passes over
// those whose rows a trim has deleted, which covered nothing that a later one does not.
func (l *Ledger) earlierWithRecord(ctx context.Context, root *entity.Row, id int64) (fingerprint, error) {
	for {
		replaced, err := l.replacedByImport(ctx, id)
		if err != nil {
			return fingerprint{}, err
		}
		f := replaced.fingerprints[l.asAfter(id-1).ID(root)]
		if !f.exists() || l.wasRenamedSince(f, root) {
			return fingerprint{}, nil
		}
		if kept, err := l.keepsEntitiesOf(ctx, f.Import); err != nil || kept {
			return f, err
		}
		id = f.Import
	}
}

func (l *Ledger) keepsEntitiesOf(ctx context.Context, id int64) (kept bool, err error) {
	kept, known := l.keepsEntities[id]
	if !known {
		kept, err = hasPart(ctx, l.tx, id, afterPart)
		l.keepsEntities[id] = kept
	}
	return kept, err
}
