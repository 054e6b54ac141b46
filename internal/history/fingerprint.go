package history

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// fingerprint is how an import left an entity. That import's record has the rows.
type fingerprint struct {
	Entity      plan.Hash `json:"entity"`
	Fingerprint plan.Hash `json:"fingerprint"`
	Import      int64     `json:"import"`
}

const fingerprintTable = "transport_fingerprint"

// stored returns the fingerprints of entities. A database that has seen no import has none.
func stored(ctx context.Context, tx *database.Tx, ids []plan.Hash) (map[plan.Hash]fingerprint, *schema.Table, error) {
	if exists, err := tx.Has(ctx, fingerprintTable); err != nil || !exists {
		return nil, nil, err
	}
	s, err := tx.Inspect(ctx)
	if err != nil {
		return nil, nil, err
	}
	t := s.Table(fingerprintTable)
	filter := dialect.Filter{Column: t.Columns[0]}
	for _, id := range ids {
		filter.Values = append(filter.Values, entity.Text(id.String()))
	}
	found := map[plan.Hash]fingerprint{}
	err = tx.Select(ctx, dialect.Query{Table: t, Columns: t.Columns[:3], Filters: []dialect.Filter{filter}}, func(row entity.Tuple) error {
		f := fingerprint{Import: row.At(2).Int()}
		if err := f.Entity.UnmarshalText(row.At(0).Data()); err != nil {
			return err
		}
		err := f.Fingerprint.UnmarshalText(row.At(1).Data())
		found[f.Entity] = f
		return err
	})
	return found, t, err
}

// lastLeft groups entities by the import that last left each, with their
// fingerprints. One is also looked for under the key that it had before each later
// import renamed a row of that key.
func lastLeft(ctx context.Context, tx *database.Tx, roots []*entity.Row, renamed Renames) (map[int64]map[*entity.Row]fingerprint, error) {
	found := map[int64]map[*entity.Row]fingerprint{}
	for i := len(renamed); i >= 0 && len(roots) > 0; i-- {
		hasher, ids := plan.NewHasher(renamed[i:].Since(0)...), make([]plan.Hash, len(roots))
		for i, root := range roots {
			ids[i] = hasher.ID(root)
		}
		prints, _, err := stored(ctx, tx, ids)
		if err != nil {
			return nil, err
		}
		roots = slices.DeleteFunc(slices.Clone(roots), func(root *entity.Row) bool {
			f, known := prints[hasher.ID(root)]
			// In another stretch between renames, that key may have been another entity's.
			known = known && (i == 0 || f.Import >= renamed[i-1].id) && (i == len(renamed) || f.Import < renamed[i].id)
			if known && found[f.Import] == nil {
				found[f.Import] = map[*entity.Row]fingerprint{}
			}
			if known {
				found[f.Import][root] = f
			}
			return known
		})
	}
	return found, nil
}

// Baselines returns how imports left those of the target's entities whose
// fingerprint has changed since.
func Baselines(ctx context.Context, tx *database.Tx, roots []*entity.Row, renamed Renames) (map[*entity.Row]plan.Baseline, error) {
	byImport, err := lastLeft(ctx, tx, roots, renamed)
	if err != nil {
		return nil, err
	}
	hasher, baselines := plan.NewHasher(), map[*entity.Row]plan.Baseline{}
	for id, prints := range byImport {
		renames, changed := renamed.Since(id), map[plan.Hash]*entity.Row{}
		asThen := plan.NewHasher(renames...)
		for root, f := range prints {
			if f.Fingerprint != asThen.Fingerprint(root) {
				changed[f.Entity] = root
			}
		}
		if len(changed) == 0 {
			continue
		}
		after, err := snapshot(ctx, tx, id, afterPart)
		if err != nil {
			return nil, err
		}
		for _, left := range after.Entities {
			if root := changed[hasher.ID(left.Row)]; root != nil {
				baselines[root] = plan.Baseline{Import: id, Left: left.Row, Renames: renames}
			}
		}
	}
	return baselines, nil
}

// NoteRemoved says in a plan which of its new entities an import has left here before.
func NoteRemoved(ctx context.Context, tx *database.Tx, p *plan.Plan) error {
	created := slices.DeleteFunc(slices.Clone(p.Entities), func(e *plan.Entity) bool { return e.Action != plan.Create || p.IsUndo() })
	hasher, ids := plan.NewHasher(), make([]plan.Hash, len(created))
	for i, e := range created {
		ids[i] = hasher.ID(e.After)
	}
	prints, _, err := stored(ctx, tx, ids)
	for i, e := range created {
		if f, known := prints[ids[i]]; known {
			p.Notes = append(p.Notes, fmt.Sprintf("%s was removed or renamed here after import %d, and this plan creates it again. Skip it to keep it away.", e.After, f.Import))
		}
	}
	return err
}

// fingerprints is what one import changes among the stored fingerprints.
type fingerprints struct {
	table    *schema.Table
	replaced []fingerprint
	added    []fingerprint
	// renewed are the unchanged entities whose fingerprint is new all the same.
	renewed map[*plan.Entity]bool
}

func newFingerprints(ctx context.Context, tx *database.Tx, p *plan.Plan, record Import) (*fingerprints, error) {
	hasher := plan.NewHasher()
	var ids []plan.Hash
	for _, e := range p.Entities {
		if e.Taken() {
			ids = append(ids, hasher.ID(e.After))
		}
		if e.Written() && e.Before != nil {
			ids = append(ids, hasher.ID(e.Before))
		}
	}
	old, table, err := stored(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	f := &fingerprints{table: table, renewed: map[*plan.Entity]bool{}}
	touched := map[plan.Hash]bool{}
	for _, e := range p.Entities {
		if e.Written() {
			touched[hasher.ID(e.Before)], touched[hasher.ID(e.After)] = true, true
		}
		if !e.Taken() || p.IsUndo() {
			continue
		}
		id, sum := hasher.ID(e.After), p.Fingerprint(e)
		if f.renewed[e] = !e.Written() && old[id].Fingerprint != sum; e.Written() || f.renewed[e] {
			touched[id], f.added = true, append(f.added, fingerprint{id, sum, record.ID})
		}
	}
	f.replaced = slices.DeleteFunc(slices.Collect(maps.Values(old)), func(was fingerprint) bool { return !touched[was.Entity] })
	if p.IsUndo() {
		// With the old fingerprints back, a local change that the undo restores counts as drift again.
		undone, err := GetDetails(ctx, tx, record.Undoes)
		if err != nil {
			return nil, err
		}
		f.added = slices.DeleteFunc(undone.Replaced, func(was fingerprint) bool { return !touched[was.Entity] })
	}
	return f, nil
}

func (f *fingerprints) save(ctx context.Context, tx *database.Tx) error {
	remove, add := dialect.Batch{Table: f.table, Where: f.table.Columns[:1]}, dialect.Batch{Table: f.table, Set: f.table.Columns[:3]}
	for _, was := range f.replaced {
		remove.Rows = append(remove.Rows, entity.TupleOf(entity.Text(was.Entity.String())))
	}
	slices.SortFunc(f.added, func(a, b fingerprint) int { return bytes.Compare(a.Entity[:], b.Entity[:]) })
	for _, now := range f.added {
		add.Rows = append(add.Rows, entity.TupleOf(entity.Text(now.Entity.String()), entity.Text(now.Fingerprint.String()), entity.Int(now.Import)))
	}
	if err := tx.Write(ctx, remove); err != nil {
		return err
	}
	return tx.Write(ctx, add)
}
