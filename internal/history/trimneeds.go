package history

import (
	"context"
	"maps"
	"slices"
	"strings"

	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/secret"
)

// Drift is found against the entities that an import left, by way of a fingerprint: one that is stored,
// or that an undo would put back. From there a plan follows the replaced fingerprints in each import's
// details, where it needs a table or a column that the later import did not cover, or a key from before
// a rename. This file follows the same links, from import to import, which finds at least what a plan can.

// needs is the state of one call of neededParts.
type needs struct {
	tx      *database.Tx
	known   *knownRecords
	renames Renames
	// last is the newest old import. The parts of later ones stay in any case.
	last   int64
	needed map[part]bool
	// followed says, of each visit so far, whether it led to anything needed.
	followed map[visit]bool
}

// visit is an import that is reached with some tables and columns covered already.
type visit struct {
	id      int64
	covered string
}

// neededParts returns the parts of the imports up to the last that drift, or the undo of a later import, may read.
func neededParts(
	ctx context.Context, tx *database.Tx, known *knownRecords, imports []Import, last int64,
) (map[part]bool, error) {
	renames, err := readRenames(ctx, tx)
	if err != nil {
		return nil, err
	}
	bases, err := database.All[int64](ctx, tx, "SELECT DISTINCT import_id FROM "+fingerprintTable)
	if err != nil {
		return nil, err
	}
	for _, past := range imports {
		if past.leftNoFingerprints {
			bases = append(bases, past.ID)
		}
		if past.ID > last {
			replaced, err := known.replacedBy(ctx, tx, past.ID)
			if err != nil {
				return nil, err
			}
			bases = append(bases, replaced...)
		}
	}
	n := needs{tx: tx, known: known, renames: renames, last: last, needed: map[part]bool{}, followed: map[visit]bool{}}
	for _, id := range bases {
		if err := n.keepEntities(ctx, id, nil); err != nil {
			return nil, err
		}
	}
	return n.needed, nil
}

// keepEntities keeps those that an import left, and any earlier ones with a part that no later import covers.
func (n needs) keepEntities(ctx context.Context, id int64, covered coverage) error {
	if id > n.last {
		return nil
	}
	n.needed[part{Import: id, Name: afterPart}] = true
	scope, err := n.known.scopeOf(ctx, n.tx, id)
	if err != nil {
		return err
	}
	_, err = n.followReplaced(ctx, id, covered.with(scope.ofAll))
	return err
}

// followReplaced reports whether an import replaced one that is needed, and then keeps the details that say so.
func (n needs) followReplaced(ctx context.Context, id int64, covered coverage) (leadsOn bool, err error) {
	this := visit{id: id, covered: covered.String()}
	if leadsOn, followed := n.followed[this]; followed {
		return leadsOn, nil
	}
	replaced, err := n.known.replacedBy(ctx, n.tx, id)
	if err != nil {
		return false, err
	}
	for _, earlier := range replaced {
		isNeeded, err := n.keepIfNeeded(ctx, id, earlier, covered)
		if err != nil {
			return false, err
		}
		leadsOn = leadsOn || isNeeded
	}
	n.followed[this] = leadsOn
	if leadsOn {
		n.needed[part{Import: id, Name: detailsPart}] = true
	}
	return leadsOn, nil
}

// keepIfNeeded reports whether an import whose fingerprints a later one replaced is needed, or leads to one that is.
func (n needs) keepIfNeeded(ctx context.Context, later, id int64, covered coverage) (bool, error) {
	isBetween := func(made renamingImport) bool { return id < made.id && made.id <= later }
	if slices.ContainsFunc(n.renames, isBetween) {
		// The key may have been another entity's then, for which this is still the latest fingerprint.
		return true, n.keepEntities(ctx, id, nil)
	}
	scope, err := n.known.scopeOf(ctx, n.tx, id)
	if err != nil {
		return false, err
	}
	if !covered.hasAll(scope.ofAny) {
		return true, n.keepEntities(ctx, id, covered)
	}
	return n.followReplaced(ctx, id, covered)
}

// coverage is a set of tables, and of their columns, in lower case.
type coverage map[string]bool

func (c coverage) with(other coverage) coverage {
	both := coverage{}
	maps.Copy(both, c)
	maps.Copy(both, other)
	return both
}

func (c coverage) hasAll(other coverage) bool {
	for name := range other {
		if !c[name] {
			return false
		}
	}
	return true
}

func (c coverage) String() string { return strings.Join(slices.Sorted(maps.Keys(c)), "\n") }

// scope is what an import covered: of all its entities, and of any.
type scope struct{ ofAll, ofAny coverage }

func scopeOf(left *entity.Snapshot) scope {
	s := scope{ofAll: coverage{}, ofAny: coverage{}}
	type column struct {
		table *entity.Table
		field int
	}
	held, lacked := map[column]bool{}, map[column]bool{}
	var values []entity.Value
	for _, e := range left.Entities {
		for row := range e.Tree() {
			values = row.Values.Split(values)
			for field := range row.Table.Fields {
				if values[field].IsAbsent() {
					lacked[column{table: row.Table, field: field}] = true
				} else {
					held[column{table: row.Table, field: field}] = true
				}
			}
		}
	}
	for _, table := range left.Tables {
		if table.LeftAlone {
			continue
		}
		tableName := strings.ToLower(table.Name)
		s.ofAll[tableName], s.ofAny[tableName] = true, true
		for field, f := range table.Fields {
			this, name := column{table: table, field: field}, tableName+"\t"+strings.ToLower(f.Name)
			if secret.Compared(table, field) && !lacked[this] {
				s.ofAll[name] = true
			}
			if secret.Compared(table, field) && held[this] {
				s.ofAny[name] = true
			}
		}
	}
	return s
}

// knownRecords is what has been read of the imports' records.
type knownRecords struct {
	scopes   map[int64]scope
	replaced map[int64][]int64
}

func newKnownRecords() *knownRecords {
	return &knownRecords{scopes: map[int64]scope{}, replaced: map[int64][]int64{}}
}

// scopeOf gives an empty scope for an import whose entities an earlier trim has deleted.
func (k *knownRecords) scopeOf(ctx context.Context, tx *database.Tx, id int64) (scope, error) {
	if s, known := k.scopes[id]; known {
		return s, nil
	}
	if kept, err := hasPart(ctx, tx, id, afterPart); err != nil || !kept {
		return scope{}, err
	}
	left, err := readSnapshot(ctx, tx, id, afterPart)
	if err != nil {
		return scope{}, err
	}
	k.scopes[id] = scopeOf(left)
	return k.scopes[id], nil
}

// replacedBy returns the imports whose fingerprints one has replaced.
func (k *knownRecords) replacedBy(ctx context.Context, tx *database.Tx, id int64) ([]int64, error) {
	if ids, known := k.replaced[id]; known {
		return ids, nil
	}
	details, err := GetDetails(ctx, tx, id)
	if err != nil {
		return nil, err
	}
	earlier := map[int64]bool{}
	for _, f := range details.Replaced {
		earlier[f.Import] = true
	}
	k.replaced[id] = slices.Sorted(maps.Keys(earlier))
	return k.replaced[id], nil
}
