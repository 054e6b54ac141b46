package survey

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// mostTypes is the most values that a column has if it says which table an id is of.
const mostTypes = 100

var (
	// typeEnding matches what follows the stem in the name of a column such as subject_type, without separators.
	typeEnding = regexp.MustCompile(`^(content)?(type|kind|class|table|model)(name|id|code)?$`)
	// typeName matches a column that may give a type without sharing the id's stem.
	typeName = regexp.MustCompile(`(^|_)(type|kind|class|table|tablename|model|entity|resource|object)(_name|_id)?$`)
	// typeText matches a value that is safe to print as the name of a type.
	typeText = regexp.MustCompile(`^[\pL\pN_.:/\\ -]{1,80}$`)
)

// typedIDs sees an id whose table depends on another column.
func (o *observer) typedIDs(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	stem, _ := idStem(column.Name)
	if stem == "" || !mayHoldOneID(column) || namesManyIDs(column.Name) || idColumn(table) == column {
		return nil
	}
	values, _ := idsAndEmpty(rows, column)
	namesTable := len(o.targetsFor(table, column, stem, o.names.endingOf(stem, table))) > 0
	for _, typeColumn := range typeColumnsFor(table, column) {
		found, namedTypes := o.formsByType(table, rows, column, typeColumn)
		if found == nil {
			continue
		}
		// A pair such as device_id and device_type is a plain reference, unless the types are tables.
		holdsIDs := holdsWholeNumbers(column) || column.Type == entity.TypeUUID || every(values, isDigits)
		byName := sharesStem(typeColumn, stem) && holdsIDs
		if byName && (!namesTable || o.refersToTableList(table, typeColumn)) {
			return found
		}
		if namedTypes > 0 && (sharesStem(typeColumn, stem) || !namesTable) {
			return found
		}
	}
	return nil
}

func sharesStem(typeColumn *schema.Column, stem string) bool {
	rest, ok := strings.CutPrefix(joined(typeColumn.Name), joined(stem))
	isUsualPair := stem == "object" && strings.HasPrefix(joined(typeColumn.Name), "contenttype")
	return isUsualPair || (ok && typeEnding.MatchString(rest))
}

// typeColumnsFor returns the columns that may say which table an id is of, the likeliest first.
func typeColumnsFor(table *schema.Table, column *schema.Column) []*schema.Column {
	stem, _ := idStem(column.Name)
	var paired, others []*schema.Column
	for _, other := range table.Columns {
		switch {
		case other == column || other.Computed || other.Uncarried || !mayHoldOneID(other):
		case sharesStem(other, stem):
			paired = append(paired, other)
		case nameIs(other, typeName):
			others = append(others, other)
		}
	}
	return append(paired, others...)
}

