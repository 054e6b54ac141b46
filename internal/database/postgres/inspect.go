package postgres

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// columnsSQL follows each domain down to the type that it is made of.
const columnsSQL = `
WITH RECURSIVE base (oid, base, typmod, required, defaulted) AS (
	SELECT oid, oid, -1, false, false FROM pg_type WHERE typtype <> 'd'
	UNION ALL
	SELECT t.oid, b.base, greatest(t.typtypmod, b.typmod), t.typnotnull OR b.required, t.typdefault IS NOT NULL OR b.defaulted
	FROM pg_type t JOIN base b ON b.oid = t.typbasetype
)
SELECT c.oid::bigint AS table_id, n.nspname AS schema_name, c.relname AS table_name,
	coalesce(n.nspname = current_schema(), false) AS in_default, c.relkind = 'r' AND c.relhassubclass AS inherited,
	a.attnum AS column_id, a.attname AS name,
	format_type(a.atttypid, a.atttypmod) AS declared, t.typname AS base, format_type(b.base, -1) AS spelt,
	greatest(a.atttypmod, b.typmod) AS typmod, a.attnotnull OR b.required AS required,
	a.atthasdef OR b.defaulted AS defaulted, a.attgenerated <> '' AS computed,
	coalesce(pg_get_expr(d.adbin, d.adrelid), '') AS fallback,
	coalesce((SELECT s.objid::regclass::text FROM pg_depend s WHERE s.classid = 'pg_class'::regclass AND s.deptype = 'i'
		AND s.refobjid = c.oid AND s.refobjsubid = a.attnum AND a.attidentity <> ''), '') AS sequence,
	coalesce((SELECT l.collnamespace::regnamespace || '.' || quote_ident(l.collname) FROM pg_collation l
		WHERE l.oid = a.attcollation AND NOT l.collisdeterministic), '') AS collated,
	coalesce((SELECT json_agg(enumlabel ORDER BY enumsortorder)::text FROM pg_enum WHERE enumtypid = b.base), 'null') AS labels
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN base b ON b.oid = a.atttypid
JOIN pg_type t ON t.oid = b.base
LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY n.nspname, c.relname, a.attnum`

const uniquesSQL = `
SELECT i.indexrelid::bigint AS id, i.indrelid::bigint AS table_id, k.attnum AS column_id, i.indisprimary AS is_primary,
	CASE WHEN k.attnum = 0 THEN pg_get_indexdef(i.indexrelid, k.n::int, true) ELSE '' END AS expression
FROM pg_index i, unnest(i.indkey::smallint[]) WITH ORDINALITY k (attnum, n)
WHERE i.indisunique AND i.indpred IS NULL AND k.n <= i.indnkeyatts AND i.indexrelid >= 16384
ORDER BY i.indexrelid, k.n`

// foreignKeysSQL takes one that a partition declares for its whole table's.
const foreignKeysSQL = `
SELECT f.oid::bigint AS id, own.attrelid::bigint AS table_id, own.attnum AS column_id, referred.attrelid::bigint AS to_table_id,
	referred.attnum AS to_column_id, f.confdeltype = 'c' AS cascades, f.condeferrable AS can_defer
FROM pg_constraint f
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY k (own, referred, n)
JOIN pg_attribute a ON a.attrelid = f.conrelid AND a.attnum = k.own
JOIN pg_attribute b ON b.attrelid = f.confrelid AND b.attnum = k.referred
JOIN pg_attribute own ON own.attrelid = coalesce(pg_partition_root(f.conrelid), f.conrelid) AND own.attname = a.attname
JOIN pg_attribute referred ON referred.attrelid = coalesce(pg_partition_root(f.confrelid), f.confrelid) AND referred.attname = b.attname
WHERE f.contype = 'f' AND f.conparentid = 0
ORDER BY f.oid, k.n`

