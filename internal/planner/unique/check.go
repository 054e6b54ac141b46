package unique

import (
	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/schema"
)

// Check blocks each claim to a value that is not free. Holders has the answer to each of
// [Claims.Wanted]. An entity that is blocked already is passed over, since what it will hold is open.
func (c *Claims) Check(holders []plan.Holders, earlier plan.Findings) plan.Findings {
	k := checker{Claims: c, open: map[*plan.Entity]bool{}, openHere: map[*entity.Row]bool{}}
	for _, e := range earlier.Blocked {
		k.open[e] = true
		k.openHere[e.Here] = true
	}
	for i, x := range c.indexes {
		k.index, k.holders = x, holders[i]
		final := k.checkFinal()
		k.checkPassing(final)
	}
	clear(k.spelling[:cap(k.spelling)])
	return k.found
}

// checker is the state of one run of the stage.
type checker struct {
	*Claims
	// open are the entities that are blocked, and openHere their roots in the target.
	open     map[*plan.Entity]bool
	openHere map[*entity.Row]bool
	found    plan.Findings

	// index is the one that is being checked, and holders the target's answer about it.
	index   *index
	holders plan.Holders
	// These buffers are reused from row to row.
	cells    []cell
	spelling []byte
}

// holdings gives the row that has each value of an index.
type holdings map[entity.MapKey]*entity.Row

// value returns what k.cells stand for, and false if they can clash with nothing.
func (k *checker) value() (entity.MapKey, bool) {
	if len(k.cells) == 0 {
		return entity.MapKey{}, false
	}
	k.spelling = k.appendCells(k.spelling[:0], k.index, k.cells, k.holders.Folds)
	return entity.MapKeyOf(k.spelling), true
}

// heldNow returns the values of those of the target's rows that count.
func (k *checker) heldNow(counts func(here *entity.Row) bool) holdings {
	held := make(holdings, len(k.index.final))
	for _, here := range k.holders.Rows {
		k.cells = storedCells(k.cells, k.index, here)
		if value, canClash := k.value(); canClash && counts(here) {
			held[value] = here
		}
	}
	return held
}

// checkFinal blocks a row that would end up with another's value, and returns who ends up with each.
func (k *checker) checkFinal() holdings {
	rewritten := map[*entity.Row]bool{}
	for _, row := range k.index.final {
		if here := k.Match(row); here != nil {
			rewritten[here] = true
		}
	}
	held := k.heldNow(func(here *entity.Row) bool {
		return !rewritten[here] && k.decisions.DeletedBy[here] == nil && !k.openHere[here.Root()]
	})
	for _, row := range k.index.final {
		e := k.decisions.EntityOf(row)
		k.cells = k.finalCells(k.cells, k.index, row)
		value, canClash := k.value()
		if !canClash || k.open[e] {
			continue
		}
		switch other := held[value]; {
		case other == nil || k.index.hasKey:
			held[value] = row
		case k.IsIncoming(other):
			k.found.Stop(k.decisions.EntityOf(other))
			k.found.Block(e, plan.RowsNeedOneValue(k.name(other), k.name(row), k.subject()))
		default:
			k.found.Block(e, plan.ValueIsHeld(k.name(row), other, k.subject()))
		}
	}
	return held
}

// checkPassing blocks a NULL that breaks a cycle, if any other row has that value at any time.
func (k *checker) checkPassing(final holdings) {
	if len(k.index.passing) == 0 {
		return
	}
	held := k.heldNow(func(*entity.Row) bool { return true })
	for _, passing := range k.index.passing {
		k.cells = k.passingCells(k.cells, k.index, passing)
		value, canClash := k.value()
		if !canClash {
			continue
		}
		for _, other := range []*entity.Row{held[value], final[value]} {
			if other != nil && k.Stored(other) != k.Stored(passing.row) {
				k.blockPassing(passing.row, other)
			}
		}
		held[value] = passing.row
	}
}

func (k *checker) blockPassing(row, other *entity.Row) {
	e := k.decisions.DeletedBy[row]
	if k.IsIncoming(row) {
		e = k.decisions.EntityOf(row)
	}
	k.found.Block(e, plan.NullIsNotSpare(k.name(row), k.name(other), k.subject()))
}

func (k *checker) name(row *entity.Row) plan.Name {
	if !k.IsIncoming(row) {
		return plan.NameOf(row)
	}
	name := k.SourceName(row)
	if e := k.decisions.EntityOf(row); e.Choice == plan.Copy {
		name.InCopy = e.CopyAs
	}
	return name
}

// subject describes the index, and whether k.cells have a NULL in it.
func (k *checker) subject() plan.UniqueValue {
	subject := plan.UniqueValue{Columns: schema.Names(k.index.Columns)}
	for _, held := range k.cells {
		subject.HasNull = subject.HasNull || held.to == nil && held.value.IsNull()
	}
	return subject
}
