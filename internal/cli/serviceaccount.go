package cli

import (
	"cmp"
	"regexp"
	"strings"
)

// serviceNameSyntax allows what can name a service, its virtual account and its key in the registry alike.
var serviceNameSyntax = regexp.MustCompile(`^\w([\w .-]{0,78}\w)?$`)

func checkServiceName(name string) error {
	if !serviceNameSyntax.MatchString(name) {
		return errBadServiceName(name)
	}
	return nil
}

// ownAccount returns the virtual account that Windows has for each service. A service has that account's
// rights whichever account it runs as.
func (s windowsService) ownAccount() string { return `NT SERVICE\` + s.name }

// accountName returns the account that the service runs as, in the spelling that Windows asks for.
func (s windowsService) accountName() string {
	account := cmp.Or(s.account, s.ownAccount())
	switch strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(account), " ", ""), `ntauthority\`) {
	case "localsystem", "system":
		return "LocalSystem"
	case "localservice":
		return `NT AUTHORITY\LocalService`
	case "networkservice":
		return `NT AUTHORITY\NetworkService`
	}
	if !strings.ContainsAny(account, `\@`) {
		return `.\` + account
	}
	return account
}

// hasPassword is false for a built-in, a virtual and a managed account, whose passwords Windows keeps.
func hasPassword(account string) bool {
	domain, _, _ := strings.Cut(strings.ToUpper(account), `\`)
	isBuiltIn := account == "LocalSystem" || domain == "NT AUTHORITY" || domain == "NT SERVICE"
	return !isBuiltIn && !strings.HasSuffix(account, "$")
}
