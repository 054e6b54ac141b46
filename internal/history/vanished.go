package history

import (
	"context"
	"maps"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// A fingerprint says nothing of its entity but a hash. So one that no entity here answers to is looked up in its
// import's record, and its entity may turn out to be here after all, under another key.

// Vanished returns the entities that imports left, and that are not among the present ones under those keys.
// The present ones must have the rows of the mapped tables, and all of each table that the caller asks about.
func (l *Ledger) Vanished(ctx context.Context, present []*entity.Row) ([]plan.Vanished, error) {
	found, err := l.searchUnclaimed(ctx, present)
	return slices.AppendSeq(found.vanished, maps.Values(found.underOtherKeys)), err
}

// Drift returns how imports left those of all the target's entities that may have changed since, and those that
// are gone.
func (l *Ledger) Drift(ctx context.Context, present []*entity.Row) (plan.Baselines, []plan.Vanished, error) {
	found, err := l.searchUnclaimed(ctx, present)
	if err != nil {
		return nil, nil, err
	}
	var wanted []plan.BaseWanted
	for _, root := range present {
		if !root.Table.Mapped {
			wanted = append(wanted, plan.BaseWanted{Incoming: root, Here: root})
		}
	}
	baselines, err := l.Baselines(ctx, wanted)
	if err != nil {
		return nil, nil, err
	}
	for here, v := range found.underOtherKeys {
		baselines[here] = v.Baseline
	}
	return baselines, found.vanished, nil
}

// unclaimedSearch is the state of one call of searchUnclaimed.
type unclaimedSearch struct {
	*Ledger
	present []*entity.Row
	claimed fingerprintByRoot
	// byID and byIdentity find the present entities.
	byID       map[plan.Hash]*entity.Row
	byIdentity map[string]*entity.Row
	asNow      *plan.Hasher
	remembered RememberedMappings

	vanished []plan.Vanished
	// underOtherKeys has the baselines of the present entities that have no fingerprint under their own keys.
	underOtherKeys map[*entity.Row]plan.Vanished
}

func (l *Ledger) searchUnclaimed(ctx context.Context, present []*entity.Row) (s *unclaimedSearch, err error) {
	s = &unclaimedSearch{Ledger: l, present: present, underOtherKeys: map[*entity.Row]plan.Vanished{}}
	if l.empty {
		return s, nil
	}
	if err := l.lookUpAll(ctx); err != nil {
		return s, err
	}
	if s.claimed, err = l.latestOf(ctx, present); err != nil {
		return s, err
	}
	unclaimed := maps.Clone(l.fingerprints)
	for _, f := range s.claimed {
		if unclaimed[f.Entity] == f {
			delete(unclaimed, f.Entity)
		}
	}
	byImport := map[int64][]fingerprint{}
	for _, f := range unclaimed {
		if f.exists() && f.Fingerprint != noEntity {
			byImport[f.Import] = append(byImport[f.Import], f)
		}
	}
	if len(byImport) == 0 {
		return s, nil
	}
	s.indexPresent()
	if s.remembered, err = allRemembered(ctx, l.tx); err != nil {
		return s, err
	}
	// Of two fingerprints that lead to one entity, the later counts.
	for _, id := range slices.Sorted(maps.Keys(byImport)) {
		if err := s.followAll(ctx, id, byImport[id]); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *unclaimedSearch) indexPresent() {
	s.byID, s.byIdentity, s.asNow = map[plan.Hash]*entity.Row{}, map[string]*entity.Row{}, plan.NewHasher()
	for _, root := range s.present {
		s.byID[s.asNow.ID(root)] = root
		if root.Identity() != nil {
			s.byIdentity[spellIdentity(root, s.asNow)] = root
		}
	}
}

// followAll finds out what has become of the entities of one import's fingerprints.
func (s *unclaimedSearch) followAll(ctx context.Context, id int64, fingerprints []fingerprint) error {
	record, err := s.entitiesLeftBy(ctx, id)
	if err != nil {
		return err
	}
	since := record.withIDsOfNow(s.Renames.Since(id))
	now := plan.NewForwardHasher(since...)
	later := map[int]*plan.Hasher{}
	for period := range len(s.Renames) + 1 {
		if period > 0 && s.Renames[period-1].id > id {
			later[period] = plan.NewForwardHasher(record.withIDsOfNow(s.Renames[:period].Since(id))...)
		}
	}
	slices.SortFunc(fingerprints, byEntity)
	for _, f := range fingerprints {
		root := record.byID[f.Entity]
		if root == nil || !s.isStillConfiguration(root) {
			continue
		}
		isOutdated, err := s.hasLaterFingerprint(ctx, root, later)
		if err != nil {
			return err
		}
		if !isOutdated {
			base := &plan.Baseline{Import: id, Root: root, Record: record.snapshot, Renames: since}
			s.follow(plan.Vanished{Baseline: base, Stored: f.Entity, Now: now})
		}
	}
	return nil
}

// isStillConfiguration reports whether today's catalog would know a recorded entity by the same key, and overwrite it.
func (s *unclaimedSearch) isStillConfiguration(root *entity.Row) bool {
	table := s.catalog.Table(root.Table.Name)
	if table == nil || table.Mapped || root.Table.Mapped || table.OwnWhere.Of(root) == entity.Fails {
		return false
	}
	return hasSameFields(table, table.Key, root.Table, root.Table.Key) &&
		hasSameFields(table, table.Owners, root.Table, root.Table.Owners)
}

func hasSameFields(table *catalog.Table, fields []int, recorded *entity.Table, recordedFields []int) bool {
	return slices.EqualFunc(fields, recordedFields, func(field, at int) bool {
		return strings.EqualFold(table.Fields[field].Name, recorded.Fields[at].Name)
	})
}

// hasLaterFingerprint reports whether an import has left or deleted an entity under a key that it got from a rename.
// The hashers give it the id that it had in each later period.
func (s *unclaimedSearch) hasLaterFingerprint(
	ctx context.Context, root *entity.Row, later map[int]*plan.Hasher,
) (bool, error) {
	for period, then := range later {
		if stored, err := s.storedInPeriod(ctx, then.ID(root), period); err != nil || stored.exists() {
			return true, err
		}
	}
	return false, nil
}

// follow looks for an entity under the key that today's catalog gives it, under the mapped rows that have taken
// the place of its own, and by its identity.
func (s *unclaimedSearch) follow(v plan.Vanished) {
	remapped := s.remappings(v)
	forward := v.Now
	if len(remapped) > 0 {
		forward = plan.NewForwardHasher(slices.Concat(v.Renames, remapped)...)
	}
	here := s.byID[forward.ID(v.Root)]
	if here == nil && v.Root.Identity() != nil {
		if here = s.byIdentity[spellIdentity(v.Root, forward)]; here != nil {
			remapped = append(remapped, plan.Rename{FromID: plan.NewHasher().ID(v.Root), ToID: s.asNow.ID(here)})
		}
	}
	switch {
	case here == nil:
		s.vanished = append(s.vanished, v)
	case s.claimed[here].Import < v.Import:
		v.Here, v.Renames = here, slices.Concat(v.Renames, remapped)
		s.underOtherKeys[here] = v
	}
}

// remappings leads from each mapped row in an entity's key that is gone to the one to which a later import has
// mapped the source's row. That is how an import learns of a mapped row that was renamed by hand.
func (s *unclaimedSearch) remappings(v plan.Vanished) (renames []plan.Rename) {
	for _, mapped := range v.Root.MappedAbove() {
		if s.byID[v.Now.ID(mapped)] != nil {
			continue
		}
		if successor := s.byID[s.remembered.successorOf(mapped)]; successor != nil {
			renames = append(renames, plan.Rename{FromID: plan.NewHasher().ID(mapped), ToID: s.asNow.ID(successor)})
		}
	}
	return renames
}
