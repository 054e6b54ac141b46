package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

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
	// hasAllFingerprints is set once none is left to look up.
	hasAllFingerprints bool
	// replacements has an entry for each import whose details were read.
	replacements map[int64]replacement
	// keepsEntities says, of each import that was asked about, whether the entities that it left are still stored.
	keepsEntities map[int64]bool
	// hashers has those that asAfter has made.
	hashers map[int64]*plan.Hasher
	// These have an entry for each import of which that part was read.
	headings map[int64]Import
	records  map[int64]leftEntities
	outcomes map[int64]*outcomeIndex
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
	return &Ledger{
		Renames:       renames,
		tx:            tx,
		catalog:       c,
		empty:         !exists,
		fingerprints:  map[plan.Hash]fingerprint{},
		replacements:  map[int64]replacement{},
		keepsEntities: map[int64]bool{},
		hashers:       map[int64]*plan.Hasher{},
		headings:      map[int64]Import{},
		records:       map[int64]leftEntities{},
		outcomes:      map[int64]*outcomeIndex{},
	}, nil
}

// HasImports reports whether any import was ever made.
func (l *Ledger) HasImports(ctx context.Context) (bool, error) {
	if l.empty {
		return false, nil
	}
	count, _, err := database.One[int64](ctx, l.tx, "SELECT COUNT(*) FROM transport_import")
	return count > 0, err
}

// Heading returns that of an import, which does not say whether it is undone.
func (l *Ledger) Heading(ctx context.Context, id int64) (Import, error) {
	if past, read := l.headings[id]; read {
		return past, nil
	}
	found, err := readHeadings(ctx, l.tx, selectImports+"i.id = ?", id)
	if err != nil || len(found) == 0 {
		return Import{}, cmp.Or(err, ErrNoImport(id))
	}
	l.headings[id] = found[0]
	return found[0], nil
}

// fingerprintByRoot has the fingerprints of some entities, each under the entity as the target has it or would key it.
type fingerprintByRoot map[*entity.Row]fingerprint

// byImport groups the entities by the import that left each.
func (left fingerprintByRoot) byImport() map[int64][]*entity.Row {
	groups := map[int64][]*entity.Row{}
	for root, f := range left {
		groups[f.Import] = append(groups[f.Import], root)
	}
	return groups
}

// latestOf finds the fingerprints of the target's entities.
//
// A fingerprint is stored under the key that its entity had at the time. The imports that renamed
// rows cut history into periods, so an entity is looked for under its key in each, newest first.
func (l *Ledger) latestOf(ctx context.Context, roots []*entity.Row) (fingerprintByRoot, error) {
	found := fingerprintByRoot{}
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
			left, err := l.storedInPeriod(ctx, ids[i], period)
			if err != nil {
				return nil, err
			}
			if left.exists() {
				found[root] = left
			} else {
				notFound = append(notFound, root)
			}
		}
		roots = notFound
	}
	return found, nil
}

// storedInPeriod returns the last fingerprint that was stored under an id in a period, if any was.
// In another period that id may be another entity's, whose import has then replaced this one.
func (l *Ledger) storedInPeriod(ctx context.Context, id plan.Hash, period int) (fingerprint, error) {
	stored := l.fingerprints[id]
	for stored.exists() && l.Renames.afterPeriod(stored.Import, period) {
		replaced, err := l.replacedByImport(ctx, stored.Import)
		if err != nil {
			return fingerprint{}, err
		}
		stored = replaced.fingerprints[id]
	}
	if !l.Renames.inPeriod(stored.Import, period) {
		return fingerprint{}, nil
	}
	return stored, nil
}

// replacement is what one import replaced.
type replacement struct {
	// fingerprints is by entity.
	fingerprints map[plan.Hash]fingerprint
	// drifted has the ids that the entities had whose drift it overwrote.
	drifted   []plan.Hash
	anySecret bool
	// skipped has the names of the entities that it skipped, and copiedFrom the tables of those that it copied.
	skipped, copiedFrom map[string]bool
	mappings            plan.PastMappings
}

// replacedByImport reads an import's details, unless the ledger has read them before.
func (l *Ledger) replacedByImport(ctx context.Context, id int64) (replacement, error) {
	if replaced, read := l.replacements[id]; read {
		return replaced, nil
	}
	details, err := GetDetails(ctx, l.tx, id)
	if err != nil {
		return replacement{}, err
	}
	replaced := replacement{
		skipped:      map[string]bool{},
		copiedFrom:   map[string]bool{},
		mappings:     plan.PastMappings{},
		fingerprints: byID(details.Replaced),
		drifted:      details.Drifted,
		anySecret:    slices.ContainsFunc(details.Secrets, func(s plan.Secret) bool { return s.Replaced }),
	}
	for _, m := range details.Mappings {
		to := plan.FoldedName(m.Table, m.To)
		if m.To == nil {
			// The row was created, under the source's key unless a parent of it has another here.
			to = plan.FoldedName(m.Table, m.From)
		}
		replaced.mappings[to] = append(replaced.mappings[to], m.From)
	}
	for _, s := range details.Skipped {
		replaced.skipped[plan.FoldedName(s.Table, s.Key)] = true
	}
	for _, e := range details.Choices.Entities {
		if e.Action == plan.Copy {
			replaced.copiedFrom[strings.ToLower(e.Table)] = true
		}
	}
	l.replacements[id] = replaced
	return replaced, nil
}

// wasRenamedSince reports whether an entity of the target had another key when a fingerprint was stored.
func (l *Ledger) wasRenamedSince(stored fingerprint, root *entity.Row) bool {
	isLatestPeriod := l.Renames.inPeriod(stored.Import, len(l.Renames))
	return !isLatestPeriod && l.asAfter(stored.Import).ID(root) != stored.Entity
}

// asAfter returns a hasher that gives rows the ids which they had after an import.
func (l *Ledger) asAfter(id int64) *plan.Hasher {
	if l.hashers[id] == nil {
		l.hashers[id] = plan.NewHasher(l.Renames.Since(id)...)
	}
	return l.hashers[id]
}

// with returns a ledger that has one more import's renames, and shares all that was read.
func (l *Ledger) with(id int64, renames ...plan.Rename) *Ledger {
	next := *l
	next.hashers = map[int64]*plan.Hasher{}
	if len(renames) > 0 {
		next.Renames = append(slices.Clip(l.Renames), renamingImport{id: id, renames: renames})
	}
	return &next
}

// after returns the ledger as it will be once an import has made some renames and a change. Every
// fingerprint that the change touches must have been looked up.
func (l *Ledger) after(id int64, renames []plan.Rename, change fingerprintChange) *Ledger {
	next := l.with(id, renames...)
	next.replacements[id] = replacement{fingerprints: byID(change.replaced)}
	next.fingerprints = maps.Clone(l.fingerprints)
	for _, f := range change.replaced {
		next.fingerprints[f.Entity] = fingerprint{}
	}
	for _, f := range change.added {
		next.fingerprints[f.Entity] = f
	}
	return next
}
