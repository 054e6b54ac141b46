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
		formsThere, formsHere := c.SpellForms(&from.Fields[at]), c.SpellForms(&here.Fields[field])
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
