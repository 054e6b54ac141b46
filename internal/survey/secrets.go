package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

// storedForm matches what may follow the word for a secret in a name.
const storedForm = `(_(hash|salt|enc|encrypted|value))?$`

// These patterns match names in snake case.
var (
	// surelySecretName takes a word for a password even at the end of a longer word, as in dbpassword.
	// The other words must stand alone, so that compass is no secret. An undeclared column with such a name
	// fails a check, and programs rely on that, so a new word goes into likelySecretName.
	surelySecretName = regexp.MustCompile(`(password|passwd|passphrase|` +
		`(^|_)(pwd|pass|secret|token|credentials?|(api|private|secret|access|shared)_?key))` + storedForm)
	likelySecretName = regexp.MustCompile(`((^|_)(psk|pw|passcode|community(_?string)?|bearer|(t|h)?otp_seed|` +
		`(preshared|auth|authentication|priv|privacy|enc|encryption|crypto|signing|license|licence|master|ssh|` +
		`client|app|consumer|account|wpa|wep|hmac|md5)_?key)|[a-z](token|secret|apikey|pwd))` + storedForm)
	// secretWithinName matches a setting such as password_smtp, and aboutSecretName one such as password_length.
	secretWithinName = regexp.MustCompile(`(^|_)(password|secret|token)_`)
	aboutSecretName  = regexp.MustCompile(`(^|_)(len|length|size|min|max|age|days|ttl|timeout|lifetime|expir\w*|` +
		`policy|rules?|reset|history|complexity|strength|url|uri|endpoint|file|path|name|id|type|field|header|` +
		`label|hint|prompt|text|message|algorithm|hasher|count|limit|interval)(_|$)`)
	// secretsTableName matches a table whose plainValueName column is the secret itself.
	secretsTableName = regexp.MustCompile(`(token|secret|credential|api_?key)s?$`)
	plainValueName   = regexp.MustCompile(`^(value|hash)$`)
	// settingName and settingValueName match the two columns of a key-value table.
	settingName = regexp.MustCompile(`^(.*_)?(name|key|macro|variable|var|setting|param|parameter|property|` +
		`option|attribute|code|path|header)$`)
	settingValueName = regexp.MustCompile(`^(.*_)?(value|val)(_(str|string|text))?$|^(data|content|setting)$`)
	// secretFlagName and settingTypeName match the columns by which such a table marks its secret rows.
	secretFlagName  = regexp.MustCompile(`^(is_)?(secret|secure|sensitive|encrypted|masked|password)$`)
	settingTypeName = regexp.MustCompile(`(^|_)(type|kind)$`)
	secretTypeName  = regexp.MustCompile(`^(?i)(password|secret|secure_?string|encrypted)$`)
)

// placeholder matches a value that stands for a secret which is kept elsewhere, such as ${PASSWORD}.
var placeholder = regexp.MustCompile(`^(\{[$#{]?[^{}"]+\}?\}|\$\{[^{}]+\}|<[^<>]+>)$`)

func isPlaceholder(text string) bool { return placeholder.MatchString(text) }

func mayHoldSecret(column *schema.Column) bool {
	return holdsText(column) || column.Type == entity.TypeBinary || column.Type == entity.TypeJSON
}

func isSurelySecret(column *schema.Column) bool {
	return mayHoldSecret(column) && nameIs(column, surelySecretName)
}

func isSecretName(name string) bool {
	name = snakeCase(name)
	return surelySecretName.MatchString(name) || likelySecretName.MatchString(name)
}

func hasSecretName(column *schema.Column) bool {
	return mayHoldSecret(column) && isSecretName(column.Name)
}

// looksSecret reports whether a column's name, or that of its table, says that all its values are secret.
func looksSecret(table *schema.Table, column *schema.Column) bool {
	if hasSecretName(column) {
		return true
	}
	if !mayHoldSecret(column) || !secretsTableName.MatchString(snakeCase(table.Name)) {
		return false
	}
	// Beside a value, a key is the secret's name.
	isOnlyKey := snakeCase(column.Name) == "key" && firstNamed(table, plainValueName, mayHoldSecret) == nil
	return isOnlyKey || nameIs(column, plainValueName)
}

// secretRows is a column that seems to be secret in some rows, although its name does not say so.
type secretRows struct {
	column *schema.Column
	// when has the conditions, any of which makes a row secret. Without one, all rows must be taken for secret.
	when []test
	// evidence says what was seen, and quotes no value of column.
	evidence string
}

