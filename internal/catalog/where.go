package catalog

import (
	"slices"

	"transport/internal/entity"
	"transport/internal/schema"
)

// CellOf returns a column of a stored row as a condition sees it, whether it travels or not.
func (t *Table) CellOf(row *entity.Row, name string) entity.Cell {
	if t.Field(name) >= 0 {
		return row.Cell(name)
	}
	column := t.Schema.Column(name)
	at := slices.Index(t.Stored, column)
	if at < 0 {
		// Only a source's condition can name a column that this database lacks.
		return entity.Cell{}
	}
	return entity.Cell{Value: row.Values.At(at), Type: column.Type}
}

// AdoptWhere makes a source's where hide owned rows here. It must come before any row is read.
func (t *Table) AdoptWhere(where entity.Condition) {
	if !t.IsOwned() {
		return
	}
	for _, test := range where {
		if !slices.ContainsFunc(t.Where, func(own entity.Test) bool { return own.String() == test.String() }) {
			t.Where = append(slices.Clip(t.Where), test)
		}
	}
	t.storeWhere()
}

// ReadColumnsOf makes [Table.CellOf] answer for each column that a source's where tests. It must come before any
// row is read. It returns the name of a column that the table lacks, or nothing.
func (t *Table) ReadColumnsOf(where entity.Condition) (lacking string) {
	for _, test := range where {
		if t.Field(test.Column) < 0 && t.Schema.Column(test.Column) == nil {
			return test.Column
		}
	}
	t.storeTested(where)
	return ""
}

// storeWhere makes sure that the columns which Where tests are read.
func (t *Table) storeWhere() {
	tested := t.storeTested(t.Where)
	if len(t.Schema.PrimaryKey) == 0 && !t.IsList() {
		// A hidden row may have the key of another, and only these columns tell the two apart.
		t.Identity = withPositions(t.Identity, tested)
	}
}

func (t *Table) storeTested(where entity.Condition) (positions []int) {
	for _, test := range where {
		if field := t.Field(test.Column); field >= 0 {
			positions = append(positions, t.ColumnsOf(field)...)
		} else if column := t.Schema.Column(test.Column); column != nil {
			positions = append(positions, t.store([]*schema.Column{column})...)
		}
	}
	return positions
}

// MayHide reports whether a where can hide rows of the table: its own, or that of an owner.
func (t *Table) MayHide() bool { return t.mayHide(map[*Table]bool{}) }

func (t *Table) mayHide(seen map[*Table]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	ownerMayHide := func(link *Link) bool { return link.Target.mayHide(seen) }
	return len(t.Where) > 0 || slices.ContainsFunc(t.OwnerLinks(), ownerMayHide)
}
