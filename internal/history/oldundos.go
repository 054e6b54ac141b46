package history

import (
	"context"
	"slices"

	"transport/internal/plan"
)

// addThoseOfOldUndos is addBaselines for the entities that an undo of release 1 left without a fingerprint.
func (s baseSearch) addThoseOfOldUndos(
	ctx context.Context, wanted []plan.BaseWanted, baselines plan.Baselines,
) (unknown []plan.BaseWanted, err error) {
	if !slices.ContainsFunc(wanted, func(w plan.BaseWanted) bool { return !w.Here.Stub }) {
		return wanted, nil
	}
	undos, err := readHeadings(ctx, s.tx, selectImports+"i.undoes <> 0 ORDER BY i.id DESC")
	if err != nil {
		return nil, err
	}
	for _, undo := range undos {
		if !undo.leftNoFingerprints || len(wanted) == 0 {
			continue
		}
		record, err := s.entitiesLeftBy(ctx, undo.ID)
		if err != nil {
			return nil, err
		}
		renames := s.Renames.Since(undo.ID)
		wanted = slices.DeleteFunc(wanted, func(w plan.BaseWanted) bool {
			root := record.byID[s.asAfter(undo.ID).ID(w.Here)]
			if root == nil || w.Here.Stub {
				return false
			}
			base := &plan.Baseline{Import: undo.ID, Root: root, Record: record.snapshot, Renames: renames}
			base.Standing = plan.Restored
			baselines[w.Incoming] = base
			return true
		})
	}
	return wanted, nil
}
