package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// newOwners has the new rows, as they are stored, of each table whose rows triggers may have given others.
// The plan's rows will not do, since a new row's id is not known where the plan had no use for it.
type newOwners map[*catalog.Table][]*entity.Row

// ownersToWatch returns those tables, with no rows yet.
func (w *Writer) ownersToWatch() newOwners {
	watched := newOwners{}
	for _, table := range w.Plan.Catalog.Tables {
		if w.mayHaveGainedRows(table) {
			watched[table.Link(table.Owners[0]).Target] = nil
		}
	}
	return watched
}

func (w *Writer) mayHaveGainedRows(table *catalog.Table) bool {
	// Only a plain reference to the first owner shows in a count whose rows they are.
	return w.triggersHaveRun && table.IsOwned() && !table.LeftAlone && table.Fields[table.Owners[0]].Forms == nil
}

// noteAddedRows counts the rows that triggers have given to new owners, beyond those of the plan.
func (w *Writer) noteAddedRows(ctx context.Context, asStored newOwners) error {
	for _, table := range w.Plan.Catalog.Tables {
		if !w.mayHaveGainedRows(table) {
			continue
		}
		link := table.Link(table.Owners[0])
		isOld := func(row *entity.Row) bool { return !w.Plan.IsNew(row) }
		owners := slices.DeleteFunc(slices.Clone(w.written[link.Target.Index]), isOld)
		stored, err := w.countOwnedBy(ctx, link, asStored[link.Target])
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
