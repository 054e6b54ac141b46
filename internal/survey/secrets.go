package survey

import (
	"cmp"
	"regexp"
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
	// variantEnding matches what sets a secret apart from another of its kind, or says how it is written.
	variantEnding = regexp.MustCompile(`(_?\d+|_(old|new|previous|current|primary|secondary|backup|` +
		`pem|data|blob|string|base|hex|plain|clear)|s)$`)
	// questionName matches a flag, which only says something about a secret.
	questionName = regexp.MustCompile(`^(is|has)_`)
	// secretWithinName matches a setting such as password_smtp, and aboutSecretName one such as password_length.
	secretWithinName = regexp.MustCompile(`(^|_)(password|secret|token)_`)
	aboutSecretName  = regexp.MustCompile(`(^|_)(len|length|size|min|max|age|days|ttl|timeout|lifetime|expir\w*|` +
		`policy|rules?|reset|history|complexity|strength|url|uri|endpoint|file|path|name|id|type|field|header|` +
		`label|hint|prompt|text|message|algorithm|hasher|count|limit|interval|attempts|retries|price|cost)(_|$)`)
	// secretsTableName matches a table whose plainValueName column is the secret itself.
	secretsTableName = regexp.MustCompile(`(token|secret|credential|api_?key)s?$`)
	plainValueName   = regexp.MustCompile(`^(value|hash)$`)
)

// placeholder matches a value that stands for a secret which is kept elsewhere, such as ${PASSWORD}.
var placeholder = regexp.MustCompile(`^(\{[$#{]?[^{}"]+\}?\}|\$\{[^{}]+\}|<[^<>]+>)$`)

func isPlaceholder(text string) bool { return placeholder.MatchString(text) }

func mayHoldSecret(column *schema.Column) bool {
	return holdsText(column) || column.Type == entity.TypeBinary || column.Type == entity.TypeJSON
}

func isSurelySecret(column *schema.Column) bool {
	return mayHoldSecret(column) && nameIs(column, surelySecretName) && !nameIs(column, questionName)
}

func isSecretName(name string) bool { return secretWord(snakeCase(name)) != "" }

// secretWord returns the part of a name in snake case that says that it is a secret's, or nothing.
func secretWord(name string) string {
	if questionName.MatchString(name) {
		return ""
	}
	word := cmp.Or(surelySecretName.FindString(name), likelySecretName.FindString(name))
	if word != "" {
		return word
	}
	if stem := variantEnding.ReplaceAllString(name, ""); stem != name && !aboutSecretName.MatchString(name) {
		return secretWord(stem)
	}
	return ""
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

// secretGlob returns a glob for a name such as mail_password and its like, or nothing if the name is no
// secret's. The glob is made of the known words alone, so that it gives away nothing else of a row.
func secretGlob(name string) string {
	snake := snakeCase(name)
	word := secretWord(snake)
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
