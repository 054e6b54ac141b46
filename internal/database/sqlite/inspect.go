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

// Inspect implements dialect.Dialect.
func (Dialect) Inspect(ctx context.Context, tx *sqlx.Tx) (*schema.Schema, error) {
	var tables []struct {
		Name    string
		NoRowID bool `db:"wr"`
		Strict  bool
	}
	err := tx.SelectContext(ctx, &tables, `SELECT name, wr, strict FROM pragma_table_list
		WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
	if err != nil {
		return nil, err
	}
	s := &schema.Schema{}
	for _, found := range tables {
		t := &schema.Table{Name: found.Name, Default: true}
		if err := inspectColumns(ctx, tx, t, found.NoRowID, found.Strict); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		if err := inspectUniques(ctx, tx, t); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		for _, c := range t.Columns {
			c.IgnoresCase, c.IgnoresPadding = c.Collation == "NOCASE", c.Collation == "RTRIM"
		}
		s.Tables = append(s.Tables, t)
	}
	for _, t := range s.Tables {
		if err := inspectForeignKeys(ctx, tx, s, t); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	return s, nil
}

func inspectColumns(ctx context.Context, tx *sqlx.Tx, t *schema.Table, noRowID, strict bool) error {
	var columns []struct {
		Name, Type          string
		Required, Defaulted bool
		PK, Hidden          int
	}
	err := tx.SelectContext(ctx, &columns, `SELECT name, type, "notnull" AS required, pk, hidden,
		coalesce(upper(dflt_value), 'NULL') <> 'NULL' AS defaulted FROM pragma_table_xinfo(?) ORDER BY cid`, t.Name)
	if err != nil {
		return err
	}
	position := map[*schema.Column]int{}
	for _, found := range columns {
		c := &schema.Column{
			Name: found.Name, Declared: found.Type, Type: typeOf(found.Type), Loose: !strict,
			Nullable: !found.Required, HasDefault: found.Defaulted, Computed: found.Hidden != 0,
		}
		t.Columns = append(t.Columns, c)
		if position[c] = found.PK; found.PK > 0 {
			t.PrimaryKey = append(t.PrimaryKey, c)
		}
	}
	slices.SortFunc(t.PrimaryKey, func(a, b *schema.Column) int { return position[a] - position[b] })
	if len(t.PrimaryKey) == 1 && !noRowID && strings.EqualFold(t.PrimaryKey[0].Declared, "INTEGER") {
		t.PrimaryKey[0].Identity, t.PrimaryKey[0].Nullable = true, false
		t.Uniques = append(t.Uniques, t.PrimaryKey)
	}
	var definition string
	if err := tx.GetContext(ctx, &definition, "SELECT upper(sql) FROM sqlite_schema WHERE type = 'table' AND name = ?", t.Name); err != nil {
		return err
	}
	t.Replaces = strings.Contains(strings.Join(strings.Fields(definition), " "), "ON CONFLICT REPLACE")
	if !strings.Contains(definition, "COLLATE") {
		return nil
	}
	return inspectCollations(ctx, tx, t)
}

// inspectCollations tries each column out, since no pragma tells its collation.
// A compound select takes the collation of its first arm.
func inspectCollations(ctx context.Context, tx *sqlx.Tx, t *schema.Table) error {
	for _, c := range t.Columns {
		var distinct int
		err := tx.GetContext(ctx, &distinct, fmt.Sprintf(`SELECT count(*) FROM (SELECT %s FROM %s WHERE 0
			UNION SELECT 'a' UNION SELECT 'A' UNION SELECT 'a ' UNION SELECT 'a  ')`, dialect.Quote(c.Name), dialect.Quote(t.Name)))
		if err != nil && !strings.Contains(err.Error(), "no such collation") {
			return err
		}
		c.Collation = map[int]string{3: "NOCASE", 2: "RTRIM"}[distinct]
	}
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

func inspectUniques(ctx context.Context, tx *sqlx.Tx, t *schema.Table) error {
	var parts []struct{ Idx, Name, Coll string }
	err := tx.SelectContext(ctx, &parts, `SELECT l.name AS idx, coalesce(i.name, '') AS name, upper(i.coll) AS coll
		FROM pragma_index_list(?) l, pragma_index_xinfo(l.name) i
		WHERE l."unique" AND NOT l.partial AND i.key ORDER BY l.seq DESC, i.seqno`, t.Name)
	if err != nil {
		return err
	}
	var index []*schema.Column
	for i, part := range parts {
		c := t.Column(part.Name) // nil for an expression
		if c != nil && (part.Coll == "NOCASE" || part.Coll == "RTRIM") {
			c.Collation = part.Coll
		}
		if index = append(index, c); i+1 == len(parts) || parts[i+1].Idx != part.Idx {
			if !slices.Contains(index, nil) {
				t.Uniques = append(t.Uniques, index)
			}
			index = nil
		}
	}
	return nil
}

func inspectForeignKeys(ctx context.Context, tx *sqlx.Tx, s *schema.Schema, t *schema.Table) error {
	var parts []struct {
		Seq                     int
		Table, From, To, Action string
	}
	err := tx.SelectContext(ctx, &parts, `SELECT seq, "table", "from", coalesce("to", '') AS "to", on_delete AS action
		FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq`, t.Name)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if part.Seq == 0 {
			// An import defers every foreign key, whatever it declares.
			t.ForeignKeys = append(t.ForeignKeys, &schema.ForeignKey{From: t, To: s.Table(part.Table), Cascades: part.Action == "CASCADE", Deferrable: true})
		}
		fk := t.ForeignKeys[len(t.ForeignKeys)-1]
		var to *schema.Column
		switch {
		case fk.To == nil:
		case part.To != "":
			to = fk.To.Column(part.To)
		case part.Seq < len(fk.To.PrimaryKey):
			to = fk.To.PrimaryKey[part.Seq]
		}
		fk.Columns, fk.ToColumns = append(fk.Columns, t.Column(part.From)), append(fk.ToColumns, to)
	}
	// SQLite lets a foreign key name a table or column that does not exist.
	t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(fk *schema.ForeignKey) bool { return slices.Contains(fk.ToColumns, nil) })
	return nil
}
