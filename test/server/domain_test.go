//go:build unix

package server

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"transport/internal/auth"
	"transport/test/kit"
)

const peopleDN = "OU=People," + kit.DomainDN

// domain is a domain controller with an OU for the tests' users.
type domain struct{ *kit.DomainController }

func startDomain(t *testing.T) domain {
	t.Helper()
	dc := kit.StartDomainController(t)
	dc.Add(peopleDN, "organizationalUnit")
	return domain{dc}
}

// user adds a user whose DN has characters that both a DN and a filter must escape.
func (d domain) user(account string, pairs ...string) string {
	d.T.Helper()
	return d.AddUser(`CN=Doe\, `+account+" (shift*),"+peopleDN, account, pairs...)
}

// serve starts a server on a new database. Change may be nil.
func (d domain) serve(t *testing.T, change func(*auth.Directory)) *kit.Server {
	t.Helper()
	directory := d.Directory()
	if change != nil {
		change(&directory)
	}
	return kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
}

func signInToDomain(s *kit.Server, spelling string) kit.Answer {
	s.T.Helper()
	return kit.NewClient(s.T, s.URL).SignIn(spelling, kit.DomainPassword)
}

func domainClient(s *kit.Server, spelling string) *kit.Client {
	s.T.Helper()
	c := kit.NewClient(s.T, s.URL)
	c.SignIn(spelling, kit.DomainPassword).Want(http.StatusOK, "Sign out")
	return c
}

var spellingsOfEng = []string{
	"eng", " ENG ", "Erin.Doe@corp.example", "eng@plant.example", "ENG@PLANT.EXAMPLE",
	`PLANT\eng`, `plant\Eng`, `plant.example\eng`,
}

