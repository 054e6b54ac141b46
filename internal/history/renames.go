package history

import (
	"context"
	"encoding/json"
	"slices"

	"transport/internal/database"
	"transport/internal/plan"
)

// renamesPart repeats the renames of an import that has any, where a plan can read
// them without all the details.
const renamesPart = "renames"

// renaming is the renames of one import.
type renaming struct {
	id int64
	// bundle is the content hash, or empty for an undo.
	bundle  string
	renames []plan.Rename
}

// Renames is every rename that imports have made, oldest first.
type Renames []renaming

// AllRenames reads them. A database that has seen no import has none.
func AllRenames(ctx context.Context, tx *database.Tx) (Renames, error) {
	if exists, err := tx.Has(ctx, "transport_import_part"); err != nil || !exists {
		return nil, err
	}
	rows, err := database.All[struct {
		ID, Undoes int64
		Hash       string `db:"content_hash"`
		Data       []byte
	}](ctx, tx, "SELECT i.id, i.undoes, i.content_hash, p.data FROM transport_import_part p JOIN transport_import i ON i.id = p.import_id WHERE p.name = ? ORDER BY i.id", renamesPart)
	all := make(Renames, len(rows))
	for i, row := range rows {
		if all[i].id = row.ID; row.Undoes == 0 {
			all[i].bundle = row.Hash
		}
		if err := json.Unmarshal(row.Data, &all[i].renames); err != nil {
			return nil, err
		}
	}
	return all, err
}

// Since returns what the imports after one have renamed, from first name to last.
func (all Renames) Since(id int64) (renames []plan.Rename) {
	for _, later := range all {
		if later.id <= id {
			continue
		}
		earlier := slices.Clone(renames)
		for _, r := range later.renames {
			if at := slices.IndexFunc(earlier, func(e plan.Rename) bool { return e.ToID == r.FromID }); at >= 0 {
				renames[at].To, renames[at].ToID = r.To, r.ToID
			} else {
				renames = append(renames, r)
			}
		}
	}
	return slices.DeleteFunc(renames, func(r plan.Rename) bool { return r.FromID == r.ToID })
}

// Of returns the renames that imports of one bundle have made, and that still stand.
func (all Renames) Of(contentHash string) (standing []plan.Rename) {
	for _, made := range all {
		if made.bundle != contentHash {
			continue
		}
		for _, r := range all.Since(made.id - 1) {
			if slices.ContainsFunc(made.renames, func(m plan.Rename) bool { return m.FromID == r.FromID && m.ToID == r.ToID }) {
				standing = append(standing, r)
			}
		}
	}
	return standing
}
