package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/embedded"
	"transport/internal/entity"
)

// wholeLink returns how a value leads to a row under a field's whole-column forms, or nil if it is none or
// an ordinary value. It reports whether any form covers the row.
func wholeLink(
	table *catalog.Table, field int, value entity.Value, cellOf func(string) entity.Cell,
) (link *catalog.Link, covered bool) {
	forms := table.Fields[field].Forms
	if value.IsNull() || len(forms.Whole) == 0 {
		return nil, true
	}
	at := forms.InForce(cellOf)
	switch {
	case at < 0:
		return nil, forms.IsEmpty(value)
	case forms.Whole[at].IsEmpty(value):
		return nil, true
	default:
		return table.WholeForm(field, at), true
	}
}

const noTable = "no table"

func uncovered(column string) string {
	return noTable + ", since no form of " + column + " covers the row"
}

// resolveByForms is [Reader.resolve] for a field that has forms. A value that none of them covers gets a stub.
func (r *Reader) resolveByForms(ctx context.Context, table *catalog.Table, field int, rows []*entity.Row) error {
	f := &table.Fields[field]
	rowsByLink := map[*catalog.Link][]*entity.Row{}
	for _, row := range rows {
		link, covered := wholeLink(table, field, row.Values.At(field), row.Cell)
		if !covered {
			row.Refs[f.Ref] = r.newStub(table.Link(field).Target, uncovered(f.Name))
		} else if link != nil {
			rowsByLink[link] = append(rowsByLink[link], row)
		}
	}
	for _, link := range table.WholeLinks(field) {
		if err := r.resolve(ctx, rowsByLink[link], link, f.Ref); err != nil {
			return err
		}
	}
	return nil
}

// foundID is an id within a text, with the position of the form that found it.
type foundID struct {
	embedded.Found
	form int
	// whyUnreadable is set, in place of the rest, where the text cannot be read under the form.
	whyUnreadable string
}

// idsWithin returns the ids that a field's embedded forms find in a value, in the order in which they stand.
// For a text that they cannot read it returns one entry, which says why.
func idsWithin(table *catalog.Table, field int, value entity.Value, cellOf func(string) entity.Cell) []foundID {
	if value.IsNull() || value.IsAbsent() {
		return nil
	}
	var ids []foundID
	for at, form := range table.Fields[field].Forms.Embedded {
		if form.When.Judge(cellOf) != entity.Holds {
			continue
		}
		_, finder := table.EmbeddedForm(field, at)
		found, err := finder.Find(textOf(value))
		if err != nil {
			return []foundID{{form: at, whyUnreadable: err.Error()}}
		}
		for _, id := range found {
			if !form.IsEmpty(entity.Text(id.ID)) {
				ids = append(ids, foundID{Found: id, form: at})
			}
		}
	}
	for at, form := range table.Fields[field].Forms.Exempt {
		if form.When.Judge(cellOf) == entity.Holds {
			// Where such a form finds no single values, it exempts none.
			ordinary, _ := table.ExemptForm(field, at).Find(textOf(value))
			ids = slices.DeleteFunc(ids, func(id foundID) bool { return slices.Contains(ordinary, id.Found) })
		}
	}
	slices.SortStableFunc(ids, func(a, b foundID) int { return a.Start - b.Start })
	ids = slices.CompactFunc(ids, func(a, b foundID) bool {
		one, _ := table.EmbeddedForm(field, a.form)
		other, _ := table.EmbeddedForm(field, b.form)
		return a.Found == b.Found && one == other
	})
	for i := 1; i < len(ids); i++ {
		if ids[i].Start < ids[i-1].End {
			return []foundID{{form: ids[i].form, whyUnreadable: "an id that two of its forms read differently"}}
		}
	}
	return ids
}

// textOf takes a number for its digits, since SQLite may store the JSON 7 as one.
func textOf(value entity.Value) []byte {
	if value.HasData() {
		return value.Data()
	}
	return []byte(value.String())
}

