package compare

import (
	"context"
	"slices"

	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/target"
)

// Side is one of the two things that are compared: a database, or the content of a bundle or a folder.
type Side struct {
	DB      *database.DB
	Content *bundle.Content
}

// read returns all of a side, as a source.
func (s Side) read(ctx context.Context, file *catalog.File) (*entity.Snapshot, error) {
	if s.DB == nil {
		return &s.Content.Snapshot, nil
	}
	var snapshot *entity.Snapshot
	err := s.DB.Read(ctx, func(tx *database.Tx) error {
		bound, err := target.Bind(ctx, tx, file)
		if err != nil {
			return err
		}
		reader := target.NewReader(tx, bound)
		if snapshot, err = reader.Everything(ctx); err != nil {
			reader.Set.Arena.Zero()
		}
		return err
	})
	if snapshot != nil {
		// A row that is no configuration counts only as something that others refer to.
		for _, row := range snapshot.Set.Rows {
			row.Stub = row.Stub || row.Hidden()
		}
		snapshot.Entities = slices.DeleteFunc(snapshot.Entities, func(e entity.Entity) bool { return e.Stub })
	}
	return snapshot, err
}

// contentAsTarget lets a bundle answer the planner's search. The rows that it only refers to must be found like any
// other, since the keys of its entities lead through them.
func contentAsTarget(content *bundle.Content) func(context.Context, plan.Wanted) (*entity.Snapshot, plan.Folds, error) {
	return func(context.Context, plan.Wanted) (*entity.Snapshot, plan.Folds, error) {
		for _, row := range content.Set.Rows {
			row.Stub = false
		}
		return &content.Snapshot, nil, nil
	}
}
