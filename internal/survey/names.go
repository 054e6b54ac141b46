package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

var (
	// wordStart finds the capital that begins a word, as in pointTag and in HTTPPort.
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	separator = regexp.MustCompile(`[^\pL\pN]+`)
)

// snakeCase spells PointTag, point-tag and POINT_TAG alike, as point_tag.
func snakeCase(name string) string {
	name = wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}")
	name = separator.ReplaceAllString(strings.ToLower(name), "_")
	return strings.Trim(name, "_")
}

// These patterns match names in snake case.
var (
	// secretName takes a word for a password even at the end of a longer word, as in dbpassword.
	// The other words must stand alone, so that compass is no secret.
	secretName = regexp.MustCompile(`(password|passwd|passphrase|` +
		`(^|_)(pwd|pass|secret|token|credentials?|(api|private|secret|access|shared)_?key))` +
		`(_(hash|salt|enc|encrypted|value))?$`)
	// auditName matches names such as created_at, date_last_modified and last_update.
	auditName = regexp.MustCompile(`^(date_|time_)?(last_)?` +
		`(created|updated|modified|changed|inserted|edited)` +
		`(_(at|on|by|date|time|utc|user))*$` +
		`|^last_(update|change)$`)
	// nameLike matches the columns that may name a row, in order of preference.
	nameLike = []*regexp.Regexp{
		regexp.MustCompile(`^(acronym|code|slug|key|tag|point_tag|tag_name|user_?name|login)$`),
		regexp.MustCompile(`^name$`),
		regexp.MustCompile(`(^|_)(name|acronym|code|slug|key|tag|title|label|email|path)$`),
	}
)

func looksSecret(column *schema.Column) bool {
	switch column.Type {
	case entity.TypeText, entity.TypeBinary, entity.TypeJSON, entity.TypeAny:
		return secretName.MatchString(snakeCase(column.Name))
	default:
		return false
	}
}

// looksAudit reports whether a column seems to record when or by whom its row was written.
func looksAudit(column *schema.Column) bool { return auditName.MatchString(snakeCase(column.Name)) }

// isOptionalAudit reports whether a column looks like an audit column that a new row can do without.
func isOptionalAudit(column *schema.Column) bool { return looksAudit(column) && column.Optional() }

// nameRank is lower for a column that is likelier to name its row, and -1 for one that cannot.
func nameRank(column *schema.Column) int {
	holdsText := column.Type == entity.TypeText || column.Type == entity.TypeAny
	if !holdsText || looksSecret(column) || column.Computed {
		return -1
	}
	name := snakeCase(column.Name)
	return slices.IndexFunc(nameLike, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// looksLikeID reports whether a column seems to number its rows rather than name them.
func looksLikeID(table *schema.Table, column *schema.Column) bool {
	if column.Identity || column.Type == entity.TypeUUID {
		return true
	}
	name := snakeCase(column.Name)
	if name == "id" || strings.HasSuffix(name, "uid") {
		return true
	}
	isPrimaryKey := len(table.PrimaryKey) == 1 && table.PrimaryKey[0] == column
	if strings.HasSuffix(name, "_id") {
		asLongAsUUID := strings.Contains(column.Declared, "(36)")
		return isPrimaryKey || asLongAsUUID
	}
	return isPrimaryKey && column.Type == entity.TypeInteger
}

// namesTable reports whether a column is called as a reference to a table would be, as site_id
// is for site or sites.
func namesTable(column *schema.Column, table *schema.Table) bool {
	stem, endsInID := strings.CutSuffix(snakeCase(column.Name), "_id")
	if !endsInID {
		return false
	}
	tableNames := []string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}
	return slices.Contains(tableNames, snakeCase(table.Name))
}
