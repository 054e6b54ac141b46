package target

import (
	"context"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// A trigger may put a row that was here already under a new parent. Such an old row must not pass
// for one that the trigger made, or the plan would overwrite or delete what it has not shown.

// identities is a set of the stored rows of one table.
type identities map[entity.MapKey]bool

func identityOf(table *catalog.Table, stored entity.Tuple) entity.MapKey {
	var identity entity.Tuple
	for _, at := range table.Identity {
		identity = identity.Append(table.Stored[at].Canonical(stored.At(at)))
	}
	return entity.MapKeyOf(identity)
}

// rememberOldRows reads which rows there are, before any is written, in each table where a trigger's may be looked for.
func (w *Writer) rememberOldRows(ctx context.Context) (err error) {
	w.oldRows = map[*catalog.Table]identities{}
	if !slices.ContainsFunc(w.Plan.Steps, func(step plan.Step) bool { return step.Table.Schema.HasTriggers }) {
		return nil
	}
	hasNewParent := func(row *entity.Row) bool { return refersToNewRow(w.Plan, row) }
	for _, step := range w.Plan.Steps {
		if step.Action == plan.Delete || w.oldRows[step.Table] != nil || !slices.ContainsFunc(step.Rows, hasNewParent) {
			continue
		}
		if w.oldRows[step.Table], err = w.readIdentities(ctx, step.Table); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) readIdentities(ctx context.Context, table *catalog.Table) (identities, error) {
	found := identities{}
	values := make([]entity.Value, len(table.Stored))
	query := dialect.Query{Table: table.Schema, Columns: table.Columns(table.Identity)}
	err := w.Tx.Select(ctx, query, func(identity entity.Tuple) error {
		for part, at := range table.Identity {
			values[at] = identity.At(part)
		}
		found[identityOf(table, entity.TupleOf(values...))] = true
		return nil
	})
	return found, err
}

// followOldRows keeps up with the plan's own updates and deletes. An update may change an identity,
// and SQLite gives a deleted row's id to the next new one.
func (w *Writer) followOldRows(c change) {
	old := w.oldRows[c.table]
	if len(old) == 0 || c.storedAs == nil {
		return
	}
	var updated []*entity.Row
	for _, row := range c.rows {
		identity := identityOf(c.table, c.storedAs(row))
		if old[identity] && len(c.set) > 0 {
			updated = append(updated, row)
		}
		delete(old, identity)
	}
	for _, row := range updated {
		old[identityOf(c.table, c.valuesOf(row))] = true
	}
}

// oldRowsAreInPlace reports whether each old row can still be told by its identity. Where that is no
// id of its own, a trigger that moves the row changes it, and only the row's absence shows that.
func (w *Writer) oldRowsAreInPlace(ctx context.Context, table *catalog.Table) (bool, error) {
	travels, _ := columnsToVerify(table)
	identityMayChange := slices.ContainsFunc(table.Identity, func(at int) bool { return travels[at] })
	if !identityMayChange || len(w.oldRows[table]) == 0 {
		return true, nil
	}
	current, err := w.readIdentities(ctx, table)
	if err != nil {
		return false, err
	}
	for identity := range w.oldRows[table] {
		if !current[identity] {
			return false, nil
		}
	}
	return true, nil
}
