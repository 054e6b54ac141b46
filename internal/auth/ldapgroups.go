package auth

import (
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// roleGroup is a group whose members have a role.
type roleGroup struct {
	dn   string
	role Role
}

func (g roleGroup) flag() string { return "--ldap-" + string(g.role) + "-group" }

// isBlank matters because an empty DN names the server's root, which may match any filter.
func (g roleGroup) isBlank() bool { return strings.TrimSpace(g.dn) == "" }

// groups returns the groups of the highest role first.
func (d *Directory) groups() (groups []roleGroup) {
	add := func(role Role, dns []string) {
		for _, dn := range dns {
			groups = append(groups, roleGroup{dn: dn, role: role})
		}
	}
	add(Admin, d.AdminGroups)
	add(Operator, d.OperatorGroups)
	add(Approver, d.ApproverGroups)
	add(Viewer, d.ViewerGroups)
	return groups
}

// roleOf returns the highest role that a user's groups give, or "" if they give none. A group whose DN
// is wrong has no members, and is returned in skipped.
func (l *lookup) roleOf(user *directoryUser) (role Role, skipped []roleGroup, err error) {
	filter, err := l.memberFilter(user)
	if err != nil {
		return "", nil, err
	}
	for _, group := range l.groups() {
		// An operator's other groups can only add the right to approve.
		if role == Operator && group.role != Approver {
			continue
		}
		if group.isBlank() {
			skipped = append(skipped, group)
			continue
		}
		entry, err := l.conn.read(group.dn, filter)
		switch {
		case isBadBase(err):
			skipped = append(skipped, group)
		case err != nil:
			return "", skipped, err
		case entry == nil:
		case role == Operator:
			return OperatorAndApprover, skipped, nil
		case group.role == Operator:
			role = Operator
		default:
			return group.role, skipped, nil
		}
	}
	return role, skipped, nil
}

// memberFilter returns the filter that matches the groups of a user.
func (l *lookup) memberFilter(user *directoryUser) (string, error) {
	filter := fillFilter(l.GroupFilter, NormalizeName(user.foundAs), user.DN)
	if l.GroupFilter != DefaultGroupFilter {
		return filter, nil
	}
	if l.forest == nil {
		for _, uid := range user.uids() {
			filter += fillFilter("(memberUid={user})", uid, "")
		}
		return "(|" + filter + ")", nil
	}
	// The server follows this rule to any depth. Unlike tokenGroups, it includes distribution groups.
	const nestedMember = "(member:1.2.840.113556.1.4.1941:={dn})"
	filter += fillFilter(nestedMember, "", user.DN)
	// A primary group does not list its users as members, so it needs tests of its own.
	primary, err := l.primaryGroup(user)
	if primary != nil {
		filter += fillFilter("(distinguishedName={dn})"+nestedMember, "", primary.DN)
	}
	return "(|" + filter + ")", err
}

// primaryGroup returns nil if the service account cannot see the group.
func (l *lookup) primaryGroup(user *directoryUser) (*ldap.Entry, error) {
	sid := primaryGroupSID(user.userEntry)
	if sid == "" {
		return nil, nil
	}
	// Active Directory takes a SID for a DN, which finds the group even outside the base DN.
	group, err := l.conn.read("<SID="+sid+">", anyEntry)
	if isBadBase(err) {
		return nil, nil
	}
	return group, err
}
