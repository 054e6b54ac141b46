//go:build unix

package server

import (
	"os"
	"strings"
	"testing"
	"time"

	"transport/internal/auth"
	"transport/internal/fault"
	"transport/test/kit"
)

// verifier returns a function that verifies a changed copy of settings which are right.
func verifier(t *testing.T, right auth.Directory) func(change func(*auth.Directory)) error {
	t.Helper()
	kit.Check(t, right.Verify(t.Context()))
	return func(change func(*auth.Directory)) error {
		directory := right
		change(&directory)
		return directory.Verify(t.Context())
	}
}

func TestVerifyNamesEveryWrongSettingOfADomain(t *testing.T) {
	t.Parallel()
	d := startDomain(t)
	verify := verifier(t, d.Directory())
	kit.Check(t, verify(func(s *auth.Directory) { s.BaseDN, s.URL = peopleDN, "ldap://"+d.Host }))

	err := verify(func(s *auth.Directory) {
		s.BaseDN = "OU=Poeple," + kit.DomainDN
		s.AdminGroups = []string{kit.GroupDN("Amdins"), kit.GroupDN("Admins"), "SCADA Engineers", ""}
		s.ViewerGroups = []string{"CN=Viewers,DC=other,DC=example", peopleDN}
	})
	kit.Fault(t, err, fault.Usage,
		"--ldap-base-dn “OU=Poeple,"+kit.DomainDN+"” does not exist",
		"--ldap-admin-group “"+kit.GroupDN("Amdins")+"” does not exist",
		"--ldap-admin-group “SCADA Engineers” is not a DN",
		"--ldap-admin-group “” is not a DN",
		"--ldap-viewer-group “CN=Viewers,DC=other,DC=example” does not exist",
		"--ldap-viewer-group “"+peopleDN+"” is not a group",
	)
	kit.Lacks(t, err.Error(), kit.GroupDN("Admins"))

	err = verify(func(s *auth.Directory) { s.BindPassword, s.ViewerGroups = "not the secret", []string{"Viewers"} })
	kit.Fault(t, err, fault.Usage, "refused the service account", "--ldap-bind-password-file", "“Viewers” is not a DN")
	kit.Lacks(t, err.Error(), "not the secret")
	kit.Fault(t, verify(func(s *auth.Directory) { s.BindDN, s.BindPassword = "", "" }),
		fault.Usage, "--ldap-base-dn", "cannot be read", "give an --ldap-bind-dn")
	kit.Fault(t, verify(func(s *auth.Directory) { s.URL += ":389" }), fault.Usage, "Use ldap://"+d.Host+":389")
}

func TestVerifyTellsAMistakeFromAnOutage(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	for scheme, otherScheme := range map[string]string{"ldaps": "ldap", "ldap": "ldaps"} {
		t.Run(scheme, func(t *testing.T) {
			directory, slapd := startDirectory(t, scheme)
			verify := verifier(t, directory)
			replacing := func(old, text string) func(*auth.Directory) {
				return func(d *auth.Directory) { d.URL = strings.Replace(d.URL, old, text, 1) }
			}
			kit.Fault(t, verify(func(d *auth.Directory) { d.Roots = kit.NewCertificate(t).Roots }),
				fault.Usage, "TLS", "Give the authority", "--ldap-ca-cert")
			kit.Fault(t, verify(replacing("127.0.0.1", "localhost")), fault.Usage, "subject alternative name")
			kit.Fault(t, verify(replacing(scheme, otherScheme)), fault.Usage, "Use "+directory.URL)
			kit.Fault(t, verify(func(d *auth.Directory) { d.BindDN = "search" }),
				fault.Usage, "--ldap-bind-dn “search”")
			kit.Fault(t, verify(func(d *auth.Directory) { d.BindDN, d.BindPassword = "", "" }),
				fault.Usage, "--ldap-admin-group “cn=admins,dc=plant”", "give an --ldap-bind-dn")
			kit.Fault(t, verify(func(d *auth.Directory) { d.AdminGroups = []string{"cn=x,dc=plant", "x=y,dc=plant"} }),
				fault.Usage, "“cn=x,dc=plant” does not exist", "“x=y,dc=plant” is not a DN")

			kit.Fault(t, verify(func(d *auth.Directory) {
				relayTo(t, d).hanging.Store(true)
				d.Timeout = 200 * time.Millisecond
			}), fault.DatabaseUnavailable, "did not answer in time")
			slapd.Stop(os.Interrupt)
			kit.Fault(t, directory.Verify(t.Context()), fault.DatabaseUnavailable, directory.URL, "cannot be reached")
			kit.Fault(t, verify(func(d *auth.Directory) { d.AdminGroups = []string{"admins"} }),
				fault.Usage, "“admins” is not a DN", "cannot be reached")
		})
	}
}

func TestAGroupThatTheServerWithholdsIsNamedAndKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	// The overlay denies access to one group, and answers for another as if its DN ended in no domain.
	directory, _ := startDirectory(t, "ldaps", "moduleload retcode", "overlay retcode",
		`retcode-parent "ou=faults,dc=plant"`, `retcode-item "cn=denied" 0x32`,
		`retcode-item "cn=rootless" 0x01 text="000020D6: SvcErr"`, "")
	rootOf(t, directory).add("ou=remote,dc=plant", map[string][]string{
		"objectClass": {"referral", "extensibleObject"}, "ou": {"remote"}, "ref": {"ldap://" + kit.FreeAddress(t)},
	})
	directory.AdminGroups = []string{
		"cn=admins,ou=remote,dc=plant", "cn=denied,ou=faults,dc=plant", "cn=rootless,ou=faults,dc=plant", "admins",
	}
	kit.Fault(t, directory.Verify(t.Context()), fault.Usage,
		"“cn=admins,ou=remote,dc=plant” does not exist on this server",
		"“cn=denied,ou=faults,dc=plant” cannot be read",
		"“cn=rootless,ou=faults,dc=plant” does not exist",
	)
	c := kit.NewClient(t, kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory}).URL)
	c.SignIn("operator", "directory password")
	kit.Equal(t, "the role that the right group gives", roleOf(c), "viewer")
}
