package entity

import (
	"slices"
	"strings"
)

// Forms say how a column holds references, where a foreign key could not. Its methods accept nil.
type Forms struct {
	// Whole are those of the whole column. The first whose condition holds decides.
	Whole []Form
	// Embedded are those of ids within a text. Each whose condition holds applies.
	Embedded []Form
	// Exempt are the embedded ones that lead nowhere: what they find is no id. A bundle has no need of them.
	Exempt []Form
}

// Form is one way in which a column holds references.
type Form struct {
	// To is nil where the column holds an ordinary value.
	To *Table
	// Column is the one of To whose values are the ids.
	Column string
	When   Condition
	// Empty is what the application writes for "none", unless that is only NULL.
	Empty Value
	// An embedded form has one of these.
	Path, Pattern string
}

// IsEmpty reports whether a value stands for no row under this form.
func (f Form) IsEmpty(v Value) bool {
	return v.IsNull() || f.Empty != nil && strings.EqualFold(f.Empty.String(), v.String())
}

// IsEmpty reports whether a value stands for no row under any of the whole-column forms.
func (f *Forms) IsEmpty(v Value) bool {
	return f != nil && !v.IsAbsent() && slices.ContainsFunc(f.Whole, func(form Form) bool { return form.IsEmpty(v) })
}

// AllowOrdinary reports whether a column of references holds an ordinary value in some rows.
func (f *Forms) AllowOrdinary() bool {
	return f != nil && slices.ContainsFunc(f.Whole, func(form Form) bool { return form.To == nil })
}

// HaveEmbedded reports whether any form finds ids within a text.
func (f *Forms) HaveEmbedded() bool { return f != nil && len(f.Embedded) > 0 }

// InForce returns the position of the whole-column form that decides a row, or -1 if none covers it.
func (f *Forms) InForce(cellOf func(column string) Cell) int {
	return slices.IndexFunc(f.Whole, func(form Form) bool { return form.When.Judge(cellOf) == Holds })
}

// Spell writes the form as a catalog could, with the name that its table has for the reader.
func (f Form) Spell(nameOf func(*Table) string) string {
	spelt := "{to: none"
	if f.To != nil {
		spelt = "{to: " + strings.ToLower(nameOf(f.To)+"."+f.Column)
	}
	if f.Path != "" {
		spelt += ", path: '" + f.Path + "'"
	}
	if f.Pattern != "" {
		spelt += ", pattern: '" + f.Pattern + "'"
	}
	if f.Empty != nil {
		spelt += ", empty: '" + f.Empty.String() + "'"
	}
	if len(f.When) > 0 {
		spelt += ", when: " + f.When.String()
	}
	return spelt + "}"
}

// Targets returns each table that a field can lead to, once.
func (f *Field) Targets() []*Table {
	var targets []*Table
	if f.To != nil {
		targets = append(targets, f.To)
	}
	if f.Forms == nil {
		return targets
	}
	for _, form := range slices.Concat(f.Forms.Whole, f.Forms.Embedded) {
		if form.To != nil && !slices.Contains(targets, form.To) {
			targets = append(targets, form.To)
		}
	}
	return targets
}

// CanLeadTo reports whether the whole field can refer to a row of a table.
func (f *Field) CanLeadTo(table *Table) bool {
	if f.Forms == nil || table == nil {
		return table != nil && f.To == table
	}
	return slices.ContainsFunc(f.Forms.Whole, func(form Form) bool { return form.To == table })
}

// AreConditional reports whether it depends on other columns where the whole column leads.
func (f *Forms) AreConditional() bool {
	return f != nil && len(f.Whole) > 0 && len(f.Whole[0].When) > 0
}
