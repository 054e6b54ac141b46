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
	id      int64
	renames []plan.Rename
}

func renamings(ctx context.Context, tx *database.Tx) ([]renaming, error) {
	rows, err := database.All[struct {
		ID   int64 `db:"import_id"`
		Data []byte
	}](ctx, tx, "SELECT import_id, data FROM transport_import_part WHERE name = ? ORDER BY import_id", renamesPart)
	all := make([]renaming, len(rows))
	for i, row := range rows {
		all[i].id = row.ID
		if err := json.Unmarshal(row.Data, &all[i].renames); err != nil {
			return nil, err
		}
	}
	return all, err
}

// renamedSince returns what the imports after one have renamed, from first name to last.
func renamedSince(all []renaming, id int64) (renames []plan.Rename) {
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
	return renames
}
