//go:build unix

package server

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"transport/internal/auth"
	"transport/test/kit"
)

// With bind_anon_dn, slapd takes an empty password as Active Directory does.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile %s
TLSCertificateKeyFile %s
security tls=1
database mdb
suffix dc=plant
directory %s
rootdn cn=root,dc=plant
rootpw root
access to * by users read by anonymous auth
`

func directoryEntries() string {
	const account = "dn: uid=%s,dc=plant\n" +
		"objectClass: account\n" +
		"objectClass: simpleSecurityObject\n" +
		"uid: %[1]s\n" +
		"userPassword: directory password\n\n"
	const group = "dn: cn=%s,dc=plant\n" +
		"objectClass: groupOfNames\n" +
		"cn: %[1]s\n" +
		"member: uid=%s,dc=plant\n" +
		"member: uid=%s,dc=plant\n\n"
	entries := "dn: dc=plant\nobjectClass: domain\ndc: plant\n\n"
	for _, name := range []string{"search", "engineer", "operator", "visitor", "admin", "night (shift)*"} {
		entries += fmt.Sprintf(account, name)
	}
	entries += fmt.Sprintf(group, "admins", "engineer", "admin")
	entries += fmt.Sprintf(group, "viewers", "operator", "night (shift)*")
	return entries
}

// startDirectory starts a slapd, with some more lines of configuration for its database.
func startDirectory(t *testing.T, scheme string, more ...string) (auth.Directory, *kit.Process) {
	t.Helper()
	program := kit.Program(t, "slapd")
	certificate := kit.NewCertificate(t)
	address := kit.FreeAddress(t)
	configText := fmt.Sprintf(slapdConfig, certificate.File, certificate.KeyFile, t.TempDir())
	config := kit.Write(t, "slapd.conf", configText+strings.Join(more, "\n"))
	slapadd := kit.Program(t, "slapadd")
	entries := kit.Write(t, "entries.ldif", directoryEntries())
	output, err := exec.CommandContext(t.Context(), slapadd, "-f", config, "-l", entries).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	slapd := kit.Start(t, address, program, "-d", "0", "-f", config, "-h", scheme+"://"+address)
	directory := auth.Directory{
		URL:          scheme + "://" + address,
		Roots:        certificate.Roots,
		BindDN:       "uid=search,dc=plant",
		BindPassword: "directory password",
		BaseDN:       "dc=plant",
		UserFilter:   auth.DefaultUserFilter,
		GroupFilter:  auth.DefaultGroupFilter,
		AdminGroups:  []string{"cn=admins,dc=plant"},
		ViewerGroups: []string{"cn=viewers,dc=plant"},
	}
	kit.Check(t, directory.Check())
	return directory, slapd
}

// slapdRoot may change everything in a slapd.
type slapdRoot struct {
	*ldap.Conn
	t *testing.T
}

// rootOf takes a directory that was started with the scheme ldaps.
func rootOf(t *testing.T, directory auth.Directory) slapdRoot {
	t.Helper()
	trust := &tls.Config{RootCAs: directory.Roots, MinVersion: tls.VersionTLS12}
	conn, err := ldap.DialURL(directory.URL, ldap.DialWithTLSConfig(trust))
	kit.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	kit.Check(t, conn.Bind("cn=root,dc=plant", "root"))
	return slapdRoot{Conn: conn, t: t}
}

func (r slapdRoot) set(dn, attribute string, values ...string) {
	r.t.Helper()
	request := ldap.NewModifyRequest(dn, nil)
	request.Replace(attribute, values)
	kit.Check(r.t, r.Modify(request))
}

func (r slapdRoot) add(dn string, attributes map[string][]string) {
	r.t.Helper()
	request := ldap.NewAddRequest(dn, nil)
	for attribute, values := range attributes {
		request.Attribute(attribute, values)
	}
	kit.Check(r.t, r.Add(request))
}

// roleOf returns the role that a client's pages have, or "" if it is not signed in.
func roleOf(c *kit.Client) string {
	c.T.Helper()
	page := c.Get("/accounts")
	if page.Path == "/sign-in" {
		return ""
	}
	if page.Status == http.StatusForbidden {
		return "viewer"
	}
	page.Want(http.StatusOK, "Sign out")
	return "admin"
}

func TestADirectoryUserHasTheRightsOfAllTheirGroups(t *testing.T) {
	t.Parallel()
	directory, _ := startDirectory(t, "ldaps")
	root := rootOf(t, directory)
	addGroup := func(name, one, other string) []string {
		dn := "cn=" + name + ",dc=plant"
		members := []string{"uid=" + one + ",dc=plant", "uid=" + other + ",dc=plant"}
		root.add(dn, map[string][]string{"objectClass": {"groupOfNames"}, "cn": {name}, "member": members})
		return []string{dn}
	}
	directory.AdminGroups = nil
	directory.OperatorGroups = addGroup("operators", "operator", "engineer")
	directory.ApproverGroups = addGroup("approvers", "visitor", "engineer")
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
	for name, want := range map[string][]string{
		"operator":       {"GET /import"},
		"visitor":        {"POST /requests/1/approve"},
		"engineer":       {"GET /import", "POST /requests/1/approve"},
		"night (shift)*": nil,
	} {
		c := kit.NewClient(t, s.URL)
		c.SignIn(name, "directory password").Want(http.StatusOK, "Sign out")
		routes := []string{"GET /import", "POST /requests/1/approve", "GET /policy"}
		isRefused := func(route string) bool { return try(c, route).Status == http.StatusForbidden }
		kit.Same(t, "what "+name+" may", slices.DeleteFunc(routes, isRefused), want)
	}
}

func TestDirectoryUsersSignInWithTheRoleOfTheirGroup(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"ldaps", "ldap"} {
		t.Run(scheme, func(t *testing.T) {
			directory, slapd := startDirectory(t, scheme)
			s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
			signIn := func(name, password string) kit.Answer { return kit.NewClient(t, s.URL).SignIn(name, password) }

			signIn("Engineer", "directory password").Want(http.StatusOK, "Upload a bundle")
			kit.Equal(t, "a viewer's start page", signIn("operator", "directory password").Path, "/history")
			kit.Equal(t, "a name with a filter's characters",
				signIn("night (shift)*", "directory password").Path, "/history")
			signIn("visitor", "directory password").Want(http.StatusForbidden, "in no group")
			signIn("engineer", "wrong").Want(http.StatusUnauthorized)
			signIn("engineer", "").Want(http.StatusUnauthorized)
			// The name admin belongs to a local account, which comes before the directory.
			for _, name := range []string{"eng*", "*", "engineer)(uid=*", "admin"} {
				signIn(name, "directory password").Want(http.StatusUnauthorized)
			}

			untrusting := directory
			untrusting.Roots = kit.NewCertificate(t).Roots
			c := kit.NewClient(t, s.Serve(kit.Options{Directory: &untrusting}).URL)
			c.SignIn("engineer", "directory password").Want(http.StatusServiceUnavailable)
			kit.Has(t, s.Log.String(), "certificate")

			slapd.Stop(os.Interrupt)
			signIn("engineer", "directory password").Want(http.StatusServiceUnavailable, "sign in with a local account")
			signIn("admin", kit.Password).Want(http.StatusOK, "Upload a bundle")
			kit.Lacks(t, s.Log.String(), "directory password")
		})
	}
}

const (
	signInAttempts = `SELECT client FROM transport_sign_in_attempt`
	signInFailures = `SELECT event FROM transport_audit WHERE event IN ('sign_in_failed', 'sign_in_lockout')`
)

func TestADirectoryOutageIsNoFailedSignIn(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	for _, scheme := range []string{"ldaps", "ldap"} {
		t.Run(scheme, func(t *testing.T) {
			working, slapd := startDirectory(t, scheme)
			e := kit.Plant(t, kit.SQLite)
			// outage sends more attempts at once than either budget has.
			outage := func(words string, change func(*auth.Directory)) {
				t.Helper()
				directory := working
				change(&directory)
				s := e.Serve(kit.Options{Directory: &directory})
				try := func(int) kit.Answer { return kit.NewClient(t, s.URL).SignIn("engineer", "directory password") }
				for _, answer := range atOnce(auth.DefaultSignInLimits.PerClient+1, try) {
					answer.Want(http.StatusServiceUnavailable, "The directory "+words, `value="engineer"`)
				}
				e.Want(signInAttempts)
				e.Want(signInFailures)
				s.SignIn("admin")
			}
			outage("cannot be reached securely", func(d *auth.Directory) { d.Roots = kit.NewCertificate(t).Roots })
			outage("refused Transport's service account", func(d *auth.Directory) { d.BindPassword = "expired" })
			outage("refused Transport's search", func(d *auth.Directory) { d.BaseDN = "dc=elsewhere" })

			kit.Check(t, slapd.Process.Signal(syscall.SIGSTOP))
			// A stopped process would never end.
			t.Cleanup(func() { _ = slapd.Process.Signal(syscall.SIGCONT) })
			outage("did not answer in time", func(d *auth.Directory) { d.Timeout = 200 * time.Millisecond })
			kit.Check(t, slapd.Process.Signal(syscall.SIGCONT))
			s := e.Serve(kit.Options{Directory: &working})
			kit.NewClient(t, s.URL).SignIn("engineer", "directory password").Want(http.StatusOK, "Sign out")

			slapd.Stop(os.Interrupt)
			outage("cannot be reached, so", func(*auth.Directory) {})
			c := kit.NewClient(t, s.URL)
			for range auth.DefaultSignInLimits.PerAccount {
				c.SignIn("admin", "wrong").Want(http.StatusUnauthorized)
				c.SignIn("engineer", "wrong").Want(http.StatusServiceUnavailable)
			}
			c.SignIn("admin", kit.Password).Want(http.StatusTooManyRequests)
		})
	}
}

func TestADirectoryThatIsTooBusyToCheckAPasswordSpendsNoBudget(t *testing.T) {
	t.Parallel()
	// The overlay answers a bind as this user with LDAP's code for busy.
	directory, _ := startDirectory(t, "ldaps", "moduleload retcode", "overlay retcode",
		`retcode-parent "ou=faults,dc=plant"`, `retcode-item "uid=busy" 0x33 op=bind`, "")
	directory.BaseDN = "ou=faults,dc=plant"
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
	kit.NewClient(t, s.URL).SignIn("busy", "a password").Want(http.StatusServiceUnavailable, "The directory is busy")
	s.Want(signInAttempts)
	s.Want(signInFailures)
}

func TestWrongDirectoryPasswordsAreThrottled(t *testing.T) {
	t.Parallel()
	directory, _ := startDirectory(t, "ldaps")
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
	c := kit.NewClient(t, s.URL)
	for range auth.DefaultSignInLimits.PerAccount {
		c.SignIn("engineer", "wrong").Want(http.StatusUnauthorized)
	}
	c.SignIn("engineer", "directory password").Want(http.StatusTooManyRequests)
	s.Want(`SELECT actor FROM transport_audit WHERE event = 'sign_in_lockout'`, "engineer")
}

func TestADirectoryUserMakesNoTokenEvenForALocalAccountOfTheirName(t *testing.T) {
	t.Parallel()
	directory, _ := startDirectory(t, "ldaps")
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
	c := kit.NewClient(t, s.URL)
	c.SignIn("engineer", "directory password")
	const advice = "a token belongs to a local account"
	c.Post("/accounts/add", "name", "engineer", "role", "admin", "password", kit.Password).Want(http.StatusOK, advice)
	kit.Lacks(t, c.Get("/accounts").Body, "Create the token", "your account")
	c.Post("/accounts/token", "name", "engineer", "days", "0").Want(http.StatusForbidden, advice)
	s.Want(`SELECT id FROM transport_token`)
	kit.Equal(t, "where removing it leads", c.Post("/accounts/remove", "name", "engineer").Path, "/accounts")
}

func TestAnOpenLDAPUserHasOneNameAndOneBudget(t *testing.T) {
	t.Parallel()
	directory, _ := startDirectory(t, "ldaps")
	root := rootOf(t, directory)
	root.set("uid=engineer,dc=plant", "uid", "alias", "engineer")
	root.set("uid=engineer,dc=plant", "description", "erin@plant.example")
	root.set("uid=admin,dc=plant", "description", "boss@plant.example")
	root.add("cn=Jo Bloggs,dc=plant", map[string][]string{
		"objectClass": {"person"}, "cn": {"Jo Bloggs"}, "sn": {"Bloggs"},
		"description": {"jo@plant.example"}, "userPassword": {"directory password"},
	})
	root.set("cn=viewers,dc=plant", "member", "cn=Jo Bloggs,dc=plant")
	root.add("cn=posix,dc=plant", map[string][]string{
		"objectClass": {"posixGroup"}, "cn": {"posix"}, "gidNumber": {"1"}, "memberUid": {"engineer", "admin"},
	})
	directory.UserFilter = "(|(uid={user})(description={user}))"
	directory.GroupFilter = "(|(member={dn})(memberUid={user}))"
	directory.AdminGroups = []string{"cn=posix,dc=plant"}
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
	signIn := func(name, password string) kit.Answer { return kit.NewClient(t, s.URL).SignIn(name, password) }

	spellings := []string{"engineer", "Alias", "erin@plant.example"}
	for _, spelling := range append(spellings, "jo@plant.example") {
		signIn(spelling, "directory password").Want(http.StatusOK, "Sign out")
	}
	s.Want(`SELECT account, directory_role FROM transport_sign_in`,
		"engineer|admin", "engineer|admin", "engineer|admin", "jo bloggs|viewer")
	for _, spelling := range []string{"boss@plant.example", `PLANT\engineer`, "engineer@plant"} {
		signIn(spelling, "directory password").Want(http.StatusUnauthorized)
	}
	for i := range auth.DefaultSignInLimits.PerAccount {
		signIn(spellings[i%len(spellings)], "wrong").Want(http.StatusUnauthorized)
	}
	for _, spelling := range spellings {
		signIn(spelling, "directory password").Want(http.StatusTooManyRequests, "for this account")
	}
}
