package dialect

import (
	"slices"

	"transport/internal/schema"
)

// Builder assembles a schema from the rows of a server's system tables, which
// number their tables and columns.
type Builder struct {
	schema.Schema
	tables  map[int64]*schema.Table
	columns map[[2]int64]*schema.Column
}

// Place is the table and number of a column.
type Place struct {
	TableID    int64  `db:"table_id"`
	SchemaName string `db:"schema_name"`
	TableName  string `db:"table_name"`
	InDefault  bool   `db:"in_default"`
	ColumnID   int64  `db:"column_id"`
}

// AddColumn adds a column, and its table if that is new.
func (b *Builder) AddColumn(at Place, c *schema.Column) {
	if b.tables == nil {
		b.tables, b.columns = map[int64]*schema.Table{}, map[[2]int64]*schema.Column{}
	}
	t := b.tables[at.TableID]
	if t == nil {
		t = &schema.Table{Schema: at.SchemaName, Name: at.TableName, Default: at.InDefault}
		b.tables[at.TableID], b.Tables = t, append(b.Tables, t)
	}
	t.Columns, b.columns[[2]int64{at.TableID, at.ColumnID}] = append(t.Columns, c), c
}

// TableOf returns the table of that number, or nil.
func (b *Builder) TableOf(id int64) *schema.Table { return b.tables[id] }

// Column returns the column of that number, or nil.
func (b *Builder) Column(table, column int64) *schema.Column {
	return b.columns[[2]int64{table, column}]
}

// Part is one column of a unique index or of a foreign key.
type Part struct {
	ID         int64
	TableID    int64 `db:"table_id"`
	ColumnID   int64 `db:"column_id"`
	Primary    bool  `db:"is_primary"`
	ToTableID  int64 `db:"to_table_id"`
	ToColumnID int64 `db:"to_column_id"`
	Cascades   bool
	Deferrable bool `db:"can_defer"`
}

// groups calls add with each run of parts that belong together, if all their
// columns are known.
func (b *Builder) groups(parts []Part, add func(first Part, columns, to []*schema.Column)) {
	var columns, to []*schema.Column
	for i, p := range parts {
		columns, to = append(columns, b.Column(p.TableID, p.ColumnID)), append(to, b.Column(p.ToTableID, p.ToColumnID))
		if i+1 < len(parts) && parts[i+1].ID == p.ID && parts[i+1].TableID == p.TableID {
			continue
		}
		if !slices.Contains(columns, nil) {
			add(p, columns, to)
		}
		columns, to = nil, nil
	}
}

// AddUniques adds unique indexes, given column by column in order.
func (b *Builder) AddUniques(parts []Part) {
	b.groups(parts, func(p Part, columns, _ []*schema.Column) {
		t := b.tables[p.TableID]
		if t.Uniques = append(t.Uniques, columns); p.Primary {
			t.PrimaryKey = columns
		}
	})
}

// AddForeignKeys adds foreign keys, given column by column in order.
func (b *Builder) AddForeignKeys(parts []Part) {
	b.groups(parts, func(p Part, columns, to []*schema.Column) {
		if t := b.tables[p.TableID]; !slices.Contains(to, nil) {
			t.ForeignKeys = append(t.ForeignKeys, &schema.ForeignKey{
				From: t, Columns: columns, To: b.tables[p.ToTableID], ToColumns: to, Cascades: p.Cascades, Deferrable: p.Deferrable,
			})
		}
	})
}

// Tick returns the nanoseconds of one step of a time with so many decimals.
func Tick(decimals int) int {
	tick := 1
	for range 9 - decimals {
		tick *= 10
	}
	return tick
}
