//go:build linux

package cluster

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"transport/test/kit"
)

func TestAWrongGroupIsNamedAtStartUpAndByTheDoctor(t *testing.T) {
	t.Parallel()
	dc := kit.StartDomainController(t)
	directory := dc.Directory()
	right := []string{
		"--db", kit.Plant(t, kit.SQLite).DSN,
		"--ldap-url", directory.URL,
		"--ldap-ca-cert", dc.Authority.File,
		"--ldap-bind-dn", directory.BindDN,
		"--ldap-bind-password-file", kit.Write(t, "password", directory.BindPassword),
		"--ldap-base-dn", directory.BaseDN,
		"--ldap-viewer-group", kit.GroupDN("Domain Users"),
	}
	kit.Has(t, transport(t, append([]string{"doctor"}, right...)...), "ok       directory")

	wrong := slices.Concat(right, []string{"--ldap-admin-group", kit.GroupDN("Enginers")})
	output, err := exec.CommandContext(t.Context(), os.Args[0], append([]string{"doctor"}, wrong...)...).Output()
	kit.Equal(t, "the doctor fails", err != nil, true)
	kit.Has(t, string(output), "FAILED   directory   --ldap-admin-group “CN=Enginers")

	address := kit.FreeAddress(t)
	node := kit.Start(t, address, os.Args[0], append([]string{"serve", "--listen", address}, wrong...)...)
	kit.Eventually(t, "the node names the group", func() bool { return node.Output.Count("CN=Enginers") > 0 })
}
