// Package planner works out what an import would change. It runs the stages in order, and puts
// their questions to the target and to history; it does no I/O of its own.
//
// Each stage is a package below this one. It takes values, returns a value, and changes nothing
// that it was given.
package planner

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/check"
	"transport/internal/planner/conform"
	"transport/internal/planner/decide"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
	"transport/internal/planner/schedule"
	"transport/internal/planner/settle"
	"transport/internal/planner/unique"
)

// Input is what a plan starts from.
type Input struct {
	// Catalog must be bound for this plan alone, because the plan marks in it what the
	// source's catalog says otherwise.
	Catalog *catalog.Catalog
	Source  *entity.Snapshot
	// SourceHash identifies the source in the plan's digest.
	SourceHash string
	Choices    plan.Choices
	// AlreadyRenamed is what earlier imports of this source have renamed, which is not done twice.
	AlreadyRenamed []plan.Rename
	// EarlierMatches are those of mapped rows in earlier imports from the same environment.
	EarlierMatches []plan.EarlierMatch
	// Rules are checked after the planner's own.
	Rules []check.Rule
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

// History answers the planner's question about earlier imports.
type History interface {
	// Baselines returns how imports left those of the wanted entities that are gone, or may have changed since.
	Baselines(ctx context.Context, wanted []plan.BaseWanted) (plan.Baselines, error)
}

// NoHistory knows of no earlier import, so that a plan finds no drift.
type NoHistory struct{}

// Baselines implements [History].
func (NoHistory) Baselines(context.Context, []plan.BaseWanted) (plan.Baselines, error) {
	return nil, nil
}

// Make returns the plan for importing a source into a target. The caller zeroes it.
func Make(ctx context.Context, in Input, target Target, history History) (_ *plan.Plan, err error) {
	p := &plan.Plan{}
	defer func() {
		if err != nil {
			for _, arena := range p.Arenas {
				arena.Zero()
			}
		}
	}()

	catalogNotes := conform.ReconcileCatalogs(in.Catalog, in.Source)
	conformed, err := conform.Source(in.Catalog, in.Source, in.Choices, in.AlreadyRenamed)
	if err != nil {
		return nil, err
	}
	p.Arenas = append(p.Arenas, conformed.Arena)

	here, folds, err := target.Find(ctx, conformed.Wanted)
	if err != nil {
		return nil, err
	}
	matches := match.Rows(conformed, here, folds)
	if skipsDriftWithOpenMappings(conformed.Choices, matches) {
		conformed, err = withRemovedRowsAsNew(ctx, conformed, here, folds, in.EarlierMatches, history)
		if err != nil {
			return nil, err
		}
		matches = match.Rows(conformed, here, folds)
	}

	settled := settle.Values(conformed.Choices, matches, in.Source.FromTarget)
	p.Arenas = append(p.Arenas, settled.Arena)
	settled.Replace(conformed.Incoming)

	differences := diff.Entities(conformed.Entities, matches)
	uses, err := target.Uses(ctx, diff.RowsWhoseUsesMatter(differences, matches))
	if err != nil {
		return nil, err
	}
	baselines, err := history.Baselines(ctx, diff.BasesWanted(differences, matches, in.EarlierMatches))
	if err != nil {
		return nil, err
	}
	differences = diff.WithDrift(differences, baselines, matches)

	decisions := decide.Entities(differences, conformed.Choices, matches, uses)
	matches = matches.WithRowsMadeAgain(func(row *entity.Row) bool { return decisions.EntityOf(row).Written() })
	var found plan.Findings
	found.Add(decisions.Findings)
	checked := check.Input{Target: here, Matches: matches, Problems: settled.Problems, Decisions: decisions, Uses: uses}
	found.Add(check.Plan(checked, in.Rules...))
	if len(found.Blocked) == 0 {
		steps, cycles := schedule.Writes(&matches.Pairing, decisions)
		p.Steps = steps
		found.Add(cycles)
	}

	claims := unique.List(&matches.Pairing, decisions, p.Steps)
	holders, err := target.Holders(ctx, claims.Wanted())
	if err != nil {
		return nil, err
	}
	found.Add(claims.Check(holders, found))

	p.Pairing = matches.Pairing
	p.Target = here
	p.Originals = diff.OriginalsWithoutDrift(baselines, matches)
	p.Notes = slices.Concat(catalogNotes, settled.Notes)
	if len(p.Predecessors) > 0 {
		p.Notes = append(p.Notes, plan.RowsAreMadeAgain(len(p.Predecessors)))
	}
	if !in.Source.FromTarget {
		p.Warnings = warnOfPlaces(&p.Pairing, decisions)
	}
	assemble(p, decisions, settled.Secrets, found)
	p.Digest = digest(p, in.SourceHash)
	return p, nil
}
