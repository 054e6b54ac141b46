// Package survey looks at an application's tables and data, to draft a catalog for
// them or to check one.
package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	separator = regexp.MustCompile(`[^\pL\pN]+`)

	secretName = regexp.MustCompile(`(password|passwd|passphrase|(^|_)(pwd|pass|secret|token|credentials?|(api|private|secret|access|shared)_?key))(_(hash|salt|enc|encrypted|value))?$`)
	auditName  = regexp.MustCompile(`^(date_|time_)?(last_)?(created|updated|modified|changed|inserted|edited)(_(at|on|by|date|time|utc|user))*$|^last_(update|change)$`)
	// nameLike is in order of preference.
	nameLike = []*regexp.Regexp{
		regexp.MustCompile(`^(acronym|code|slug|key|tag|point_tag|tag_name|user_?name|login)$`),
		regexp.MustCompile(`^name$`),
		regexp.MustCompile(`(^|_)(name|acronym|code|slug|key|tag|title|label|email|path)$`),
	}
)

// snake spells PointTag, point-tag and POINT_TAG alike.
func snake(name string) string {
	return strings.Trim(separator.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}")), "_"), "_")
}

func looksSecret(c *schema.Column) bool {
	return slices.Contains([]entity.Type{entity.TypeText, entity.TypeBinary, entity.TypeJSON, entity.TypeAny}, c.Type) && secretName.MatchString(snake(c.Name))
}

func looksAudit(c *schema.Column) bool { return auditName.MatchString(snake(c.Name)) }

// nameRank is lower for a likelier name, and -1 for a column that is none.
func nameRank(c *schema.Column) int {
	if c.Type != entity.TypeText && c.Type != entity.TypeAny || looksSecret(c) || c.Computed {
		return -1
	}
	return slices.IndexFunc(nameLike, func(pattern *regexp.Regexp) bool { return pattern.MatchString(snake(c.Name)) })
}

// looksLikeID reports whether a column seems to number its rows rather than name them.
func looksLikeID(t *schema.Table, c *schema.Column) bool {
	name := snake(c.Name)
	sole := len(t.PrimaryKey) == 1 && t.PrimaryKey[0] == c
	return c.Identity || c.Type == entity.TypeUUID || name == "id" || strings.HasSuffix(name, "uid") ||
		sole && (c.Type == entity.TypeInteger || strings.HasSuffix(name, "_id")) ||
		strings.HasSuffix(name, "_id") && strings.Contains(c.Declared, "(36)")
}

// namesTable reports whether a column is called as a reference to t would be.
func namesTable(c *schema.Column, t *schema.Table) bool {
	stem, isID := strings.CutSuffix(snake(c.Name), "_id")
	return isID && slices.Contains([]string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}, snake(t.Name))
}
