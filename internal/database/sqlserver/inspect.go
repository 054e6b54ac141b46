package sqlserver

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// columnsSQL reports an alias type as the system type that it is made of. A login may have no right
// to see the alias in sys.types.
const columnsSQL = `SELECT t.object_id AS table_id, s.name AS schema_name, t.name AS table_name,
	CAST(CASE WHEN s.name = SCHEMA_NAME() THEN 1 ELSE 0 END AS bit) AS in_default, c.column_id, c.name,
	COALESCE(CASE WHEN u.is_user_defined = 0 THEN u.name END,
		TYPE_NAME(c.system_type_id), u.name, N'user-defined') AS base,
	CAST(c.max_length AS int) AS size, CAST(c.precision AS int) AS digits, CAST(c.scale AS int) AS decimals,
	COALESCE(c.collation_name, N'') AS collated, c.is_nullable AS nullable, c.is_identity AS numbered,
	CAST(CASE WHEN c.default_object_id <> 0 THEN 1 ELSE 0 END AS bit) AS defaulted,
	CAST(CASE WHEN c.is_computed = 1 OR c.generated_always_type <> 0 THEN 1 ELSE 0 END AS bit) AS computed,
	CAST(CASE WHEN c.encryption_type IS NULL THEN 0 ELSE 1 END AS bit) AS encrypted,
	CAST(COALESCE(c.is_masked, 0) AS bit) AS masked,
	COALESCE(CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int), 0) AS code_page
FROM sys.tables t
JOIN sys.schemas s ON s.schema_id = t.schema_id
JOIN sys.columns c ON c.object_id = t.object_id
LEFT JOIN sys.types u ON u.user_type_id = c.user_type_id
WHERE t.is_ms_shipped = 0
ORDER BY s.name, t.name, c.column_id`

// uniquesSQL takes the SQL for an index's filter. NULLs clash in every index, unless that leaves them out.
const uniquesSQL = `SELECT i.index_id AS id, i.object_id AS table_id, k.column_id, i.is_primary_key AS is_primary,
	CAST(1 AS bit) AS nulls_clash, COALESCE(%s, N'') AS row_filter
FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
WHERE i.is_unique = 1 AND i.is_disabled = 0 AND k.is_included_column = 0
ORDER BY i.object_id, i.index_id, k.key_ordinal`

// filterSQL is never NULL for a filtered index, though a login may lack the right to read the filter.
const filterSQL = `CASE WHEN i.has_filter = 1 THEN COALESCE(i.filter_definition, N'hidden') END`

// babelfishFilterSQL stands in on Babelfish, whose sys.indexes shows no index as filtered.
const babelfishFilterSQL = `(SELECT CAST(pg_catalog.pg_get_expr(x.indpred, x.indrelid) AS nvarchar(max))
	FROM pg_catalog.pg_index x JOIN pg_catalog.pg_class c ON c.oid = x.indexrelid
	WHERE x.indrelid = i.object_id AND CAST(c.relname AS sysname) = i.name)`

const triggersSQL = `SELECT DISTINCT parent_id FROM sys.triggers`

const foreignKeysSQL = `SELECT f.object_id AS id, k.parent_object_id AS table_id, k.parent_column_id AS column_id,
	k.referenced_object_id AS to_table_id, k.referenced_column_id AS to_column_id,
	CAST(CASE WHEN f.delete_referential_action = 1 THEN 1 ELSE 0 END AS bit) AS cascades
FROM sys.foreign_keys f
JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
ORDER BY f.object_id, k.constraint_column_id`

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	server, err := describeServer(ctx, tx)
	if err != nil {
		return nil, err
	}
	if err := server.checkVersion(); err != nil {
		return nil, err
	}
	filter := filterSQL
	if server.Babelfish {
		filter = babelfishFilterSQL
	}
	var columns []columnRow
	var uniques, foreignKeys []dialect.Part
	if err := tx.SelectContext(ctx, &columns, columnsSQL); err != nil {
		return nil, err
	}
	if err := tx.SelectContext(ctx, &uniques, fmt.Sprintf(uniquesSQL, filter)); err != nil {
		return nil, err
	}
	if err := tx.SelectContext(ctx, &foreignKeys, foreignKeysSQL); err != nil {
		return nil, err
	}
	var withTriggers []int64
	if err := tx.SelectContext(ctx, &withTriggers, triggersSQL); err != nil {
		return nil, err
	}
	var builder dialect.Builder
	for _, row := range columns {
		builder.AddColumn(row.Place, server.describe(row))
	}
	builder.MarkTriggers(withTriggers)
	builder.AddUniques(uniques)
	builder.AddForeignKeys(foreignKeys)
	return &builder.Schema, markConcealed(ctx, tx, server, columns, &builder)
}
