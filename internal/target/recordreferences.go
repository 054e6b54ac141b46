package target

import (
	"context"
	"slices"
	"strconv"

	"transport/internal/catalog"
	"transport/internal/entity"
)

// rereadReferences turns ids into references, in each column whose references the record knew less of.
func (r *rereading) rereadReferences(ctx context.Context, table *catalog.Table) error {
	recorded := r.tables[table.Table]
	// A form may test a reference that has none, so those come first.
	for _, withForms := range []bool{false, true} {
		for field := range table.Fields {
			f := &table.Fields[field]
			at := recorded.Field(f.Name)
			if at < 0 || (f.Forms != nil) != withForms || !r.hasGained(f, &recorded.Fields[at]) {
				continue
			}
			if err := r.rereadField(ctx, table, field, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rereading) hasGained(now, then *entity.Field) bool {
	if now.Forms == nil {
		return now.To != nil && then.To == nil && then.Forms == nil
	}
	return r.catalog.SpellForms(now) != r.catalog.SpellForms(then) && (now.To != nil || then.To == nil)
}

// rereadValue is one value of a record under new forms. It has a reference, an embedding or neither.
type rereadValue struct {
	to        *entity.Row
	embedding entity.Embedding
}

// rereadField leaves the field as it is if a reference that the record has would be none under the new forms.
func (r *rereading) rereadField(ctx context.Context, table *catalog.Table, field, at int) error {
	recorded := r.tables[table.Table]
	rows := r.rowsOf(recorded)
	values := make([]rereadValue, len(rows))
	var wanted lookUps
	for i, row := range rows {
		if !r.fillIn(table, field, row, at, &values[i], &wanted) {
			return nil
		}
	}
	found, err := r.lookUp(ctx, wanted)
	if err == nil {
		err = r.linkKeys(ctx, found)
	}
	if err != nil {
		return err
	}

	f := &recorded.Fields[at]
	if table.Fields[field].To != nil && f.To == nil {
		f.Ref = len(recorded.RefFields)
		recorded.RefFields = append(recorded.RefFields, at)
		for _, row := range rows {
			row.Refs = append(slices.Clip(row.Refs), nil)
		}
	}
	f.To, f.Forms = r.tableFor(table.Fields[field].To), r.formsFor(table.Fields[field].Forms)
	for i, row := range rows {
		row.Unembed(at)
		if to := r.inRecord(values[i].to); to != nil && !keyLeadsTo(to, row, at) {
			row.Refs[f.Ref] = to
		}
		if embedding := values[i].embedding; embedding.IDs != nil {
			for i, id := range embedding.IDs {
				embedding.IDs[i].To = r.inRecord(id.To)
			}
			embedding.Field = at
			row.Embed(embedding)
		}
	}
	return nil
}

// inRecord is [rereading.rowFor] for a row that may be the record's already.
func (r *rereading) inRecord(row *entity.Row) *entity.Row {
	if row == nil || slices.Contains(r.record.Tables, row.Table) {
		return row
	}
	return r.rowFor(row)
}

// keyLeadsTo reports whether a reference in a row's key would close a loop.
func keyLeadsTo(to, row *entity.Row, field int) bool {
	if !row.Table.InKey(field) {
		return false
	}
	for edge := range to.KeyEdges() {
		if edge.To != nil && keyLeadsTo(edge.To, row, field) {
			return true
		}
	}
	return to == row
}

// fillIn fills one value in, or asks for the look-ups that will. It reports whether that can be done.
func (r *rereading) fillIn(
	table *catalog.Table, field int, row *entity.Row, at int, into *rereadValue, wanted *lookUps,
) bool {
	f, value := &table.Fields[field], row.Values.At(at)
	if edge, _ := row.Edge(at); edge.To != nil {
		into.to = edge.To
		to := r.catalog.Table(edge.To.Table.Name)
		return to != nil && f.CanLeadTo(to.Table)
	}
	if value.IsNull() || value.IsAbsent() {
		return true
	}
	var link *catalog.Link
	covered := true
	if f.Forms == nil {
		link = table.Link(field)
	} else {
		link, covered = wholeLink(table, field, value, row.Cell)
	}
	switch {
	case !covered:
		into.to = r.newStub(table.Link(field).Target, uncovered(f.Name))
	case link != nil:
		if into.to = r.ownRow(link.Target, link.ToColumns[0], value); into.to == nil {
			wanted.add(link, value, &into.to)
		}
	case f.Forms.HaveEmbedded():
		return r.rereadText(table, field, row, at, into, wanted)
	}
	return row.Embedding(at) == nil && (link == nil || len(link.Columns) == 1)
}

// firstStandIn is the first of the numbers that stand for the references which a record's text has already.
// No id is that high.
const firstStandIn = 9_000_000_000_000_000_000

func (r *rereading) rereadText(
	table *catalog.Table, field int, row *entity.Row, at int, into *rereadValue, wanted *lookUps,
) bool {
	value := row.Values.At(at)
	standIns := map[string]*entity.Row{}
	if embedding := row.Embedding(at); embedding != nil {
		value = embedding.Spell(func(id entity.EmbeddedID) string {
			standIn := strconv.FormatInt(firstStandIn+int64(len(standIns)), 10)
			standIns[standIn] = id.To
			return standIn
		})
	}
	ids := idsWithin(table, field, value, row.Cell)
	into.embedding = r.takeApart(table, field, value, ids, &r.record.Set.Arena, func(
		link *catalog.Link, id string, place **entity.Row,
	) {
		*place = standIns[id]
		if *place != nil && r.catalog.Table((*place).Table.Name) == link.Target {
			delete(standIns, id)
		} else if *place = r.ownRow(link.Target, link.ToColumns[0], asIDOf(link, id)); *place == nil {
			wanted.add(link, asIDOf(link, id), place)
		}
	})
	if len(ids) == 0 {
		into.embedding = entity.Embedding{}
	}
	return len(standIns) == 0
}
