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
	// UserFilter finds one user, whose name takes the place of {user}. Nobody signs in whom it does not find.
	UserFilter string
	// GroupFilter tests a group for a member, whose DN takes the place of {dn}. On Active Directory,
	// and only there, [DefaultGroupFilter] also follows nested and primary groups.
	GroupFilter                                               string
	AdminGroups, OperatorGroups, ApproverGroups, ViewerGroups []string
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
	hasGroup := len(d.groups()) > 0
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
