// Package check is the planner's stage that finds what the target could not take, or would lose,
// if the decisions were carried out. Each reason is one rule, in one of the two lists below.
package check

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/decide"
	"transport/internal/planner/match"
)

// Input is all that a rule may read.
//
// A rule has three questions for an entity, from the widest to the narrowest:
//   - [decide.Imports]: do its incoming rows count? They do unless it is skipped, unneeded or mapped to a row.
//   - [plan.Entity.Taken]: does the target end up with them, be it that it has them already?
//   - [plan.Entity.Written]: is it created, updated or deleted?
type Input struct {
	Target    *entity.Snapshot
	Matches   *match.Result
	Problems  plan.Problems
	Decisions *decide.Result
	Uses      plan.Uses
}

// rowRule looks at one incoming row of an entity that is created or overwritten, and returns
// what blocks that entity.
type rowRule func(in *Input, e *plan.Entity, row *entity.Row) []plan.Blocker

// Rule looks at the whole import, and adds what it finds.
type Rule func(in *Input, found *plan.Findings)

// The rules run in this order, which is that of their blockers in a plan.
var (
	rowRules = []rowRule{
		newRowHasRequiredValues,
		rowMayChangeOwner,
		referencesAgreeOnSharedColumns,
		referencesLeadSomewhere,
		rowMeetsWhere,
		formsReadRowAlike,
		rowCanBeMadeAgain,
	}
	planRules = []Rule{
		keysDoNotCollide,
		oldKeysAreGivenUp,
		identifiedRowsGetTheirKeys,
		identitiesStayUnique,
		renamesUncoverNoSecrets,
		countersStay,
		nothingInUseIsTakenAway,
	}
)

// Plan checks every rule, and then the caller's own.
func Plan(in Input, more ...Rule) plan.Findings {
	var found plan.Findings
	for _, e := range in.Decisions.Entities {
		if !decide.Imports(e) {
			continue
		}
		for row := range e.Incoming.Tree() {
			checkRow(&in, e, row, &found)
		}
	}
	for _, rule := range slices.Concat(planRules, more) {
		rule(&in, &found)
	}
	return found
}

func checkRow(in *Input, e *plan.Entity, row *entity.Row, found *plan.Findings) {
	for _, problem := range in.Problems.Of(row) {
		if problem.Field == plan.WholeRow || valueIsUsed(in.Matches, row, problem.Field) {
			found.Block(e, problem.Blocker)
		}
	}
	if !e.Written() || e.Waiting {
		return
	}
	for _, rule := range rowRules {
		for _, blocker := range rule(in, e, row) {
			found.Block(e, blocker)
		}
	}
}

// valueIsUsed reports whether an incoming value is known to be written or compared.
func valueIsUsed(matches *match.Result, row *entity.Row, field int) bool {
	return !matches.Waiting(row) && matches.Writes(row, field) && !row.Values.At(field).IsAbsent()
}
