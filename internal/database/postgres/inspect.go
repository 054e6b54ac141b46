package postgres

import (
	"context"
	"regexp"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// columnsSQL follows each domain down to the type that it is made of.
const columnsSQL = `
WITH RECURSIVE base (oid, base, typmod, required, defaulted) AS (
	SELECT oid, oid, -1, false, false FROM pg_type WHERE typtype <> 'd'
	UNION ALL
	SELECT t.oid, b.base, greatest(t.typtypmod, b.typmod), t.typnotnull OR b.required, ` +
	`t.typdefault IS NOT NULL OR b.defaulted
	FROM pg_type t JOIN base b ON b.oid = t.typbasetype
)
SELECT c.oid::bigint AS table_id, n.nspname AS schema_name, c.relname AS table_name,
	coalesce(n.nspname = current_schema(), false) AS in_default, c.relkind = 'r' AND c.relhassubclass AS inherited,
	c.relrowsecurity AND row_security_active(c.oid) AS policed,
	a.attnum AS column_id, a.attname AS name, current_setting('server_encoding') AS encoding,
	format_type(a.atttypid, a.atttypmod) AS declared, t.typname AS base, format_type(b.base, -1) AS spelt,
	greatest(a.atttypmod, b.typmod) AS typmod, a.attnotnull OR b.required AS required,
	a.atthasdef OR b.defaulted AS defaulted, a.attgenerated <> '' AS computed,
	coalesce(pg_get_expr(d.adbin, d.adrelid), '') AS fallback,
	coalesce((SELECT s.objid::regclass::text FROM pg_depend s WHERE s.classid = 'pg_class'::regclass AND s.deptype = 'i'
		AND s.refobjid = c.oid AND s.refobjsubid = a.attnum AND a.attidentity <> ''), '') AS sequence,
	coalesce((SELECT l.collnamespace::regnamespace || '.' || quote_ident(l.collname) FROM pg_collation l
		WHERE l.oid = a.attcollation AND NOT l.collisdeterministic), '') AS collated,
	coalesce((SELECT json_agg(enumlabel ORDER BY enumsortorder)::text ` +
	`FROM pg_enum WHERE enumtypid = b.base), 'null') AS labels
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN base b ON b.oid = a.atttypid
JOIN pg_type t ON t.oid = b.base
LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname, c.relname, a.attnum`

// uniquesSQL reads indnullsnotdistinct through JSON, since servers before version 15 lack it.
const uniquesSQL = `
SELECT i.indexrelid::bigint AS id, i.indrelid::bigint AS table_id, k.attnum AS column_id, i.indisprimary AS is_primary,
	NOT i.indimmediate AS can_defer, coalesce(pg_get_expr(i.indpred, i.indrelid), '') AS row_filter,
	coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false) AS nulls_clash,
	CASE WHEN k.attnum = 0 THEN pg_get_indexdef(i.indexrelid, k.n::int, true) ELSE '' END AS expression
FROM pg_index i, unnest(i.indkey::smallint[]) WITH ORDINALITY k (attnum, n)
WHERE i.indisunique AND i.indisready AND k.n <= i.indnkeyatts AND i.indexrelid >= 16384
ORDER BY i.indexrelid, k.n`

// foreignKeysSQL counts a foreign key that a partition declares as one of the whole partitioned table.
const foreignKeysSQL = `
SELECT f.oid::bigint AS id, own.attrelid::bigint AS table_id, own.attnum AS column_id, ` +
	`referred.attrelid::bigint AS to_table_id,
	referred.attnum AS to_column_id, f.confdeltype = 'c' AS cascades, f.condeferrable AS can_defer
FROM pg_constraint f
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k (own, referred, n)
JOIN pg_attribute a ON a.attrelid = f.conrelid AND a.attnum = k.own
JOIN pg_attribute b ON b.attrelid = f.confrelid AND b.attnum = k.referred
JOIN pg_attribute own ON own.attrelid = coalesce(pg_partition_root(f.conrelid), f.conrelid) AND own.attname = a.attname
JOIN pg_attribute referred ON referred.attrelid = coalesce(pg_partition_root(f.confrelid), f.confrelid) ` +
	`AND referred.attname = b.attname
WHERE f.contype = 'f' AND f.conparentid = 0
ORDER BY f.oid, k.n`

// triggersSQL counts a rule as a trigger, and a partition's as one of the whole table.
const triggersSQL = `
SELECT coalesce(pg_partition_root(tgrelid)::oid, tgrelid)::bigint FROM pg_trigger WHERE NOT tgisinternal
UNION SELECT oid::bigint FROM pg_class WHERE relhasrules AND relkind IN ('r', 'p')`

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	var builder dialect.Builder
	columnIDs, err := inspectColumns(ctx, tx, &builder)
	if err != nil {
		return nil, err
	}
	if err := inspectUniques(ctx, tx, &builder, columnIDs); err != nil {
		return nil, err
	}
	var withTriggers []int64
	if err := tx.SelectContext(ctx, &withTriggers, triggersSQL); err != nil {
		return nil, err
	}
	builder.MarkTriggers(withTriggers)
	var foreignKeys []dialect.Part
	err = tx.SelectContext(ctx, &foreignKeys, foreignKeysSQL)
	builder.AddForeignKeys(foreignKeys)
	return &builder.Schema, err
}

