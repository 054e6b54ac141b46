package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-ldap/ldap/v3"

	"transport/internal/entity"
)

// validSpelling allows more characters than a name has, since a spelling may include a domain.
func validSpelling(spelling string) bool {
	const longestPrincipalName = 1024
	return spelling != "" && utf8.RuneCountInString(spelling) <= longestPrincipalName &&
		entity.Visible(spelling) == spelling
}

// lookup is a connection that answers questions about users under a directory's settings.
type lookup struct {
	*Directory
	conn   *directoryConn
	forest *forest
}

// open returns a lookup, whose connection the caller closes.
func (d *Directory) open(ctx context.Context) (*lookup, error) {
	conn, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	forest, err := readForest(conn)
	if err != nil {
		_ = conn.Close() // The earlier error is the one to report.
		return nil, err
	}
	return &lookup{Directory: d, conn: conn, forest: forest}, nil
}

// directoryUser is a user whom the user filter finds.
type directoryUser struct {
	userEntry
	// foundAs is the {user} for which the filter finds them.
	foundAs string
}

// identify returns the user whom a spelling stands for, or nil. It returns a name in either case, so that
// the spellings of a name that is nobody's share a budget too, and a lockout does not tell who exists.
func (l *lookup) identify(spelling string) (user *directoryUser, name string, err error) {
	user, err = l.find(spelling)
	if err != nil {
		return nil, "", err
	}
	if user != nil {
		user, err = l.preferOwnName(user)
		return user, user.name(), err
	}
	if l.forest == nil || !strings.ContainsAny(spelling, `@\`) {
		return nil, spelling, nil
	}
	qualified, err := l.forest.qualify(l.conn, spelling)
	if err != nil {
		return nil, "", err
	}
	entry, err := l.principal(spelling, qualified)
	if entry == nil {
		return nil, cmp.Or(NormalizeName(qualified.account), spelling), err
	}
	// The spelling only stands for the account's name. The user filter still decides who may sign in.
	named := userEntry{entry}
	user, err = l.find(named.text("sAMAccountName"))
	if user != nil && user.DN != named.DN {
		user = nil
	}
	return user, named.name(), err
}

// find returns the one user whom the user filter finds for a value, or nil.
func (l *lookup) find(value string) (*directoryUser, error) {
	found, err := l.searchUsers(fillFilter(l.UserFilter, value, ""))
	if len(found) > 1 {
		// A user's name must lead to them, even if another has it as an alias.
		name := NormalizeName(value)
		found = slices.DeleteFunc(found, func(e *ldap.Entry) bool { return userEntry{e}.name() != name })
	}
	if len(found) != 1 || !validName(userEntry{found[0]}.name()) {
		return nil, err
	}
	return &directoryUser{userEntry: userEntry{found[0]}, foundAs: value}, nil
}

func (l *lookup) searchUsers(filter string) ([]*ldap.Entry, error) {
	return l.conn.search(l.BaseDN, ldap.ScopeWholeSubtree, filter, userAttributes...)
}

// preferOwnName returns a user as their own name finds them, if it does. Their role then does not depend
// on how they spelled it, even under a group filter that has {user}.
func (l *lookup) preferOwnName(user *directoryUser) (*directoryUser, error) {
	if user.foundAs == user.name() {
		return user, nil
	}
	byName, err := l.find(user.name())
	if byName != nil && byName.DN == user.DN {
		return byName, nil
	}
	return user, err
}

// principal returns the one entry that Active Directory knows by a spelling, or nil. As in Windows,
// a userPrincipalName comes before the account@dns.domain that every account has.
func (l *lookup) principal(spelling string, qualified qualifiedName) (*ldap.Entry, error) {
	found, err := l.searchUsers(fillFilter("(userPrincipalName={user})", spelling, ""))
	if err == nil && len(found) == 0 && qualified.account != "" {
		found, err = l.searchUsers(fillFilter("(sAMAccountName={user})", qualified.account, ""))
		found = slices.DeleteFunc(found, func(e *ldap.Entry) bool { return dnsDomainOf(e.DN) != qualified.domain })
	}
	if len(found) != 1 {
		return nil, err
	}
	return found[0], nil
}
