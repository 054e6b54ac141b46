package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
)

// linkKeys links the keys and owners of rows, and of all that those refer to. It then knows which of them
// are hidden, and the place of each that is in a list.
func (r *Reader) linkKeys(ctx context.Context, rows []*entity.Row) error {
	var withRules []*entity.Row
	for unlinked := rows; len(unlinked) > 0; {
		// A condition may test a key, so those that depend on none are linked to their ends first.
		var halfLinked []*entity.Row
		for len(unlinked) > 0 {
			begun := r.begin(unlinked, keyLinked)
			halfLinked = r.appendThoseWithRules(halfLinked, begun)
			reached, err := r.link(ctx, begun, withKey)
			if err != nil {
				return err
			}
			unlinked = reached
		}
		reached, err := r.linkUnderRules(ctx, halfLinked)
		if err != nil {
			return err
		}
		unlinked = reached
		withRules = append(withRules, halfLinked...)
	}
	for _, row := range rows {
		r.cutLoops(row)
	}
	r.applyRules(withRules)
	return nil
}

func inKeyOrOwner(t *entity.Table, field int) bool { return t.IsOwner(field) || t.InKey(field) }

// begin marks rows, and returns by table those that were not marked yet.
func (r *Reader) begin(rows []*entity.Row, flag rowState) [][]*entity.Row {
	counts := make([]int, len(r.tables))
	for _, row := range rows {
		if !r.marked(row, flag) {
			counts[row.Table.Index]++
		}
	}
	byTable := make([][]*entity.Row, len(r.tables))
	for i, count := range counts {
		byTable[i] = make([]*entity.Row, 0, count)
	}
	for _, row := range rows {
		if r.mark(row, flag) {
			byTable[row.Table.Index] = append(byTable[row.Table.Index], row)
		}
	}
	return byTable
}

// linkOthers links the references that [Reader.linkKeys] does not, of rows that have been through that.
// It links the keys of the rows that they lead to.
func (r *Reader) linkOthers(ctx context.Context, rows []*entity.Row) error {
	begun := r.begin(rows, othersLinked)
	referred, err := r.link(ctx, begun, afterKey)
	if err != nil {
		return err
	}
	for i, rows := range begun {
		embedded, err := r.linkEmbedded(ctx, r.catalog.Tables[i], rows)
		if err != nil {
			return err
		}
		referred = append(referred, embedded...)
	}
	return r.linkKeys(ctx, referred)
}

// link resolves those references of rows whose turn it is. It returns the rows that they lead to whose
// keys are not linked yet.
func (r *Reader) link(ctx context.Context, rowsByTable [][]*entity.Row, now turn) ([]*entity.Row, error) {
	var reached []*entity.Row
	for i, rows := range rowsByTable {
		if len(rows) == 0 {
			continue
		}
		table := r.catalog.Tables[i]
		for ref, field := range table.RefFields {
			if r.rulesOf(table).turns[ref] != now {
				continue
			}
			if err := r.resolveField(ctx, table, field, rows); err != nil {
				return nil, err
			}
			// Neighbours mostly refer to the same row, which need not be listed for each of them.
			var last *entity.Row
			for _, row := range rows {
				if to := row.Ref(field); to != nil && to != last && !r.marked(to, keyLinked) {
					reached = append(reached, to)
					last = to
				}
			}
		}
	}
	return reached, nil
}

func (r *Reader) resolveField(ctx context.Context, table *catalog.Table, field int, rows []*entity.Row) error {
	if table.Fields[field].Forms != nil {
		return r.resolveByForms(ctx, table, field, rows)
	}
	return r.resolve(ctx, rows, table.Link(field), table.Fields[field].Ref)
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
		to, null := index.find(row.Values, link.Own)
		if null {
			continue
		}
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
			to = r.stubForReference(row, link, entity.NoRowWith)
		case to == nil:
			to = r.stubForReference(row, link, "several rows with ")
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