const rowSecurity = "has row-level security, which may hide rows from Transport. " +
	"Have a DBA give Transport's role BYPASSRLS."

// inspectColumns adds every table with its columns, and returns each column's number within its table.
func inspectColumns(ctx context.Context, tx *sqlx.Tx, builder *dialect.Builder) (map[*schema.Column]int64, error) {
	var rows []columnRow
	if err := tx.SelectContext(ctx, &rows, columnsSQL); err != nil {
		return nil, err
	}
	columnIDs := map[*schema.Column]int64{}
	for _, row := range rows {
		column, err := row.describe()
		if err != nil {
			return nil, err
		}
		builder.AddColumn(row.Place, column)
		table := builder.TableOf(row.TableID)
		table.HasChildTables = row.Inherited
		if row.Policed {
			table.Concealed = rowSecurity
		}
		columnIDs[column] = row.ColumnID
	}
	return columnIDs, nil
}

// uniqueRow is a row of uniquesSQL.
type uniqueRow struct {
	dialect.Part
	// Expression is empty where the part is a plain column.
	Expression string
}

// caseFolding is the collation of a column with a unique index on its lower or upper case.
const caseFolding = "lower(%s)"

func inspectUniques(
	ctx context.Context, tx *sqlx.Tx, builder *dialect.Builder, columnIDs map[*schema.Column]int64,
) error {
	var rows []uniqueRow
	if err := tx.SelectContext(ctx, &rows, uniquesSQL); err != nil {
		return err
	}
	var parts []dialect.Part
	var folded []*schema.Column
	for _, row := range rows {
		part := row.Part
		column := caseFoldedColumn(builder.TableOf(part.TableID), row.Expression)
		if column != nil && (part.Condition == "" || dialect.OmitsOnlyNulls(part.Condition, []*schema.Column{column})) {
			part.ColumnID = columnIDs[column]
			part.Collation = caseFolding
			folded = append(folded, column)
		}
		parts = append(parts, part)
	}
	// The indexes come first, since one on the plain column still tells letter cases apart.
	builder.AddUniques(parts)
	for _, column := range folded {
		column.Collation = caseFolding
		column.IgnoresCase = true
	}
	return nil
}

var lowerOrUpperCall = regexp.MustCompile(`^(?:lower|upper)\("?([^"()]+?)"?(?:::text)?\)$`)

// caseFoldedColumn finds the column of a unique index on lower(column) or upper(column),
// which is how PostgreSQL's users make a key ignore case. Any other expression gives nil.
func caseFoldedColumn(table *schema.Table, expression string) *schema.Column {
	match := lowerOrUpperCall.FindStringSubmatch(expression)
	if match == nil || table == nil {
		return nil
	}
	return table.Column(match[1])
}
