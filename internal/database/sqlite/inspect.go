package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

const tablesSQL = `SELECT name, wr, strict,
		name COLLATE NOCASE IN (SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger') AS triggers
		FROM pragma_table_list
		WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`

// tableRow is a row of tablesSQL.
type tableRow struct {
	Name     string
	NoRowID  bool `db:"wr"`
	Strict   bool
	Triggers bool
}

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	var rows []tableRow
	if err := tx.SelectContext(ctx, &rows, tablesSQL); err != nil {
		return nil, err
	}
	inspected := &schema.Schema{}
	for _, row := range rows {
		table, err := inspectTable(ctx, tx, row)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", row.Name, err)
		}
		inspected.Tables = append(inspected.Tables, table)
	}
	// Foreign keys come last, because they point to other tables.
	for _, table := range inspected.Tables {
		if err := inspectForeignKeys(ctx, tx, inspected, table); err != nil {
			return nil, fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	return inspected, nil
}

// inspectTable describes all of a table but its foreign keys.
func inspectTable(ctx context.Context, tx *sqlx.Tx, row tableRow) (*schema.Table, error) {
	table := &schema.Table{Name: row.Name, InDefaultSchema: true, HasTriggers: row.Triggers}
	if err := inspectColumns(ctx, tx, table, row.Strict); err != nil {
		return nil, err
	}
	if !row.NoRowID {
		markRowIDColumn(table)
	}
	if err := inspectDefinition(ctx, tx, table); err != nil {
		return nil, err
	}
	if err := inspectUniques(ctx, tx, table); err != nil {
		return nil, err
	}
	for _, column := range table.Columns {
		column.IgnoresCase = column.Collation == "NOCASE"
		column.IgnoresPadding = column.Collation == "RTRIM"
	}
	return table, nil
}

const columnsSQL = `SELECT name, type, "notnull" AS required, pk, hidden,
		coalesce(upper(dflt_value), 'NULL') <> 'NULL' AS defaulted FROM pragma_table_xinfo(?) ORDER BY cid`

// columnRow is a row of columnsSQL.
type columnRow struct {
	Name      string
	Type      string
	Required  bool
	Defaulted bool
	Hidden    int
	// KeyPosition counts from 1 within the primary key, and is 0 outside it.
	KeyPosition int `db:"pk"`
}

func inspectColumns(ctx context.Context, tx *sqlx.Tx, table *schema.Table, strict bool) error {
	var rows []columnRow
	if err := tx.SelectContext(ctx, &rows, columnsSQL, table.Name); err != nil {
		return err
	}
	keyPosition := map[*schema.Column]int{}
	for _, row := range rows {
		column := &schema.Column{
			Name:           row.Name,
			Declared:       row.Type,
			Type:           typeOf(row.Type),
			AcceptsAnyType: !strict,
			Nullable:       !row.Required,
			HasDefault:     row.Defaulted,
			Computed:       row.Hidden != 0,
		}
		if convertsTextToNumbers(row.Type, strict) {
			column.Narrowing = "CAST(%s AS NUMERIC)"
		}
		table.Columns = append(table.Columns, column)
		if row.KeyPosition > 0 {
			keyPosition[column] = row.KeyPosition
			table.PrimaryKey = append(table.PrimaryKey, column)
		}
	}
	slices.SortFunc(table.PrimaryKey, func(a, b *schema.Column) int { return keyPosition[a] - keyPosition[b] })
	return nil
}

// typeOf reads a declared type. The first cases follow SQLite's rules of
// affinity, which decide what is really stored.
func typeOf(declared string) entity.Type {
	declared = strings.ToUpper(declared)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(declared, word) })
	}
	switch {
	case has("INT"):
		return entity.TypeInteger
	case has("CHAR", "CLOB", "TEXT"):
		return entity.TypeText
	case has("BLOB", "BINARY"):
		return entity.TypeBinary
	case has("REAL", "FLOA", "DOUB"):
		return entity.TypeFloat
	case has("BOOL"), declared == "BIT":
		return entity.TypeBoolean
	case has("DATETIME", "TIMESTAMP"):
		return entity.TypeTimestamp
	case declared == "DATE":
		return entity.TypeDate
	case declared == "TIME":
		return entity.TypeTime
	case has("UUID", "GUID", "UNIQUEIDENTIFIER"):
		return entity.TypeUUID
	case has("JSON"):
		return entity.TypeJSON
	case has("DEC", "NUM", "MONEY"):
		return entity.TypeDecimal
	}
	return entity.TypeAny
}

// convertsTextToNumbers reports whether a column's affinity stores '007' as 7.
func convertsTextToNumbers(declared string, strict bool) bool {
	keepsText := typeOf(declared) == entity.TypeText || strings.Contains(strings.ToUpper(declared), "BLOB")
	return !strict && declared != "" && !keepsText
}

