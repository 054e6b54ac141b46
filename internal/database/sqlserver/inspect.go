package sqlserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnsSQL takes an alias type for the system type that it is made of.
const columnsSQL = `SELECT t.object_id AS table_id, s.name AS schema_name, t.name AS table_name,
	CAST(CASE WHEN s.name = SCHEMA_NAME() THEN 1 ELSE 0 END AS bit) AS in_default, c.column_id, c.name,
	COALESCE(CASE WHEN u.is_user_defined = 1 THEN TYPE_NAME(c.system_type_id) END, u.name) AS base,
	CAST(c.max_length AS int) AS size, CAST(c.precision AS int) AS digits, CAST(c.scale AS int) AS decimals,
	COALESCE(c.collation_name, N'') AS collated, c.is_nullable AS nullable, c.is_identity AS numbered,
	CAST(CASE WHEN c.default_object_id <> 0 THEN 1 ELSE 0 END AS bit) AS defaulted,
	CAST(CASE WHEN c.is_computed = 1 OR c.generated_always_type <> 0 THEN 1 ELSE 0 END AS bit) AS computed
FROM sys.tables t
JOIN sys.schemas s ON s.schema_id = t.schema_id
JOIN sys.columns c ON c.object_id = t.object_id
JOIN sys.types u ON u.user_type_id = c.user_type_id
WHERE t.is_ms_shipped = 0
ORDER BY s.name, t.name, c.column_id`

const uniquesSQL = `SELECT i.index_id AS id, i.object_id AS table_id, k.column_id, i.is_primary_key AS is_primary
FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
WHERE i.is_unique = 1 AND i.has_filter = 0 AND k.is_included_column = 0
ORDER BY i.object_id, i.index_id, k.key_ordinal`

const foreignKeysSQL = `SELECT f.object_id AS id, k.parent_object_id AS table_id, k.parent_column_id AS column_id,
	k.referenced_object_id AS to_table_id, k.referenced_column_id AS to_column_id,
	CAST(CASE WHEN f.delete_referential_action = 1 THEN 1 ELSE 0 END AS bit) AS cascades
FROM sys.foreign_keys f
JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
ORDER BY f.object_id, k.constraint_column_id`

type column struct {
	dialect.Place
	Name, Base, Collated                    string
	Size, Digits, Decimals                  int
	Nullable, Numbered, Defaulted, Computed bool
}

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	var columns []column
	var uniques, foreignKeys []dialect.Part
	if err := tx.SelectContext(ctx, &columns, columnsSQL); err != nil {
		return nil, err
	}
	if err := tx.SelectContext(ctx, &uniques, uniquesSQL); err != nil {
		return nil, err
	}
	if err := tx.SelectContext(ctx, &foreignKeys, foreignKeysSQL); err != nil {
		return nil, err
	}
	var b dialect.Builder
	for _, found := range columns {
		b.AddColumn(found.Place, found.describe())
	}
	b.AddUniques(uniques)
	b.AddForeignKeys(foreignKeys)
	return &b.Schema, nil
}

// describe keeps, as the native type, the one through which JSON reaches the column.
func (f column) describe() *schema.Column {
	c := &schema.Column{Name: f.Name, Declared: f.Base, Nullable: f.Nullable, HasDefault: f.Defaulted, Identity: f.Numbered, Computed: f.Computed}
	c.Native.Type = f.Base
	switch f.Base {
	case "tinyint", "smallint", "int", "bigint":
		c.Type, c.Bits = entity.TypeInteger, 8*f.Size
	case "real", "float":
		c.Type, c.Bits, c.Native.Type = entity.TypeFloat, 8*f.Size, "float"
	case "decimal", "numeric", "money", "smallmoney":
		c.Type, c.Precision, c.Scale, c.Native.Type = entity.TypeDecimal, f.Digits, f.Decimals, fmt.Sprintf("decimal(%d, %d)", f.Digits, f.Decimals)
		c.Declared = fmt.Sprintf("%s(%d, %d)", f.Base, f.Digits, f.Decimals)
	case "bit":
		c.Type = entity.TypeBoolean
	case "uniqueidentifier":
		c.Type = entity.TypeUUID
	case "binary", "varbinary", "image", "timestamp", "rowversion":
		c.Type, c.Computed = entity.TypeBinary, c.Computed || f.Base == "timestamp" || f.Base == "rowversion"
		if strings.HasSuffix(f.Base, "binary") {
			c.Length = max(f.Size, 0)
		}
	case "date":
		c.Type = entity.TypeDate
	case "time":
		c.Type, c.Tick = entity.TypeTime, dialect.Tick(f.Decimals)
	case "datetimeoffset":
		c.Type, c.Tick = entity.TypeInstant, dialect.Tick(f.Decimals)
	// Text reaches the older types through datetime2, which reads it the same in every language.
	case "datetime2", "smalldatetime":
		c.Type, c.Tick, c.Native.Type = entity.TypeTimestamp, dialect.Tick(f.Decimals), "datetime2"
	case "datetime":
		c.Type, c.Tick, c.Native.Type = entity.TypeTimestamp, schema.ThirdTick, "datetime2"
	default:
		f.describeText(c)
	}
	return c
}

const longText = "nvarchar(max)"

func (f column) describeText(c *schema.Column) {
	c.Type, c.Native.Type = entity.TypeText, longText
	if !strings.HasSuffix(f.Base, "char") {
		return
	}
	// Every collation of SQL Server ignores trailing spaces.
	c.Collation, c.IgnoresPadding, c.IgnoresCase = f.Collated, true, strings.Contains(strings.ToUpper(f.Collated), "_CI")
	c.Padded, c.UTF16, c.Length = !strings.Contains(f.Base, "var"), f.Base[0] == 'n', max(f.Size, 0)
	if c.UTF16 {
		c.Length /= 2
	}
	if c.Length > 0 {
		c.Declared = fmt.Sprintf("%s(%d)", f.Base, c.Length)
	}
}
