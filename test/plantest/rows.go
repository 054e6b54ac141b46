package plantest

import (
	"slices"
	"strings"
	"testing"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/schema"
	"transport/internal/secret"
)

// builder makes one snapshot from lines such as "device North/P1 kind_id=Pump pin=1234".
//
// A line is a table, a key, and values by column; a reference's value is a key. The word
// "dependency" after the key makes an entity unselected. A column that is left out is NULL if it
// can be, and otherwise "-". A row that is referred to and never listed is a stub. A space
// within a key or a value is written "·".
type builder struct {
	t       testing.TB
	catalog *catalog.Catalog
	// stored gives the rows their ids and secrets, as a database has them. A bundle has neither.
	stored   bool
	snapshot *entity.Snapshot
	byName   map[string]*entity.Row
}

func build(t testing.TB, c *catalog.Catalog, lines string, stored bool) *entity.Snapshot {
	t.Helper()
	b := builder{t: t, catalog: c, stored: stored, byName: map[string]*entity.Row{}}
	b.snapshot = &entity.Snapshot{Tables: c.Shapes(), Set: &entity.Set{}}
	if stored {
		b.snapshot.HomeColumns = map[*entity.Table][]string{}
		for _, table := range c.Tables {
			b.snapshot.HomeColumns[table.Table] = schema.Names(table.Stored[len(table.Fields):])
		}
	}
	for line := range strings.FieldsFuncSeq(lines, func(c rune) bool { return c == ';' || c == '\n' }) {
		words := strings.Fields(line)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "·", " ")
		}
		if len(words) > 0 {
			b.addRow(c.Table(words[0]), strings.Split(words[1], "/"), words[2:])
		}
	}
	return b.snapshot
}

func (b builder) addRow(table *catalog.Table, key, words []string) {
	row, _ := b.rowWithKey(table, key)
	if !row.Stub {
		// A second row with the same key is a twin.
		delete(b.byName, row.String())
		row, _ = b.rowWithKey(table, key)
	}
	row.Stub = false
	values := row.Values.Split(nil)
	for field := range table.Fields {
		if !table.InKey(field) {
			values[field] = b.defaultValue(table, field)
		}
	}
	for _, word := range words {
		if column, text, isValue := strings.Cut(word, "="); isValue {
			b.setValue(row, values, column, text)
		}
	}
	row.Values = entity.TupleOf(values...)
	b.storeReferences(row)

	if owner := row.Owner(); owner != nil {
		owner.Owned = append(owner.Owned, row)
		return
	}
	selected := !slices.Contains(words, "dependency")
	b.snapshot.Entities = append(b.snapshot.Entities, entity.Entity{Row: row, Selected: selected})
}

func (b builder) defaultValue(table *catalog.Table, field int) entity.Value {
	switch {
	case secret.InColumn(table.Table, field) && !b.stored:
		return entity.Absent()
	case table.Stored[field].Nullable || table.Fields[field].To != nil:
		return nil
	default:
		return entity.Text("-")
	}
}

func (b builder) setValue(row *entity.Row, values []entity.Value, column, text string) {
	table := b.catalog.Of(row)
	at := table.Field(column)
	if at >= 0 && table.Fields[at].To != nil {
		row.Refs[table.Fields[at].Ref], _ = b.rowWithKey(table.Link(at).Target, strings.Split(text, "/"))
		return
	}
	at = slices.Index(table.Stored, table.Schema.Column(column))
	var err error
	values[at], err = table.Stored[at].Fit(entity.Text(text), "")
	Check(b.t, err)
}

// rowWithKey returns the row whose key the parts begin with, as a stub if it is new, and the other parts.
func (b builder) rowWithKey(table *catalog.Table, parts []string) (_ *entity.Row, rest []string) {
	values := slices.Repeat([]entity.Value{entity.Absent()}, len(table.Fields))
	refs := make([]*entity.Row, len(table.RefFields))
	rest = parts
	for _, field := range table.Key {
		if f := table.Fields[field]; f.To != nil {
			values[field] = nil
			refs[f.Ref], rest = b.rowWithKey(table.Link(field).Target, rest)
		} else {
			values[field], rest = entity.Text(rest[0]), rest[1:]
		}
	}
	name := entity.TypedName(table.Name, entity.KeyOf(parts[:len(parts)-len(rest)]...))
	if b.byName[name] == nil {
		// A stored row's id is its position in the snapshot, counted from 1.
		for b.stored && len(values) < len(table.Stored) {
			values = append(values, entity.Int(int64(len(b.snapshot.Set.Rows)+1)))
		}
		row := b.snapshot.Set.New(table.Table, entity.TupleOf(values...))
		row.Refs = refs
		row.Stub = true
		b.byName[name] = row
	}
	return b.byName[name], rest
}

// storeReferences fills the columns of a stored row's references from the rows that they lead to.
func (b builder) storeReferences(row *entity.Row) {
	values := row.Values.Split(nil)
	for edge := range row.Edges() {
		if edge.To == nil || !b.stored {
			continue
		}
		link := b.catalog.Of(row).Link(edge.Field)
		for i, at := range link.Own {
			values[at] = edge.To.Values.At(link.Referred[i])
		}
	}
	row.Values = entity.TupleOf(values...)
}

// Name names a row as a case's lines do. That of nil is "none".
func Name(row *entity.Row) string {
	if row == nil {
		return "none"
	}
	return row.Table.Name + " " + row.Key().String()
}

// Spell writes a row as a case's line, with each field outside its key that is not NULL.
// An absent value is a question mark.
func Spell(row *entity.Row) string {
	words := []string{Name(row)}
	for field, f := range row.Table.Fields {
		value := row.Values.At(field)
		edge, isReference := row.Edge(field)
		switch {
		case row.Table.InKey(field):
		case value.IsAbsent():
			words = append(words, f.Name+"=?")
		case edge.To != nil:
			words = append(words, f.Name+"="+edge.To.Key().String())
		case !isReference && !value.IsNull():
			words = append(words, f.Name+"="+value.String())
		}
	}
	return strings.Join(words, " ")
}
