package survey

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"transport/internal/database/dialect"
	"transport/internal/schema"
)

// unknownTable stands where the user must fill in a table.
const unknownTable = "TABLE.id"

var (
	needsNoQuotes      = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	valueNeedsNoQuotes = regexp.MustCompile(`^\w[\w./-]*$`)
)

// yamlText quotes a name if YAML could take it for something else.
func yamlText(text string) string {
	if needsNoQuotes.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// yamlValue is [yamlText] for a value in a condition.
func yamlValue(text string) string {
	if valueNeedsNoQuotes.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func yamlList(columns []*schema.Column) string {
	names := dialect.List(columns, ", ", func(_ int, column *schema.Column) string { return yamlText(column.Name) })
	return "[" + names + "]"
}

// yamlOneOrList leaves out the brackets around a single item.
func yamlOneOrList(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func yamlCondition(tests ...test) string {
	entries := make([]string, len(tests))
	for i, t := range tests {
		values := yamlOneOrList(t.values)
		if t.not {
			values = "{not: " + values + "}"
		}
		entries[i] = yamlText(t.column.Name) + ": " + values
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (f form) yaml() string {
	to := unknownTable
	switch {
	case f.ordinary:
		to = "none"
	case f.to != nil:
		to = yamlText(f.to.Label() + "." + idColumn(f.to).Name)
	}
	var words []string
	if f.path != "" {
		words = append(words, "path: '"+f.path+"'")
	}
	if f.pattern != "" {
		words = append(words, "pattern: '"+strings.ReplaceAll(f.pattern, "'", "''")+"'")
	}
	if f.empty != "" {
		words = append(words, "empty: "+f.empty)
	}
	if f.when != nil {
		words = append(words, "when: "+yamlCondition(*f.when))
	}
	if words == nil && !f.ordinary {
		return to
	}
	return "{" + strings.Join(slices.Insert(words, 0, "to: "+to), ", ") + "}"
}

// yamlForms spells each form. Those that differ only in their type become one.
func yamlForms(forms []form) []string {
	var merged []form
	for _, next := range forms {
		at := slices.IndexFunc(merged, func(f form) bool {
			findsAlike := f.path == next.path && f.pattern == next.pattern && f.empty == next.empty
			isAlike := f.to == next.to && f.ordinary == next.ordinary && findsAlike
			return isAlike && f.when != nil && next.when != nil && (f.to != nil || f.ordinary)
		})
		if at < 0 {
			merged = append(merged, next)
			continue
		}
		types := slices.Concat(merged[at].when.values, next.when.values)
		merged[at].when = &test{column: next.when.column, values: types}
	}
	spelled := make([]string, len(merged))
	for i, f := range merged {
		spelled[i] = f.yaml()
	}
	return spelled
}

// yaml returns the items that go under secret.
func (s secretRows) yaml() []string {
	name := yamlText(s.column.Name)
	if s.when == nil {
		return []string{name}
	}
	items := make([]string, len(s.when))
	for i, when := range s.when {
		items[i] = "{column: " + name + ", when: " + yamlCondition(when) + "}"
	}
	return items
}