// markRowIDColumn finds an INTEGER PRIMARY KEY, which is another name for the table's rowid.
// SQLite numbers such a column itself, and keeps it unique without listing an index for it.
func markRowIDColumn(table *schema.Table) {
	key := table.PrimaryKey
	if len(key) == 1 && strings.EqualFold(key[0].Declared, "INTEGER") {
		key[0].Identity = true
		key[0].Nullable = false
		table.Uniques = append(table.Uniques, schema.NewUnique(key))
	}
}

// inspectDefinition looks in the table's CREATE statement for what no pragma tells.
func inspectDefinition(ctx context.Context, tx *sqlx.Tx, table *schema.Table) error {
	const query = "SELECT upper(sql) FROM sqlite_schema WHERE type = 'table' AND name = ?"
	var definition string
	if err := tx.GetContext(ctx, &definition, query, table.Name); err != nil {
		return err
	}
	singleSpaced := strings.Join(strings.Fields(definition), " ")
	table.ReplacesOnConflict = strings.Contains(singleSpaced, "ON CONFLICT REPLACE")
	if !strings.Contains(definition, "COLLATE") {
		return nil
	}
	return inspectCollations(ctx, tx, table)
}

// distinctSamplesSQL counts how many of four texts a column's collation tells apart.
// It works because a compound select takes the collation of its first arm.
const distinctSamplesSQL = `SELECT count(*) FROM (SELECT %s FROM %s WHERE 0
			UNION SELECT 'a' UNION SELECT 'A' UNION SELECT 'a ' UNION SELECT 'a  ')`

// inspectCollations tries each column out, since no pragma tells its collation.
func inspectCollations(ctx context.Context, tx *sqlx.Tx, table *schema.Table) error {
	for _, column := range table.Columns {
		query := fmt.Sprintf(distinctSamplesSQL, dialect.Quote(column.Name), dialect.Quote(table.Name))
		var distinct int
		err := tx.GetContext(ctx, &distinct, query)
		if err != nil && !strings.Contains(err.Error(), "no such collation") {
			return err
		}
		switch distinct {
		case 3:
			column.Collation = "NOCASE"
		case 2:
			column.Collation = "RTRIM"
		}
	}
	return nil
}

const foreignKeysSQL = `SELECT seq, "table", "from", coalesce("to", '') AS "to", on_delete AS action
		FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq`

// foreignKeyPart is a row of foreignKeysSQL: one column of a foreign key.
type foreignKeyPart struct {
	// Position counts from 0 within the foreign key.
	Position int    `db:"seq"`
	Column   string `db:"from"`
	ToTable  string `db:"table"`
	// ToColumn is empty where the foreign key refers to the primary key without naming it.
	ToColumn string `db:"to"`
	OnDelete string `db:"action"`
}

func inspectForeignKeys(ctx context.Context, tx *sqlx.Tx, inspected *schema.Schema, table *schema.Table) error {
	var parts []foreignKeyPart
	if err := tx.SelectContext(ctx, &parts, foreignKeysSQL, table.Name); err != nil {
		return err
	}
	for _, part := range parts {
		if part.Position == 0 {
			table.ForeignKeys = append(table.ForeignKeys, &schema.ForeignKey{
				From:     table,
				To:       inspected.Table(part.ToTable),
				Cascades: part.OnDelete == "CASCADE",
				// An import defers every foreign key, whatever it declares.
				Deferrable: true,
			})
		}
		key := table.ForeignKeys[len(table.ForeignKeys)-1]
		key.Columns = append(key.Columns, table.Column(part.Column))
		key.ToColumns = append(key.ToColumns, part.referredColumn(key.To))
	}
	// SQLite lets a foreign key name a table or column that does not exist.
	table.ForeignKeys = slices.DeleteFunc(table.ForeignKeys, func(key *schema.ForeignKey) bool {
		return slices.Contains(key.ToColumns, nil)
	})
	for _, key := range table.ForeignKeys {
		// Both sides are then compared as numbers, and an index of texts is in another order.
		key.UsesNoIndex = slices.ContainsFunc(key.ToColumns, holdsNumbers) &&
			!slices.ContainsFunc(key.Columns, holdsNumbers)
	}
	return nil
}

// holdsNumbers reports whether a column has one of the numeric affinities.
func holdsNumbers(column *schema.Column) bool {
	return column.Narrowing != "" || column.Type == entity.TypeInteger || column.Type == entity.TypeFloat
}

// referredColumn returns the column that the part refers to, or nil if it or its table does not exist.
func (p foreignKeyPart) referredColumn(to *schema.Table) *schema.Column {
	switch {
	case to == nil:
		return nil
	case p.ToColumn != "":
		return to.Column(p.ToColumn)
	case p.Position < len(to.PrimaryKey):
		return to.PrimaryKey[p.Position]
	default:
		return nil
	}
}