type column struct {
	dialect.Place
	Name, Declared, Base, Spelt              string
	Fallback, Sequence, Collated, Labels     string
	Typmod                                   int
	Required, Defaulted, Computed, Inherited bool
}

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	var b dialect.Builder
	var columns []column
	if err := tx.SelectContext(ctx, &columns, columnsSQL); err != nil {
		return nil, err
	}
	ids := map[*schema.Column]int64{}
	for _, found := range columns {
		c, err := found.describe()
		if err != nil {
			return nil, err
		}
		b.AddColumn(found.Place, c)
		ids[c], b.TableOf(found.TableID).Inherited = found.ColumnID, found.Inherited
	}
	var indexed []struct {
		dialect.Part
		Expression string
	}
	if err := tx.SelectContext(ctx, &indexed, uniquesSQL); err != nil {
		return nil, err
	}
	var parts []dialect.Part
	for _, p := range indexed {
		if c := lowered(b.TableOf(p.TableID), p.Expression); c != nil {
			p.ColumnID, c.Collation, c.IgnoresCase = ids[c], "lower(%s)", true
		}
		parts = append(parts, p.Part)
	}
	b.AddUniques(parts)
	parts = nil
	err := tx.SelectContext(ctx, &parts, foreignKeysSQL)
	b.AddForeignKeys(parts)
	return &b.Schema, err
}

var (
	lowerOf = regexp.MustCompile(`^(?:lower|upper)\("?([^"()]+?)"?(?:::text)?\)$`)
	nextOf  = regexp.MustCompile(`^nextval\('(.+)'::regclass\)$`)
)

// lowered finds the column of a unique index on lower(column), which is how
// PostgreSQL's users make a key blind to case.
func lowered(t *schema.Table, expression string) *schema.Column {
	if m := lowerOf.FindStringSubmatch(expression); m != nil && t != nil {
		return t.Column(m[1])
	}
	return nil
}

func (f column) describe() (*schema.Column, error) {
	c := &schema.Column{Name: f.Name, Declared: f.Declared, Type: entity.TypeText, Nullable: !f.Required, HasDefault: f.Defaulted, Computed: f.Computed, NoNUL: true}
	c.Native.Type, c.Native.Sequence = f.Spelt, f.Sequence
	if m := nextOf.FindStringSubmatch(f.Fallback); m != nil {
		c.Native.Sequence = strings.ReplaceAll(m[1], "''", "'")
	}
	c.Identity = c.Native.Sequence != ""
	if err := json.Unmarshal([]byte(f.Labels), &c.Labels); err != nil {
		return nil, err
	}
	f.describeType(c)
	// A collation is kept as the SQL that compares a text by it.
	if f.Collated != "" {
		c.Collation, c.IgnoresCase = "(%s COLLATE "+f.Collated+")", true
	}
	return c, nil
}

func (f column) describeType(c *schema.Column) {
	switch f.Base {
	case "int2", "int4", "int8":
		c.Type, c.Bits = entity.TypeInteger, 8*int(f.Base[3]-'0')
	case "float4", "float8":
		c.Type, c.Bits = entity.TypeFloat, 8*int(f.Base[5]-'0')
	case "numeric":
		c.Type, c.Labels = entity.TypeDecimal, []string{"NaN", "Infinity", "-Infinity"}
		// A scale that is negative or above the precision is left to the read-back.
		if precision, scale := (f.Typmod-4)>>16, (f.Typmod-4)&0x7ff; f.Typmod >= 4 && scale <= precision {
			c.Precision, c.Scale = precision, scale
		}
	case "money":
		c.Type, c.Precision, c.Scale, c.Native.Type = entity.TypeDecimal, 19, 2, "numeric"
	case "bool":
		c.Type = entity.TypeBoolean
	case "bytea":
		c.Type = entity.TypeBinary
	case "uuid":
		c.Type = entity.TypeUUID
	case "json", "jsonb":
		c.Type = entity.TypeJSON
	case "date", "time", "timestamp", "timestamptz":
		c.Type, c.Tick, c.Labels = entity.Type(strings.Replace(f.Base, "timestamptz", string(entity.TypeInstant), 1)), 1000, []string{"infinity", "-infinity"}
		if c.AnyYear = f.Base != "time"; !c.AnyYear {
			c.Labels = []string{"24:00:00"}
		}
		if f.Typmod >= 0 {
			c.Tick = dialect.Tick(f.Typmod)
		}
	case "varchar", "bpchar":
		if c.Length = max(f.Typmod-4, 0); f.Base == "bpchar" {
			c.Padded, c.IgnoresPadding, c.Collation = true, true, "%s::bpchar"
		}
	case "citext":
		c.Collation, c.IgnoresCase = "%s::"+f.Spelt, true
	}
}
