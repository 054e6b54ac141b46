package survey

import (
	"regexp"
	"slices"
	"strings"

	"transport/internal/schema"
)

// secretTexts are ways in which a secret stands inside a longer text, each with a glob that covers it.
// The clue spares most texts the pattern.
var secretTexts = []struct {
	glob, clue string
	pattern    *regexp.Regexp
}{
	{"*://*:*@*", "@", regexp.MustCompile(`(^|[\s"'=])[\w+:]+://[^\s/:@]*:[^\s/@{$<][^\s/@]*@`)},
	{"*private key-----*", "PRIVATE KEY-----", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)},
	{"*private key block-----*", "PRIVATE KEY BLOCK", regexp.MustCompile(`-----BEGIN PGP PRIVATE KEY BLOCK-----`)},
	{"*private key ----*", "PRIVATE KEY ----", regexp.MustCompile(`---- BEGIN SSH2 [A-Z ]*PRIVATE KEY ----`)},
	{"*putty-user-key-file-*", "PuTTY-User-Key-File-", regexp.MustCompile(`PuTTY-User-Key-File-\d+: `)},
	{"*age-secret-key-*", "AGE-SECRET-KEY-", regexp.MustCompile(`AGE-SECRET-KEY-(PQ-)?1[0-9A-Z]{16}`)},
	// This is the format of DNSSEC keys.
	{"*private-key-format:*", "Private-key-format:", regexp.MustCompile(`Private-key-format: *v\d`)},
	// This is a line of a WireGuard configuration.
	{"*private*key*=*", "PrivateKey", regexp.MustCompile(`(?m)^\s*PrivateKey\s*=\s*[A-Za-z0-9+/]{16,}=`)},
	// A JSON Web Key has its private part in d, or in k if it is symmetric. Its members come in any order, so
	// the glob covers public keys too.
	{`*"kty"*`, `"kty"`, regexp.MustCompile(`"[dk]"\s*:\s*"[\w-]{16}`)},
	{"*bearer *", "Bearer ", regexp.MustCompile(`Bearer [\w.~+/-]{16}`)},
}

// givenValue matches the start of a value that is no placeholder, and no end of a script's string.
// ODBC puts braces around one with a semicolon.
const givenValue = `(?:['"]?[^\s;&{$<%'"=+,.)]|\{\w*[;=])`

var (
	// assignment matches a part of a connection string or of an address, with its name as the first group.
	assignment = regexp.MustCompile(`(?:^|[;&?\s])([A-Za-z][\w.-]*)=` + givenValue)
	// spacedAssignment is only for texts of one line, since in a script it mostly copies a variable.
	spacedAssignment = regexp.MustCompile(`(?:^|;) *([A-Za-z][\w. -]*) = *` + givenValue)
)

// secretsInTexts returns globs that cover the texts which have a secret inside.
func secretsInTexts(texts []string) []string {
	var globs, names distinct
	for _, text := range texts {
		for _, kind := range secretTexts {
			if strings.Contains(text, kind.clue) && kind.pattern.MatchString(text) {
				globs.add(yamlValue(kind.glob))
			}
		}
		for _, name := range assignedNames(text) {
			names.add(name)
		}
	}
	for _, name := range names.list {
		if isSecretName(name) {
			globs.add(globOfNamed(name, "="))
		}
	}
	slices.Sort(globs.list)
	return globs.list
}

func assignedNames(text string) (names []string) {
	if !strings.Contains(text, "=") {
		return nil
	}
	matches := assignment.FindAllStringSubmatch(text, -1)
	if !strings.Contains(text, "\n") && strings.Contains(text, " =") {
		matches = append(matches, spacedAssignment.FindAllStringSubmatch(text, -1)...)
	}
	for _, match := range matches {
		names = append(names, match[1])
	}
	return names
}

// globOfNamed covers the texts in which a secret's name stands before a sign.
func globOfNamed(name, sign string) string {
	return yamlValue(strings.TrimSuffix(secretGlob(name), "*") + "*" + sign + "*")
}

// secretsInJSON returns globs that cover the documents of a column which have a member named like a secret.
func secretsInJSON(rows *sample, column *schema.Column) []string {
	var globs distinct
	for _, m := range membersOf(rows, column) {
		if m.hasText && m.name != column.Name && isSecretName(m.name) {
			globs.add(globOfNamed(m.name, ":"))
		}
	}
	slices.Sort(globs.list)
	return globs.list
}
