package target

import (
	"context"
	"maps"
	"slices"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/plan"
)

// A plan is made without locks, so that the application is held up only where something is written.
// What it does to any other row meanwhile counts as done after the import.

// lockedRows is some of the target's rows that a plan needs for one purpose.
type lockedRows struct {
	table   *catalog.Table
	purpose dialect.Purpose
	rows    []*entity.Row
	// These are positions of columns: those that find a row, those that are written, and those that
	// are read under the lock.
	where, set, read []int
}

// Lock locks the rows that a plan updates or deletes, and those that it makes others refer to. It
// reports whether they are still as this reader gave them to the plan. If not, the plan must be made again.
func (r *Reader) Lock(ctx context.Context, p *plan.Plan) (unmoved bool, err error) {
	groups := slices.Concat(rowsToChange(p), rowsToReferTo(p))
	var arena entity.Arena
	defer arena.Zero()
	locks := make([]dialect.RowLock, len(groups))
	for i, group := range groups {
		locks[i] = group.lock(&arena)
	}
	counterLocks, err := r.counterLocks(ctx, p)
	if err != nil {
		return false, err
	}
	unmoved = true
	anyLocked := false
	err = r.tx.Lock(ctx, append(locks, counterLocks...), func(lock, row int, values entity.Tuple) {
		anyLocked = true
		if isCounter := lock >= len(groups); isCounter {
			// Its value is read when the ids are made, so it only needs to be there.
			unmoved = unmoved && values != nil
			return
		}
		group := groups[lock]
		unmoved = unmoved && group.isAsRead(row, values)
		if unmoved && group.purpose == dialect.ToUpdate {
			r.takeLocalValues(group.rows[row], values)
		}
	})
	if err != nil || !unmoved || !anyLocked {
		return unmoved, err
	}
	return r.usesAreAsCounted(ctx, p)
}

// takeLocalValues keeps what the application has written to a row's local columns since the plan read it.
// The read-back would otherwise put that down to a trigger.
func (r *Reader) takeLocalValues(row *entity.Row, locked entity.Tuple) {
	if !slices.Equal(row.Values, locked) {
		row.Values = r.Set.Arena.Keep(locked)
	}
}

func (g lockedRows) lock(arena *entity.Arena) dialect.RowLock {
	lock := dialect.RowLock{
		Table:   g.table.Schema,
		Purpose: g.purpose,
		Set:     g.table.Columns(g.set),
		Where:   g.table.Columns(g.where),
		Read:    g.table.Columns(g.read),
		Rows:    make([]entity.Tuple, len(g.rows)),
	}
	var buffer entity.Tuple
	for i, row := range g.rows {
		buffer = appendColumns(buffer[:0], row.Values, g.where)
		lock.Rows[i] = arena.Keep(buffer)
	}
	return lock
}

func (g lockedRows) isAsRead(row int, values entity.Tuple) bool {
	if values == nil {
		return false
	}
	for _, at := range g.read {
		var now entity.Value
		now, values = values.Cut()
		// An update neither compares nor writes a local value, which the application may change all the time.
		mayMove := g.purpose == dialect.ToUpdate && at < len(g.table.Fields) && g.table.Fields[at].Local
		if !mayMove && !now.Equal(g.rows[row].Values.At(at)) {
			return false
		}
	}
	return true
}

// rowsToChange returns the target's rows in each step that updates or deletes any.
func rowsToChange(p *plan.Plan) []lockedRows {
	var groups []lockedRows
	for _, step := range p.Steps {
		table := step.Table
		group := lockedRows{table: table, purpose: dialect.ToDelete, where: table.Identity}
		if step.Action == plan.Update {
			group.purpose = dialect.ToUpdate
			group.set = columnsOfFields(step)
		}
		for at := range table.Stored {
			group.read = append(group.read, at)
		}
		for _, row := range step.Rows {
			if !p.IsNew(row) {
				group.rows = append(group.rows, p.Stored(row))
			}
		}
		if len(group.rows) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// rowsToReferTo returns, for each link, the target's rows that the plan writes a reference to.
func rowsToReferTo(p *plan.Plan) []lockedRows {
	var links []*catalog.Link
	referred := map[*catalog.Link]map[*entity.Row]bool{}
	for _, step := range p.Steps {
		for _, row := range step.Rows {
			for edge := range row.Edges() {
				to := edge.To
				if to == nil || p.IsNew(to) {
					continue
				}
				if !slices.Contains(step.Fields, edge.Field) || slices.Contains(step.Placeholders, edge.Field) {
					continue
				}
				link := step.Table.LinkOf(edge)
				if referred[link] == nil {
					referred[link] = map[*entity.Row]bool{}
					links = append(links, link)
				}
				referred[link][p.Stored(to)] = true
			}
		}
	}
	groups := make([]lockedRows, len(links))
	for i, link := range links {
		groups[i] = lockedRows{
			table:   link.Target,
			purpose: dialect.ToRefer,
			rows:    slices.Collect(maps.Keys(referred[link])),
			where:   link.Target.Identity,
			read:    slices.Concat(link.Target.KeyColumns, link.Referred),
		}
	}
	return groups
}

// usesAreAsCounted counts again what refers to the rows that a plan deletes, or whose referred values it
// changes. A reference that was added before the lock would otherwise go with a cascade, unseen.
func (r *Reader) usesAreAsCounted(ctx context.Context, p *plan.Plan) (bool, error) {
	var takenAway []*entity.Row
	for _, step := range p.Steps {
		changesReferred := step.Action == plan.Update && slices.ContainsFunc(step.Fields, step.Table.IsReferredTo)
		for _, row := range step.Rows {
			if step.Action == plan.Delete || changesReferred && !p.IsNew(row) {
				takenAway = append(takenAway, p.Stored(row))
			}
		}
	}
	uses, err := r.countAllUses(ctx, takenAway, true)
	hasMoved := func(row *entity.Row) bool { return !slices.Equal(uses[row], r.uses[row]) }
	return !slices.ContainsFunc(takenAway, hasMoved), err
}
