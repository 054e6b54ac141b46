package dialect

import (
	"cmp"
	"slices"

	"transport/internal/schema"
)

// Builder assembles a schema from the rows of a server's system tables, which
// number their tables and columns.
type Builder struct {
	schema.Schema
	tables  map[int64]*schema.Table
	columns map[columnKey]*schema.Column
}

type columnKey struct{ tableID, columnID int64 }

// Place is the table and number of a column.
type Place struct {
	TableID    int64  `db:"table_id"`
	SchemaName string `db:"schema_name"`
	TableName  string `db:"table_name"`
	InDefault  bool   `db:"in_default"`
	ColumnID   int64  `db:"column_id"`
}

// AddColumn adds a column, and its table if that is new.
func (b *Builder) AddColumn(at Place, column *schema.Column) {
	if b.tables == nil {
		b.tables = map[int64]*schema.Table{}
		b.columns = map[columnKey]*schema.Column{}
	}
	table := b.tables[at.TableID]
	if table == nil {
		table = &schema.Table{Schema: at.SchemaName, Name: at.TableName, InDefaultSchema: at.InDefault}
		b.tables[at.TableID] = table
		b.Tables = append(b.Tables, table)
	}
	table.Columns = append(table.Columns, column)
	b.columns[columnKey{tableID: at.TableID, columnID: at.ColumnID}] = column
}

// TableOf returns the table of that number, or nil.
func (b *Builder) TableOf(id int64) *schema.Table { return b.tables[id] }

// MarkTriggers notes that the tables of these numbers have triggers.
func (b *Builder) MarkTriggers(tableIDs []int64) {
	for _, id := range tableIDs {
		if table := b.tables[id]; table != nil {
			table.HasTriggers = true
		}
	}
}

// Column returns the column of that number, or nil.
func (b *Builder) Column(table, column int64) *schema.Column {
	return b.columns[columnKey{tableID: table, columnID: column}]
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
	NullsClash bool `db:"nulls_clash"`
	// Condition is the WHERE of a partial index.
	Condition string `db:"row_filter"`
	// Collation is what an index compares the column by, if that is not the column's own.
	Collation string `db:"-"`
}

// eachConstraint calls add once for each index or foreign key whose own columns are all known.
// It passes the constraint's parts, its columns, and the columns that they refer to.
func (b *Builder) eachConstraint(parts []Part, add func(own []Part, columns, toColumns []*schema.Column)) {
	var columns, toColumns []*schema.Column
	for i, part := range parts {
		columns = append(columns, b.Column(part.TableID, part.ColumnID))
		toColumns = append(toColumns, b.Column(part.ToTableID, part.ToColumnID))
		hasMoreParts := i+1 < len(parts) && parts[i+1].ID == part.ID && parts[i+1].TableID == part.TableID
		if hasMoreParts {
			continue
		}
		if !slices.Contains(columns, nil) {
			add(parts[i+1-len(columns):i+1], columns, toColumns)
		}
		columns, toColumns = nil, nil
	}
}

// AddUniques adds unique indexes, given column by column in order.
func (b *Builder) AddUniques(parts []Part) {
	b.eachConstraint(parts, func(own []Part, columns, _ []*schema.Column) {
		part := own[0]
		isPartial := part.Condition != ""
		if isPartial && !OmitsOnlyNulls(part.Condition, columns) {
			return
		}
		unique := schema.NewUnique(columns)
		unique.NullsClash = part.NullsClash && !isPartial
		unique.OmitsNulls = isPartial
		unique.Deferrable = part.Deferrable
		for i := range own {
			unique.Collations[i] = cmp.Or(own[i].Collation, unique.Collations[i])
		}
		table := b.tables[part.TableID]
		table.Uniques = append(table.Uniques, unique)
		if part.Primary {
			table.PrimaryKey = columns
		}
	})
}

// AddForeignKeys adds foreign keys, given column by column in order.
func (b *Builder) AddForeignKeys(parts []Part) {
	b.eachConstraint(parts, func(own []Part, columns, toColumns []*schema.Column) {
		part := own[0]
		if slices.Contains(toColumns, nil) {
			return
		}
		table := b.tables[part.TableID]
		table.ForeignKeys = append(table.ForeignKeys, &schema.ForeignKey{
			From:       table,
			Columns:    columns,
			To:         b.tables[part.ToTableID],
			ToColumns:  toColumns,
			Cascades:   part.Cascades,
			Deferrable: part.Deferrable,
		})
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
