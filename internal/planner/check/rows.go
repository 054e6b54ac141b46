package check

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/secret"
)

// newRowHasRequiredValues blocks a new row that lacks a value which the target requires.
func newRowHasRequiredValues(in *Input, _ *plan.Entity, row *entity.Row) (blockers []plan.Blocker) {
	if in.Matches.Counterpart(row) != nil {
		return nil
	}
	table := in.Matches.Catalog.Of(row)
	for field, value := range row.FieldValues() {
		if !value.IsAbsent() && !value.IsNull() {
			continue
		}
		name := table.Fields[field].Name
		edge, isReference := row.Edge(field)
		nullReference := isReference && edge.To == nil && value.IsNull()
		missing := value.IsAbsent() && (!table.Stored[field].Optional() || table.InKey(field))
		switch {
		case nullReference && !table.Link(field).Nullable():
			blockers = append(blockers, plan.ReferenceIsNull(in.Matches.SourceName(row), name))
		case missing && secret.Is(row, field):
			if !slices.ContainsFunc(in.Problems.Of(row), asksForSecret) {
				blockers = append(blockers, plan.SecretIsMissing(in.Matches.SourceName(row), name))
			}
		case missing:
			blockers = append(blockers, plan.SourceLacksColumn(table.Name, name))
		}
	}
	for _, column := range table.Unfilled {
		if at := slices.Index(table.Stored, column); at < 0 || !row.Brings(at) {
			blockers = append(blockers, plan.RequiredColumnStaysHome(table.Name, column.Name))
		}
	}
	return blockers
}

// asksForSecret reports whether a problem says already that its row's secrets are still to be given.
func asksForSecret(problem plan.Problem) bool { return problem.Kind == plan.MissingSecret }

// rowMayChangeOwner lets an existing row move to another entity only if the plan overwrites the
// entity that it leaves.
func rowMayChangeOwner(in *Input, e *plan.Entity, row *entity.Row) []plan.Blocker {
	here := in.Matches.Counterpart(row)
	switch {
	case here == nil:
		return nil
	case (row.Owner() == nil) != (here.Owner() == nil):
		return []plan.Blocker{plan.OwnedOnOneSide(in.Matches.SourceName(row))}
	case here.Root() == e.Here:
		return nil
	case e.Choice == plan.Copy:
		return []plan.Blocker{plan.CopyKeepsOwnedKey(e.Name(), in.Matches.SourceName(row))}
	case !in.Decisions.Overwritten[here.Root()]:
		return []plan.Blocker{plan.OwnedByOtherEntity(e.Name(), in.Matches.SourceName(row), here.Root())}
	default:
		return nil
	}
}

// referencesLeadSomewhere blocks a row that refers to one which the target will not have.
func referencesLeadSomewhere(in *Input, e *plan.Entity, row *entity.Row) (blockers []plan.Blocker) {
	for edge := range row.Edges() {
		if edge.To == nil || !in.Matches.Writes(row, edge.Field) {
			continue
		}
		here := in.Matches.Match(edge.To)
		other := in.Decisions.EntityOf(edge.To)
		switch {
		case here != nil:
			if in.Decisions.DeletedBy[here] != nil {
				blockers = append(blockers, plan.RefersToDeletedRow(e.Name(), here))
			}
		case edge.To.Stub && in.Matches.IsPinned(edge.To):
			blockers = append(blockers, plan.RefersToRowRemovedHere(e.Name(), in.Matches.SourceName(edge.To)))
		case edge.To.Stub:
			blockers = append(blockers, plan.RefersToUnknownRow(e.Name(), in.Matches.SourceName(edge.To)))
		case other.Action == plan.Skipped || other.Action == plan.Unchanged:
			blockers = append(blockers, plan.RefersToRowLeftOut(e.Name(), in.Matches.SourceName(edge.To), other.Name()))
		}
	}
	return blockers
}
