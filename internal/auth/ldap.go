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
)

// Directory is an LDAP server or Active Directory. It is reached only over TLS:
// LDAPS for an ldaps:// address, and StartTLS for ldap://.
type Directory struct {
	URL string
	// Roots replaces the system's certificate authorities, if it is set.
	Roots *x509.CertPool
	// BindDN is the account that searches for users. Without one, the search is anonymous.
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
	if !isDirectoryURL(d.URL) {
		return errInvalidDirectoryURL()
	}
	hasGroup := len(d.AdminGroups)+len(d.ViewerGroups) > 0
	hasBindDN := d.BindDN != ""
	hasBindPassword := d.BindPassword != ""
	if d.BaseDN == "" || !hasGroup || hasBindDN != hasBindPassword {
		return errIncompleteDirectorySettings()
	}
	for _, filter := range []string{d.UserFilter, d.GroupFilter} {
		sample := fillFilter(filter, "x", "cn=x")
		hasPlaceholder := sample != filter
		if _, err := ldap.CompileFilter(sample); err != nil || !hasPlaceholder {
			return errInvalidFilter(filter)
		}
	}
	return nil
}

func isDirectoryURL(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		return false
	}
	return address.Scheme == "ldap" || address.Scheme == "ldaps"
}

// fillFilter replaces a filter's placeholders. It escapes the values, so that a name
// cannot be read as part of the filter.
func fillFilter(filter, user, dn string) string {
	return strings.NewReplacer("{user}", ldap.EscapeFilter(user), "{dn}", ldap.EscapeFilter(dn)).Replace(filter)
}

// Authenticate finds a user, then binds as them. If the directory has the user,
// the result names them even when they are refused.
func (d *Directory) Authenticate(name, password string) (User, error) {
	if password == "" {
		// A directory would take this for an anonymous bind, and accept it.
		return User{}, errWrongNameOrPassword
	}
	conn, err := d.connect()
	if err != nil {
		return User{}, errDirectoryUnavailable(err)
	}
	defer conn.Close()
	found, err := search(conn, d.BaseDN, ldap.ScopeWholeSubtree, fillFilter(d.UserFilter, name, ""))
	if err != nil {
		return User{}, errDirectoryUnavailable(err)
	}
	if len(found) != 1 {
		return User{}, errWrongNameOrPassword
	}
	userDN := found[0].DN
	// Groups are read first, since the user may have no right to read them.
	role, err := d.roleOf(conn, fillFilter(d.GroupFilter, name, userDN))
	if err != nil {
		return User{}, errDirectoryUnavailable(err)
	}
	err = conn.Bind(userDN, password)
	switch {
	case isBindRefusal(err):
		return User{Name: name}, errWrongNameOrPassword
	case err != nil:
		return User{}, errDirectoryUnavailable(err)
	case role == "":
		return User{Name: name}, errNotInAnyGroup()
	}
	return User{Name: name, Role: role}, nil
}

// isBindRefusal tells a directory that turned a user down from one that failed.
func isBindRefusal(err error) bool {
	return ldap.IsErrorAnyOf(err,
		ldap.LDAPResultInvalidCredentials,
		ldap.LDAPResultUnwillingToPerform,
		ldap.LDAPResultConstraintViolation,
	)
}

// connect returns an encrypted connection that is ready to search.
func (d *Directory) connect() (*ldap.Conn, error) {
	address, err := url.Parse(d.URL)
	if err != nil {
		return nil, err
	}
	tlsConfig := &tls.Config{ServerName: address.Hostname(), RootCAs: d.Roots, MinVersion: tls.VersionTLS12}
	dialer := &net.Dialer{Timeout: directoryTimeout}
	conn, err := ldap.DialURL(d.URL, ldap.DialWithTLSConfig(tlsConfig), ldap.DialWithDialer(dialer))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(directoryTimeout)
	if err := d.secureAndBind(conn, address.Scheme, tlsConfig); err != nil {
		_ = conn.Close() // The earlier error is the one to report.
		return nil, err
	}
	return conn, nil
}

func (d *Directory) secureAndBind(conn *ldap.Conn, scheme string, tlsConfig *tls.Config) error {
	if scheme == "ldap" {
		if err := conn.StartTLS(tlsConfig); err != nil {
			return err
		}
	}
	if d.BindDN == "" {
		return nil
	}
	return conn.Bind(d.BindDN, d.BindPassword)
}

// roleOf returns the highest role that has a group which memberFilter matches, or "" if none has.
func (d *Directory) roleOf(conn *ldap.Conn, memberFilter string) (Role, error) {
	isAdmin, err := anyGroupMatches(conn, d.AdminGroups, memberFilter)
	if err != nil {
		return "", err
	}
	if isAdmin {
		return Admin, nil
	}
	isViewer, err := anyGroupMatches(conn, d.ViewerGroups, memberFilter)
	if err != nil {
		return "", err
	}
	if isViewer {
		return Viewer, nil
	}
	return "", nil
}

func anyGroupMatches(conn *ldap.Conn, groups []string, memberFilter string) (bool, error) {
	for _, group := range groups {
		found, err := search(conn, group, ldap.ScopeBaseObject, memberFilter)
		if err != nil {
			return false, err
		}
		if len(found) > 0 {
			return true, nil
		}
	}
	return false, nil
}

// noAttributes is LDAP's way to ask for entries with nothing but their DNs.
const noAttributes = "1.1"

func search(conn *ldap.Conn, base string, scope int, filter string) ([]*ldap.Entry, error) {
	result, err := conn.Search(&ldap.SearchRequest{
		BaseDN:       base,
		Scope:        scope,
		DerefAliases: ldap.NeverDerefAliases,
		TimeLimit:    int(directoryTimeout.Seconds()),
		Filter:       filter,
		Attributes:   []string{noAttributes},
	})
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", base, err)
	}
	return result.Entries, nil
}
