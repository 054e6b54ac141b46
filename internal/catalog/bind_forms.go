package catalog

import (
	"cmp"
	"slices"
	"strings"

	"transport/internal/embedded"
	"transport/internal/entity"
	"transport/internal/schema"
)

// boundForms are the forms of one column, before it has a field.
type boundForms struct {
	entity.Forms
	formLinks
	// These have each form's condition, which a later pass checks.
	whenOfWhole, whenOfEmbedded, whenOfExempt []conditionSpec
}

// addForms checks an entry of references that says more than a foreign key could. The column is nil if it is unknown.
func (b *binder) addForms(table *tableBinding, column *schema.Column, spec referenceSpec) {
	bound := &boundForms{}
	// The order of embedded forms means nothing, and a bundle names each by its position.
	forms := slices.Clone(spec.forms)
	slices.SortStableFunc(forms, func(a, b formSpec) int { return cmp.Compare(sortingName(a), sortingName(b)) })
	for _, form := range forms {
		var link *Link
		if !form.leadsNowhere() {
			if link = b.linkOfForm(table, column, spec, form, bound); link == nil {
				continue
			}
		}
		if form.isEmbedded() {
			b.addEmbeddedForm(form, link, bound)
		} else {
			b.addWholeForm(form, link, bound)
		}
	}
	if len(distinctLinks(bound.whole)) == 0 {
		// Forms that all lead nowhere only say that the column is what it would be without them.
		bound.Whole, bound.whole, bound.whenOfWhole = nil, nil, nil
	}
	if column == nil || len(bound.all()) == 0 || !b.columnTakesForms(table, column, spec, bound) {
		return
	}
	table.forms[column] = bound
	for _, link := range bound.all() {
		link.Target.Inbound = append(link.Target.Inbound, link.ForeignKey)
	}
}

// sortingName is the same for all whole-column forms, which keep their order.
func sortingName(form formSpec) string {
	if !form.isEmbedded() {
		return ""
	}
	return strings.Join([]string{form.path.Text, form.pattern.Text, form.when.unchecked().String()}, "\n")
}

// linkOfForm returns the link that a form shares with those that lead to the same column, or nil after a problem.
func (b *binder) linkOfForm(
	table *tableBinding, column *schema.Column, spec referenceSpec, form formSpec, bound *boundForms,
) *Link {
	fk := b.undeclaredReference(table, column, spec, form)
	if fk == nil {
		return nil
	}
	to := b.bindingOf(fk.To)
	if to == nil {
		b.report.referenceLeavesCatalog(table, fk)
		return nil
	}
	for _, link := range bound.all() {
		switch {
		case link.ToColumns[0] == fk.ToColumns[0]:
			return link
		case link.To == fk.To && !form.isEmbedded():
			b.report.formsNameTwoColumns(form, table, column, link)
			return nil
		}
	}
	return &Link{ForeignKey: fk, Target: to.Table}
}

func formOf(spec formSpec, link *Link) entity.Form {
	form := entity.Form{When: spec.when.unchecked(), Empty: spec.empty}
	form.Path, form.Pattern = spec.path.Text, spec.pattern.Text
	if link != nil {
		form.To, form.Column = link.Target.Table, link.ToColumns[0].Name
	}
	return form
}

func (b *binder) addWholeForm(spec formSpec, link *Link, bound *boundForms) {
	if slices.ContainsFunc(bound.whenOfWhole, func(when conditionSpec) bool { return when == nil }) {
		b.report.formIsNeverReached(spec)
		return
	}
	if link != nil && spec.empty != nil {
		empty, err := link.Columns[0].Fit(spec.empty, "")
		if err != nil {
			b.report.emptyDoesNotFit(spec, link.Columns[0], err)
		}
		link.Empty = empty
	}
	bound.Whole = append(bound.Whole, formOf(spec, link))
	bound.whole = append(bound.whole, link)
	bound.whenOfWhole = append(bound.whenOfWhole, spec.when)
}

func (b *binder) addEmbeddedForm(spec formSpec, link *Link, bound *boundForms) {
	compile, word := embedded.ByPath, spec.path
	if word.Text == "" {
		compile, word = embedded.ByPattern, spec.pattern
	}
	finder, err := compile(word.Text)
	if err != nil {
		b.report.cannotFindIDs(spec, word, err)
		return
	}
	if link == nil {
		bound.Exempt = append(bound.Exempt, formOf(spec, nil))
		bound.exempt = append(bound.exempt, finder)
		bound.whenOfExempt = append(bound.whenOfExempt, spec.when)
		return
	}
	bound.Embedded = append(bound.Embedded, formOf(spec, link))
	bound.embedded = append(bound.embedded, link)
	bound.finders = append(bound.finders, finder)
	bound.whenOfEmbedded = append(bound.whenOfEmbedded, spec.when)
}

func (b *binder) columnTakesForms(
	table *tableBinding, column *schema.Column, spec referenceSpec, bound *boundForms,
) bool {
	hasColumn := func(fk *schema.ForeignKey) bool { return slices.Contains(fk.Columns, column) }
	holdsText := slices.Contains([]entity.Type{entity.TypeText, entity.TypeJSON, entity.TypeAny}, column.Type)
	switch {
	case table.isIgnoredOrComputed(column):
		b.report.formsOnIgnored(spec, table)
	case slices.ContainsFunc(table.Schema.ForeignKeys, hasColumn):
		b.report.formsOnForeignKey(spec, table)
	case bound.Embedded != nil && !holdsText && !column.AcceptsAnyType:
		b.report.embeddedInNoText(spec, table, column)
	case bound.Embedded != nil && slices.Contains(table.keyColumns, column):
		b.report.embeddedInKey(spec, table)
	default:
		return true
	}
	return false
}

// addFormsField adds the field of a column that has forms. It is a reference if any is of the whole column.
func (t *tableBinding) addFormsField(column *schema.Column) {
	bound := t.forms[column]
	field := t.valueField(column)
	field.Forms = &bound.Forms
	if links := distinctLinks(bound.whole); links != nil {
		field.To = links[0].Target.Table
		t.Links = append(t.Links, *links[0])
	}
	if t.formLinks == nil {
		t.formLinks = map[int]*formLinks{}
	}
	t.formLinks[t.Add(field)] = &bound.formLinks
	t.Stored = append(t.Stored, column)
}
