package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// linkKeys links the keys and owners of rows, and of all that those refer to.
func (r *Reader) linkKeys(ctx context.Context, rows []*entity.Row) error {
	unlinked := rows
	for len(unlinked) > 0 {
		reached, err := r.link(ctx, unlinked, keyLinked)
		if err != nil {
			return err
		}
		unlinked = reached
	}
	for _, row := range rows {
		r.cutLoops(row)
	}
	return nil
}

func inKeyOrOwner(t *entity.Table, field int) bool { return t.IsOwner(field) || t.InKey(field) }

// link resolves one group of the references of rows: those of the key and the owner for keyLinked,
// and the rest for othersLinked. It returns the rows that they lead to whose keys are not linked yet.
func (r *Reader) link(ctx context.Context, rows []*entity.Row, group rowState) ([]*entity.Row, error) {
	unlinkedByTable := make([][]*entity.Row, len(r.tables))
	for _, row := range rows {
		if r.mark(row, group) {
			unlinkedByTable[row.Table.Index] = append(unlinkedByTable[row.Table.Index], row)
		}
	}
	linkingKeys := group == keyLinked
	var reached []*entity.Row
	for i, unlinked := range unlinkedByTable {
		if len(unlinked) == 0 {
			continue
		}
		table := r.catalog.Tables[i]
		for ref, field := range table.RefFields {
			if inKeyOrOwner(table.Table, field) != linkingKeys {
				continue
			}
			if err := r.resolve(ctx, unlinked, &table.Links[ref], ref); err != nil {
				return nil, err
			}
			for _, row := range unlinked {
				if to := row.Ref(field); to != nil && !r.marked(to, keyLinked) {
					reached = append(reached, to)
				}
			}
		}
	}
	return reached, nil
}

// resolve sets Refs[ref] of each row to the row that its link leads to, and reads that row if need be.
// A reference that leads to no row, or to several, gets a stub.
func (r *Reader) resolve(ctx context.Context, rows []*entity.Row, link *catalog.Link, ref int) error {
	index := r.indexFor(link)
	readWhole := r.tables[link.Target.Index].whole
	// Columns that are not unique may have the same values in a row that has not been read yet.
	matchIsCertain := readWhole || refersToUnique(link)
	var unresolved []*entity.Row
	for _, row := range rows {
		text, null := index.comparableText(row.Values, link.Own)
		if null {
			continue
		}
		to := index.rows[string(text)]
		row.Refs[ref] = to
		if to == nil || !matchIsCertain {
			unresolved = append(unresolved, row)
		}
	}
	if len(unresolved) > 0 && !readWhole {
		if _, err := r.read(ctx, link.Target, filtersOf(link.ToColumns, unresolved, link.Own)...); err != nil {
			return err
		}
		index = r.indexFor(link)
	}
	for _, row := range unresolved {
		text, _ := index.comparableText(row.Values, link.Own)
		to, indexed := index.rows[string(text)]
		switch {
		case !indexed:
			to = r.stubForReference(row, link, "no row")
		case to == nil:
			to = r.stubForReference(row, link, "several rows")
		}
		row.Refs[ref] = to
	}
	return nil
}

// refersToUnique reports whether a constraint keeps a link from leading to more than one row.
func refersToUnique(link *catalog.Link) bool {
	return slices.ContainsFunc(link.To.Uniques, func(unique *schema.Unique) bool {
		return containsAll(link.ToColumns, unique.Columns)
	})
}

func containsAll[T comparable](list, wanted []T) bool {
	for _, item := range wanted {
		if !slices.Contains(list, item) {
			return false
		}
	}
	return true
}