// formsByType returns a form for each type that the rows have, and how many of the types name their table.
// It returns nil if the column has other values than types.
func (o *observer) formsByType(
	table *schema.Table, rows *sample, column, typeColumn *schema.Column,
) (found *hiddenIDs, namedTypes int) {
	found = &hiddenIDs{kind: TypedID, column: column, typeColumn: typeColumn, evidence: "by " + typeColumn.Name}
	spell := func(value entity.Value) string { return value.String() }
	if fk := firstWithColumn(table.ForeignKeys, typeColumn); fk != nil {
		found.spelledBy = o.keyOf(fk.To)
		keys := o.spelledKeys(fk, found.spelledBy)
		spell = func(value entity.Value) string { return keys[value.String()] }
	}
	_, empty := idsAndEmpty(rows, column)
	idsByType := map[string]*distinct{}
	for row := range rows.rows {
		id, name := rows.at(column, row).String(), spell(rows.at(typeColumn, row))
		if name == "" || id == "" {
			continue
		}
		if !typeText.MatchString(name) || len(idsByType) > mostTypes {
			return nil, 0
		}
		if idsByType[name] == nil {
			idsByType[name] = &distinct{}
		}
		if id != empty {
			idsByType[name].add(id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(idsByType)) {
		ids := idsByType[name].list
		next := form{to: o.tableOfType(name, table, ids)}
		if next.to != nil {
			namedTypes++
		} else {
			next = o.byValues(ids)
			next.ordinary = next.to == nil && o.areNoIDs(name, table, ids, next.perhaps)
		}
		if !next.ordinary {
			next.empty = empty
		}
		next.when = &test{column: typeColumn, values: []string{yamlValue(name)}}
		found.forms = append(found.forms, next)
	}
	return found, namedTypes
}

// tableOfType returns the table that a type such as Site, App\Models\Site or network/site names, or nil.
// A type that is just a table's name is believed even where its ids lead nowhere.
func (o *observer) tableOfType(name string, near *schema.Table, ids []string) *schema.Table {
	if to := o.likeliest(o.names.endingOf(name, near), ids); to != nil {
		return to
	}
	mayBeID := func(id string) bool { return isDigits(id) || isUUID(id) }
	for _, to := range o.names.exactly(name, near) {
		if to.plainly && idColumn(to.Table) != nil && every(ids, mayBeID) {
			return to.Table
		}
	}
	return nil
}

// areNoIDs reports whether the values of a type that names no table can be taken for ordinary ones.
func (o *observer) areNoIDs(name string, near *schema.Table, values []string, fitting []*schema.Table) bool {
	// A type that is a number may stand for a table that was not searched.
	mayBeTable := isDigits(name) || len(o.names.endingOf(name, near)) > 0
	return len(values) == 0 || (len(fitting) == 0 && (!mayBeTable || !every(values, isDigits)))
}

// settingIDs sees the ids in a key-value table, where the name of a row, such as site_id, says which table its
// value is an id of. Its forms quote those names and no value.
func (o *observer) settingIDs(table *schema.Table, rows *sample, value *schema.Column) *hiddenIDs {
	isOwnValue := !value.Computed && !value.Uncarried && firstWithColumn(table.ForeignKeys, value) == nil
	if !nameIs(value, settingValueName) || !mayHoldOneID(value) || !isOwnValue {
		return nil
	}
	for _, column := range table.Columns {
		nameOf, spelledBy := o.settingNames(table, rows, column)
		if nameOf == nil || column == value {
			continue
		}
		valuesByName := map[string][]entity.Value{}
		for row := range rows.rows {
			valuesByName[nameOf(row)] = append(valuesByName[nameOf(row)], rows.at(value, row))
		}
		found := &hiddenIDs{
			kind: IDInSetting, column: value, typeColumn: column, spelledBy: spelledBy, evidence: "by " + column.Name,
		}
		for _, name := range slices.Sorted(maps.Keys(valuesByName)) {
			own := &sample{values: map[*schema.Column][]entity.Value{value: valuesByName[name]}}
			if next := o.formOfSetting(table, name, own, value); next.to != nil && len(found.forms) < mostTypes {
				next.when = &test{column: column, values: []string{yamlValue(name)}}
				found.forms = append(found.forms, next)
			}
		}
		if found.forms != nil {
			return found
		}
	}
	return nil
}

// settingNames returns what gives the name of each row, or nil if a column names no settings. For a reference to
// a table of definitions, it also returns the key that has the names.
func (o *observer) settingNames(
	table *schema.Table, rows *sample, column *schema.Column,
) (nameOf func(row int) string, spelledBy []*schema.Column) {
	switch fk := firstWithColumn(table.ForeignKeys, column); {
	case fk != nil:
		return o.definedNames(rows, fk), o.keyOf(fk.To)
	case holdsText(column) && !column.Computed && (nameIs(column, settingName) || ownID(table) == column):
		return func(row int) string { return rows.at(column, row).String() }, nil
	default:
		return nil, nil
	}
}

// formOfSetting returns a form without a table unless the rows of one name seem to hold ids.
func (o *observer) formOfSetting(table *schema.Table, name string, rows *sample, value *schema.Column) (found form) {
	ids, empty := idsAndEmpty(rows, value)
	if namesManyIDs(name) && holdsText(value) && every(ids, idList.MatchString) {
		found.pattern, ids = listedID, idsOfLists(ids)
	}
	mayBeID := func(text string) bool { return isDigits(text) || isUUID(text) }
	// A name alone is no sign, since a table with a value column for each type leaves the others empty.
	if len(ids) == 0 || !every(ids, mayBeID) || !typeText.MatchString(name) || isSecretName(name) {
		return form{}
	}
	stem, hasID := idStem(name)
	if hasID {
		found.to = o.likeliest(o.names.endingOf(stem, table), ids)
	} else if role := roleAffix.FindString(snakeCase(name)); role != "" {
		// A default_level may well be a plain number.
		found.to, found.isDoubtful = o.borneOut(o.names.exactly(snakeCase(name)[len(role):], table), ids), true
	}
	if found.to != nil && empty != "" && !o.lookUp(found.to, []string{empty}).all() {
		found.empty = empty
	}
	return found
}

// wholeValue is the pattern that takes all of a text for an id.
const wholeValue = `^(.+)$`

// completeForms adds the last form, which covers the other settings. But no condition can test a column that has
// such forms, so where one must, each id is found by a pattern, and the other rows need no form.
func completeForms(forms []form, columnIsTested bool) []form {
	isEmbedded := func(f form) bool { return f.pattern != "" }
	if !columnIsTested && !every(forms, isEmbedded) {
		return append(forms, form{ordinary: true})
	}
	for i := range forms {
		forms[i].pattern = cmp.Or(forms[i].pattern, wholeValue)
	}
	return forms
}

// testsItsColumn reports whether the condition of any form tests the column that has the ids.
func (h *hiddenIDs) testsItsColumn() bool {
	testsIt := func(f form) bool { return f.when != nil && f.when.column == h.column }
	return h != nil && slices.ContainsFunc(h.forms, testsIt)
}

// spelledKeys returns the keys of the rows that a foreign key leads to, by the value that refers to each.
func (o *observer) spelledKeys(fk *schema.ForeignKey, key []*schema.Column) map[string]string {
	keys := map[string]string{}
	if len(key) == 0 || len(fk.Columns) != 1 {
		return keys
	}
	rows := o.sampleOf(fk.To)
	for row := range rows.rows {
		var spelled entity.Key
		for _, column := range key {
			spelled = append(spelled, entity.PartOf(rows.at(column, row)))
		}
		keys[rows.at(fk.ToColumns[0], row).String()] = spelled.String()
	}
	return keys
}

// refersToTableList reports whether a column refers to a table whose rows are the application's tables.
func (o *observer) refersToTableList(table *schema.Table, column *schema.Column) bool {
	fk := firstWithColumn(table.ForeignKeys, column)
	return fk != nil && o.listsTables(fk.To)
}

// listsTables reports whether most rows of a table are named after tables, as a framework's content types are.
func (o *observer) listsTables(table *schema.Table) bool {
	key := o.keyOf(table)
	if len(key) == 0 || !typeName.MatchString(strings.TrimSuffix(snakeCase(table.Name), "s")) {
		return false
	}
	rows := o.sampleOf(table)
	named := 0
	for row := range rows.rows {
		var parts []string
		for _, column := range key {
			parts = append(parts, rows.at(column, row).String())
		}
		if len(o.names.endingOf(strings.Join(parts, "_"), table)) > 0 {
			named++
		}
	}
	return named >= 2 && 2*named > rows.rows
}
