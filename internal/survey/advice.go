package survey

import (
	"fmt"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// Each message of a finding says what was seen, what to write, and what to write if it is a false alarm.
// YAML stands in backticks, and is added to the table's words.

func adviseOnIDs(table string, found *hiddenIDs, isListed func(*schema.Table) bool) string {
	name := table + "." + found.column.Name
	var seen string
	switch found.kind {
	case TypedID:
		seen = fmt.Sprintf("%s seems to hold an id of the table that %s names", name, found.typeColumn.Name)
	case IDInSetting:
		seen = fmt.Sprintf("%s seems to hold an id where %s is %s",
			name, found.typeColumn.Name, strings.Join(testedValues(found.forms), " or "))
	case IDInJSON:
		var paths distinct
		for _, f := range found.forms {
			paths.add(f.path)
		}
		seen = name + " seems to hold ids at " + strings.Join(paths.list, " and ")
	case IDInText:
		seen = name + " seems to hold ids inside its text"
	default:
		seen = name + " seems to hold an id"
	}
	return seen + ", and would be copied as it stands. " + declareIDs(found, isListed)
}

func declareIDs(found *hiddenIDs, isListed func(*schema.Table) bool) string {
	forms := found.forms
	if len(forms) == 0 {
		forms = []form{{when: &test{column: found.typeColumn, values: []string{"TYPE"}}}}
		return "No row shows which tables, so write " + referencesWord(found.column, forms) + " with a form for each."
	}
	leadsOutside := func(f form) bool { return f.to != nil && !isListed(f.to) }
	var outside distinct
	hidden := test{column: found.typeColumn, not: true}
	for _, f := range forms {
		if leadsOutside(f) {
			outside.add(f.to.Label())
			if found.kind == TypedID {
				hidden.values = append(hidden.values, f.when.values...)
			}
		}
	}
	others := strings.Join(outside.list, ", ")
	inside := slices.DeleteFunc(slices.Clone(forms), leadsOutside)
	var advice string
	switch {
	case others == "":
		advice = "Write " + referencesWord(found.column, forms) + "."
	case found.kind == TypedID && slices.ContainsFunc(inside, func(f form) bool { return !f.ordinary }):
		advice = fmt.Sprintf("Write %s and `where: %s`, which leaves out the rows that refer to %s.",
			referencesWord(found.column, inside), yamlCondition(hidden), others)
	default:
		advice = fmt.Sprintf("Add %s to the catalog and write %s, or put the column under ignore.",
			others, referencesWord(found.column, forms))
	}
	return advice + fillInTable(forms)
}

// fillInTable returns a sentence about the forms whose table is not known, or nothing.
func fillInTable(forms []form) string {
	const mostNamed = 5
	var fitting distinct
	isOpen := false
	for _, f := range forms {
		if f.to == nil && !f.ordinary {
			isOpen = true
			for _, table := range f.perhaps {
				fitting.add(table.Label())
			}
		}
	}
	switch {
	case !isOpen:
		return ""
	case len(fitting.list) == 0 || len(fitting.list) > mostNamed:
		return " Put the right table in place of TABLE."
	default:
		return " Put the right table in place of TABLE: the values fit " + strings.Join(fitting.list, ", ") + "."
	}
}

// denyIDs names each place where the column may have other ids, whose forms must stay.
func denyIDs(found *hiddenIDs, hasForms bool) string {
	if found.kind != IDInJSON && !hasForms {
		return "If it is an ordinary value, write " + ordinaryWord(found.column) + "."
	}
	var forms []form
	for _, f := range found.forms {
		if !slices.ContainsFunc(forms, func(other form) bool { return other.path+other.pattern == f.path+f.pattern }) {
			forms = append(forms, form{ordinary: true, path: f.path, pattern: f.pattern})
		}
	}
	return "For ordinary values, write " + referencesWord(found.column, forms) + "."
}

// denySettings names the rows where the column has other forms, which must stay.
func denySettings(table *catalog.Table, found *hiddenIDs, hasWholeForms bool) string {
	denial := form{ordinary: true, when: &test{column: found.typeColumn, values: testedValues(found.forms)}}
	switch {
	case hasWholeForms:
		return "For ordinary values, write " + referencesWord(found.column, []form{denial}) +
			". Put either before the column's last form."
	case table.Declares(found.column):
		denial.pattern = wholeValue
		return "For ordinary values, write " + referencesWord(found.column, []form{denial}) + "."
	default:
		return "If no row holds an id, write " + ordinaryWord(found.column) + "."
	}
}

// testedValues returns the values that the conditions of some forms ask for.
func testedValues(forms []form) (values []string) {
	for _, f := range forms {
		if f.when != nil {
			values = append(values, f.when.values...)
		}
	}
	return values
}

func referencesWord(column *schema.Column, forms []form) string {
	return "`references: {" + yamlText(column.Name) + ": " + yamlOneOrList(yamlForms(forms)) + "}`"
}

func ordinaryWord(columns ...*schema.Column) string {
	entries := dialect.List(columns, ", ", func(_ int, c *schema.Column) string { return yamlText(c.Name) + ": none" })
	return "`references: {" + entries + "}`"
}

// adviseOnUncoveredRows takes an example of the rows, and advice on their ids. Either may be empty.
func adviseOnUncoveredRows(table string, column *schema.Column, rows int, example, adviceOnIDs string) string {
	if example != "" {
		example = ", as where " + example
	}
	seen := fmt.Sprintf("No form of %s.%s covers %s%s. An export would stop at such a row. ",
		table, column.Name, entity.Count(rows, "row", "rows"), example)
	if adviceOnIDs != "" {
		return seen + adviceOnIDs + " Keep the forms that the column has, and put the new ones after them."
	}
	return seen + "If the values are ordinary, make the column's forms a list that ends with `{to: none}`. " +
		"If they are ids, add a form for them, or leave the rows out with a where."
}

// stayHomeWords keep derived columns from travelling.
func stayHomeWords(columns ...*schema.Column) string {
	words := "`ignore: " + yamlList(columns) + "`"
	if values := startingValues(columns); values != "" {
		words += " and `on_create: " + values + "`"
	}
	return words
}

func adviseOnTree(table string, columns []*schema.Column) string {
	return fmt.Sprintf("%s.%s: a row's place in a tree seems to be kept here, and would be wrong in the target. "+
		"Write %s, and rebuild the tree in an after_apply step. For ordinary values, write %s.",
		table, strings.Join(schema.Names(columns), ", "), stayHomeWords(columns...), ordinaryWord(columns...))
}

func adviseOnCount(table string, column *schema.Column, counted *schema.Table) string {
	return fmt.Sprintf("%s.%s seems to count rows of %s, which are no part of it, so the target may have other ones. "+
		"Write %s, and count again in an after_apply step. If it is an ordinary value, write %s.",
		table, column.Name, counted.Label(), stayHomeWords(column), ordinaryWord(column))
}

func adviseOnKey(table string, id *schema.Column, better string) string {
	return fmt.Sprintf("%s.%s is in the key, but each database numbers its own rows, so an import would overwrite "+
		"whichever row has that number. Write `%s` in place of the key. "+
		"If the number means the same in every environment, write %s.",
		table, id.Name, better, ordinaryWord(id))
}

func adviseOnIdentity(table string, id *schema.Column) string {
	return fmt.Sprintf("%s.%s is the identity, but each database numbers its own rows, so an import would rename and "+
		"overwrite whichever row has that number. Remove that word. "+
		"If the number means the same in every environment, write %s.", table, id.Name, ordinaryWord(id))
}

func adviseOnReferredColumn(table *catalog.Table, column *schema.Column, from *schema.Table) string {
	words := "`identity: " + yamlText(column.Name) + "`"
	switch {
	case holdsWholeNumbers(column) && table.NewID == "":
		words = "`key: " + yamlList([]*schema.Column{column}) + "` to carry the number, or `new_id: " +
			catalog.NewMaxPlusOne + "` if each environment numbers its own rows"
	case table.IdentityField() >= 0:
		words = "`key: " + yamlList([]*schema.Column{column}) + "`"
	}
	return fmt.Sprintf("%s.%s stays home, since %s refers to it, and a new row gets no value for it, so an import of "+
		"such a reference would be refused. Write %s. If no import is to create such rows, write %s.",
		table.Name, column.Name, from.Label(), words, ordinaryWord(column))
}

func adviseOnPlaceAsKey(table string, place *schema.Column) string {
	return fmt.Sprintf("%s.%s is in the key, and seems to be a row's place in a list. Once a row is put in at the "+
		"top, the target's secrets, local values and references would belong to the wrong rows. "+
		"Write `list: %s` in place of the key. If a row keeps its number for life, write %s.",
		table, place.Name, yamlText(place.Name), ordinaryWord(place))
}

func adviseOnCounter(table string, id *schema.Column, found *counter) string {
	otherSense := ""
	if !found.holdsNext {
		otherSense = ` Add "holds: next" if that is the next id, and not the last that was given out.`
	}
	return fmt.Sprintf("%s.%s seems to be handed out from table %s, so the application would later reuse an id that "+
		"an import took. Write `new_id: %s`.%s If its ids do not come from there, write %s.",
		table, id.Name, found.table.Label(), found.yaml(), otherSense, ordinaryWord(id))
}

func adviseOnSoftDelete(table string, live test) string {
	return fmt.Sprintf("%s.%s seems to mark deleted rows, which would be exported and matched like any other. "+
		"Write `where: %s`. If it is an ordinary value, write %s.",
		table, live.column.Name, yamlCondition(live), ordinaryWord(live.column))
}

// howToHide begins the advice on a secret, which cannot be in a key.
func howToHide(inKey bool) string {
	if inKey {
		return "Take it out of the key and write"
	}
	return "Write"
}

func adviseOnSecret(table string, column *schema.Column, inKey bool) string {
	list := yamlList([]*schema.Column{column})
	return fmt.Sprintf("%s.%s looks like a secret, and would be exported and shown. "+
		"%s `secret: %s`. If it is none, write `not_secret: %s`.", table, column.Name, howToHide(inKey), list, list)
}

func adviseOnSecretRows(table string, found *secretRows, inKey bool) string {
	return fmt.Sprintf("%s.%s would be exported and shown, but %s. %s `secret: [%s]`. "+
		"If it holds no secrets, write `not_secret: [%s]`.",
		table, found.column.Name, found.evidence, howToHide(inKey),
		strings.Join(found.yaml(), ", "), yamlText(found.column.Name))
}

func adviseOnOtherSecretRows(table string, found *secretRows) string {
	return fmt.Sprintf("%s.%s is secret in some rows, and would be exported and shown in the rest, where %s. "+
		"Add `secret: [%s]`. If the rest hold no secrets, write `not_secret: [%s]`.",
		table, found.column.Name, found.evidence, strings.Join(found.yaml(), ", "), yamlText(found.column.Name))
}

// adviseOnLeftOut says how to get a table into the catalog that a draft has left out.
func adviseOnLeftOut(table *tableDraft) string {
	// A table that seems to be no configuration is left out before its rows are looked at.
	if table.seen == nil {
		return "If it is configuration, add --table " + table.Label() + "."
	}
	entry := "`" + yamlText(table.Label()) + ": {key: [COLUMN]}`"
	if table.lacks != nil {
		return fmt.Sprintf("It can be in a catalog only with %s. By hand, write %s under tables.",
			table.lacks.Label(), entry)
	}
	return fmt.Sprintf("Write %s under tables, with the columns that tell its rows apart in every "+
		"environment. It has %s.", entry, strings.Join(schema.Names(table.Columns), ", "))
}
