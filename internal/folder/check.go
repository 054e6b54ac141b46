package folder

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"transport/internal/entity"
	"transport/internal/secret"
)

// checkRow reports the mistakes in a row's fields. Whether one is a mistake can depend on all the others.
func (r *reader) checkRow(node *yaml.Node, row *entity.Row, members []given, cells []cell, ownerField int) {
	table := row.Table
	// A condition cannot be judged on a column that is missing or unreadable, which would make any value a secret.
	isSound := true
	var missing []string
	for field, c := range cells {
		isMissing := members[field].name == nil && field != ownerField && !maybeSecret(row, field)
		if isMissing {
			missing = append(missing, table.Fields[field].Name)
		}
		isSound = isSound && !isMissing && (c.err == nil || secret.InAnyRow(table, field))
	}
	if missing != nil {
		r.report.missingColumns(node.Line, table, missing)
	}
	for field, c := range cells {
		g, name := members[field], table.Fields[field].Name
		if field == ownerField {
			r.reportIf(checkWholeForms(row, field), node.Line, name)
			continue
		}
		isTyped := c.err != nil || !c.value.IsAbsent()
		switch {
		case !isTyped:
		case c.to == nil && (secret.InColumn(table, field) || isSound && maybeSecret(row, field)):
			r.report.typedSecret(g.name.Line, name)
		case c.err != nil:
			r.report.badValue(g.name.Line, name, c.err)
		case table.IsOwner(field) && field == row.OwnerField():
			r.report.ownedByAnother(g.name.Line, name)
		default:
			r.reportIf(checkWholeForms(row, field), g.name.Line, name)
			r.reportIf(checkIDs(row, r.layouts[table].forms[field], c), g.name.Line, name)
			r.noteForward(c, g.name.Line, name)
		}
	}
}

func (r *reader) reportIf(err error, line int, column string) {
	if err != nil {
		r.report.badValue(line, column, err)
	}
}

// maybeSecret judges by the row's conditions alone, so that a value which was left out by mistake is no secret.
func maybeSecret(row *entity.Row, field int) bool {
	return secret.InColumn(row.Table, field) || secret.MayMeet(row.Table, field, row.Cell)
}

// checkWholeForms holds a field against the form that decides its row. An import would copy a bare id as it
// stands, or write one table's id where the application looks for another's.
func checkWholeForms(row *entity.Row, field int) error {
	f := &row.Table.Fields[field]
	if f.To == nil || f.Forms == nil {
		return nil
	}
	value, to := row.Values.At(field), row.Ref(field)
	if row.Embedding(field) != nil && !f.Forms.AllowOrdinary() {
		return errNotByForms(f)
	}
	if to == nil && f.Forms.IsEmpty(value) {
		return nil
	}
	for _, form := range f.Forms.Whole {
		verdict := form.When.Of(row)
		fits := to == nil && form.To == nil || to != nil && to.Table == form.To
		if verdict != entity.Fails && fits {
			return nil
		}
		if verdict == entity.Holds {
			return errNotByForm(form)
		}
	}
	return errNoForm
}

// checkIDs refuses an id that was typed as a number, since it means another row in each database.
func checkIDs(row *entity.Row, forms []idForm, c cell) error {
	if forms == nil || !c.value.HasData() {
		return nil
	}
	isOutOfForce := func(id entity.EmbeddedID) bool { return forms[id.Form].When.Of(row) == entity.Fails }
	if c.embedding != nil && slices.ContainsFunc(c.embedding.IDs, isOutOfForce) {
		return errIDOutOfForce
	}
	bare, err := bareIDs(row, forms, c.value.Data(), c.accountedFor)
	switch {
	case err != nil:
		return errUnreadableText(err)
	case bare != nil:
		return errBareID(forms)
	default:
		return nil
	}
}

// checkOrder refuses the rows of a list that stand in another order than their own column gives.
func (r *reader) checkOrder(previous, row *entity.Row, line int) {
	if previous == nil || !row.Table.IsList() {
		return
	}
	field := row.Table.Field(row.Table.ListOrder)
	if field < 0 || row.Table.Fields[field].Forms != nil {
		return
	}
	columnType := row.Table.Fields[field].Type
	before, value := previous.Values.At(field), row.Values.At(field)
	// Values of the wrong type have no order that a file could be held to.
	isOfType := func(v entity.Value) bool { return !v.IsAbsent() && scalarOf(v, columnType, inBrackets).tag == "" }
	if columnType.Compare(before, value) > 0 && isOfType(before) && isOfType(value) {
		r.report.outOfOrder(line, row.Table)
	}
}

func (r *reader) noteForward(c cell, line int, column string) {
	note := func(to *entity.Row) {
		if to != nil && to.Stub {
			r.forward = append(r.forward, reference{place{path: r.report.path, line: line}, column, to})
		}
	}
	note(c.to)
	if c.embedding != nil {
		for _, id := range c.embedding.IDs {
			note(id.To)
		}
	}
}

// checkForwardReferences reports those to a row that the folder would hold if the source had it. Any other row
// may be the target's, and it is for the plan to find it.
func (r *reader) checkForwardReferences() {
	selection := r.content.Selection
	isWholeSource := selection != nil && selection.All && len(selection.Exclude) == 0
	for _, ref := range r.forward {
		if ref.to.Stub && (isWholeSource || isOwnerRead(ref.to)) {
			r.report.path = ref.path
			r.report.noSuchRow(ref.line, ref.column, ref.to)
		}
	}
}

// isOwnerRead reports whether a stub's key says that it is a part of an entity in the folder.
func isOwnerRead(stub *entity.Row) bool {
	for _, field := range stub.Table.Owners {
		if !stub.Table.InKey(field) {
			return false
		}
		if owner := stub.Ref(field); owner != nil {
			return !owner.Stub || isOwnerRead(owner)
		}
	}
	return false
}
