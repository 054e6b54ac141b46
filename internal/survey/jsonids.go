package survey

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"transport/internal/embedded"
	"transport/internal/schema"
)

// quantityName matches a member that counts rows and does not refer to one.
var quantityName = regexp.MustCompile(`(^|_)(max|min|num|number|count|total|per|limit)_`)

// idsInJSON sees ids among the members of a column's documents.
func (o *observer) idsInJSON(table *schema.Table, rows *sample, column *schema.Column) *hiddenIDs {
	found := &hiddenIDs{kind: IDInJSON, column: column, evidence: "by the members' names and values"}
	all := membersOf(rows, column)
	hasSecrets := sync.OnceValue(func() bool {
		return rows.withheld[column] != nil || o.secretsIn(table, rows, column) != nil
	})
	for _, path := range slices.Sorted(maps.Keys(all)) {
		m := all[path]
		if ofAnyType := all[m.anyType]; ofAnyType != nil {
			if _, isID := o.formOfMember(table, ofAnyType); isID {
				continue
			}
		}
		next, isID := o.formOfMember(table, m)
		switch {
		case isID && m.typeName == "":
			next.path, next.empty, next.when = path, m.empty, rowsWithPath(table, rows, column, path)
			found.forms = append(found.forms, next)
		case isID && !hasSecrets():
			next.path, next.empty, next.when = m.anyType, m.empty, rowsOfType(column, m)
			// The condition would take a nested object's type for the document's, too.
			next.isDoubtful = true
			found.forms = append(found.forms, next)
		}
	}
	if found.forms == nil {
		return o.defaultIDs(table, rows, column)
	}
	if hasSecrets() {
		if found.forms = o.withoutSecretNames(table, found.forms); found.forms == nil {
			return nil
		}
	}
	return found
}

// namedStep matches a step of a path that has a member's name.
var namedStep = regexp.MustCompile(`\.\w+|\["[^"]*"\]`)

// withoutSecretNames is for documents in which a member's name may be the secret, as in a map of tokens.
// It puts a star for each name that is no table's, and leaves out a form that would so lose its id's name.
func (o *observer) withoutSecretNames(table *schema.Table, forms []form) (kept []form) {
	isTables := func(step string) bool {
		name := strings.Trim(step, `.["]`)
		stem, hasID := idStem(name)
		return hasID && stem == "" || o.names.endingOf(cmp.Or(stem, name), table) != nil
	}
	for _, next := range forms {
		steps := namedStep.FindAllString(next.path, -1)
		// A filter would quote a value.
		if pathFilter.MatchString(next.path) || steps != nil && !isTables(steps[len(steps)-1]) {
			continue
		}
		next.path = namedStep.ReplaceAllStringFunc(next.path, func(step string) string {
			if isTables(step) {
				return step
			}
			return ".*"
		})
		if !slices.ContainsFunc(kept, func(other form) bool { return other.path == next.path }) {
			kept = append(kept, next)
		}
	}
	return kept
}

// rowsOfType returns a condition on a document's own type, since a path can test only what is within a document.
func rowsOfType(column *schema.Column, m *member) *test {
	glob := func(space string) string { return `'{*"` + m.typeName + `":` + space + `"` + m.parent + `"*'` }
	return &test{column: column, values: []string{glob(""), glob(" ")}}
}

// rowsWithPath returns a condition that keeps a path from the texts which are no JSON, and so would stop an export.
// It returns nil if there are none.
func rowsWithPath(table *schema.Table, rows *sample, column *schema.Column, path string) *test {
	finder, err := embedded.ByPath(path)
	isJSON := func(text string) bool { return json.Valid([]byte(text)) }
	if err != nil || isArray(column) || every(rows.texts(column), isJSON) {
		return nil
	}
	var names distinct
	name := firstNamed(table, settingName, holdsText)
	if name != nil && nameIs(column, settingValueName) {
		for row := range rows.rows {
			if ids, _ := finder.Find([]byte(rows.at(column, row).String())); len(ids) > 0 {
				names.add(rows.at(name, row).String())
			}
		}
	}
	if names.list == nil || !every(names.list, typeText.MatchString) {
		return &test{column: column, values: []string{`"{*"`, `"[*"`}}
	}
	found := &test{column: name}
	for _, name := range names.list {
		found.values = append(found.values, yamlValue(name))
	}
	return found
}

// formOfMember reports whether a member seems to be an id, and of which table.
func (o *observer) formOfMember(table *schema.Table, m *member) (found form, isID bool) {
	ids := m.ids.list
	if len(ids) == 0 {
		return form{}, false
	}
	stem, hasID := idStem(m.name)
	if m.others > 0 {
		// Among other values, only a name such as chart_id and ids that are all charts' are sign enough.
		if stem != "" {
			found.to = o.borneOut(o.names.endingOf(stem, table), ids)
		}
		return found, found.to != nil
	}
	if to := o.fieldTarget(m.name); to != nil && !o.lookUp(to, ids).contradicts() {
		return form{to: to}, true
	}
	switch {
	case !hasID:
		name := snakeCase(m.name)
		if quantityName.MatchString(name) || (!m.inArray && strings.HasSuffix(name, "s")) {
			return form{}, false
		}
		found.to = o.borneOut(o.names.endingOf(name, table), ids)
		if found.to == nil {
			found.to = o.mostlyBorneOut(o.names.exactly(name, table), ids)
		}
		return found, found.to != nil
	case stem == "":
		// A bare id is often the document's own, so its parent must name the table.
		found.to = o.borneOut(o.names.endingOf(m.parent, table), ids)
		return found, found.to != nil
	}
	if found.to = o.likeliest(o.names.endingOf(stem, table), ids); found.to != nil {
		return found, true
	}
	found = o.byValues(ids)
	return found, found.to != nil || (every(ids, isDigits) && !addressName.MatchString(stem))
}