// secretRowsIn returns nil for a column in which no row looks secret.
func secretRowsIn(table *schema.Table, rows *sample, column *schema.Column) *secretRows {
	if !mayHoldSecret(column) || column.Computed {
		return nil
	}
	if when := secretSettings(table, rows, column); when != nil {
		evidence := "some rows look secret by their " + when[0].column.Name
		return &secretRows{column: column, when: when, evidence: evidence}
	}
	if nameIs(column, proseName) || nameRank(column) >= 0 {
		return nil
	}
	if globs := secretsInText(rows, column); globs != nil {
		when := []test{{column: column, values: globs}}
		return &secretRows{column: column, when: when, evidence: "some values have a password or a private key inside"}
	}
	for _, m := range membersOf(rows, column) {
		if m.hasText && m.name != column.Name && isSecretName(m.name) {
			return &secretRows{column: column, evidence: "its JSON has a member that is named like a secret"}
		}
	}
	return nil
}

// secretSettings returns the conditions under which the value of a key-value table is secret.
func secretSettings(table *schema.Table, rows *sample, value *schema.Column) []test {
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
		case nameIs(column, settingTypeName) && holdsText(column):
			for _, kind := range rows.texts(column) {
				if secretTypeName.MatchString(kind) {
					values.add(yamlValue(kind))
				}
			}
		case nameIs(column, settingName) && holdsText(column):
			values = secretNameGlobs(rows, column, value)
		}
		if values.list != nil {
			when = append(when, test{column: column, values: slices.Sorted(slices.Values(values.list))})
		}
	}
	return when
}

// secretNameGlobs returns globs that cover the names of the rows which look secret.
func secretNameGlobs(rows *sample, name, value *schema.Column) (globs distinct) {
	globOf := map[string]string{}
	for row := range rows.rows {
		text := rows.at(name, row).String()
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

// secretGlob returns a glob for a name such as mail_password and its like, or nothing if the name is no
// secret's. The glob is made of the known words alone, so that it gives away nothing else of a row.
func secretGlob(name string) string {
	snake := snakeCase(name)
	word := surelySecretName.FindString(snake)
	if word == "" {
		word = likelySecretName.FindString(snake)
	}
	if word == "" && !aboutSecretName.MatchString(snake) {
		word = secretWithinName.FindString(snake)
	}
	word = strings.Trim(word, "_")
	for _, common := range []string{"password", "secret", "token"} {
		if strings.Contains(word, common) {
			return "*" + common + "*"
		}
	}
	if word == "" {
		return ""
	}
	glob := "*" + strings.ReplaceAll(word, "_", "*")
	if !strings.HasSuffix(strings.ToLower(name), word[strings.LastIndex(word, "_")+1:]) {
		glob += "*"
	}
	return glob
}

// secretTexts are the ways in which a secret stands inside a longer text, each with a glob that covers it.
// The clue spares most texts the pattern.
var secretTexts = []struct {
	glob, clue string
	pattern    *regexp.Regexp
}{
	{"*password=*", "assword=", regexp.MustCompile(`(^|[;&? ])[Pp]assword=[^\s;&{$<%'"]`)},
	{"*pwd=*", "wd=", regexp.MustCompile(`(^|[;&? ])[Pp]wd=[^\s;&{$<%'"]`)},
	{"*://*:*@*", "@", regexp.MustCompile(`^[\w+:]+://[^\s/:@]*:[^\s/@{$<][^\s/@]*@`)},
	{"*private key-----*", "PRIVATE KEY-----", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)},
}

func secretsInText(rows *sample, column *schema.Column) (globs []string) {
	texts := rows.texts(column)
	for _, kind := range secretTexts {
		holdsOne := func(text string) bool {
			return strings.Contains(text, kind.clue) && kind.pattern.MatchString(text)
		}
		if slices.ContainsFunc(texts, holdsOne) {
			globs = append(globs, yamlValue(kind.glob))
		}
	}
	return globs
}

// secretsIn is [secretRowsIn] for any column, also one whose name says that it is secret.
func secretsIn(table *schema.Table, rows *sample, column *schema.Column) *secretRows {
	if column.Computed || !looksSecret(table, column) {
		return secretRowsIn(table, rows, column)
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
