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
	if isSnakeCase(name) {
		return strings.Trim(name, "_")
	}
	name = strings.ReplaceAll(name, "IDs", "Ids")
	name = wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}")
	name = separator.ReplaceAllString(strings.ToLower(name), "_")
	return strings.Trim(name, "_")
}

// isSnakeCase spares most names the patterns, which a survey would otherwise spend its time in.
func isSnakeCase(name string) bool {
	isOther := func(c rune) bool { return c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	return !strings.ContainsFunc(name, isOther) && !strings.Contains(name, "__")
}

// nameIs reports whether a column's name, in snake case, fits a pattern.
func nameIs(column *schema.Column, pattern *regexp.Regexp) bool {
	return pattern.MatchString(snakeCase(column.Name))
}

// firstNamed returns the first column of a table whose name fits a pattern and that passes a test, or nil.
func firstNamed(table *schema.Table, pattern *regexp.Regexp, passes func(*schema.Column) bool) *schema.Column {
	for _, column := range table.Columns {
		if nameIs(column, pattern) && passes(column) {
			return column
		}
	}
	return nil
}

// These patterns match names in snake case.
var (
	// auditName matches names such as created_at, date_last_modified and last_update.
	auditName = regexp.MustCompile(`^(date_|time_)?(last_)?` +
		`(created|updated|modified|changed|inserted|edited)` +
		`(_(at|on|by|date|time|utc|user))*$` +
		`|^last_(update|change)$`)
	// proseName matches the columns that hold what people wrote for each other.
	proseName = regexp.MustCompile(`(^|_)(description|comments?|notes?|remarks?|summary|help|help_text)$`)
	// idEnding cuts a name such as site_id, siteid, site_ids or site_id2 before its id.
	idEnding = regexp.MustCompile(`^(.*?)(_?)(ids?)\d?$`)
	// keyAffix cuts a name such as fk_site, site_fk or object_pk, which say as much as an id does.
	keyAffix = regexp.MustCompile(`^fk_(.+)$|^(.+)_[fp]k$`)
	// wordEndingInID matches the words and abbreviations whose last letters are no id.
	wordEndingInID = regexp.MustCompile(`(^|_)(.{0,2}|[ug]u|[be]?ss|(in)?val|(un|pre|post)pa|hybr|liqu|flu|sol|rap|` +
		`hum|andro|pyram|centro|forb|squ|(data|sub|show|main)gr|avo)ids?$`)
	// nameLike matches the columns that may name a row, in order of preference.
	nameLike = []*regexp.Regexp{
		regexp.MustCompile(`^(acronym|code|slug|key|tag|point_tag|tag_name|user_?name|login)$`),
		regexp.MustCompile(`^name$`),
		regexp.MustCompile(`^(title|label|host|hostname|macro|variable|address|prefix|model|ssid|sku|number)$`),
		regexp.MustCompile(`(^|_)(name|acronym|code|slug|key|tag|title|label|email|path|address|number)$`),
	}
)

func holdsText(column *schema.Column) bool {
	return column.Type == entity.TypeText || column.Type == entity.TypeAny
}

func holdsWholeNumbers(column *schema.Column) bool {
	isWholeDecimal := column.Type == entity.TypeDecimal && column.Scale == 0 && column.Precision > 0
	return column.Type == entity.TypeInteger || isWholeDecimal
}

func holdsTimes(column *schema.Column) bool {
	return column.Type == entity.TypeTimestamp || column.Type == entity.TypeInstant || column.Type == entity.TypeDate
}

// isArray reports whether a column is one of PostgreSQL's arrays, which are read as text.
func isArray(column *schema.Column) bool { return strings.HasSuffix(column.Declared, "[]") }

// looksAudit reports whether a column seems to record when or by whom its row was written.
func looksAudit(column *schema.Column) bool { return auditName.MatchString(snakeCase(column.Name)) }

// isOptionalAudit reports whether a column looks like an audit column that a new row can do without.
func isOptionalAudit(column *schema.Column) bool { return looksAudit(column) && column.Optional() }

// nameRank is lower for a column that is likelier to name its row, and -1 for one that cannot.
func nameRank(column *schema.Column) int {
	if !holdsText(column) || isArray(column) || hasSecretName(column) || column.Computed {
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

// idStem returns what comes before the id in a name, which is empty for id itself, and whether there is an id.
func idStem(name string) (stem string, hasID bool) {
	name = snakeCase(name)
	parts := idEnding.FindStringSubmatch(name)
	if parts == nil {
		if parts = keyAffix.FindStringSubmatch(name); parts != nil {
			return parts[1] + parts[2], true
		}
		return "", false
	}
	standsAlone := parts[1] == "" || parts[2] != ""
	if !standsAlone && wordEndingInID.MatchString(name) {
		return "", false
	}
	return parts[1], true
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
}

var uuidText = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

func isUUID(text string) bool { return len(text) >= 32 && uuidText.MatchString(text) }

// every reports whether all items pass a test.
func every[T any](items []T, passes func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !passes(item) })
}
