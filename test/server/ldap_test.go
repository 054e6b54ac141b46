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
	entries := "dn: dc=plant\nobjectClass: domain\ndc: plant\n\n"
	for _, name := range []string{"search", "engineer", "operator", "visitor", "admin", "night (shift)*"} {
		entries += fmt.Sprintf("dn: uid=%s,dc=plant\nobjectClass: account\nobjectClass: simpleSecurityObject\nuid: %[1]s\nuserPassword: directory password\n\n", name)
	}
	const group = "dn: cn=%s,dc=plant\nobjectClass: groupOfNames\ncn: %[1]s\nmember: uid=%s,dc=plant\nmember: uid=%s,dc=plant\n\n"
	return entries + fmt.Sprintf(group, "admins", "engineer", "admin") + fmt.Sprintf(group, "viewers", "operator", "night (shift)*")
}

func TestDirectoryUsersSignInWithTheRoleOfTheirGroup(t *testing.T) {
	for _, scheme := range []string{"ldaps", "ldap"} {
		t.Run(scheme, func(t *testing.T) {
			program, certificate, address := kit.Program(t, "slapd"), kit.NewCertificate(t), kit.FreeAddress(t)
			config := kit.Write(t, "slapd.conf", fmt.Sprintf(slapdConfig, certificate.File, certificate.KeyFile, t.TempDir()))
			if output, err := exec.CommandContext(t.Context(), kit.Program(t, "slapadd"), "-f", config, "-l", kit.Write(t, "entries.ldif", directoryEntries())).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			slapd := kit.Start(t, address, program, "-d", "0", "-f", config, "-h", scheme+"://"+address)
			directory := auth.Directory{
				URL: scheme + "://" + address, Roots: certificate.Roots, BindDN: "uid=search,dc=plant", BindPassword: "directory password", BaseDN: "dc=plant",
				UserFilter: auth.DefaultUserFilter, GroupFilter: auth.DefaultGroupFilter, AdminGroups: []string{"cn=admins,dc=plant"}, ViewerGroups: []string{"cn=viewers,dc=plant"},
			}
			kit.Check(t, directory.Check())
			s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Directory: &directory})
			signIn := func(name, password string) kit.Answer { return kit.NewClient(t, s.URL).SignIn(name, password) }

			signIn("Engineer", "directory password").Want(http.StatusOK, "Upload a bundle")
			kit.Equal(t, "a viewer's start page", signIn("operator", "directory password").Path, "/history")
			kit.Equal(t, "a name with a filter's characters", signIn("night (shift)*", "directory password").Path, "/history")
			signIn("visitor", "directory password").Want(http.StatusForbidden, "in no group")
			signIn("engineer", "wrong").Want(http.StatusUnauthorized)
			signIn("engineer", "").Want(http.StatusUnauthorized)
			for _, name := range []string{"eng*", "*", "engineer)(uid=*", "admin"} { // the last is a local account, which comes first
				signIn(name, "directory password").Want(http.StatusUnauthorized)
			}

			untrusting := directory
			untrusting.Roots = kit.NewCertificate(t).Roots
			kit.NewClient(t, s.Serve(kit.Options{Directory: &untrusting}).URL).SignIn("engineer", "directory password").Want(http.StatusServiceUnavailable)
			kit.Has(t, s.Log.String(), "certificate")

			slapd.Stop(os.Interrupt)
			signIn("engineer", "directory password").Want(http.StatusServiceUnavailable, "sign in with a local account")
			signIn("admin", kit.Password).Want(http.StatusOK, "Upload a bundle")
			kit.Lacks(t, s.Log.String(), "directory password")
		})
	}
}
