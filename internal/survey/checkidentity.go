package survey

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
)

// checkIdentity adds a problem if several rows under the same mapped rows have one identity.
func (c checker) checkIdentity(ctx context.Context, table *catalog.Table) error {
	field := table.IdentityField()
	if field < 0 {
		return nil
	}
	columns := table.Columns([]int{field})
	// Most identities are unique in the whole table, which the database can tell without sending the rows.
	repeats, err := repeatedFilledValues(ctx, c.tx, dialect.Query{Table: table.Schema, Columns: columns})
	if err != nil || len(repeats) == 0 {
		return err
	}
	rows, err := c.linkedRows(ctx, table)
	if err != nil {
		return err
	}
	sharing := map[string][]*entity.Row{}
	for _, row := range rows {
		if value := row.Values.At(field); !isBlank(value) {
			identity := entity.TupleOf(columns[0].Type.Canonical(value))
			identity = appendMappedRows(identity, row)
			sharing[string(identity)] = append(sharing[string(identity)], row)
		}
	}
	repeats = nil
	for _, group := range sharing {
		if len(group) > 1 {
			value := entity.TupleOf(group[0].Values.At(field))
			repeats = append(repeats, describeRepeat(table.Schema, columns, value, len(group)))
		}
	}
	slices.Sort(repeats)
	if len(repeats) > 0 {
		c.problems.Problem(table.Line,
			"In table %s, %s more than once: %s. Give each row its own, or take `identity` out.",
			table.Name, entity.Count(len(repeats), "identity occurs", "identities occur"), examplesOf(repeats))
	}
	return nil
}

// appendMappedRows appends the number of each row of a mapped table that a row's key or owner leads to.
func appendMappedRows(to entity.Tuple, row *entity.Row) entity.Tuple {
	seen := map[*entity.Row]bool{row: true}
	for next := []*entity.Row{row}; len(next) > 0; next = next[1:] {
		from := next[0]
		for _, field := range slices.Concat(from.Table.Key, from.Table.Owners) {
			edge, isReference := from.Edge(field)
			if !isReference || edge.To == nil || seen[edge.To] {
				continue
			}
			seen[edge.To] = true
			if edge.To.Table.Mapped {
				to = to.AppendInt(int64(edge.To.N))
			} else {
				next = append(next, edge.To)
			}
		}
	}
	return to
}
