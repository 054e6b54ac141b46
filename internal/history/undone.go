package history

import (
	"context"

	"transport/internal/database"
)

// undos has every undo under the import that it takes back, oldest first.
type undos map[int64][]Import

func readUndos(ctx context.Context, q database.Querier) (undos, error) {
	all, err := readHeadings(ctx, q, selectImports+"i.undoes <> 0 ORDER BY i.id")
	byImport := undos{}
	for _, undo := range all {
		byImport[undo.Undoes] = append(byImport[undo.Undoes], undo)
	}
	return byImport, err
}

// verdict returns the undo by which an import is taken back now, and whether all of it is.
// That is 0 if every undo of it changed nothing, or was taken back whole in its turn.
func (all undos) verdict(id int64) (by int64, whole bool) {
	// lastRedo is the latest undo of an undo that has brought back some of the import.
	var lastRedo, lastWhole int64
	for _, undo := range all[id] {
		if undo.Summary.Changes() == 0 {
			continue
		}
		redo, redoneWhole := all.verdict(undo.ID)
		lastRedo = max(lastRedo, redo)
		if redoneWhole {
			continue
		}
		by = undo.ID
		if !undo.Partial {
			lastWhole = undo.ID
		}
	}
	if lastWhole > lastRedo {
		return lastWhole, true
	}
	return by, false
}

func (all undos) label(i *Import) {
	if by, whole := all.verdict(i.ID); whole {
		i.UndoneBy = by
	} else {
		i.PartlyUndoneBy = by
	}
}
