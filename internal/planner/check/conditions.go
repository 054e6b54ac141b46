package check

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

func cellsAfter(in *Input, row *entity.Row) func(column string) entity.Cell {
	return func(column string) entity.Cell { return in.Matches.CellAfter(row, column) }
}

// rowMeetsWhere blocks a row that would be no configuration once it is written. Where that depends on a
// default, it is left to the read-back.
func rowMeetsWhere(in *Input, _ *plan.Entity, row *entity.Row) []plan.Blocker {
	where := in.Matches.Catalog.Of(row).OwnWhere
	if len(where) == 0 || where.Judge(cellsAfter(in, row)) != entity.Fails {
		return nil
	}
	return []plan.Blocker{plan.RowWouldBeHidden(in.Matches.SourceName(row), where)}
}

// formsReadRowAlike blocks a row in which a value would fall under other forms here than it came under.
// The application would then take an id for one of another table, or an ordinary value for an id.
func formsReadRowAlike(in *Input, _ *plan.Entity, row *entity.Row) (blockers []plan.Blocker) {
	table := in.Matches.Catalog.Of(row)
	if !table.HasForms() {
		return nil
	}
	for field, f := range table.Fields {
		if f.Forms == nil {
			continue
		}
		// The value that the row ends up with was read under the forms of the row that it comes from.
		origin := row
		if here := in.Matches.Counterpart(row); here != nil && (f.Local || row.Values.At(field).IsAbsent()) {
			origin = here
		}
		after := cellsAfter(in, row)
		if !wholeFormsAgree(origin, field, after) || !embeddedFormsAgree(table, origin, field, after) {
			blockers = append(blockers, plan.ValueWouldBeMisread(in.Matches.SourceName(row), f.Name))
		}
	}
	return blockers
}

func wholeFormsAgree(origin *entity.Row, field int, after func(string) entity.Cell) bool {
	forms, value := origin.Table.Fields[field].Forms, origin.Values.At(field)
	edge, _ := origin.Edge(field)
	// A stub of the target's own stands for what is broken there already.
	isBrokenHere := edge.To != nil && edge.To.Stub && !value.IsNull()
	if len(forms.Whole) == 0 || isBrokenHere || edge.To == nil && (value.IsNull() || value.IsAbsent()) {
		return true
	}
	at := forms.InForce(after)
	switch {
	case edge.To != nil:
		return at >= 0 && forms.Whole[at].To == edge.To.Table
	case at < 0:
		return forms.IsEmpty(value)
	default:
		return forms.Whole[at].To == nil || forms.Whole[at].IsEmpty(value)
	}
}

func embeddedFormsAgree(table *catalog.Table, origin *entity.Row, field int, after func(string) entity.Cell) bool {
	value := origin.Values.At(field)
	if _, isReference := origin.Edge(field); isReference || !value.HasData() {
		return true
	}
	for at, form := range table.Fields[field].Forms.Embedded {
		was, will := form.When.Of(origin), form.When.Judge(after)
		if was == will || was == entity.Unknown || will == entity.Unknown {
			continue
		}
		_, finder := table.EmbeddedForm(field, at)
		if found, err := finder.Find(value.Data()); err != nil || len(found) > 0 {
			return false
		}
	}
	return true
}

// rowCanBeMadeAgain blocks a row that could not keep all that it takes from its predecessor.
func rowCanBeMadeAgain(in *Input, e *plan.Entity, row *entity.Row) (blockers []plan.Blocker) {
	here := in.Matches.Predecessors[row]
	if here == nil {
		return nil
	}
	table := in.Matches.Catalog.Of(row)
	for edge := range here.Edges() {
		if row.Values.At(edge.Field).IsAbsent() && in.Decisions.DeletedBy[edge.To] != nil {
			blockers = append(blockers, plan.RefersToDeletedRow(e.Name(), edge.To))
		}
	}
	for _, column := range table.Ignored {
		if column.Uncarried && !column.Computed {
			blockers = append(blockers, plan.RowMadeAgainLosesValue(here, column))
		}
	}
	for _, column := range table.Unfilled {
		at := slices.Index(table.Stored, column)
		if !slices.Contains(table.Ignored, column) && (at < 0 || !row.Brings(at)) {
			blockers = append(blockers, plan.RequiredColumnStaysHome(table.Name, column.Name))
		}
	}
	return blockers
}
