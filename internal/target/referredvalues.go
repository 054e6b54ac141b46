package target

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/schema"
)

// checkReferredValues refuses a reference that would be stored as one to no row. A plan cannot tell that,
// since a default or a trigger may fill in what a new row is referred to by.
func (w *Writer) checkReferredValues(table *catalog.Table, row *entity.Row, edge entity.Edge) error {
	link, referred := table.LinkOf(edge), w.currentValues(edge.To)
	for i, at := range link.Referred {
		switch value := referred.At(at); {
		case value.IsNull():
			return errReferredValueIsNull(row, edge, link.ToColumns[i])
		case meansNone(row, edge, value):
			return errReferredValueMeansNone(row, edge, link.ToColumns[i])
		}
	}
	return nil
}

// meansNone reports whether a value is what the application writes for "none" in the place of a reference.
func meansNone(row *entity.Row, edge entity.Edge, value entity.Value) bool {
	forms := row.Table.Fields[edge.Field].Forms
	switch {
	case forms == nil:
		return false
	case edge.Embedded:
		return forms.Embedded[edge.Form].IsEmpty(value)
	default:
		return slices.ContainsFunc(forms.Whole, func(form entity.Form) bool {
			return form.To == edge.To.Table && form.IsEmpty(value) && form.When.Of(row) != entity.Fails
		})
	}
}

func errReferredValueIsNull(row *entity.Row, edge entity.Edge, column *schema.Column) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: %s refers to %s by its %s, which is NULL here, so the "+
		"reference would be lost. Such a column travels only in `key` or as the `identity`. Put it there in the "+
		"catalog, have `new_id` make it, or give that row a value here.", row, edge.To, column.Name)
}

func errReferredValueMeansNone(row *entity.Row, edge entity.Edge, column *schema.Column) error {
	return fault.New(fault.ApplyRefused, "Nothing was changed: %s refers to %s, whose %s here is what the catalog's "+
		"`empty` takes for none in %s, so the reference would be lost. Correct `empty`, or skip the entity.",
		row, edge.To, column.Name, row.Table.Fields[edge.Field].Name)
}
