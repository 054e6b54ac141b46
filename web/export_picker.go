package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"transport/internal/browse"
	"transport/internal/draft"
	"transport/internal/entity"
	"transport/internal/exportdraft"
	"transport/views"
)

const picksPerPage = 15

// pickerListing is what the export page offers to tick: the tables, and a page of the keys of one.
type pickerListing struct {
	tables []browse.Table
	table  string
	search string
	keys   []entity.Key
	pages  views.ExportPages
}

func (s *server) readPickerListing(ctx context.Context, place url.Values) (pickerListing, error) {
	tables, err := s.configuration.EntityTables(ctx)
	if err != nil {
		return pickerListing{}, err
	}
	table := cmp.Or(place.Get("table"), largestTable(tables))
	listing := pickerListing{tables: tables, table: table, search: place.Get("q")}
	page := exportPaging(place, "page", picksPerPage)
	keys, total, err := s.configuration.Keys(ctx, table, listing.search, page.skip(), page.size)
	listing.keys = keys
	listing.pages = exportPages(page, page.pagerOfTotal(len(keys), total))
	return listing, err
}

func exportPaging(place url.Values, list string, size int) paging {
	return paging{path: "/export", query: place, parameter: list, size: size}
}

func exportPages(page paging, pager views.Pager) views.ExportPages {
	return views.ExportPages{Pager: pager, List: page.parameter, Number: (pager.From-1)/page.size + 1}
}

// largestTable returns the name of the first table that has the most rows, or "" if there is no table.
func largestTable(tables []browse.Table) string {
	if len(tables) == 0 {
		return ""
	}
	return slices.MaxFunc(tables, func(a, b browse.Table) int { return cmp.Compare(a.Rows, b.Rows) }).Name
}

// picker gives each table and each key its box.
func (l pickerListing) picker(edits *draft.Draft, choices exportdraft.Choices) views.Picker {
	box := func(pick exportdraft.Pick) draft.Field { return showBox(edits, pick.Name(), choices.Has(pick)) }
	picker := views.Picker{Table: l.table, Search: edits.Show(exportdraft.SearchField, l.search), Pages: l.pages}
	for _, table := range l.tables {
		whole := exportdraft.WholeTable(table.Name)
		picker.Tables = append(picker.Tables, views.TableBox{Table: table, Box: box(whole)})
	}
	for _, key := range l.keys {
		// Rows that share a key are selected together, so they share a box.
		sameKey := func(other entity.Key) bool { return other.Equal(key) }
		if slices.ContainsFunc(picker.Entities, func(e views.EntityBox) bool { return sameKey(e.Key) }) {
			continue
		}
		picker.Entities = append(picker.Entities, l.entityBox(key, box(exportdraft.Entity(l.table, key))))
	}
	return picker
}

// withBoxes gives each table the box that selects those of its entities that refer to the selection.
func (l pickerListing) withBoxes(edits *draft.Draft, choices exportdraft.Choices) []views.WithBox {
	var boxes []views.WithBox
	ticked := choices.With()
	for _, table := range l.tables {
		box := showBox(edits, exportdraft.WithField(table.Name), slices.Contains(ticked, table.Name))
		boxes = append(boxes, views.WithBox{Table: table.Name, Box: box})
	}
	return boxes
}

// entityBox labels a box with its key as people read it, unless another key on the page reads alike.
func (l pickerListing) entityBox(key entity.Key, box draft.Field) views.EntityBox {
	described := views.EntityBox{Key: key, Label: key.Readable(), Box: box}
	for _, other := range l.keys {
		if other.Equal(key) {
			described.Rows++
		} else if other.Readable() == key.Readable() {
			described.Label = key.String()
		}
	}
	return described
}
