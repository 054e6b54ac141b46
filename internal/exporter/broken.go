package exporter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
	"transport/internal/target"
)

// maxLines is how many unmatched patterns, and how many broken rows, a refusal names.
const maxLines = 100

// ErrListed is the cause of a refusal that lists what [Found] has in Unmatched and Broken.
var ErrListed = errors.New("the selection has unmatched patterns or broken rows")

// Broken is a row that a bundle cannot carry. [Found.Needing] tells which selected entities need it.
type Broken struct {
	// Cause names the row, and says what is wrong with it.
	Cause string

	// remedy is the same for every row that is broken in the same way.
	remedy string
	// rows has the row, or all those that share a key.
	rows []*entity.Row
	// inKey is set if the fault is in the row's key. Not even a reference to the row can travel then.
	inKey bool
}

func brokenReference(table *catalog.Table, row *entity.Row, edge entity.Edge, leadsTo string) Broken {
	within := ""
	if edge.Embedded {
		within = " within " + table.Fields[edge.Field].Name
	}
	return Broken{
		Cause: fmt.Sprintf("%s (%s) has a reference to %s%s that leads to %s.",
			row, table.Locate(row), edge.To.Table.Name, within, leadsTo),
		remedy: "Repair each reference that does not lead to one row.",
		rows:   []*entity.Row{row},
		inKey:  row.Table.InKey(edge.Field),
	}
}

func uncoveredValue(table *catalog.Table, row *entity.Row, edge entity.Edge, leadsTo string) Broken {
	return Broken{
		Cause: fmt.Sprintf("%s (%s) has a value that leads to %s. Its %s.",
			row, table.Locate(row), leadsTo, testedValues(row, edge.Field)),
		remedy: "In the catalog, add a form for each such row, with `to: none` if the value is no id, " +
			"or leave those rows out with `where`.",
		rows:  []*entity.Row{row},
		inKey: row.Table.InKey(edge.Field),
	}
}

// testedValues says what a row has in the columns that decide among a field's forms. None of them is secret.
func testedValues(row *entity.Row, field int) string {
	var values []string
	for _, form := range row.Table.Fields[field].Forms.Whole {
		for _, test := range form.When {
			cell := row.Cell(test.Column)
			key := entity.Key{entity.PartOf(cell.Value)}
			if cell.To != nil {
				key = cell.To.Key()
			}
			if value := test.Column + " is “" + key.Readable() + "”"; !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return strings.Join(values, ", and its ")
}

func hiddenReference(c *catalog.Catalog, row *entity.Row, edge entity.Edge) Broken {
	return Broken{
		Cause: fmt.Sprintf("%s (%s) refers by %s to %s (%s), which the catalog's `where` leaves out.",
			row, c.Of(row).Locate(row), row.Table.Fields[edge.Field].Name, edge.To, c.Of(edge.To).Locate(edge.To)),
		remedy: "Make each such reference lead to a row that is configuration, or change the `where` of either table.",
		rows:   []*entity.Row{row},
		inKey:  row.Table.InKey(edge.Field),
	}
}

func outsideAnyList(table *catalog.Table, row *entity.Row) Broken {
	return Broken{
		Cause:  fmt.Sprintf("A row of %s (%s) has no owner, and so no place in a list.", table.Name, table.Locate(row)),
		remedy: "Give each row of a list an owner, or leave those that have none out with `where`.",
		rows:   []*entity.Row{row},
	}
}

func halfReference(table *catalog.Table, row *entity.Row, column *schema.Column) Broken {
	return Broken{
		Cause: fmt.Sprintf("%s (%s) has a value in %s while the rest of that reference is NULL.",
			row, table.Locate(row), column.Name),
		remedy: "A bundle cannot carry half a reference: complete it or clear it.",
		rows:   []*entity.Row{row},
	}
}

func sharedKey(table *catalog.Table, twins []*entity.Row) Broken {
	return Broken{
		Cause:  target.DescribeTwins(table, twins),
		remedy: "Rename or remove all but one of the rows that share a key, or lengthen the key in the catalog.",
		rows:   twins,
		inKey:  true,
	}
}

func excludedPart(row *entity.Row) Broken {
	return Broken{
		Cause:  fmt.Sprintf("%s is excluded, but is a part of %s.", row, entityOf(row)),
		remedy: "An entity travels with all its parts, so put back each part that is left out.",
		rows:   []*entity.Row{row},
	}
}

// Remedies says how the broken rows can be put right, each way once.
func (f *Found) Remedies() string {
	var remedies []string
	for _, broken := range f.Broken {
		if !slices.Contains(remedies, broken.remedy) {
			remedies = append(remedies, broken.remedy)
		}
	}
	return strings.Join(remedies, " ")
}

// Refusal returns one fault for all that keeps the selection from being exported, or nil.
func (f *Found) Refusal() error {
	switch {
	case len(f.Unmatched) > 0:
		lines := append(f.unmatchedLines(), f.brokenLines()...)
		return fault.New(fault.NotFound, "%s", strings.Join(lines, "\n")).Because(ErrListed)
	case len(f.Broken) > 0:
		return fault.New(fault.Usage, "%s", strings.Join(f.brokenLines(), "\n")).Because(ErrListed)
	case len(f.Entities) == 0:
		return everythingExcluded()
	}
	return nil
}

func (f *Found) unmatchedLines() []string {
	return firstLines(f.Unmatched, func(unmatched Unmatched) string {
		return nothingMatches(unmatched, f.reader.Rows(unmatched.table))
	})
}

func (f *Found) brokenLines() []string {
	if len(f.Broken) == 0 {
		return nil
	}
	// An entity is named by its pattern, which is what an exclusion takes.
	pattern := func(row *entity.Row) string { return "“" + row.Table.Name + ":" + row.Key().String() + "”" }
	lines := firstLines(f.Broken, func(broken Broken) string {
		// A line end in a name would look like the start of another line.
		return entity.Visible("- " + broken.Cause + " Needed by " + nameFirst(f.Needing(broken), pattern) + ".")
	})
	heading := "The export is stopped by " + entity.Count(len(f.Broken), "problem", "problems") + ":"
	return slices.Concat([]string{heading}, lines, []string{f.Remedies() + " Or exclude what needs these rows."})
}

// firstLines gives a line for each of the first items, and one that counts the rest.
func firstLines[T any](items []T, line func(T) string) []string {
	var lines []string
	for _, item := range items[:min(len(items), maxLines)] {
		lines = append(lines, line(item))
	}
	if len(items) > maxLines {
		lines = append(lines, "And "+entity.Number(len(items)-maxLines)+" more.")
	}
	return lines
}
