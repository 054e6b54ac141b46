package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// These patterns match names in snake case.
var (
	// settingName and settingValueName match the two columns of a key-value table.
	settingName = regexp.MustCompile(`(name|key)$|^k$|^(.*_)?(macro|variable|var|setting|param|parameter|property|` +
		`option|attribute|code|path|header)$`)
	settingValueName = regexp.MustCompile(`(value|(^|_)val)(_?(str|string|text))?$|^(data|content|setting|v)$`)
	// settingsTableName matches the name, without separators, of a table that has the names for such a table.
	settingsTableName = regexp.MustCompile(`(def|definition|setting|param|parameter|attribute|property|properties|` +
		`option|field|key|name|variable|config)s?$`)
	// secretFlagName and settingTypeName match the columns by which such a table marks its secret rows.
	secretFlagName  = regexp.MustCompile(`^(is_)?(secret|secure|sensitive|encrypted|masked|password)$`)
	settingTypeName = regexp.MustCompile(`(^|_)(type|kind)$`)
	secretTypeName  = regexp.MustCompile(`^(?i)(password|secret|secure_?string|encrypted)$`)
)

// secretRows is a column that seems to be secret in some rows, although its name does not say so.
type secretRows struct {
	column *schema.Column
	// when has the conditions, any of which makes a row secret. Without one, all rows must be taken for secret.
	when []test
	// evidence says what was seen, and quotes no value of column.
	evidence string
}

// testsItsColumn reports whether any condition tests the secret column itself.
func (s *secretRows) testsItsColumn() bool {
	return s != nil && slices.ContainsFunc(s.when, func(t test) bool { return t.column == s.column })
}

// secretRowsIn returns nil for a column in which no row looks secret.
func (o *observer) secretRowsIn(table *schema.Table, rows *sample, column *schema.Column) *secretRows {
	if !mayHoldSecret(column) || column.Computed {
		return nil
	}
	found := &secretRows{column: column, when: o.secretSettings(table, rows, column)}
	var evidence []string
	if found.when != nil {
		var names []string
		for _, t := range found.when {
			names = append(names, t.column.Name)
		}
		evidence = append(evidence, "some rows look secret by their "+strings.Join(names, " or "))
	}
	var globs []string
	if !nameIs(column, proseName) {
		inJSON := secretsInJSON(rows, column)
		// Such a column has documents of one shape, so a row without the member may get it any day.
		if inJSON != nil && !nameIs(column, settingValueName) {
			return &secretRows{column: column, evidence: "its JSON has a member that is named like a secret"}
		}
		globs = append(secretsInTexts(rows.texts(column)), inJSON...)
	}
	if globs != nil {
		found.when = append(found.when, test{column: column, values: globs})
		evidence = append(evidence, "some values have a password or a key inside")
	}
	if found.when == nil {
		return nil
	}
	found.evidence = strings.Join(evidence, ", and ")
	return found
}

// secretSettings returns the conditions under which the value of a key-value table is secret.
func (o *observer) secretSettings(table *schema.Table, rows *sample, value *schema.Column) []test {
	if !nameIs(value, settingValueName) {
		return nil
	}
	var when []test
	for _, column := range table.Columns {
		var values distinct
		switch {
		case column == value || column.Computed:
		case nameIs(column, secretFlagName) && column.Type == entity.TypeBoolean:
			values.add("true")
		case nameIs(column, secretFlagName) && holdsWholeNumbers(column):
			values.add("1")
		case nameIs(column, secretFlagName) && holdsYesOrNo(table, rows, column):
			values.list = []string{"1", "t", "true", "x", "y", "yes"}
		case firstWithColumn(table.ForeignKeys, column) != nil:
			values = secretNameGlobs(rows, value, o.definedNames(rows, firstWithColumn(table.ForeignKeys, column)))
		case nameIs(column, settingTypeName) && holdsText(column):
			for _, kind := range rows.texts(column) {
				if secretTypeName.MatchString(kind) {
					values.add(yamlValue(kind))
				}
			}
		case holdsText(column) && (nameIs(column, settingName) || ownID(table) == column):
			values = secretNameGlobs(rows, value, func(row int) string { return rows.at(column, row).String() })
		}
		if values.list != nil {
			when = append(when, test{column: column, values: slices.Sorted(slices.Values(values.list))})
		}
	}
	return when
}

// definedNames returns what gives the name of each row, where a column refers to a table of definitions.
func (o *observer) definedNames(rows *sample, fk *schema.ForeignKey) func(row int) string {
	var keys map[string]string
	if key := o.keyOf(fk.To); len(key) == 1 && settingsTableName.MatchString(joined(fk.To.Name)) {
		keys = o.spelledKeys(fk, key)
	}
	return func(row int) string { return keys[rows.at(fk.Columns[0], row).String()] }
}

func holdsYesOrNo(table *schema.Table, rows *sample, column *schema.Column) bool {
	texts := rows.texts(column)
	isAnswer := func(text string) bool { return isYes(text) || isNo(text) }
	return holdsText(column) && every(texts, isAnswer) && (len(texts) > 0 || !looksSecret(table, column))
}

// secretNameGlobs returns globs that cover the names of the rows which look secret.
func secretNameGlobs(rows *sample, value *schema.Column, nameOf func(row int) string) (globs distinct) {
	globOf := map[string]string{}
	for row := range rows.rows {
		text := nameOf(row)
		glob, isKnown := globOf[text]
		if !isKnown {
			glob = secretGlob(text)
			globOf[text] = glob
		}
		if glob != "" && !isPlaceholder(rows.at(value, row).String()) && !isSwitch(rows.at(value, row)) {
			globs.add(yamlValue(glob))
		}
	}
	return globs
}

// isSwitch reports whether a value only turns something on or off, as that of require_password does.
func isSwitch(value entity.Value) bool {
	switches := []string{"true", "false", "yes", "no", "on", "off", "0", "1"}
	return slices.Contains(switches, strings.ToLower(value.String()))
}

// secretsIn is [secretRowsIn] for any column, also one whose name says that it is secret.
func (o *observer) secretsIn(table *schema.Table, rows *sample, column *schema.Column) *secretRows {
	if column.Computed || !looksSecret(table, column) {
		return o.secretRowsIn(table, rows, column)
	}
	found := &secretRows{column: column, evidence: "by name"}
	// A secret is left out of a bundle, and the name of a variable that stands in for it should not be.
	plain := distinct{list: []string{`""`}}
	for _, text := range rows.texts(column) {
		if opening := text[:min(2, len(text))]; isPlaceholder(text) && (opening == "{$" || opening == "${") {
			plain.add(yamlValue(opening + "*}"))
		}
	}
	if len(plain.list) > 1 {
		found.when = []test{{column: column, values: plain.list, not: true}}
		found.evidence = "by name, but for the names of variables"
	}
	return found
}
