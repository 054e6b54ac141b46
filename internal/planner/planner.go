// Package planner works out what an import would change. It runs the stages in order, and puts
// their questions to the target and to history; it does no I/O of its own.
//
// Each stage is a package below this one. It takes values, returns a value, and changes nothing
// that it was given.
package planner

import (
	"context"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/conform"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
	"transport/internal/planner/settle"
)

// Input is what a plan starts from.
type Input struct {
	// Catalog must be bound for this plan alone, because the plan marks in it what the
	// source's catalog says otherwise.
	Catalog *catalog.Catalog
	Source  *entity.Snapshot
	// SourceHash identifies the source in the plan's digest.
	SourceHash string
	// SourceEnvironment is the name of the environment that the source comes from.
	SourceEnvironment string
	Choices           plan.Choices
	// AlreadyRenamed is what earlier imports of this source have renamed, which is not done twice.
	AlreadyRenamed []plan.Rename
	// EarlierMatches are those of mapped rows in earlier imports from the same environment.
	EarlierMatches []plan.EarlierMatch
}

// Target answers the planner's questions about the environment that it plans for.
type Target interface {
	// Find returns at least the wanted rows, with all that they own and the keys of all that those
	// refer to, and every row of the mapped tables. A plan that is made zeroes the snapshot.
	Find(ctx context.Context, wanted plan.Wanted) (*entity.Snapshot, plan.Folds, error)
	// Uses counts what refers to each of rows, from any table.
	Uses(ctx context.Context, rows []*entity.Row) (plan.Uses, error)
	// Holders answers each question in turn. The rows that it reads join the snapshot of Find.
	Holders(ctx context.Context, wanted []plan.HoldersWanted) ([]plan.Holders, error)
}

// History answers the planner's questions about earlier imports.
type History interface {
	// Baselines returns how imports left those of the wanted entities that are gone, or may have changed since.
	Baselines(ctx context.Context, wanted []plan.BaseWanted) (plan.Baselines, error)
	// Origins says how each of the target's entities came here.
	Origins(ctx context.Context, roots []*entity.Row) (map[*entity.Row]plan.Origin, error)
	// Vanished returns the entities that imports left, and that are not among the present ones under those keys.
	Vanished(ctx context.Context, present []*entity.Row) ([]plan.Vanished, error)
}

// NoHistory knows of no earlier import, so that a plan finds no drift.
type NoHistory struct{}

// Baselines implements [History].
func (NoHistory) Baselines(context.Context, []plan.BaseWanted) (plan.Baselines, error) {
	return nil, nil
}

// Origins implements [History].
func (NoHistory) Origins(context.Context, []*entity.Row) (map[*entity.Row]plan.Origin, error) {
	return nil, nil
}

// Vanished implements [History].
func (NoHistory) Vanished(context.Context, []*entity.Row) ([]plan.Vanished, error) { return nil, nil }

// Make returns the plan for importing a source into a target. The caller zeroes it.
func Make(ctx context.Context, in Input, target Target, history History) (*plan.Plan, error) {
	basis, err := Begin(ctx, in, target, history)
	if err != nil {
		return nil, err
	}
	p, err := basis.Plan(ctx, in.Choices, target)
	if err != nil {
		basis.Zero()
	}
	return p, err
}

// Begin runs the stages before decide. The caller zeroes the basis, or a plan of it.
func Begin(ctx context.Context, in Input, target Target, history History) (*Basis, error) {
	r := &run{Input: in, Basis: &Basis{sourceHash: in.SourceHash}, target: target, history: history}
	for _, step := range []func(context.Context) error{r.conform, r.match, r.merge, r.compare, r.prune, r.countUses} {
		if err := step(ctx); err != nil {
			r.Zero()
			return nil, err
		}
	}
	return r.Basis, nil
}

// run is the making of a basis. Only this package sees all that the stages give.
type run struct {
	Input
	*Basis
	target  Target
	history History
}

// conform puts the source into the target's shape, and reads what it wants of the target.
func (r *run) conform(ctx context.Context) (err error) {
	if err := r.readScope(); err != nil {
		return err
	}
	r.notes = conform.ReconcileCatalogs(r.Catalog, r.Source)
	if r.conformed, err = conform.Source(r.Catalog, r.Source, r.Choices, r.AlreadyRenamed); err != nil {
		return err
	}
	r.arenas = append(r.arenas, r.conformed.Arena)
	wanted := r.conformed.Wanted
	if r.scope != nil {
		wanted.Whole = r.scope.Tables
	}
	r.here, r.folds, err = r.target.Find(ctx, wanted)
	return err
}

func (r *run) match(ctx context.Context) (err error) {
	r.matches = match.Rows(r.conformed, r.here, r.folds)
	if !skipsDriftWithOpenMappings(r.conformed.Choices, r.matches) {
		return nil
	}
	r.conformed, err = withRemovedRowsAsNew(ctx, r.conformed, r.here, r.folds, r.EarlierMatches, r.history)
	if err == nil {
		r.matches = match.Rows(r.conformed, r.here, r.folds)
	}
	return err
}

// compare settles the values, and holds each entity against the target's and against its base.
func (r *run) compare(ctx context.Context) (err error) {
	r.settled = settle.Values(r.conformed.Choices, r.matches, r.Source.FromTarget)
	r.arenas = append(r.arenas, r.settled.Arena)
	r.settled.Replace(r.conformed.Incoming)
	r.matches.NoteChanges()
	r.matches.NoteSettableTables()
	r.notes = append(r.notes, r.settled.Notes...)

	differences := diff.Entities(r.conformed.Entities, r.matches)
	r.baselines, err = r.history.Baselines(ctx, diff.BasesWanted(differences, r.matches, r.EarlierMatches))
	if err != nil {
		return err
	}
	r.differences = diff.WithDrift(differences, r.baselines, r.matches)
	r.merges.Attach(r.differences)
	return nil
}

func (r *run) countUses(ctx context.Context) (err error) {
	r.uses, err = r.target.Uses(ctx, diff.RowsWhoseUsesMatter(r.differences, r.matches))
	return err
}
