package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// search is what the rows of one table are looked for by.
type search struct {
	// rows have the keys to look for.
	rows []*entity.Row
	// parts come from flattened keys, which do not say what column a part belongs to.
	// Each is therefore looked for in every column of the key.
	parts []entity.Part
}

// Like reads at least every row that has the key of one of like, or one of keys.
// It leaves out owned rows whose owner is part of their key, which come with it.
func (r *Reader) Like(
	ctx context.Context, like []*entity.Row, keys map[*entity.Table][]entity.Key,
) ([]*entity.Row, error) {
	searches := r.searchesFor(like, keys)
	var all []*entity.Row
	found := map[*catalog.Table][]*entity.Row{}
	for _, table := range r.catalog.InKeyOrder() {
		wanted := searches[table.Index]
		if len(wanted.rows) == 0 && len(wanted.parts) == 0 {
			continue
		}
		filters := usableFilters(wanted.filters(table, found), len(wanted.rows))
		rows, err := r.read(ctx, table, filters...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		// Where the owner is in the key, rows were left out of the search, so the result cannot filter others.
		if !slices.ContainsFunc(table.Owners, table.InKey) {
			found[table] = rows
		}
	}
	return all, r.linkKeys(ctx, all)
}

// searchesFor returns a search for each table of the catalog.
func (r *Reader) searchesFor(like []*entity.Row, keys map[*entity.Table][]entity.Key) []search {
	searches := make([]search, len(r.tables))
	for _, row := range like {
		table := row.Table
		comesWithOwner := table.InKey(row.OwnerField()) && !table.LeftAlone
		if !comesWithOwner {
			searches[table.Index].rows = append(searches[table.Index].rows, row)
		}
	}
	for table, keysOfTable := range keys {
		addKeyParts(searches, table, slices.Concat(keysOfTable...), map[*entity.Table]bool{})
	}
	return searches
}

// addKeyParts adds parts to the search of a table, and of every table that its key leads to.
func addKeyParts(searches []search, table *entity.Table, parts []entity.Part, seen map[*entity.Table]bool) {
	if seen[table] {
		return
	}
	seen[table] = true
	searches[table.Index].parts = append(searches[table.Index].parts, parts...)
	for _, field := range table.Key {
		for _, to := range table.Fields[field].Targets() {
			addKeyParts(searches, to, parts, seen)
		}
	}
}

// filters returns a filter for each field of the key that SQL compares as the plan does.
// A reference is filtered by the rows that were found of the table that it leads to.
func (s search) filters(table *catalog.Table, found map[*catalog.Table][]*entity.Row) []dialect.Filter {
	var filters []dialect.Filter
	for _, field := range table.Key {
		column := table.Stored[field]
		if table.Fields[field].To == nil {
			if searchable(column) {
				filters = append(filters, dialect.Filter{Column: column, Values: s.plainValues(field)})
			}
			continue
		}
		link := table.Link(field)
		parents, searched := found[link.Target]
		if !searched || len(link.Columns) > 1 || table.Fields[field].Forms != nil {
			continue
		}
		filter := dialect.Filter{Column: column, Values: s.referenceValues(field, link, parents)}
		filters = append(filters, asReference(filter, link.ToColumns[0]))
	}
	return filters
}

// searchable reports whether values that mean the same are equal in SQL too.
func searchable(column *schema.Column) bool {
	switch column.Type {
	case entity.TypeText, entity.TypeInteger:
		return true
	case entity.TypeUUID:
		return !column.AcceptsAnyType
	default:
		return false
	}
}

// plainValues returns the values to look for in a field that is no reference.
func (s search) plainValues(field int) []entity.Value {
	var distinct distinctValues
	for _, row := range s.rows {
		if v := row.Values.At(field); !v.IsAbsent() {
			distinct.add(v)
		}
	}
	for _, part := range s.parts {
		if part.Null {
			distinct.add(nil)
		} else {
			distinct.add(entity.Text(part.Text))
		}
	}
	return distinct.values
}

// referenceValues returns the values to look for in a reference of one column: those that
// lead to one of parents, and NULL if a wanted key may have that.
func (s search) referenceValues(field int, link *catalog.Link, parents []*entity.Row) []entity.Value {
	var distinct distinctValues
	for _, parent := range parents {
		distinct.add(parent.Values.At(link.Referred[0]))
	}
	hasNull := func(row *entity.Row) bool { return row.Ref(field) == nil }
	if len(s.parts) > 0 || slices.ContainsFunc(s.rows, hasNull) {
		distinct.add(nil)
	}
	return distinct.values
}
