package conform

import (
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/plan"
)

// mismatch is a rule under which the source's rows were read, and which the target's catalog has otherwise.
type mismatch struct {
	blocker plan.Blocker
	// fields are those whose references mean nothing here.
	fields []int
	inKey  bool
}

// findMismatches compares the forms of each column, and the word list.
func (s *shape) findMismatches(c *catalog.Catalog, from *entity.Table) {
	here := s.table.Table
	if !strings.EqualFold(here.ListOrder, from.ListOrder) {
		s.mismatches = append(s.mismatches, mismatch{
			blocker: plan.ListsDiffer(here.Name, spellList(from), spellList(here)),
			// Only the source's own key is known not to go round in a circle.
			fields: slices.DeleteFunc(slices.Clone(here.Key), here.IsOwner),
			inKey:  true,
		})
	}
	for field, at := range s.positions {
		if at < 0 || here.Fields[field].Forms == nil && from.Fields[at].Forms == nil {
			continue
		}
		formsThere, formsHere := spellForms(c, &from.Fields[at]), spellForms(c, &here.Fields[field])
		if formsThere != formsHere {
			s.mismatches = append(s.mismatches, mismatch{
				blocker: plan.FormsDiffer(here.Name, here.Fields[field].Name, formsThere, formsHere),
				fields:  []int{field},
				inKey:   here.InKey(field),
			})
		}
	}
}

// dropMismatchedFields makes the rows lack the values that could only be misread.
func (s *shape) dropMismatchedFields() {
	for _, m := range s.mismatches {
		for _, field := range m.fields {
			s.positions[field] = -1
		}
	}
}

func spellList(table *entity.Table) string {
	if table.IsList() {
		return "a list in the order of " + table.ListOrder
	}
	return "no list"
}

// spellForms gives the same text for two fields that hold references alike. Whole-column forms may be in any
// order, since each written row is held against the target's. Embedded ones are sorted already.
func spellForms(c *catalog.Catalog, f *entity.Field) string {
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
