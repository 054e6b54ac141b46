package plantest

import (
	"cmp"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/planner/conform"
	"transport/internal/planner/decide"
	"transport/internal/planner/diff"
	"transport/internal/planner/match"
	"transport/internal/planner/settle"
)

// Case is one import, and what a test expects of it. Rows are given a line each, or between semicolons.
type Case struct {
	Name string
	// Source are the bundle's rows, Here the target's, and Base those that import 1 left.
	Source, Here, Base string
	// Removed are the entities that the source says should go.
	Removed string
	// Choices is a choices file.
	Choices string
	// Mappings add to those of the choices file, which cannot say that one was picked or remembered.
	Mappings       []plan.MappingChoice
	AlreadyRenamed []plan.Rename
	// Tables and Catalog replace the package's own, and the two that follow do so for the source alone.
	Tables, Catalog             string
	SourceTables, SourceCatalog string
	// IgnoreCase makes the target hold keys equal in any letter case.
	IgnoreCase bool
	// FromTarget makes the source one that was read from the target, with its ids.
	FromTarget bool

	Want []string
}

// Run runs each case, and requires describe to give the lines that the case wants.
func Run(t *testing.T, describe func(*testing.T, Case) []string, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { Same(t, describe(t, c), c.Want) })
	}
}

// Same requires two lists of lines to be equal.
func Same(t testing.TB, got, want []string) {
	t.Helper()
	if difference := gocmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		t.Fatalf("-want +got:\n%s", difference)
	}
}

// Check ends a test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Messages returns the kind and the words of each blocker.
func Messages(blockers []plan.Blocker) []string {
	var lines []string
	for _, b := range blockers {
		lines = append(lines, string(b.Kind)+": "+b.Cause)
	}
	return lines
}

// Snapshot returns rows of the case's source tables, as history would keep them.
func (c Case) Snapshot(t testing.TB, rows string) *entity.Snapshot {
	t.Helper()
	return c.sourceSnapshot(t, rows, true)
}

func (c Case) sourceSnapshot(t testing.TB, rows string, stored bool) *entity.Snapshot {
	t.Helper()
	bound := bind(t, cmp.Or(c.SourceTables, c.Tables, Tables), cmp.Or(c.SourceCatalog, c.Catalog, Catalog))
	return build(t, bound, rows, stored)
}

// Inputs returns what the planner is given, and the target that it asks.
func (c Case) Inputs(t testing.TB) (planner.Input, *Target) {
	t.Helper()
	choices, err := plan.ParseChoices("choices", []byte("version: 1\n"+c.Choices))
	Check(t, err)
	choices.Mappings = append(choices.Mappings, c.Mappings...)

	source := c.sourceSnapshot(t, c.Source, c.FromTarget)
	source.FromTarget = c.FromTarget
	if c.Removed != "" {
		source.Removed = c.sourceSnapshot(t, c.Removed, false)
	}
	bound := bind(t, cmp.Or(c.Tables, Tables), cmp.Or(c.Catalog, Catalog))
	in := planner.Input{Catalog: bound, Source: source, Choices: choices, AlreadyRenamed: c.AlreadyRenamed}
	target := &Target{
		catalog:    bound,
		here:       build(t, bound, c.Here, true),
		base:       c.Snapshot(t, c.Base),
		ignoreCase: c.IgnoreCase,
	}
	return in, target
}

// Plan returns the case's whole plan.
func (c Case) Plan(t testing.TB) *plan.Plan {
	t.Helper()
	in, target := c.Inputs(t)
	p, err := planner.Make(t.Context(), in, target, target)
	Check(t, err)
	return p
}

// Stages is what each stage has given, for the test of the next one to start from.
type Stages struct {
	Target      *Target
	Here        *entity.Snapshot
	Folds       plan.Folds
	Conformed   *conform.Result
	Matches     *match.Result
	Settled     *settle.Result
	Differences []*plan.Difference
	Uses        plan.Uses
	Decisions   *decide.Result
}

// Conformed runs the first stage, and searches the target.
func (c Case) Conformed(t testing.TB) (s Stages) {
	t.Helper()
	in, target := c.Inputs(t)
	s.Target = target
	conform.ReconcileCatalogs(in.Catalog, in.Source)
	var err error
	s.Conformed, err = conform.Source(in.Catalog, in.Source, in.Choices, in.AlreadyRenamed)
	Check(t, err)
	s.Here, s.Folds, err = target.Find(t.Context(), s.Conformed.Wanted)
	Check(t, err)
	return s
}

// Matched runs the stages up to match.
func (c Case) Matched(t testing.TB) Stages {
	t.Helper()
	s := c.Conformed(t)
	s.Matches = match.Rows(s.Conformed, s.Here, s.Folds)
	return s
}

// Settled runs the stages up to settle, and puts the settled rows in place.
func (c Case) Settled(t testing.TB) Stages {
	t.Helper()
	s := c.Matched(t)
	s.Settled = settle.Values(s.Conformed.Choices, s.Matches, c.FromTarget)
	s.Settled.Replace(s.Conformed.Incoming)
	return s
}

// Compared runs the stages up to diff.
func (c Case) Compared(t testing.TB) Stages {
	t.Helper()
	s := c.Settled(t)
	differences := diff.Entities(s.Conformed.Entities, s.Matches)
	var err error
	s.Uses, err = s.Target.Uses(t.Context(), diff.RowsWhoseUsesMatter(differences, s.Matches))
	Check(t, err)
	baselines, err := s.Target.Baselines(t.Context(), diff.BasesWanted(differences, s.Matches, nil))
	Check(t, err)
	s.Differences = diff.WithDrift(differences, baselines, s.Matches)
	return s
}

// Decided runs the stages up to decide.
func (c Case) Decided(t testing.TB) Stages {
	t.Helper()
	s := c.Compared(t)
	s.Decisions = decide.Entities(s.Differences, s.Conformed.Choices, s.Matches, s.Uses)
	return s
}
