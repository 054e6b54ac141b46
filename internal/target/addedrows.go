package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// noteAddedRows counts the rows that triggers have given to new owners, beyond those of the plan.
func (w *Writer) noteAddedRows(ctx context.Context) error {
	if !w.triggersHaveRun {
		return nil
	}
	// Many tables may have one owner, whose rows are read once.
	storedOwners := map[*catalog.Table][]*entity.Row{}
	for _, table := range w.Plan.Catalog.Tables {
		// Only a plain reference to the first owner shows in a count whose rows they are.
		if !table.IsOwned() || table.LeftAlone || table.Fields[table.Owners[0]].Forms != nil {
			continue
		}
		link := table.Link(table.Owners[0])
		isOld := func(row *entity.Row) bool { return !w.Plan.IsNew(row) }
		owners := slices.DeleteFunc(slices.Clone(w.written[link.Target.Index]), isOld)
		if storedOwners[link.Target] == nil {
			// A new row's id is not known yet where the plan had no use for it.
			err := w.readBack(ctx, link.Target, owners, func(owner *entity.Row, values entity.Tuple) error {
				asStored := &entity.Row{Table: owner.Table, Values: w.arena.Keep(values)}
				storedOwners[link.Target] = append(storedOwners[link.Target], asStored)
				return nil
			})
			if err != nil {
				return err
			}
		}
		stored, err := w.countOwnedBy(ctx, link, storedOwners[link.Target])
		if err != nil {
			return err
		}
		if added := stored - countPlanned(table, owners); added > 0 {
			w.Altered = append(w.Altered, plan.Alteration{Table: table.Name, Added: true, Rows: added})
		}
	}
	return nil
}

// countPlanned counts the rows of a table that some incoming rows own.
func countPlanned(table *catalog.Table, owners []*entity.Row) int {
	count := 0
	for _, owner := range owners {
		for _, owned := range owner.Owned {
			if owned.Table == table.Table && owned.OwnerField() == table.Owners[0] {
				count++
			}
		}
	}
	return count
}

// countOwnedBy counts the stored rows whose reference to their owner leads to one of some rows, as those are stored.
func (w *Writer) countOwnedBy(ctx context.Context, link *catalog.Link, owners []*entity.Row) (int, error) {
	if len(owners) == 0 {
		return 0, nil
	}
	isOwner := make(map[entity.MapKey]bool, len(owners))
	for _, owner := range owners {
		isOwner[entity.MapKeyOf(appendColumns(nil, owner.Values, link.Referred))] = true
	}
	count := 0
	query := dialect.Query{Table: link.From, Columns: link.Columns}
	query.Filters = referringTo(link.ForeignKey, owners, link.Referred)
	err := w.Tx.Select(ctx, query, func(reference entity.Tuple) error {
		if isOwner[entity.MapKeyOf(reference)] {
			count++
		}
		return nil
	})
	return count, err
}
