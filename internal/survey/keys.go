package survey

import (
	"context"
	"fmt"
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

// findKeys gives each table a key, or leaves it out. A table that is left out may take away a
// part of another's key, so the search repeats until no more tables drop out.
func (d *drafter) findKeys(ctx context.Context) error {
	for {
		anyDroppedOut := false
		for _, table := range d.keptTables() {
			if err := d.findKey(ctx, table); err != nil {
				return err
			}
			if table.isLeftOut() {
				anyDroppedOut = true
			}
		}
		if !anyDroppedOut {
			return nil
		}
	}
}

// findKey gives a table the likeliest key that is unique in its data, or a reason to leave it out.
// It keeps a key from an earlier round if that is still usable.
func (d *drafter) findKey(ctx context.Context, table *tableDraft) error {
	for _, column := range table.Columns {
		if to := d.targetOutsideCatalog(table, column); to != nil && !column.Optional() {
			table.leftOutReason = fmt.Sprintf("its required column %s refers to %s, which is left out",
				column.Name, to.Label())
			return nil
		}
	}
	if d.usableAsKey(table, table.key) {
		return nil
	}
	indexes := d.indexedKeys(table)
	rows, err := d.tx.Count(ctx, table.Table, nil)
	if err != nil {
		return err
	}
	// The table counts as left out until one of the candidates proves to be unique.
	table.leftOutReason = "it has no unique index but on ids, and no column like a name"
	candidates := slices.Concat(indexes, d.likelyKeys(table))
	for i, key := range candidates {
		// An index is tested too, since even a unique index lets NULLs repeat.
		repeats, err := repeatedValues(ctx, d.tx, table.Table, key)
		if err != nil {
			return err
		}
		if len(repeats) > 0 {
			table.leftOutReason = "no likely key is unique in its data, as with " + repeats[0]
			continue
		}
		isIndexed := i < len(indexes)
		table.key = key
		table.keyReason = keyReason(isIndexed, int(rows))
		table.leftOutReason = ""
		return nil
	}
	return nil
}

func keyReason(isIndexed bool, rows int) string {
	switch {
	case isIndexed:
		return "a unique index"
	case rows == 0:
		return "guess: it reads like a key, and there are no rows to test it on"
	default:
		return "guess: no index says so, but it is unique in " + entity.Count(rows, "row", "rows")
	}
}

// usableAsKey reports whether columns would mean the same in every environment, and may be shown.
func (d *drafter) usableAsKey(table *tableDraft, columns []*schema.Column) bool {
	for _, column := range columns {
		if !d.usableInKey(table, column) {
			return false
		}
	}
	return len(columns) > 0
}

func (d *drafter) usableInKey(table *tableDraft, column *schema.Column) bool {
	if column.Computed || column.Uncarried {
		return false
	}
	fk := table.referenceOf(column)
	if fk == nil {
		return !looksSecret(column) && !looksAudit(column) && !looksLikeID(table.Table, column)
	}
	// A reference joins a key with all of its columns.
	for _, part := range fk.Columns {
		if d.targetOutsideCatalog(table, part) != nil || looksAudit(part) {
			return false
		}
	}
	return true
}

// onlyUsable returns the keys that are usable, in their order.
func (d *drafter) onlyUsable(table *tableDraft, keys [][]*schema.Column) [][]*schema.Column {
	var usable [][]*schema.Column
	for _, key := range keys {
		if d.usableAsKey(table, key) {
			usable = append(usable, key)
		}
	}
	return usable
}

// indexedKeys returns the unique indexes that could be the key, the likeliest first.
func (d *drafter) indexedKeys(table *tableDraft) [][]*schema.Column {
	var indexed [][]*schema.Column
	for _, unique := range table.Uniques {
		indexed = append(indexed, unique.Columns)
	}
	keys := d.onlyUsable(table, indexed)
	slices.SortStableFunc(keys, func(a, b []*schema.Column) int { return keyRank(a) - keyRank(b) })
	return keys
}

// keyRank is lower for a likelier key. It prefers one with a name in it, then a short one.
func keyRank(key []*schema.Column) int {
	bestName := len(nameLike)
	for _, column := range key {
		if rank := nameRank(column); rank >= 0 {
			bestName = min(bestName, rank)
		}
	}
	return 100*bestName + len(key)
}

// likelyKeys returns keys that need no index, the likeliest first: a name within an owner, a name
// alone, a name within any other reference, and the references of a link table.
func (d *drafter) likelyKeys(table *tableDraft) [][]*schema.Column {
	var owners, others [][]*schema.Column
	for _, fk := range table.references {
		if fk.Cascades && fk.To != table.Table {
			owners = append(owners, fk.Columns)
		} else {
			others = append(others, fk.Columns)
		}
	}
	// A scope holds the columns within which a name may be unique. The empty one is the whole table.
	wholeTable := [][]*schema.Column{nil}
	scopes := slices.Concat(owners, wholeTable, others)

	var keys [][]*schema.Column
	for _, name := range table.nameColumns() {
		for _, scope := range scopes {
			keys = append(keys, append(slices.Clone(scope), name))
		}
	}
	if len(table.references) > 1 {
		keys = append(keys, table.requiredReferenceColumns())
	}
	return d.onlyUsable(table, keys)
}

// nameColumns returns the columns that read like a name, the likeliest first.
func (t *tableDraft) nameColumns() []*schema.Column {
	var names []*schema.Column
	for _, column := range t.Columns {
		if nameRank(column) >= 0 && t.referenceOf(column) == nil {
			names = append(names, column)
		}
	}
	slices.SortStableFunc(names, func(a, b *schema.Column) int { return nameRank(a) - nameRank(b) })
	return names
}

func (t *tableDraft) requiredReferenceColumns() []*schema.Column {
	var required []*schema.Column
	for _, column := range t.Columns {
		if t.referenceOf(column) != nil && !column.Nullable {
			required = append(required, column)
		}
	}
	return required
}
