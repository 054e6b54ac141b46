package auth

import (
	"crypto/x509"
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
	// Timeout is how long each answer may take. Zero stands for ten seconds.
	Timeout time.Duration
}

// The default filters, which suit both OpenLDAP and Active Directory.
const (
	DefaultUserFilter  = "(|(uid={user})(sAMAccountName={user}))"
	DefaultGroupFilter = "(|(member={dn})(uniqueMember={dn})(memberUid={user}))"
)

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

// directoryUser is what a directory says of a name before any password is tried.
type directoryUser struct {
	// dn is empty unless exactly one user has the name.
	dn string
	// role is empty for a user who is in none of the groups.
	role Role
}

// find looks a user up. Their groups are read now, since they may have no right to read those themselves.
func (d *Directory) find(conn *directoryConn, name string) (directoryUser, error) {
	found, err := conn.search(d.BaseDN, ldap.ScopeWholeSubtree, fillFilter(d.UserFilter, name, ""))
	if err != nil || len(found) != 1 {
		return directoryUser{}, err
	}
	role, err := d.roleOf(conn, fillFilter(d.GroupFilter, name, found[0].DN))
	return directoryUser{dn: found[0].DN, role: role}, err
}

// roleOf returns the highest role that has a group which memberFilter matches, or "" if none has.
func (d *Directory) roleOf(conn *directoryConn, memberFilter string) (Role, error) {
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

func anyGroupMatches(conn *directoryConn, groups []string, memberFilter string) (bool, error) {
	for _, group := range groups {
		found, err := conn.search(group, ldap.ScopeBaseObject, memberFilter)
		if err != nil {
			return false, err
		}
		if len(found) > 0 {
			return true, nil
		}
	}
	return false, nil
}
