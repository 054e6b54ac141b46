package auth

import (
	"context"
	"net/url"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// Verify tries the settings on the directory, and returns a fault that names all that is wrong, a line each.
// Its code is fault.Usage if any setting is wrong, and fault.DatabaseUnavailable for an outage alone.
// If ctx ends first, Verify returns its error.
func (d *Directory) Verify(ctx context.Context) error {
	if err := d.Check(); err != nil {
		return err
	}
	mistakes, err := d.findMistakes(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(mistakes) == 0 && err == nil {
		return nil
	}
	return errUnverified(d.URL, mistakes, err)
}

// findMistakes returns a sentence or two for each wrong setting, and any outage that kept it from finding more.
func (d *Directory) findMistakes(ctx context.Context) (mistakes []string, err error) {
	l, err := d.open(ctx)
	if err != nil {
		if mistake := d.connectionMistake(ctx, err); mistake != "" {
			return append([]string{mistake}, d.syntaxMistakes()...), nil
		}
		return d.syntaxMistakes(), err
	}
	defer l.conn.Close()
	defer context.AfterFunc(ctx, func() { _ = l.conn.Close() })()

	checks := []func() (string, error){func() (string, error) { return l.entryMistake(baseFlag, d.BaseDN) }}
	for _, group := range d.groups() {
		checks = append(checks, func() (string, error) { return l.groupMistake(group) })
	}
	for _, check := range append(checks, l.domainsMistake) {
		mistake, err := check()
		if err != nil {
			return mistakes, err
		}
		if mistake != "" {
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes, nil
}

const baseFlag = "--ldap-base-dn"

// syntaxMistakes finds what can be found without the directory. With it, the server is the judge of a DN.
func (d *Directory) syntaxMistakes() (mistakes []string) {
	if isMalformed(d.BaseDN) {
		mistakes = append(mistakes, mistakeMalformedDN(baseFlag, d.BaseDN))
	}
	for _, group := range d.groups() {
		if isMalformed(group.dn) {
			mistakes = append(mistakes, mistakeMalformedDN(group.flag(), group.dn))
		}
	}
	return mistakes
}

func isMalformed(text string) bool {
	// Active Directory takes <GUID=…> and <SID=…> for a DN.
	if strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") {
		return false
	}
	dn, err := ldap.ParseDN(text)
	return err != nil || len(dn.RDNs) == 0
}

// entryMistake returns "" if the DN that a flag gives can be read.
func (l *lookup) entryMistake(flag, dn string) (string, error) {
	if strings.TrimSpace(dn) == "" {
		return mistakeMalformedDN(flag, dn), nil
	}
	entry, err := l.conn.read(dn, anyEntry)
	switch {
	case entry != nil:
		return "", nil
	case err != nil && outageOf(err) != searchRefused:
		return "", err
	case isMalformed(dn) || ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidDNSyntax, ldap.LDAPResultNamingViolation):
		return mistakeMalformedDN(flag, dn), nil
	case ldap.IsErrorWithCode(err, ldap.LDAPResultReferral):
		return mistakeEntryElsewhere(flag, dn), nil
	case isNoSuchEntry(err):
		return mistakeNoEntry(flag, dn, l.BindDN), nil
	}
	return mistakeUnreadableEntry(flag, dn, l.BindDN), nil
}

func (l *lookup) groupMistake(group roleGroup) (string, error) {
	mistake, err := l.entryMistake(group.flag(), group.dn)
	// A filter of the user's own may take any kind of entry for a group.
	if mistake != "" || err != nil || l.GroupFilter != DefaultGroupFilter {
		return mistake, err
	}
	// The classes are those of groups that may be empty.
	const isGroup = "(|(member=*)(uniqueMember=*)(memberUid=*)" +
		"(objectClass=group)(objectClass=posixGroup)(objectClass=groupOfMembers))"
	entry, err := l.conn.read(group.dn, isGroup)
	if entry != nil || err != nil {
		return "", err
	}
	return mistakeNoGroup(group.flag(), group.dn, l.BindDN), nil
}

// domainsMistake leaves an anonymous search alone, which Active Directory has already refused everything else.
func (l *lookup) domainsMistake() (string, error) {
	if l.forest == nil || l.BindDN == "" {
		return "", nil
	}
	domains, err := l.forest.domains(l.conn)
	if len(domains) > 0 || err != nil && outageOf(err) != searchRefused {
		return "", err
	}
	return mistakeUnreadableDomains(l.forest.partitionsDN()), nil
}

// connectionMistake returns "" if no setting is to blame for a failure to connect.
func (d *Directory) connectionMistake(ctx context.Context, err error) string {
	cause := causeOf(err)
	switch kind := outageOf(err); {
	case kind == serviceRefused:
		return mistakeServiceAccount(d.BindDN, cause)
	case kind != notSecure:
		return ""
	case isTLSRefusal(cause):
		return mistakeTLS(cause)
	}
	// A server hangs up when it stops, and also when it is greeted in the wrong scheme.
	if other := d.underOtherScheme(); other.speaksTLS(ctx) {
		return mistakeScheme(d.URL, other.URL)
	}
	return ""
}

// isTLSRefusal tells a side that said no from a connection that broke. It reads the error's text,
// because the library keeps nothing else of a handshake that failed after StartTLS.
func isTLSRefusal(cause error) bool {
	return strings.Contains(cause.Error(), "tls: ") || isStartTLSRefusal(cause)
}

func isStartTLSRefusal(cause error) bool {
	return ldap.IsErrorAnyOf(cause,
		ldap.LDAPResultProtocolError, ldap.LDAPResultOperationsError, ldap.LDAPResultUnwillingToPerform)
}

// underOtherScheme returns the same host and port with the other way to start TLS, and no service account.
func (d *Directory) underOtherScheme() *Directory {
	// Check has parsed the URL.
	address, _ := url.Parse(d.URL)
	scheme := "ldaps"
	if address.Scheme == "ldaps" {
		scheme = "ldap"
	}
	return &Directory{URL: scheme + "://" + hostAndPort(address), Roots: d.Roots, Timeout: d.Timeout}
}

// speaksTLS reports whether the server gets as far as to show a certificate.
func (d *Directory) speaksTLS(ctx context.Context) bool {
	conn, err := d.connect(ctx)
	if err != nil {
		return strings.Contains(causeOf(err).Error(), "x509: ")
	}
	defer conn.Close()
	return true
}