func TestEverySpellingOfADomainUserIsOneIdentity(t *testing.T) {
	t.Parallel()
	d := startDomain(t)
	longName := strings.Repeat("a", 60) + "@" + strings.Repeat("b", 60) + ".example"
	d.Set(kit.GroupDN("Admins"), "member",
		d.user("Eng", "userPrincipalName", "erin.doe@corp.example"),
		d.user("admin", "userPrincipalName", "boss@plant.example"),
		d.user("namesake", "userPrincipalName", "eng@partner.example", "uid", "eng"),
		d.user("Jürgen (b)", "userPrincipalName", longName),
	)
	for name, change := range map[string]func(*auth.Directory){
		"under the domain": nil,
		"under an OU":      func(s *auth.Directory) { s.BaseDN = peopleDN },
		"with StartTLS":    func(s *auth.Directory) { s.URL = "ldap://" + d.Host },
		"global catalog":   func(s *auth.Directory) { s.URL += ":3269" },
	} {
		t.Run(name, func(t *testing.T) {
			s := d.serve(t, change)
			for _, spelling := range spellingsOfEng {
				page := signInToDomain(s, spelling).Want(http.StatusOK, "Upload a bundle")
				kit.Lacks(t, strings.ToLower(page.Body), "eng@", `\eng`, "erin")
			}
			s.Want(`SELECT DISTINCT account FROM transport_sign_in`, "eng")
			s.Want(`SELECT DISTINCT actor FROM transport_audit WHERE event = 'sign_in'`, "eng")
		})
	}

	t.Run("other users", func(t *testing.T) {
		s := d.serve(t, nil)
		for _, spelling := range []string{"eng@partner.example", longName, `PLANT\JÜRGEN (B)`} {
			signInToDomain(s, spelling).Want(http.StatusOK, "Sign out")
		}
		s.Want(`SELECT account FROM transport_sign_in`, "namesake", "jürgen (b)", "jürgen (b)")
	})

	t.Run("spellings of nobody", func(t *testing.T) {
		s := d.serve(t, nil)
		for _, spelling := range []string{
			`OTHER\eng`, "eng@other.example", `other.example\eng`, "eng@corp.example", "erin.doe", `PLANT\erin.doe`,
			"eng@example", "eng@plant.example.org", `\eng`, "eng@", `PLANT\`, "@plant.example", `PLANT\PLANT\eng`,
			`OTHER\eng@plant.example`, `PLANT\en*`, "erin*@corp.example", `*\eng`, "eng@*", `PLANT\eng)(cn=*`,
		} {
			signInToDomain(s, spelling).Want(http.StatusUnauthorized)
		}
		s.Want(`SELECT DISTINCT actor FROM transport_audit WHERE event = 'sign_in_failed'`, "(unknown)")
	})

	t.Run("the name of a local account", func(t *testing.T) {
		s := d.serve(t, nil)
		for _, spelling := range []string{"admin", `PLANT\admin`, "admin@plant.example", "boss@plant.example"} {
			signInToDomain(s, spelling).Want(http.StatusUnauthorized)
		}
		kit.NewClient(t, s.URL).SignIn(`PLANT\admin`, kit.Password).Want(http.StatusUnauthorized)
		s.Want(`SELECT id FROM transport_sign_in`)
		s.SignIn("admin")
	})

	t.Run("one budget", func(t *testing.T) {
		s := d.serve(t, nil)
		c := kit.NewClient(t, s.URL)
		// A name that is nobody's behaves alike, so a lockout does not tell who exists.
		for _, spellings := range [][]string{spellingsOfEng, {"nobody", `PLANT\nobody`, "nobody@plant.example"}} {
			for i := range auth.DefaultSignInLimits.PerAccount {
				c.SignIn(spellings[i%len(spellings)], "wrong").Want(http.StatusUnauthorized)
			}
			for _, spelling := range spellings {
				signInToDomain(s, spelling).Want(http.StatusTooManyRequests, "for this account")
			}
		}
		s.Want(`SELECT actor FROM transport_audit WHERE event = 'sign_in_lockout'`, "eng", "(unknown)")
		signInToDomain(s, "namesake").Want(http.StatusOK, "Sign out")
	})
}

func TestAUserFilterHoldsForEverySpelling(t *testing.T) {
	t.Parallel()
	d := startDomain(t)
	eng := d.user("eng", "userPrincipalName", "erin.doe@corp.example", "mail", "erin@mail.example")
	outsider := d.AddUser("CN=outsider,CN=Users,"+kit.DomainDN, "outsider", "userPrincipalName", "o@corp.example")
	d.Set(kit.GroupDN("Admins"), "member", eng, outsider)
	staff := d.AddGroup("Staff", eng)

	for _, restrict := range []func(*auth.Directory){
		func(s *auth.Directory) { s.UserFilter = "(&(sAMAccountName={user})(memberOf=" + staff + "))" },
		func(s *auth.Directory) { s.BaseDN = peopleDN },
	} {
		s := d.serve(t, restrict)
		for _, spelling := range spellingsOfEng {
			signInToDomain(s, spelling).Want(http.StatusOK, "Sign out")
		}
		for _, spelling := range []string{"outsider", "o@corp.example", "outsider@plant.example", `PLANT\outsider`} {
			signInToDomain(s, spelling).Want(http.StatusUnauthorized)
		}
	}

	s := d.serve(t, func(s *auth.Directory) { s.UserFilter = "(&(mail={user})(memberOf=" + staff + "))" })
	c := domainClient(s, "Erin@mail.example")
	s.Want(`SELECT account FROM transport_sign_in`, "eng")
	signInToDomain(s, `PLANT\eng`).Want(http.StatusUnauthorized)
	s.Clock.Pass(auth.RecheckAfter)
	kit.Equal(t, "the role of a user who is found by mail", roleOf(c), "admin")
	d.Set(staff, "member")
	s.Clock.Pass(auth.RecheckAfter)
	kit.Equal(t, "their role once the filter leaves them out", roleOf(c), "")
}

func TestNestedAndPrimaryGroupsGiveARole(t *testing.T) {
	t.Parallel()
	d := startDomain(t)
	deepUser := d.user("nested")
	deepest := d.AddGroup("Level 0")
	nested := deepest
	for level := 1; level < 8; level++ {
		nested = d.AddGroup(fmt.Sprint("Level ", level), nested)
	}
	// The outermost group is also a member of the innermost, which makes a cycle.
	d.Set(deepest, "member", deepUser, nested)
	const globalDistributionGroup = "2"
	list := d.Add(kit.GroupDN("List"), "group", "groupType", globalDistributionGroup, "member", d.user("listed"))
	primary, indirect := d.user("primary"), d.user("indirect")
	crew := d.AddGroup("Crew (night)", indirect)
	d.Set(kit.GroupDN("Admins"), "member", d.user("direct"), primary, nested, list, d.AddGroup("Crews", crew))
	d.SetPrimaryGroup(primary, kit.GroupDN("Admins"))
	d.SetPrimaryGroup(indirect, crew)
	d.user("visitor")

	want := func(s *kit.Server, role string, accounts ...string) {
		t.Helper()
		for _, account := range accounts {
			if role == "" {
				signInToDomain(s, account).Want(http.StatusForbidden, "in no group")
			} else {
				kit.Equal(t, "the role of "+account, roleOf(domainClient(s, account)), role)
			}
		}
	}
	for _, base := range []string{kit.DomainDN, peopleDN} {
		s := d.serve(t, func(s *auth.Directory) { s.BaseDN = base })
		want(s, "admin", "direct", "nested", "listed", "primary", "indirect")
		want(s, "", "visitor")
	}

	s := d.serve(t, func(s *auth.Directory) {
		s.AdminGroups, s.ViewerGroups = []string{list}, []string{kit.GroupDN("Domain Users")}
	})
	want(s, "admin", "listed")
	want(s, "viewer", "visitor")

	s = d.serve(t, func(s *auth.Directory) { s.GroupFilter = "(member={dn})" })
	want(s, "admin", "direct")
	want(s, "", "nested", "primary", "indirect")

	s = d.serve(t, func(s *auth.Directory) {
		s.AdminGroups = []string{"", "Admins", kit.GroupDN("Amdins"), "CN=Admins,DC=other,DC=example", list}
	})
	want(s, "admin", "listed")
	want(s, "", "visitor")
	kit.Has(t, s.Log.String(), "--ldap-admin-group", "CN=Amdins")
}

func TestAChangeInTheDomainReachesASignInWithinMinutes(t *testing.T) {
	t.Parallel()
	d := startDomain(t)
	admins := kit.GroupDN("Admins")
	expireIn := func(user string, period time.Duration) {
		const secondsFrom1601To1970 = 11_644_473_600
		d.Set(user, "accountExpires", strconv.FormatInt((time.Now().Add(period).Unix()+secondsFrom1601To1970)*1e7, 10))
	}
	remove := func(user string) { kit.Check(t, d.Admin.Del(ldap.NewDelRequest(user, nil))) }
	for _, test := range []struct {
		account string
		change  func(user string)
		// ended is what the audit trail says, if the change ends the sign-in.
		ended string
	}{
		{"removed", func(string) { d.Set(admins, "member") }, "is in no group"},
		{"unnested", func(user string) {
			team := d.AddGroup("Team", user)
			d.Set(admins, "member", team)
			d.Set(team, "member")
		}, "is in no group"},
		{"disabled", func(user string) { d.Set(user, "userAccountControl", "514") }, "is disabled"},
		{"expired", func(user string) { expireIn(user, time.Minute) }, "has expired"},
		{"deleted", remove, "was deleted"},
		{"replaced", func(user string) { remove(user); d.Set(admins, "member", d.user("replaced")) }, "was deleted"},
		{"expiring", func(user string) { expireIn(user, time.Hour) }, ""},
		{"unlimited", func(user string) { d.Set(user, "accountExpires", "0") }, ""},
		{"moved", func(user string) {
			kit.Check(t, d.Admin.ModifyDN(ldap.NewModifyDNRequest(user, "CN=moved", true, "CN=Users,"+kit.DomainDN)))
		}, ""},
	} {
		user := d.user(test.account)
		d.Set(admins, "member", user)
		s := d.serve(t, nil)
		c := domainClient(s, `PLANT\`+test.account)
		test.change(user)
		s.Clock.Pass(auth.RecheckAfter)
		if test.ended == "" {
			kit.Equal(t, "the role of "+test.account, roleOf(c), "admin")
			kit.Lacks(t, s.Log.String(), "could not be checked")
			continue
		}
		kit.Equal(t, "the role of "+test.account, roleOf(c), "")
		kit.Has(t, awaitEnd(s), test.account+"|the directory account "+test.ended)
	}
}
