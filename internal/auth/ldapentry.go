package auth

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// userEntry is a user's entry in the directory, read with [userAttributes].
type userEntry struct{ *ldap.Entry }

// userAttributes suits every kind of directory, since a server leaves out those that it does not know.
var userAttributes = []string{
	"sAMAccountName", "uid",
	"objectGUID", "entryUUID", "nsUniqueId",
	"objectSid", "primaryGroupID",
	"userAccountControl", "pwdAccountLockedTime", "nsAccountLock",
	"accountExpires", "pwdEndTime", "shadowExpire",
}

func (e userEntry) text(attribute string) string { return e.GetEqualFoldAttributeValue(attribute) }

// number returns 0 for an attribute that the entry lacks.
func (e userEntry) number(attribute string) int64 {
	number, _ := strconv.ParseInt(e.text(attribute), 10, 64)
	return number
}

// name is the user's one name in Transport, however they spell it. It is empty if the entry has none.
func (e userEntry) name() string {
	if name := e.text("sAMAccountName"); name != "" {
		return NormalizeName(name)
	}
	uids, inDN := e.uids(), e.nameInDN()
	if len(uids) == 0 || slices.Contains(uids, inDN) {
		return inDN
	}
	// The values of an attribute come in no fixed order.
	return slices.Min(uids)
}

func (e userEntry) uids() (uids []string) {
	for _, uid := range e.GetEqualFoldAttributeValues("uid") {
		uids = append(uids, NormalizeName(uid))
	}
	return uids
}

// nameInDN returns the first value of the entry's DN.
func (e userEntry) nameInDN() string {
	dn, err := ldap.ParseDN(e.DN)
	if err != nil || len(dn.RDNs) == 0 {
		return ""
	}
	return NormalizeName(dn.RDNs[0].Attributes[0].Value)
}

// id stays the same when the entry is moved, and differs for a new entry of the same name.
// It is empty if the directory shows none.
func (e userEntry) id() string {
	for _, attribute := range []string{"objectGUID", "entryUUID", "nsUniqueId"} {
		if id := e.GetEqualFoldRawAttributeValue(attribute); len(id) > 0 {
			return hex.EncodeToString(id)
		}
	}
	return ""
}

// isDisabled does not count a lockout after wrong passwords, or anyone could end another's sign-in.
func (e userEntry) isDisabled() bool {
	const accountDisabled = 0x2
	// OpenLDAP's password policy marks with this time a lock that only an administrator lifts.
	const lockedForGood = "000001010000Z"
	return e.number("userAccountControl")&accountDisabled != 0 ||
		e.text("pwdAccountLockedTime") == lockedForGood ||
		strings.EqualFold(e.text("nsAccountLock"), "true")
}

func (e userEntry) isExpired(now time.Time) bool {
	// Active Directory counts tenths of a microsecond since 1601, and has two values for never.
	const ticksPerSecond, secondsFrom1601To1970 = 10_000_000, 11_644_473_600
	ticks := e.number("accountExpires")
	if ticks > 0 && ticks != math.MaxInt64 && now.Unix() >= ticks/ticksPerSecond-secondsFrom1601To1970 {
		return true
	}
	const secondsPerDay = 24 * 60 * 60
	if day := e.number("shadowExpire"); day > 0 && now.Unix()/secondsPerDay >= day {
		return true
	}
	// LDAP lets a time leave out its seconds, or its minutes too.
	for _, layout := range []string{"20060102150405Z0700", "200601021504Z0700", "2006010215Z0700"} {
		if end, err := time.Parse(layout, e.text("pwdEndTime")); err == nil {
			return !now.Before(end)
		}
	}
	return false
}
