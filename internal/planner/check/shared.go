package check

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// referencesAgreeOnSharedColumns blocks a row of which two references share a column and need
// different values in it. That happens when one tenant's row is mapped to another tenant's.
func referencesAgreeOnSharedColumns(in *Input, _ *plan.Entity, row *entity.Row) (blockers []plan.Blocker) {
	table := in.Matches.Catalog.Of(row)
	for second := range table.Links {
		for first := range second {
			for _, at := range table.Links[second].Own {
				if !slices.Contains(table.Links[first].Own, at) {
					continue
				}
				one, other := referenceAfterImport(in, row, first), referenceAfterImport(in, row, second)
				if one == nil || other == nil {
					continue
				}
				oneValue := valueAfterImport(in, one, referredColumn(&table.Links[first], at), 0)
				otherValue := valueAfterImport(in, other, referredColumn(&table.Links[second], at), 0)
				if oneValue != otherValue {
					blockers = append(blockers, plan.ReferencesDisagree(in.Matches.SourceName(row),
						in.Matches.Stored(one), in.Matches.Stored(other), table.Stored[at].Name))
				}
			}
		}
	}
	return blockers
}

// referredColumn returns the position, in the table referred to, of the column that fills one of
// a link's own columns.
func referredColumn(link *catalog.Link, own int) int {
	return link.Referred[slices.Index(link.Own, own)]
}

// referenceAfterImport returns the row that the link at a position leads to once the plan is applied.
func referenceAfterImport(in *Input, row *entity.Row, link int) *entity.Row {
	field := row.Table.RefFields[link]
	written := in.Matches.Writes(row, field) && !row.Values.At(field).IsAbsent()
	if here := in.Matches.Match(row); here != nil && !written {
		return here.Ref(field)
	}
	return row.Ref(field)
}

// futureValue is what a column will hold: a known text, or the id that a new row is yet to get.
type futureValue struct {
	text string
	idOf *entity.Row
}

// valueAfterImport follows a stored column through the references that fill it. The depth counts
// those, and ends a chain that goes round in a circle.
func valueAfterImport(in *Input, row *entity.Row, at, depth int) futureValue {
	table := in.Matches.Catalog.Of(row)
	valueIn := func(version *entity.Row) futureValue {
		return futureValue{text: table.Stored[at].Canonical(version.Values.At(at)).String()}
	}
	if !takesIncomingValues(in, row) {
		return valueIn(in.Matches.Stored(row))
	}
	for i := range table.Links {
		link := &table.Links[i]
		if !slices.Contains(link.Own, at) || depth >= len(in.Matches.Catalog.Tables) {
			continue
		}
		if to := referenceAfterImport(in, row, i); to != nil {
			link = table.LinkOf(entity.Edge{Field: table.RefFields[i], To: to})
			return valueAfterImport(in, to, referredColumn(link, at), depth+1)
		}
	}
	if at < len(table.Fields) && !row.Values.At(at).IsAbsent() {
		return valueIn(row)
	}
	if in.Matches.IsNew(row) {
		return futureValue{idOf: row}
	}
	return valueIn(in.Matches.Match(row))
}

// takesIncomingValues reports whether a row's values will be the incoming ones rather than the target's.
func takesIncomingValues(in *Input, row *entity.Row) bool {
	if !in.Matches.IsIncoming(row) {
		return false
	}
	e := in.Decisions.EntityOf(row)
	return in.Matches.IsNew(row) || e != nil && e.Written()
}