// asIDOf converts an id from a text to the type of the column that it names.
func asIDOf(link *catalog.Link, id string) entity.Value {
	if fitted, err := link.ToColumns[0].Fit(entity.Text(id), ""); err == nil {
		return fitted
	}
	return entity.Text(id)
}

// lookUps gathers ids, so that one query finds all those of a table.
type lookUps struct {
	links []*catalog.Link
	// holders has, for each id, a row with that as its one value and its one reference.
	holders map[*catalog.Link][]*entity.Row
	places  map[*entity.Row]**entity.Row
}

// add asks for the row with an id to be put in a place.
func (l *lookUps) add(link *catalog.Link, id entity.Value, place **entity.Row) {
	if l.holders == nil {
		l.holders, l.places = map[*catalog.Link][]*entity.Row{}, map[*entity.Row]**entity.Row{}
	}
	if l.holders[link] == nil {
		l.links = append(l.links, link)
	}
	holder := &entity.Row{Values: entity.TupleOf(id), Refs: make([]*entity.Row, 1)}
	l.holders[link] = append(l.holders[link], holder)
	l.places[holder] = place
}

// lookUp fills each place in, with a stub where its id does not lead to one row. It returns what it has put there.
func (r *Reader) lookUp(ctx context.Context, wanted lookUps) (found []*entity.Row, err error) {
	for _, link := range wanted.links {
		ofHolder := *link
		ofHolder.Own = []int{0}
		if err := r.resolve(ctx, wanted.holders[link], &ofHolder, 0); err != nil {
			return nil, err
		}
		for _, holder := range wanted.holders[link] {
			*wanted.places[holder] = holder.Refs[0]
			found = append(found, holder.Refs[0])
		}
	}
	return found, nil
}

// takeApart returns a value's embedding. It leaves it to find to put the row of each id in its place.
func (r *Reader) takeApart(
	table *catalog.Table, field int, value entity.Value, ids []foundID, arena *entity.Arena,
	find func(link *catalog.Link, id string, place **entity.Row),
) entity.Embedding {
	embedding := entity.Embedding{IDs: make([]entity.EmbeddedID, len(ids))}
	text, kind := textOf(value), entity.KindText
	if value.Kind() == entity.KindBytes {
		// SQLite may hold a text as a BLOB, and an application may rely on that.
		kind = entity.KindBytes
	}
	var around entity.Tuple
	end := 0
	for i, id := range ids {
		around = entity.AppendData(around, kind, text[end:id.Start])
		end = id.End
		embedding.IDs[i].Form = id.form
		if link, _ := table.EmbeddedForm(field, id.form); id.whyUnreadable != "" {
			embedding.IDs[i].To = r.newStub(link.Target, id.whyUnreadable)
		} else {
			find(link, id.ID, &embedding.IDs[i].To)
		}
	}
	around = entity.AppendData(around, kind, text[end:])
	embedding.Around = arena.Keep(around)
	clear(around)
	return embedding
}

// linkEmbedded takes apart each text of some rows that has ids within it. It returns the rows that those lead to.
func (r *Reader) linkEmbedded(ctx context.Context, table *catalog.Table, rows []*entity.Row) ([]*entity.Row, error) {
	var wanted lookUps
	find := func(link *catalog.Link, id string, place **entity.Row) { wanted.add(link, asIDOf(link, id), place) }
	for field := range table.Fields {
		if !table.Fields[field].Forms.HaveEmbedded() {
			continue
		}
		for _, row := range rows {
			if _, isReference := row.Edge(field); isReference {
				continue
			}
			value := row.Values.At(field)
			if ids := idsWithin(table, field, value, row.Cell); len(ids) > 0 {
				embedding := r.takeApart(table, field, value, ids, &r.Set.Arena, find)
				embedding.Field = field
				row.Embed(embedding)
			}
		}
	}
	return r.lookUp(ctx, wanted)
}
