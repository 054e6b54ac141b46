package auth

import (
	"fmt"
	"strings"
	"time"

	"transport/internal/entity"
	"transport/internal/fault"
)

// errUnverified gathers what [Directory.Verify] found. The outage may be nil.
func errUnverified(address string, mistakes []string, outage error) error {
	var lines []string
	for _, mistake := range mistakes {
		lines = append(lines, entity.Visible(mistake))
	}
	if outage != nil {
		const message = "The directory at %s %s (%v), so not all its settings were checked. " +
			"Check --ldap-url and the server, then try again."
		lines = append(lines, entity.Visible(fmt.Sprintf(message, address, outageOf(outage), causeOf(outage))))
	}
	text := strings.Join(lines, "\n")
	if len(mistakes) > 0 {
		return fault.New(fault.Usage, "%s", text)
	}
	return fault.New(fault.DatabaseUnavailable, "%s", text).Retry(30 * time.Second).Because(causeOf(outage))
}

func mistakeMalformedDN(flag, dn string) string {
	const message = "%s “%s” is not a DN. Give the entry's whole name, from its CN=, OU= or DC= to its last DC=, " +
		"with a backslash before a comma that is part of a name."
	return fmt.Sprintf(message, flag, dn)
}

func mistakeNoEntry(flag, dn, bindDN string) string {
	const message = "%s “%s” does not exist, or is hidden from Transport. Copy the DN from the directory, or %s."
	return fmt.Sprintf(message, flag, dn, howToGrantReading(bindDN))
}

func mistakeEntryElsewhere(flag, dn string) string {
	const message = "%s “%s” does not exist on this server, which refers to another. " +
		"Correct the DN, or give an --ldap-url that holds it."
	return fmt.Sprintf(message, flag, dn)
}

func mistakeUnreadableEntry(flag, dn, bindDN string) string {
	return fmt.Sprintf("%s “%s” cannot be read. To use it, %s.", flag, dn, howToGrantReading(bindDN))
}

func mistakeNoGroup(flag, dn, bindDN string) string {
	const message = "%s “%s” is not a group, or its members cannot be read. Give a group's DN, or %s."
	return fmt.Sprintf(message, flag, dn, howToGrantReading(bindDN))
}

func howToGrantReading(bindDN string) string {
	if bindDN == "" {
		return "give an --ldap-bind-dn that may read it"
	}
	return "let the --ldap-bind-dn account read it"
}

func mistakeUnreadableDomains(dn string) string {
	const message = `The list of domains in “%s” cannot be read, so nobody can sign in as DOMAIN\name. ` +
		"Let the --ldap-bind-dn account read it."
	return fmt.Sprintf(message, dn)
}

func mistakeServiceAccount(bindDN string, cause error) string {
	const message = "The directory refused the service account --ldap-bind-dn “%s” (%v). " +
		"Check the DN and --ldap-bind-password-file, and that the account is not disabled, locked or expired."
	return fmt.Sprintf(message, bindDN, cause)
}

func mistakeScheme(given, right string) string {
	const message = "The TLS connection to --ldap-url %s failed, since that port starts TLS the other way. Use %s."
	return fmt.Sprintf(message, given, right)
}

func mistakeTLS(cause error) string {
	has := func(words string) bool { return strings.Contains(cause.Error(), words) }
	var remedy string
	switch {
	case isStartTLSRefusal(cause):
		remedy = "Give the directory a certificate for StartTLS, or use ldaps:// in --ldap-url"
	case has("unknown authority"):
		remedy = "Give the authority that signed its certificate with --ldap-ca-cert"
	case has("has expired or is not yet valid"):
		remedy = "Renew the directory's certificate, or correct this machine's clock"
	case has("certificate is valid for"), has("not valid for any names"), has("IP SANs"), has("Common Name"):
		remedy = "Give --ldap-url a host that is a subject alternative name of the certificate, " +
			"or issue a certificate with that host"
	case has("does not look like a TLS handshake"):
		remedy = "Check the port in --ldap-url, and use ldap:// for one that takes StartTLS"
	default:
		remedy = "Have the directory offer TLS 1.2 or later, with a valid certificate that --ldap-ca-cert signed"
	}
	return fmt.Sprintf("The TLS connection to the directory failed (%v). %s.", cause, remedy)
}
