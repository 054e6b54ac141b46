package survey

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// sampleCells shows a table's sample to the catalog's conditions.
type sampleCells struct {
	auditor *auditor
	table   *catalog.Table
	rows    *sample
	// keys has, for each tested reference, the keys of the rows that it can lead to.
	keys map[*schema.Column]map[string]string
}

func (a *auditor) cellsOf(table *catalog.Table, rows *sample) sampleCells {
	return sampleCells{auditor: a, table: table, rows: rows, keys: map[*schema.Column]map[string]string{}}
}

// in returns the columns of one row. A value is absent where the sample cannot tell it.
func (c sampleCells) in(row int) func(name string) entity.Cell {
	return func(name string) entity.Cell {
		column := c.table.Schema.Column(name)
		if c.rows.values[column] == nil {
			return entity.Cell{Value: entity.Absent()}
		}
		value, field := c.rows.at(column, row), c.table.Field(name)
		if field < 0 || c.table.Fields[field].To == nil || value.IsNull() {
			return entity.Cell{Value: value, Type: column.Type}
		}
		if c.keys[column] == nil {
			link := c.table.Link(field)
			c.keys[column] = c.auditor.spelledKeys(link.ForeignKey, c.auditor.keyOf(link.To))
		}
		if key, isKnown := c.keys[column][value.String()]; isKnown {
			return entity.Cell{Value: entity.Text(key), Type: entity.TypeText}
		}
		return entity.Cell{Value: entity.Absent()}
	}
}

// exportedRows returns the rows of a table's sample that surely no where hides, neither its own nor an owner's.
// parts has the tables that have led here, since a catalog with problems may have a loop of owners.
func (a *auditor) exportedRows(table *catalog.Table, parts []*catalog.Table) *sample {
	rows := a.sampleOf(table.Schema)
	if !table.MayHide() || slices.Contains(parts, table) {
		return rows
	}
	exportedOwners := map[*schema.ForeignKey]map[string]bool{}
	for _, link := range table.OwnerLinks() {
		if !link.Target.MayHide() {
			continue
		}
		owners, ids := a.exportedRows(link.Target, append(slices.Clip(parts), table)), map[string]bool{}
		for row := range owners.rows {
			ids[owners.spell(link.ToColumns, row)] = true
		}
		exportedOwners[link.ForeignKey] = ids
	}
	cells := a.cellsOf(table, rows)
	return rows.only(func(row int) bool {
		if table.Where.Judge(cells.in(row)) != entity.Holds {
			return false
		}
		link := cells.ownerLink(row)
		if link == nil || !link.Target.MayHide() {
			return true
		}
		return exportedOwners[link.ForeignKey][rows.spell(link.Columns, row)]
	})
}

// ownerLink returns how a row refers to its owner, or nil if it has none that the sample can tell.
func (c sampleCells) ownerLink(row int) *catalog.Link {
	for _, field := range c.table.Owners {
		forms, link := c.table.Fields[field].Forms, c.table.Link(field)
		value := c.rows.at(link.Columns[0], row)
		if value.IsNull() || forms.IsEmpty(value) {
			continue
		}
		if forms == nil {
			return link
		}
		if at := forms.InForce(c.in(row)); at >= 0 && forms.Whole[at].To != nil {
			return c.table.WholeForm(field, at)
		}
	}
	return nil
}
