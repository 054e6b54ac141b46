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
	text    strings.Builder
	layouts layouts
}

// render returns an entity's file without its first line.
func (all layouts) render(e entity.Entity) string {
	r := renderer{layouts: all}
	if l := all[e.Table]; !e.Selected {
		r.name("", l.members[l.dependency()].name)
		r.text.WriteString(" true\n")
	}
	r.row(e.Row, "", "")
	return r.text.String()
}

func (r *renderer) name(lead, name string) {
	r.text.WriteString(lead)
	r.text.WriteString(quoteIfNeeded(name, afterName))
	r.text.WriteByte(':')
}

// row writes a row at an indent. Its first line begins with lead instead, which has the dash of a list.
func (r *renderer) row(row *entity.Row, lead, indent string) {
	l := r.layouts[row.Table]
	owner := row.OwnerField()
	for _, field := range l.fields {
		if field != owner {
			r.name(lead, l.members[field].name)
			r.text.WriteByte(' ')
			r.text.WriteString(markedIfLocal(spellCell(row, field, l.forms[field], indent), row, field))
			r.text.WriteByte('\n')
			lead = indent
		}
	}
	for _, m := range l.members[len(l.fields):] {
		if r.ownedRows(row, m, lead, indent) {
			lead = indent
		}
	}
	if isEmpty := lead != indent; isEmpty {
		r.text.WriteString(lead + "{}\n")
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
			r.text.WriteByte('\n')
			found = true
		}
		r.row(row, indent+"  - ", indent+"    ")
	}
	return found
}

// markedIfLocal tells a reviewer that a change to a value will not reach a row that exists.
func markedIfLocal(cell string, row *entity.Row, field int) string {
	if !row.Table.Fields[field].Local || strings.HasPrefix(cell, leftOut+" #") {
		return cell
	}
	// The comment of a block goes on its first line.
	end := strings.IndexByte(cell+"\n", '\n')
	return cell[:end] + " # local" + cell[end:]
}

func spellCell(row *entity.Row, field int, forms []idForm, indent string) string {
	value := row.Values.At(field)
	f := &row.Table.Fields[field]
	var s scalar
	switch {
	case secret.Is(row, field) || value.IsAbsent():
		return leftOut + " # secret"
	case f.To != nil && row.Ref(field) != nil:
		return string(appendReference(nil, f, row.Ref(field), inBrackets))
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

// spellKey writes a key as a list in which references nest. A key that is a single value needs no brackets.
func spellKey(row *entity.Row, at position) string { return string(appendKey(nil, row, at)) }

func appendKey(text []byte, row *entity.Row, at position) []byte {
	table := row.Table
	if first := row.Values.At(table.Key[0]); hasSimpleKey(table) && !first.IsNull() {
		return append(text, scalarOf(first, table.Fields[table.Key[0]].Type, at).inline(at)...)
	}
	text = append(text, '[')
	for i, field := range table.Key {
		if i > 0 {
			text = append(text, ", "...)
		}
		switch f := &table.Fields[field]; {
		case f.To != nil && row.Ref(field) != nil:
			text = appendReference(text, f, row.Ref(field), at)
		case f.To != nil && !f.Forms.AllowOrdinary():
			text = append(text, nullScalar.text...)
		default:
			text = append(text, scalarOf(row.Values.At(field), f.Type, at).inline(at)...)
		}
	}
	if table.IsList() {
		text = append(text, ", "+strconv.Itoa(int(row.Place))...)
	}
	return append(text, ']')
}

// appendReference names the table too where the field has forms, since it can then hold other things than a key.
func appendReference(text []byte, f *entity.Field, to *entity.Row, at position) []byte {
	if f.Forms == nil {
		return appendKey(text, to, at)
	}
	text = append(text, "{"+quoteIfNeeded(to.Table.Name, at)+": "...)
	return append(appendKey(text, to, at), '}')
}

func hasSimpleKey(table *entity.Table) bool {
	return len(table.Key) == 1 && table.Fields[table.Key[0]].To == nil
}
