package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// eachUserByForms passes to visit each row, hidden or not, in which a field's forms lead by a foreign key to one of
// referred. It comes with the comparable text of the id, once for each different one.
func (r *Reader) eachUserByForms(
	ctx context.Context, fk *schema.ForeignKey, referred []*entity.Row, visit func(user *entity.Row, id string),
) error {
	table, field := r.catalog.FormsBehind(fk)
	positions, _ := r.catalog.Of(referred[0]).Positions(fk.ToColumns)
	forms := table.Fields[field].Forms
	var filters []dialect.Filter
	// No database can search for ids within a text as the forms do, so all of its rows are read.
	if !slices.ContainsFunc(forms.Embedded, func(form entity.Form) bool { return form.To == referred[0].Table }) {
		filters = referringTo(fk, referred, positions)
	}
	candidates, err := r.read(ctx, table, filters...)
	if err == nil {
		err = r.linkKeys(ctx, candidates)
	}
	if err != nil {
		return err
	}
	index := referenceIndex{columns: fk.ToColumns}
	wanted := map[string]bool{}
	for _, row := range referred {
		text, _ := index.comparableText(row.Values, positions)
		wanted[string(text)] = true
	}
	for _, user := range candidates {
		seen := map[string]bool{}
		for _, id := range idsBy(fk, table, field, user) {
			text, _ := index.comparableText(entity.TupleOf(id), []int{0})
			if wanted[string(text)] && !seen[string(text)] {
				seen[string(text)] = true
				visit(user, string(text))
			}
		}
	}
	return nil
}

// idsBy returns the ids that a field of a stored row has for one of the foreign keys behind its forms.
func idsBy(fk *schema.ForeignKey, table *catalog.Table, field int, row *entity.Row) []entity.Value {
	value := row.Values.At(field)
	if link, _ := wholeLink(table, field, value, row.Cell); link != nil {
		if link.ForeignKey != fk {
			return nil
		}
		return []entity.Value{value}
	}
	var ids []entity.Value
	add := func(link *catalog.Link, id entity.Value) {
		if link.ForeignKey == fk {
			ids = append(ids, id)
		}
	}
	found := idsWithin(table, field, value, row.Cell)
	if isUnreadable(found) {
		eachPossibleID(table, field, row, add)
		return ids
	}
	for _, id := range found {
		link, _ := table.EmbeddedForm(field, id.form)
		add(link, asIDOf(link, id.ID))
	}
	return ids
}
