package auth

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"transport/internal/fault"
)

// Directory is an LDAP server or Active Directory. It is reached only over TLS:
// LDAPS for an ldaps:// address, and StartTLS for ldap://.
type Directory struct {
	URL string
	// Roots replaces the system's certificate authorities, if it is set.
	Roots *x509.CertPool
	// BindDN searches for users. Empty searches anonymously.
	BindDN, BindPassword string
	BaseDN               string
	// UserFilter finds one user, whose name takes the place of {user}.
	UserFilter string
	// GroupFilter tests a group for a member, whose DN takes the place of {dn}.
	GroupFilter               string
	AdminGroups, ViewerGroups []string
}

// The default filters, which suit both OpenLDAP and Active Directory.
const (
	DefaultUserFilter  = "(|(uid={user})(sAMAccountName={user}))"
	DefaultGroupFilter = "(|(member={dn})(uniqueMember={dn})(memberUid={user}))"
)

const directoryTimeout = 10 * time.Second

// Check refuses settings that could sign nobody in.
func (d *Directory) Check() error {
	address, err := url.Parse(d.URL)
	if err != nil || address.Scheme != "ldap" && address.Scheme != "ldaps" || address.Hostname() == "" {
		return fault.New(fault.Usage, "--ldap-url must be like ldaps://host, or ldap://host for StartTLS.")
	}
	if d.BaseDN == "" || len(d.AdminGroups)+len(d.ViewerGroups) == 0 || (d.BindDN == "") != (d.BindPassword == "") {
		return fault.New(fault.Usage, "Directory sign-in needs --ldap-base-dn, an --ldap-admin-group or --ldap-viewer-group, and a password file with any --ldap-bind-dn.")
	}
	for _, filter := range []string{d.UserFilter, d.GroupFilter} {
		filled := fill(filter, "x", "cn=x")
		if _, err := ldap.CompileFilter(filled); err != nil || filled == filter {
			return fault.New(fault.Usage, "The LDAP filter %s cannot be used. Write it in brackets, with {user} or {dn} in it.", filter)
		}
	}
	return nil
}

// fill keeps a name from being read as part of the filter.
func fill(filter, user, dn string) string {
	return strings.NewReplacer("{user}", ldap.EscapeFilter(user), "{dn}", ldap.EscapeFilter(dn)).Replace(filter)
}

func down(err error) error {
	return fault.New(fault.DatabaseUnavailable, "The directory cannot be asked just now; the log says why. Try again, or sign in with a local account.").Retry(30 * time.Second).Because(err)
}

func (d *Directory) connect() (*ldap.Conn, error) {
	address, err := url.Parse(d.URL)
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{ServerName: address.Hostname(), RootCAs: d.Roots, MinVersion: tls.VersionTLS12}
	conn, err := ldap.DialURL(d.URL, ldap.DialWithTLSConfig(secure), ldap.DialWithDialer(&net.Dialer{Timeout: directoryTimeout}))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(directoryTimeout)
	if address.Scheme == "ldap" {
		err = conn.StartTLS(secure)
	}
	if err == nil && d.BindDN != "" {
		err = conn.Bind(d.BindDN, d.BindPassword)
	}
	if err != nil {
		_ = conn.Close() // the first error is the one to tell
		return nil, err
	}
	return conn, nil
}

func search(conn *ldap.Conn, base string, scope int, filter string) ([]*ldap.Entry, error) {
	result, err := conn.Search(ldap.NewSearchRequest(base, scope, ldap.NeverDerefAliases, 0, int(directoryTimeout.Seconds()), false, filter, []string{"1.1"}, nil))
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", base, err)
	}
	return result.Entries, nil
}

// Authenticate finds a user, then binds as them. It names the user even on
// failure, if there is one.
func (d *Directory) Authenticate(name, password string) (User, error) {
	if password == "" { // which a directory takes as an anonymous bind, and accepts
		return User{}, errWrong
	}
	conn, err := d.connect()
	if err != nil {
		return User{}, down(err)
	}
	defer conn.Close()
	found, err := search(conn, d.BaseDN, ldap.ScopeWholeSubtree, fill(d.UserFilter, name, ""))
	if err != nil {
		return User{}, down(err)
	}
	if len(found) != 1 {
		return User{}, errWrong
	}
	// Groups are read first, since the user may have no right to read them.
	role, err := d.role(conn, fill(d.GroupFilter, name, found[0].DN))
	if err != nil {
		return User{}, down(err)
	}
	switch err := conn.Bind(found[0].DN, password); {
	case ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultUnwillingToPerform, ldap.LDAPResultConstraintViolation):
		return User{Name: name}, errWrong
	case err != nil:
		return User{}, down(err)
	case role == "":
		return User{Name: name}, fault.New(fault.Forbidden, "Your directory account is in no group that may use Transport. Ask an administrator to add you.")
	}
	return User{name, role}, nil
}

func (d *Directory) role(conn *ldap.Conn, isMember string) (Role, error) {
	for _, level := range []struct {
		role   Role
		groups []string
	}{{Admin, d.AdminGroups}, {Viewer, d.ViewerGroups}} {
		for _, group := range level.groups {
			if found, err := search(conn, group, ldap.ScopeBaseObject, isMember); err != nil || len(found) > 0 {
				return level.role, err
			}
		}
	}
	return "", nil
}
