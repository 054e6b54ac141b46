package sqlserver

import (
	"crypto/x509"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/denisenkom/go-mssqldb/msdsn"

	"transport/internal/database/dialect"
)

// settings is what an address says, under the driver's names in lower case.
type settings map[string]string

// parseAddress reads a URL, or an ADO or ODBC string. No error quotes a value, and the driver's,
// which would, are not passed on.
func parseAddress(dsn string) (msdsn.Config, error) {
	parse := parseConnectionString
	if strings.HasPrefix(dsn, "sqlserver://") {
		parse = parseURL
	}
	given, err := parse(dsn)
	if err != nil {
		return msdsn.Config{}, err
	}
	if err := given.normalise(); err != nil {
		return msdsn.Config{}, err
	}
	query := url.Values{"dial timeout": {"10"}, "app name": {"transport"}}
	for name, value := range given {
		query.Set(name, value)
	}
	config, _, err := msdsn.Parse("sqlserver://?" + query.Encode())
	if err != nil {
		return msdsn.Config{}, dialect.ErrAddress("the driver refuses one of its settings", "Check each of them")
	}
	return config, nil
}

const urlExample = "sqlserver://user:password@host:1433?database=NAME&encrypt=true"

func parseURL(dsn string) (settings, error) {
	address, err := url.Parse(dsn)
	if err != nil {
		return nil, errUnreadableURL(dsn)
	}
	if strings.Contains(address.Path+address.Fragment, "@") {
		return nil, errUnencodedPassword()
	}
	if strings.Contains(address.Host+address.Path, ";") {
		return nil, errSemicolonAfterHost()
	}
	if err := checkQuery(address); err != nil {
		return nil, err
	}
	given, err := settingsOf(address.Query())
	if err != nil {
		return nil, err
	}
	given.fill("server", address.Hostname())
	if instance := strings.Trim(address.Path, "/"); instance != "" {
		if address.Port() != "" && given["database"] == "" {
			return nil, dialect.ErrAddress("its path names an instance, and not a database as it does for PostgreSQL",
				"Write it like "+urlExample)
		}
		given["server"] += `\` + instance
	}
	given.fill("port", address.Port())
	given.fill("user id", address.User.Username())
	password, _ := address.User.Password()
	given.fill("password", password)
	return given, nil
}

// settingsOf reads a URL's settings, under the same names as a string has. One of an unknown name is
// passed over, as the driver does, unless it may be a mistyped encrypt or database.
func settingsOf(query url.Values) (settings, error) {
	given := settings{}
	hasUnknown := false
	for spelling, values := range query {
		keyword := keywordOf(spelling)
		name, counts := keywords[keyword]
		hasUnknown = hasUnknown || !counts && !slices.Contains(passedOver, keyword)
		// In a URL, any other timeout is the driver's for every read, which would end a long import.
		if !counts || name == "dial timeout" && keyword != "dialtimeout" {
			continue
		}
		for _, value := range values {
			if err := given.add(name, value); err != nil {
				return nil, err
			}
		}
	}
	given.encryptAsDriverWould()
	if hasUnknown && (given["encrypt"] == "" || given["database"] == "") {
		return nil, dialect.ErrAddress("it lacks encrypt or database, and has a setting of an unknown name",
			"Correct that name, or give both of the two")
	}
	return given, nil
}

// checkQuery refuses a URL of whose settings Go's parser would silently lose some.
func checkQuery(address *url.URL) error {
	if strings.Contains(address.RawQuery, ";") {
		return dialect.ErrAddress("its settings are separated by a semicolon",
			"Separate them by &, and write a semicolon within a value as %3B")
	}
	if _, err := url.ParseQuery(address.RawQuery); err != nil || address.Fragment != "" {
		return dialect.ErrAddress("it has a % or a # that is not percent-encoded", "Write those as %25 and %23")
	}
	return nil
}

// errUnreadableURL says which part of a URL is at fault, by trying what follows its password alone.
func errUnreadableURL(dsn string) error {
	rest := strings.TrimPrefix(dsn, "sqlserver://")
	rest = rest[strings.LastIndex(rest, "@")+1:]
	host, _, _ := strings.Cut(rest, "?")
	_, err := url.Parse("sqlserver://" + rest)
	switch {
	case err == nil:
		return errUnencodedPassword()
	case strings.Contains(host, ";"):
		return errSemicolonAfterHost()
	case strings.Contains(host, `\`):
		return dialect.ErrAddress("its host has a backslash", "Write a named instance like host/INSTANCE")
	default:
		return dialect.ErrAddress("its host or port cannot be read", "Write it like "+urlExample)
	}
}

func errUnencodedPassword() error {
	return dialect.ErrAddress("its user or password has a character that means something else in a URL",
		`Percent-encode those, such as \ as %5C, / as %2F, # as %23, ? as %3F and % as %25`)
}

func errSemicolonAfterHost() error {
	return dialect.ErrAddress("its settings follow a semicolon", "Write it like "+urlExample)
}

// add refuses a second value for a setting, since drivers disagree on which of the two counts.
func (s settings) add(name, value string) error {
	if earlier, given := s[name]; given && earlier != value {
		return dialect.ErrAddress("it gives one setting twice, with different values", "Keep one of the two")
	}
	s[name] = value
	return nil
}

// fill gives a setting a value, unless it has one or the value is empty.
func (s settings) fill(name, value string) {
	if _, given := s[name]; !given && value != "" {
		s[name] = value
	}
}

// normalise checks each value that the driver could refuse, and spells it as the driver wants it.
func (s settings) normalise() error {
	if s["port"] != "" {
		// Microsoft's drivers go straight to a port, where this one would still ask for the instance.
		s["server"], _, _ = strings.Cut(s["server"], `\`)
	}
	if strings.EqualFold(s["applicationintent"], "ReadOnly") {
		s["applicationintent"] = "ReadOnly"
		if s["database"] == "" {
			return dialect.ErrAddress("ApplicationIntent=ReadOnly needs a database", "Name the database")
		}
	}
	if err := s.checkNumbers(); err != nil {
		return err
	}
	if err := s.normaliseSwitches(); err != nil {
		return err
	}
	return s.checkCertificate()
}

func (s settings) checkNumbers() error {
	for _, name := range []string{"port", "failoverport", "packet size", "dial timeout", "keepalive", "log"} {
		if value, given := s[name]; given {
			if _, err := strconv.ParseUint(value, 10, 16); err != nil {
				return dialect.ErrAddress("its "+name+" is no number from 0 to 65535", "Correct it")
			}
		}
	}
	return nil
}

func (s settings) normaliseSwitches() error {
	if strings.EqualFold(s["encrypt"], "strict") {
		return dialect.ErrAddress("encrypt=strict (TDS 8) is not supported", "Give encrypt=true")
	}
	for _, name := range []string{"encrypt", "trustservercertificate", "disableretry"} {
		value, given := s[name]
		if !given || name == "encrypt" && strings.EqualFold(value, "disable") {
			continue
		}
		on, isSwitch := parseSwitch(value)
		if !isSwitch {
			return dialect.ErrAddress("its "+name+" is neither true nor false", "Give one of the two")
		}
		s[name] = strconv.FormatBool(on)
	}
	return nil
}

// parseSwitch reads the words that any of SQL Server's drivers takes for on and off.
func parseSwitch(text string) (on, isSwitch bool) {
	switch strings.ToLower(text) {
	case "true", "t", "1", "yes", "mandatory", "sspi":
		return true, true
	case "false", "f", "0", "no", "optional":
		return false, true
	}
	return false, false
}

// checkCertificate reads the file as the driver will, which takes one without a certificate for an empty list.
func (s settings) checkCertificate() error {
	path := s["certificate"]
	if path == "" || strings.EqualFold(s["encrypt"], "disable") {
		return nil
	}
	data, err := os.ReadFile(path)
	if failure, isAboutFile := errors.AsType[*fs.PathError](err); isAboutFile {
		return dialect.ErrAddress("its certificate's file cannot be read ("+failure.Err.Error()+")",
			"Check the path and your rights to it")
	}
	isChecked := s["encrypt"] != "" && s["trustservercertificate"] != "true"
	if isChecked && !x509.NewCertPool().AppendCertsFromPEM(data) {
		return dialect.ErrAddress("its certificate's file holds no certificate in PEM form",
			"Export it as Base-64 encoded X.509")
	}
	return nil
}
