package plantest

import (
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner"
)

// Target answers the planner's questions from snapshots in memory.
type Target struct {
	planner.NoHistory
	catalog *catalog.Catalog
	// here is all of the target, and base how import 1 left some of its entities.
	here, base *entity.Snapshot
	ignoreCase bool
}

// EmptyTarget returns a target without rows.
func EmptyTarget() *Target { return &Target{here: &entity.Snapshot{Set: &entity.Set{}}} }

// Find returns the whole target, which is at least what is wanted.
func (t *Target) Find(_ context.Context, wanted plan.Wanted) (*entity.Snapshot, plan.Folds, error) {
	folds := plan.Folds{}
	if !t.ignoreCase {
		return t.here, folds, nil
	}
	for _, row := range slices.Concat(t.here.Set.Rows, wanted.Like) {
		for _, field := range row.Table.Key {
			column := t.catalog.Of(row).Stored[field]
			if folds[column] == nil {
				folds[column] = map[string]entity.Value{}
			}
			value := row.Values.At(field)
			folds[column][string(value)] = entity.Text(strings.ToLower(value.String()))
		}
	}
	return t.here, folds, nil
}

// Uses counts the target's references to each of rows.
func (t *Target) Uses(_ context.Context, rows []*entity.Row) (plan.Uses, error) {
	uses := plan.Uses{}
	for _, user := range t.here.Set.Rows {
		for edge := range user.Edges() {
			if !slices.Contains(rows, edge.To) {
				continue
			}
			fk := t.catalog.Of(user).Link(edge.Field).ForeignKey
			if at := slices.IndexFunc(uses[edge.To], func(u plan.Use) bool { return u.ForeignKey == fk }); at >= 0 {
				uses[edge.To][at].Count++
			} else {
				uses[edge.To] = append(uses[edge.To], plan.Use{ForeignKey: fk, Count: 1})
			}
		}
	}
	return uses, nil
}

// Baselines returns the base of each wanted entity that has one.
func (t *Target) Baselines(_ context.Context, wanted []plan.BaseWanted) (plan.Baselines, error) {
	baselines := plan.Baselines{}
	for _, w := range wanted {
		for _, left := range t.base.Entities {
			if Name(left.Row) == Name(w.Here) {
				baselines[w.Incoming] = &plan.Baseline{Import: 1, Root: left.Row, Record: t.base}
			}
		}
	}
	return baselines, nil
}

// Holders returns every row of each table, which is at least those that hold the wanted values.
func (t *Target) Holders(_ context.Context, wanted []plan.HoldersWanted) ([]plan.Holders, error) {
	answers := make([]plan.Holders, len(wanted))
	for i, w := range wanted {
		for _, row := range t.here.Set.Rows {
			if row.Table == w.Table.Table && !row.Stub {
				answers[i].Rows = append(answers[i].Rows, row)
			}
		}
	}
	return answers, nil
}
