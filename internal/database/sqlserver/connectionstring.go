package sqlserver

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"transport/internal/database/dialect"
)

// The driver reads ADO and ODBC strings too, but knows neither quotes nor PWD in the first, and passes
// over any setting that it does not know. A mistyped Encrypt would leave the link in clear.

// keywords gives the driver's name for each setting that counts, by its spelling without spaces and case.
var keywords = map[string]string{
	"server": "server", "datasource": "server", "address": "server", "addr": "server", "networkaddress": "server",
	"port":     "port",
	"database": "database", "initialcatalog": "database",
	"userid": "user id", "uid": "user id", "user": "user id",
	"password": "password", "pwd": "password",
	"integratedsecurity": integrated, "trustedconnection": integrated,
	"encrypt": "encrypt", "useencryptionfordata": "encrypt",
	"trustservercertificate": "trustservercertificate",
	"hostnameincertificate":  "hostnameincertificate",
	"certificate":            "certificate", "servercertificate": "certificate",
	"applicationname": "app name", "appname": "app name", "app": "app name",
	"applicationintent": "applicationintent",
	"workstationid":     "workstation id", "wsid": "workstation id",
	"connecttimeout": "dial timeout", "connectiontimeout": "dial timeout", "timeout": "dial timeout",
	"logintimeout": "dial timeout", "dialtimeout": "dial timeout",
	"failoverpartner": "failoverpartner", "failoverport": "failoverport",
	"serverspn":    "serverspn",
	"packetsize":   "packet size",
	"keepalive":    "keepalive",
	"disableretry": "disableretry",
	"log":          "log",
	"driver":       driverName, "provider": driverName,
	"authentication": authentication,
}

// These settings are acted on here, and mean nothing to the driver.
const (
	integrated     = "integrated security"
	driverName     = "driver"
	authentication = "authentication"
)

// passedOver are the settings of other drivers that change nothing for Transport.
var passedOver = []string{
	"persistsecurityinfo", "multipleactiveresultsets", "marsconnection", "pooling", "minpoolsize", "maxpoolsize",
	"connectionlifetime", "loadbalancetimeout", "poolblockingperiod", "enlist", "connectretrycount",
	"connectretryinterval", "commandtimeout", "multisubnetfailover", "transparentnetworkipresolution",
	"ipaddresspreference", "asynchronousprocessing", "typesystemversion", "datatypecompatibility", "language",
	"currentlanguage", "description", "autotranslate", "tdsversion", "network", "networklibrary", "net",
	"columnencryptionsetting", "columnencryption",
}

var (
	// settingPattern matches one setting and its semicolon. A value is in braces as ODBC has it, in either
	// kind of quotes as ADO has it, or bare. Within the first three, the closing mark is doubled.
	settingPattern = regexp.MustCompile(
		`^([^=;]+)=\s*(\{(?:[^}]|\}\})*\}|"(?:[^"]|"")*"|'(?:[^']|'')*'|[^;{"'\s][^;]*|)\s*(?:;|$)`)
	// encryptingDriver matches those of Microsoft's drivers that encrypt unless they are told not to.
	encryptingDriver = regexp.MustCompile(`(?i)ODBC Driver (?:1[89]|[2-9]\d)|MSOLEDBSQL(?:19|[2-9]\d)`)
)

func parseConnectionString(dsn string) (settings, error) {
	given := settings{}
	rest := strings.TrimPrefix(strings.TrimSpace(dsn), "odbc:")
	for position := 1; ; position++ {
		if rest = strings.TrimLeft(rest, "; \t\r\n"); rest == "" {
			return given, given.adoptMicrosoftsMeaning()
		}
		match := settingPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, errSetting(position, "is not like Name=value")
		}
		rest = rest[len(match[0]):]
		keyword := keywordOf(match[1])
		name, counts := keywords[keyword]
		switch {
		case counts:
			if err := given.add(name, unquote(match[2])); err != nil {
				return nil, err
			}
		case keyword == "dsn" || keyword == "filedsn" || keyword == "attachdbfilename":
			return nil, dialect.ErrAddress("it names an ODBC data source or a file to attach",
				"Give Server and Database in its place")
		case !slices.Contains(passedOver, keyword):
			return nil, errSetting(position, "has a name that Transport does not know")
		}
	}
}

func keywordOf(spelling string) string {
	return strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(spelling)))
}

// errSetting counts the setting and does not name it, since it may be the rest of a password.
func errSetting(position int, wrong string) error {
	return dialect.ErrAddress(fmt.Sprintf("setting number %d %s", position, wrong),
		"Correct it or leave it out. Put a value that has a semicolon, or begins with a quote or a brace, "+
			"in {braces}, and double each } in it")
}

func unquote(value string) string {
	if isQuoted := strings.IndexAny(value, `{"'`) == 0; !isQuoted {
		return strings.TrimSpace(value)
	}
	closing := value[len(value)-1:]
	return strings.ReplaceAll(value[1:len(value)-1], closing+closing, closing)
}

// adoptMicrosoftsMeaning makes this driver do with a string what the one that it was written for does.
func (s settings) adoptMicrosoftsMeaning() error {
	s.encryptAsDriverWould()
	if on, isSwitch := parseSwitch(s["encrypt"]); isSwitch && !on {
		s.fill("trustservercertificate", "true")
	}
	if err := s.splitServer(); err != nil {
		return err
	}
	return s.chooseAuthentication()
}

func (s settings) encryptAsDriverWould() {
	if encryptingDriver.MatchString(s[driverName]) {
		s.fill("encrypt", "true")
	}
}

// splitServer reads a server such as tcp:host\INSTANCE,1433.
func (s settings) splitServer() error {
	server, port, _ := strings.Cut(s["server"], ",")
	server = strings.TrimSpace(server)
	protocol, host, _ := strings.Cut(server, ":")
	switch protocol = strings.ToLower(protocol); {
	case server == "":
		return dialect.ErrAddress("it names no SQL Server", "Add Server=HOST")
	case protocol == "tcp":
		server = host
	case protocol == "np" || protocol == "lpc" || strings.HasPrefix(protocol, "(localdb)"):
		return dialect.ErrAddress("it asks for named pipes, shared memory or LocalDB",
			"Transport connects by TCP alone, so give Server=HOST,PORT")
	case strings.Count(server, ":") == 1:
		return dialect.ErrAddress("its server has a colon", "Put a comma before the port, as in Server=HOST,1433")
	}
	s["server"] = strings.Trim(server, "[]")
	if port = strings.TrimSpace(port); port != "" {
		return s.add("port", port)
	}
	return nil
}

func (s settings) chooseAuthentication() error {
	method := strings.ToLower(strings.ReplaceAll(s[authentication], " ", ""))
	if method != "" && method != "sqlpassword" && method != "notspecified" {
		return dialect.ErrAddress("it asks for Microsoft Entra authentication, which is not supported",
			"Use a SQL login, or Windows authentication")
	}
	isIntegrated, isSwitch := parseSwitch(s[integrated])
	switch {
	case s[integrated] != "" && !isSwitch:
		return dialect.ErrAddress("its Integrated Security is neither true nor false", "Give one of the two")
	case !isIntegrated || strings.Contains(s["user id"], `\`):
		// The driver takes a user with a domain for a Windows account, on any system.
		return nil
	case runtime.GOOS != "windows":
		return dialect.ErrAddress("it asks to sign in as the running Windows account, and this is not Windows",
			`Give User ID=DOMAIN\user and that account's Password`)
	}
	// With no user, the driver signs in as the running account.
	delete(s, "user id")
	delete(s, "password")
	return nil
}
