package plan

import (
	"slices"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// Baseline is how an import left an entity.
//
// An import answers only for what both its catalogs covered. For any other table or column, the
// baseline before it still holds.
type Baseline struct {
	Import int64
	// Root is nil if the import left the target without the entity.
	Root *entity.Row
	// Record is the snapshot that Root is part of, whose tables say what the import knew.
	Record *entity.Snapshot
	// Renames are those of later imports, which are no drift.
	Renames []Rename
	// Earlier is the baseline that this one replaced. It is looked for only where it is needed.
	Earlier *Baseline
	// ReplacedSecrets is set, where there is an earlier baseline, if this import replaced any secret.
	ReplacedSecrets bool
	Standing        Standing
}

// Standing says whether a source ever had a baseline's version. Drift is found against any, but a merge
// against another would take the differences that the two sides always had for changes.
type Standing int

// The standings.
const (
	// Agreed is the version of an import's source.
	Agreed Standing = iota
	// Sighted is how an import found an entity that it did not take.
	Sighted
	// Restored is how an undo left an entity that had no baseline to go back to.
	Restored
)

// Agreed returns the baseline to merge against, or nil. It looks past what was only sighted.
func (b *Baseline) Agreed() *Baseline {
	for b != nil && b.Standing == Sighted {
		b = b.Earlier
	}
	if b == nil || b.Standing != Agreed || b.Root == nil {
		return nil
	}
	return b
}

// ChangesTo returns how a version of the entity departs from the baseline. It passes over the tables
// that no import of the entity knew, and those that the catalog now lacks or leaves alone.
func (b *Baseline) ChangesTo(root *entity.Row, c *catalog.Catalog, comparer *Comparer) []RowChange {
	var chain []*indexedBaseline
	for base := b; base != nil; base = base.Earlier {
		chain = append(chain, &indexedBaseline{Baseline: base, comparer: comparer})
	}
	var changes []RowChange
	for _, base := range chain {
		for _, change := range comparer.Compare(base.Root, root, base.Renames...) {
			table := c.Table(change.Row().Table.Name)
			if table == nil || table.LeftAlone || base.hid(change) {
				continue
			}
			change.Fields = slices.DeleteFunc(change.Fields, func(field int) bool {
				return baselineOfValue(chain, change.After, field) != base
			})
			if len(change.Fields) > 0 || change.Action != Update && b.latestKnowing(table.Name) == base.Baseline {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// hid reports whether a row looks new only because the where of the baseline's import kept it out of sight.
func (b *Baseline) hid(change RowChange) bool {
	if change.Action != Create {
		return false
	}
	for row := change.After; row.Owner() != nil; row = row.Owner() {
		if recorded := b.Record.Table(row.Table.Name); recorded != nil && recorded.Where.Of(row) == entity.Fails {
			return true
		}
	}
	return false
}

// baselineOfValue returns the baseline that one value is held against: the latest whose import
// compared it. If none did since the row was made, it is the oldest that has the value as a local one.
func baselineOfValue(chain []*indexedBaseline, row *entity.Row, field int) *indexedBaseline {
	var oldestLocal *indexedBaseline
	for _, base := range chain {
		if !base.knows(row.Table.Name) {
			continue
		}
		recorded := base.find(row)
		if recorded == nil {
			break
		}
		at := recorded.Table.Field(row.Table.Fields[field].Name)
		if at >= 0 && secret.Is(recorded, at) && base.ReplacedSecrets {
			// That import may have written the value, and no record can say what it wrote.
			break
		}
		if at < 0 || recorded.Values.At(at).IsAbsent() {
			continue
		}
		if secret.ComparedIn(recorded, at) {
			return base
		}
		oldestLocal = base
	}
	return oldestLocal
}

// indexedBaseline finds a baseline's rows by key. The index is made when it is first needed.
type indexedBaseline struct {
	*Baseline
	comparer *Comparer
	rows     map[Hash]*entity.Row
}

// find returns the baseline's version of a row, or nil.
func (b *indexedBaseline) find(row *entity.Row) *entity.Row {
	if b.rows == nil {
		b.rows = map[Hash]*entity.Row{}
		hasher := b.comparer.hasher()
		for recorded := range b.Root.Tree() {
			b.rows[hasher.idOnce(recorded)] = recorded
		}
	}
	return b.rows[b.comparer.hasher(b.Renames...).idOnce(row)]
}

// Covers reports whether the baseline answers for every row of an entity, and for each of its compared values.
func (b *Baseline) Covers(root *entity.Row) bool {
	lacking := lackingValues{}
	for _, row := range firstOfEachTable(root) {
		for field, value := range row.FieldValues() {
			compared := secret.Compared(row.Table, field) && !value.IsAbsent()
			if compared && !b.coversColumn(row.Table.Name, row.Table.Fields[field].Name, lacking) {
				return false
			}
		}
	}
	return true
}

// KnowsTablesOf reports whether the baseline can tell of each row of an entity whether it is new.
func (b *Baseline) KnowsTablesOf(root *entity.Row) bool {
	isUnknown := func(row *entity.Row) bool { return b.latestKnowing(row.Table.Name) == nil }
	return !slices.ContainsFunc(firstOfEachTable(root), isUnknown)
}

func firstOfEachTable(root *entity.Row) []*entity.Row {
	var rows []*entity.Row
	for row := range root.Tree() {
		if !slices.ContainsFunc(rows, func(first *entity.Row) bool { return first.Table == row.Table }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// knows reports whether this one import knew which rows of a table the entity had.
func (b *Baseline) knows(table string) bool {
	recorded := b.Record.Table(table)
	return recorded != nil && !recorded.LeftAlone
}

// latestKnowing returns the latest baseline that knows a table, or nil.
func (b *Baseline) latestKnowing(table string) *Baseline {
	for b != nil && !b.knows(table) {
		b = b.Earlier
	}
	return b
}

// coversColumn reports whether this import or an earlier one compared a column, and had values for it.
func (b *Baseline) coversColumn(tableName, column string, lacking lackingValues) bool {
	for base := b.latestKnowing(tableName); base != nil; base = base.Earlier.latestKnowing(tableName) {
		table := base.Record.Table(tableName)
		field := table.Field(column)
		if field < 0 || !secret.Compared(table, field) {
			continue
		}
		if !lacking.in(base.Root)[tableField{table: table, field: field}] {
			return true
		}
	}
	return false
}

type tableField struct {
	table *entity.Table
	field int
}

// lackingValues remembers, by entity, the fields for which any of its rows has no value.
type lackingValues map[*entity.Row]map[tableField]bool

func (l lackingValues) in(root *entity.Row) map[tableField]bool {
	if l[root] == nil {
		l[root] = map[tableField]bool{}
		for row := range root.Tree() {
			for field, value := range row.FieldValues() {
				if value.IsAbsent() {
					l[root][tableField{table: row.Table, field: field}] = true
				}
			}
		}
	}
	return l[root]
}
