package catalog

import (
	"slices"
	"strings"

	"transport/internal/embedded"
	"transport/internal/entity"
	"transport/internal/schema"
)

// formLinks say how the references of a field that has forms are stored. Each list has an entry for each of
// the field's forms of that kind. Forms that lead to one column share a link.
type formLinks struct {
	// whole has nil for a form under which the column holds an ordinary value.
	whole    []*Link
	embedded []*Link
	finders  []embedded.Finder
	exempt   []embedded.Finder
}

// all returns each link once.
func (f *formLinks) all() []*Link { return distinctLinks(slices.Concat(f.whole, f.embedded)) }

func distinctLinks(links []*Link) []*Link {
	var distinct []*Link
	for _, link := range links {
		if link != nil && !slices.Contains(distinct, link) {
			distinct = append(distinct, link)
		}
	}
	return distinct
}

// WholeLinks returns a link for each table that a whole field can lead to. A plain value has none.
func (t *Table) WholeLinks(field int) []*Link {
	switch f := &t.Fields[field]; {
	case f.To == nil:
		return nil
	case f.Forms == nil:
		return []*Link{t.Link(field)}
	default:
		return distinctLinks(t.formLinks[field].whole)
	}
}

// OwnerLinks returns each way in which a row can refer to its owner.
func (t *Table) OwnerLinks() []*Link {
	var links []*Link
	for _, field := range t.Owners {
		links = append(links, t.WholeLinks(field)...)
	}
	return links
}

// LinkOf returns how one reference of a row is stored.
func (t *Table) LinkOf(edge entity.Edge) *Link {
	if edge.Embedded {
		return t.formLinks[edge.Field].embedded[edge.Form]
	}
	if t.Fields[edge.Field].Forms != nil && edge.To != nil {
		for _, link := range t.formLinks[edge.Field].whole {
			if link != nil && link.Target.Table == edge.To.Table {
				return link
			}
		}
	}
	return t.Link(edge.Field)
}

// WholeForm returns the link of one of a field's whole-column forms, or nil if that leads nowhere.
func (t *Table) WholeForm(field, form int) *Link { return t.formLinks[field].whole[form] }

// EmbeddedForm returns the link of one of a field's embedded forms, and what finds its ids.
func (t *Table) EmbeddedForm(field, form int) (*Link, embedded.Finder) {
	return t.formLinks[field].embedded[form], t.formLinks[field].finders[form]
}

// ExemptForm returns what finds the ordinary values of one of a field's exempt forms.
func (t *Table) ExemptForm(field, form int) embedded.Finder { return t.formLinks[field].exempt[form] }

// HasForms reports whether any field has forms.
func (t *Table) HasForms() bool { return len(t.formLinks) > 0 }

// Declares reports whether references has an entry for a column.
func (t *Table) Declares(column *schema.Column) bool {
	_, declared := t.declared[column]
	return declared
}

// Ordinary reports whether references says that a column holds nothing but ordinary values.
func (t *Table) Ordinary(column *schema.Column) bool {
	saysMore := func(form formSpec) bool { return !form.leadsNowhere() || form.isEmbedded() }
	return t.Declares(column) && !slices.ContainsFunc(t.declared[column].forms, saysMore)
}

// PathsAndPatterns returns those that references gives for a column, whether they lead to a table or to none.
func (t *Table) PathsAndPatterns(column *schema.Column) (paths, patterns []string) {
	for _, form := range t.declared[column].forms {
		if form.path.Text != "" {
			paths = append(paths, form.path.Text)
		}
		if form.pattern.Text != "" {
			patterns = append(patterns, form.pattern.Text)
		}
	}
	return paths, patterns
}

// SpellForms gives the same text for two fields, of this catalog or another, that hold references alike.
// Whole-column forms may be in any order, since each written row is held against the target's.
// Embedded ones are sorted already.
func (c *Catalog) SpellForms(f *entity.Field) string {
	nameOf := func(table *entity.Table) string {
		if here := c.Table(table.Name); here != nil {
			return here.Name
		}
		return table.Name
	}
	switch {
	case f.Forms == nil && f.To == nil:
		return "not declared"
	case f.Forms == nil:
		return "to " + nameOf(f.To)
	}
	var spelt []string
	for _, form := range slices.Concat(f.Forms.Whole, f.Forms.Embedded) {
		spelt = append(spelt, form.Spell(nameOf))
	}
	slices.Sort(spelt[:len(f.Forms.Whole)])
	return "`" + strings.Join(spelt, ", ") + "`"
}
