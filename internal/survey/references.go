package survey

import (
	"context"
	"slices"
	"strings"

	"transport/internal/schema"
)

// findReferences gathers a table's declared and undeclared references, and includes the tables
// that they lead to.
func (d *drafter) findReferences(ctx context.Context, table *tableDraft) error {
	table.references = slices.Clone(table.ForeignKeys)
	for _, column := range table.Columns {
		if column.Computed || table.referenceOf(column) != nil {
			continue
		}
		fk, err := d.guessReference(ctx, table.Table, column)
		if err != nil {
			return err
		}
		if fk != nil {
			table.references = append(table.references, fk)
		}
	}
	for _, fk := range table.references {
		// The draft ignores such an audit column, so it does not need the table behind it.
		if !slices.ContainsFunc(fk.Columns, isOptionalAudit) {
			d.include(fk.To, table.Table)
		}
	}
	return nil
}

// guessReference returns the reference that a column's name suggests and its data bears out, or nil.
func (d *drafter) guessReference(
	ctx context.Context, from *schema.Table, column *schema.Column,
) (*schema.ForeignKey, error) {
	for _, to := range d.schema.Tables {
		if to == from || !mayReferTo(column, to) {
			continue
		}
		fk := &schema.ForeignKey{
			From:      from,
			Columns:   []*schema.Column{column},
			To:        to,
			ToColumns: to.PrimaryKey,
		}
		holds, err := leadsToRows(ctx, d.tx, fk)
		if err != nil {
			return nil, err
		}
		if holds {
			return fk, nil
		}
	}
	return nil, nil
}

// mayReferTo reports whether a column has the name and the type of a reference to a table.
func mayReferTo(column *schema.Column, to *schema.Table) bool {
	if to.Own() || len(to.PrimaryKey) != 1 || !namesTable(column, to) {
		return false
	}
	id := to.PrimaryKey[0]
	// A catalog writes a reference as TABLE.COLUMN, so it cannot name a column that has a dot.
	return id.Type == column.Type && !strings.Contains(id.Name, ".")
}

// referenceOf returns the first of the table's references that a column is part of, or nil.
func (t *tableDraft) referenceOf(column *schema.Column) *schema.ForeignKey {
	return firstWithColumn(t.references, column)
}

func firstWithColumn(references []*schema.ForeignKey, column *schema.Column) *schema.ForeignKey {
	for _, fk := range references {
		if slices.Contains(fk.Columns, column) {
			return fk
		}
	}
	return nil
}

// targetOutsideCatalog returns the table outside the catalog to which a column refers, or nil.
func (d *drafter) targetOutsideCatalog(table *tableDraft, column *schema.Column) *schema.Table {
	for _, fk := range table.references {
		if !slices.Contains(fk.Columns, column) {
			continue
		}
		if to := d.draftOf(fk.To); to == nil || to.isLeftOut() {
			return fk.To
		}
	}
	return nil
}
