package history

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"transport/internal/database"
	"transport/internal/plan"
)

// renamingImport is an import that has renamed rows.
type renamingImport struct {
	id int64
	// contentHash is that of its bundle, or empty for an undo.
	contentHash string
	// undoes is the import that an undo takes back.
	undoes  int64
	renames []plan.Rename
}

// Renames is every import that has renamed rows, oldest first.
type Renames []renamingImport

type renamesRow struct {
	ID          int64
	Undoes      int64
	ContentHash string `db:"content_hash"`
	Data        []byte
}

func readRenames(ctx context.Context, tx *database.Tx) (Renames, error) {
	if exists, err := tx.HasTable(ctx, "transport_import_part"); err != nil || !exists {
		return nil, err
	}
	rows, err := database.All[renamesRow](ctx, tx, `
		SELECT i.id, i.undoes, i.content_hash, p.data
		FROM transport_import_part p JOIN transport_import i ON i.id = p.import_id
		WHERE p.name = ? ORDER BY i.id`, renamesPart)
	if err != nil {
		return nil, err
	}
	all := make(Renames, len(rows))
	for i, row := range rows {
		all[i].id, all[i].undoes = row.ID, row.Undoes
		if row.Undoes == 0 {
			all[i].contentHash = row.ContentHash
		}
		if err := json.Unmarshal(row.Data, &all[i].renames); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// inPeriod reports whether an import falls in a period. Period 0 comes before the first import
// that renamed rows, and each such import starts the next.
func (all Renames) inPeriod(id int64, period int) bool {
	begun := period == 0 || id >= all[period-1].id
	return begun && !all.afterPeriod(id, period)
}

func (all Renames) afterPeriod(id int64, period int) bool {
	return period < len(all) && id >= all[period].id
}

// Since returns what the imports after one have renamed.
func (all Renames) Since(id int64) []plan.Rename { return all.between(id, math.MaxInt64) }

func (all Renames) between(after, last int64) []plan.Rename {
	isOutside := func(made renamingImport) bool { return made.id <= after || made.id > last }
	return slices.DeleteFunc(slices.Clone(all), isOutside).combined()
}

// withoutUndone drops each rename together with its reverse in an undo. Following the two from key to key
// would lose a row that was deleted in between, and brought back.
func (all Renames) withoutUndone() Renames {
	all = slices.Clone(all)
	for i, undo := range all {
		undone := slices.IndexFunc(all[:i], func(made renamingImport) bool { return made.id == undo.undoes })
		if undone >= 0 {
			all[i].renames = withoutReversesOf(undo.renames, all[undone].renames)
			all[undone].renames = withoutReversesOf(all[undone].renames, undo.renames)
		}
	}
	return all
}

func withoutReversesOf(renames, others []plan.Rename) []plan.Rename {
	isReverse := map[[2]plan.Hash]bool{}
	for _, r := range others {
		isReverse[[2]plan.Hash{r.ToID, r.FromID}] = true
	}
	return slices.DeleteFunc(slices.Clone(renames), func(r plan.Rename) bool {
		return isReverse[[2]plan.Hash{r.FromID, r.ToID}]
	})
}

// combined returns one rename for each row, from its first key to its last, and none if those are the same.
func (all Renames) combined() []plan.Rename {
	var renames []plan.Rename
	for _, later := range all.withoutUndone() {
		// One import may swap two keys, so its renames continue only those from before it.
		endingAt := make(map[plan.Hash]int, len(renames))
		for at, first := range slices.Backward(renames) {
			if first.FromID != first.ToID {
				endingAt[first.ToID] = at
			}
		}
		taken := map[plan.Hash]bool{}
		continued := map[int]bool{}
		earlierCount := len(renames)
		for _, r := range later.renames {
			taken[r.ToID] = true
			at, continues := endingAt[r.FromID]
			if !continues {
				renames = append(renames, r)
				continue
			}
			renames[at].To = r.To
			renames[at].ToID = r.ToID
			continued[at] = true
		}
		for at, r := range renames[:earlierCount] {
			if taken[r.ToID] && !continued[at] {
				// Its row is gone, since another has taken its key. A rename to itself is dropped below.
				renames[at].ToID = r.FromID
			}
		}
	}
	return slices.DeleteFunc(renames, func(r plan.Rename) bool { return r.FromID == r.ToID })
}

// OfBundle returns the renames that imports of one bundle have made, and that still stand.
func (all Renames) OfBundle(contentHash string) []plan.Rename {
	var standing []plan.Rename
	for _, made := range all {
		if made.contentHash != contentHash {
			continue
		}
		for _, r := range all.Since(made.id - 1) {
			same := func(other plan.Rename) bool { return other.FromID == r.FromID && other.ToID == r.ToID }
			if slices.ContainsFunc(made.renames, same) {
				standing = append(standing, r)
			}
		}
	}
	return standing
}
