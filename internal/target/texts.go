package target

import (
	"math"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

func errIDDoesNotFit(row *entity.Row, column string, to *entity.Row) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: the id that %s has here does not fit its place within "+
		"the %s of %s, where the catalog's `path` or `pattern` would not find it again. "+
		"Correct that form, or the text in the source, or skip the entity.", to, column, row)
}

// setText gives a field in w.values its text with this database's ids within it.
func (w *Writer) setText(table *catalog.Table, row *entity.Row, embedding *entity.Embedding) error {
	var spelt []string
	isWhole := true
	text := embedding.Spell(func(id entity.EmbeddedID) string {
		link, finder := table.EmbeddedForm(embedding.Field, id.Form)
		if w.exists(id.To) {
			spelt = append(spelt, finder.Escape(w.currentValues(id.To).At(link.Referred[0]).String()))
			return spelt[len(spelt)-1]
		}
		isWhole = false
		return w.blankID(table, link)
	})
	defer clear(text)
	w.values[embedding.Field] = entity.Value(w.arena.Keep(entity.Tuple(text)))
	if !isWhole {
		return nil
	}
	for _, id := range embedding.IDs {
		edge := entity.Edge{Field: embedding.Field, To: id.To, Embedded: true, Form: id.Form}
		if err := w.checkReferredValues(table, row, edge); err != nil {
			return err
		}
	}
	if lost := firstLostID(table, embedding, text.Data(), spelt); lost != nil {
		return errIDDoesNotFit(row, table.Fields[embedding.Field].Name, lost)
	}
	return nil
}

// blankID stands for the id of a row that does not exist yet. It is zero, unless that could make two texts
// equal in a unique index.
func (w *Writer) blankID(table *catalog.Table, link *catalog.Link) string {
	column := link.Columns[0]
	hasColumn := func(unique *schema.Unique) bool { return slices.Contains(unique.Columns, column) }
	mustDiffer := slices.ContainsFunc(table.Schema.Uniques, hasColumn)
	switch isUUID := link.ToColumns[0].Type == entity.TypeUUID; {
	case isUUID && mustDiffer:
		return uuid.NewString()
	case isUUID:
		return uuid.Nil.String()
	case mustDiffer:
		// These count down from the highest id that a column of 32 bits can hold.
		w.blankIDs++
		return strconv.FormatInt(math.MaxInt32-w.blankIDs, 10)
	default:
		return "0"
	}
}

// firstLostID returns the row of an id that its form does not find where it was put, or nil. That happens to
// a text in the place of a JSON number, or to an id with other characters than a pattern allows.
func firstLostID(table *catalog.Table, embedding *entity.Embedding, text []byte, spelt []string) *entity.Row {
	type place struct{ form, start, end int }
	isFound := map[place]bool{}
	searched := map[int]bool{}
	around, end := embedding.Around, 0
	for i, id := range embedding.IDs {
		if !searched[id.Form] {
			searched[id.Form] = true
			_, finder := table.EmbeddedForm(embedding.Field, id.Form)
			// A text that cannot be read has no ids.
			found, _ := finder.Find(text)
			for _, f := range found {
				isFound[place{form: id.Form, start: f.Start, end: f.End}] = true
			}
		}
		var before entity.Value
		before, around = around.Cut()
		start := end + len(before.Data())
		end = start + len(spelt[i])
		if !isFound[place{form: id.Form, start: start, end: end}] {
			return id.To
		}
	}
	return nil
}
