package check

import (
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// countersStay blocks the creation and the delete of a row that may hold a counter. The one would bring the
// source's number and the other would lose the target's, so the application could give out an id twice.
func countersStay(in *Input, found *plan.Findings) {
	counters := in.Matches.Catalog.ListedCounters()
	if counters == nil {
		return
	}
	counterIn := func(row *entity.Row, cellOf func(string) entity.Cell) *catalog.Counter {
		for _, counter := range counters {
			if counter.Table == in.Matches.Catalog.Of(row).Schema && counter.Where.Judge(cellOf) != entity.Fails {
				return counter
			}
		}
		return nil
	}
	for e, row := range in.Decisions.RowsToWrite() {
		if in.Matches.Match(row) != nil {
			continue
		}
		if counter := counterIn(row, cellsAfter(in, row)); counter != nil {
			found.Block(e, plan.CounterWouldBeCreated(in.Matches.SourceName(row), counter.Column.Name))
		}
	}
	for _, e := range in.Decisions.Entities {
		for _, here := range e.Deleted {
			if counter := counterIn(here, here.Cell); counter != nil {
				found.Block(e, plan.CounterWouldBeDeleted(here, counter.Column.Name))
			}
		}
	}
}
