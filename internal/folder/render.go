package folder

import (
	"strconv"
	"strings"

	"transport/internal/entity"
	"transport/internal/secret"
)

// leftOut stands for a secret, as it does in a bundle.
const leftOut = "{}"

// renderer builds the text of one entity's file.
type renderer struct {
	strings.Builder
	layouts layouts
}

// render returns an entity's file without its first line.
func (all layouts) render(e entity.Entity) string {
	r := renderer{layouts: all}
	if l := all[e.Table]; !e.Selected {
		r.name("", l.members[l.dependency()].name)
		r.WriteString(" true\n")
	}
	r.row(e.Row, "", "")
	return r.String()
}

func (r *renderer) name(lead, name string) {
	r.WriteString(lead)
	r.WriteString(quoteIfNeeded(name, afterName))
	r.WriteByte(':')
}

// row writes a row at an indent. Its first line begins with lead instead, which has the dash of a list.
func (r *renderer) row(row *entity.Row, lead, indent string) {
	l := r.layouts[row.Table]
	owner := row.OwnerField()
	for _, field := range l.fields {
		if field != owner {
			r.name(lead, l.members[field].name)
			r.WriteByte(' ')
			r.WriteString(spellCell(row, field, l.forms[field], indent))
			r.WriteByte('\n')
			lead = indent
		}
	}
	for _, m := range l.members[len(l.fields):] {
		if r.ownedRows(row, m, lead, indent) {
			lead = indent
		}
	}
	if isEmpty := lead != indent; isEmpty {
		r.WriteString(lead + "{}\n")
	}
}

// ownedRows writes the rows that an owner has in one table, and reports whether there are any.
func (r *renderer) ownedRows(owner *entity.Row, m member, lead, indent string) (found bool) {
	for _, row := range owner.Owned {
		if row.Table != m.owned {
			continue
		}
		if !found {
			r.name(lead, m.name)
			r.WriteByte('\n')
			found = true
		}
		r.row(row, indent+"  - ", indent+"    ")
	}
	return found
}

func spellCell(row *entity.Row, field int, forms []idForm, indent string) string {
	value := row.Values.At(field)
	f := &row.Table.Fields[field]
	var s scalar
	switch {
	case secret.Is(row, field) || value.IsAbsent():
		return leftOut + " # secret"
	case f.To != nil && row.Ref(field) != nil:
		return spellReference(f, row.Ref(field), inBrackets)
	case f.To != nil && f.Forms == nil:
		s = nullScalar
	case forms == nil:
		s = scalarOf(value, f.Type, afterName)
	case value.Kind() == entity.KindBytes:
		s = scalar{tag: tagBlob, text: escape(textWithKeys(row, field, forms))}
	case value.Kind() == entity.KindText:
		s = textScalar(textWithKeys(row, field, forms), afterName)
	default:
		s = scalarOf(value, entity.TypeText, afterName)
	}
	if needsBlock(s.text) {
		return s.block(indent)
	}
	return s.inline(afterName)
}

// spellReference names the table too where the field has forms, since it can then hold other things than a key.
func spellReference(f *entity.Field, to *entity.Row, at position) string {
	if f.Forms == nil {
		return spellKey(to, at)
	}
	return "{" + quoteIfNeeded(to.Table.Name, at) + ": " + spellKey(to, at) + "}"
}

// spellKey writes a key as a list in which references nest. A key that is a single value needs no brackets.
func spellKey(row *entity.Row, at position) string {
	table := row.Table
	parts := make([]string, 0, len(table.Key)+1)
	for _, field := range table.Key {
		switch f := &table.Fields[field]; {
		case f.To != nil && row.Ref(field) != nil:
			parts = append(parts, spellReference(f, row.Ref(field), at))
		case f.To != nil && !f.Forms.AllowOrdinary():
			parts = append(parts, nullScalar.text)
		default:
			parts = append(parts, scalarOf(row.Values.At(field), f.Type, at).inline(at))
		}
	}
	if table.IsList() {
		parts = append(parts, strconv.Itoa(int(row.Place)))
	}
	if hasSimpleKey(table) && !row.Values.At(table.Key[0]).IsNull() {
		return parts[0]
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func hasSimpleKey(table *entity.Table) bool {
	return len(table.Key) == 1 && table.Fields[table.Key[0]].To == nil
}
