package server

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"transport/internal/auth"
	"transport/test/kit"
)

// With bind_anon_dn, slapd takes an empty password as Active Directory does.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile %s
TLSCertificateKeyFile %s
security tls=1
database mdb
suffix dc=plant
directory %s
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

func TestDirectoryUsersSignInWithTheRoleOfTheirGroup(t *testing.T) {
	for _, scheme := range []string{"ldaps", "ldap"} {
		t.Run(scheme, func(t *testing.T) {
			program := kit.Program(t, "slapd")
			certificate := kit.NewCertificate(t)
			address := kit.FreeAddress(t)
			configText := fmt.Sprintf(slapdConfig, certificate.File, certificate.KeyFile, t.TempDir())
			config := kit.Write(t, "slapd.conf", configText)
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
