package database

import (
	"os"
	"regexp"
	"strings"
)

var (
	// postgresKeywords matches libpq's form of an address, as in "host=db dbname=scada".
	postgresKeywords = regexp.MustCompile(`^\s*(?:\w+\s*=[^;]*\s)?(?:host|hostaddr|dbname|service)\s*=[^;]*(?:'.*)?$`)
	// connectionString matches an ADO or ODBC string, by a setting that hardly a file's name has.
	connectionString = regexp.MustCompile(`(?i)(?:^\s*(?:odbc:)?|;)\s*` +
		`(?:server|data source|addr|address|network address|driver|dsn|provider|database|uid|user id|pwd|password)\s*=`)
	// credentials matches a password as a setting, or between a user and a host: after a colon, or after
	// a slash as Oracle's tools have it.
	credentials = regexp.MustCompile(`(?i)(?:pwd|password)\s*=|^.+[^\\/]:.*@|^\w:[^\\/].*@|^\w+/.+@[^/]+:\d`)
)

// MayHoldPassword reports whether a text, or a piece of a DSN, must not be printed.
func MayHoldPassword(text string) bool { return credentials.MatchString(text) }

var (
	fromPasswordOn = regexp.MustCompile(`(?is)\b(?:pwd|password)\s*=.*`)
	userWithColon  = regexp.MustCompile(`\b(?:user|role) ["'][^"':]*:`)
)

// withoutPassword cuts a server's words where they quote a user or a database into whose name
// a wrong separator has put the rest of the address.
func withoutPassword(words string) string {
	if userWithColon.MatchString(words) {
		return "it refused a user whose name has a colon, which must not be percent-encoded before the password"
	}
	return fromPasswordOn.ReplaceAllString(words, "…")
}

// IsFilePath reports whether a DSN is the path of a SQLite file, which need not exist.
func IsFilePath(dsn string) bool {
	name, _ := dialectOf(dsn) // An address of no known kind has no name.
	return name == "sqlite"
}

// dialectOf names the dialect that a DSN is for.
func dialectOf(dsn string) (string, error) {
	scheme, _, isURL := strings.Cut(dsn, "://")
	switch {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return "postgres", nil
	case isURL && scheme == "sqlserver":
		return "sqlserver", nil
	case exists(dsn):
		return "sqlite", nil
	case postgresKeywords.MatchString(dsn):
		return "postgres", nil
	case connectionString.MatchString(dsn) && !isAnotherURL(scheme, isURL):
		return "sqlserver", nil
	case isURL || MayHoldPassword(dsn):
		// Taken for a file, a mistyped address would be printed, or become a file's name.
		return "", errUnknownAddress()
	}
	return "sqlite", nil
}

// isAnotherURL tells a scheme such as jdbc:sqlserver from the start of a string whose password has "://".
func isAnotherURL(scheme string, isURL bool) bool { return isURL && !strings.Contains(scheme, "=") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
