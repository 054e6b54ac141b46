package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"transport/internal/fault"
	"transport/test/kit"
)

func parseServerFlags(t *testing.T, args ...string) (*serverSettings, *cobra.Command) {
	t.Helper()
	settings, command := newServerSettings(), &cobra.Command{}
	settings.addServerFlags(command)
	kit.Check(t, command.ParseFlags(args))
	kit.Check(t, readVariables(command.Flags()))
	return settings, command
}

func TestAServiceGetsItsInstallersSettingsWithWholePaths(t *testing.T) {
	t.Setenv("TRANSPORT_TLS_KEY", "key.pem")
	here, err := os.Getwd()
	kit.Check(t, err)
	_, command := parseServerFlags(t, "--db", "plant.db", "--no-migrate", "--max-bundle-mib", "7",
		"--trusted-proxy", "10.0.0.1/32,10.0.0.2/32", "--ldap-admin-group", "cn=a b,dc=c")
	want := []string{
		"--db=" + filepath.Join(here, "plant.db"),
		"--ldap-admin-group=cn=a b,dc=c",
		"--max-bundle-mib=7",
		"--no-migrate=true",
		"--tls-key=" + filepath.Join(here, "key.pem"),
		"--trusted-proxy=10.0.0.1/32",
		"--trusted-proxy=10.0.0.2/32",
	}
	for _, reader := range []string{"the installer", "the service"} {
		arguments, err := serveArguments(command.Flags())
		kit.Check(t, err)
		kit.Same(t, "the settings of "+reader, arguments, want)
		_, command = parseServerFlags(t, arguments...)
	}
}

func TestOnlyTheFilesOfADSNAreChanged(t *testing.T) {
	t.Chdir("/")
	for dsn, want := range map[string]string{
		"postgres://a:p%40@h1,h2/d?sslrootcert=my%20ca&x=a+b": "postgres://a:p%40@h1,h2/d?sslrootcert=%2Fmy%20ca&x=a+b",
		"postgres://h/d?sslrootcert=system":                   "postgres://h/d?sslrootcert=system",
		"sqlserver://h?database=d&Certificate=ca":             "sqlserver://h?database=d&Certificate=%2Fca",
		"sqlserver://h/instance":                              "sqlserver://h/instance",
	} {
		got, err := withAbsoluteParameters(dsn)
		kit.Check(t, err)
		kit.Equal(t, "the DSN", got, want)
	}
}

func TestAServiceTakesAConnectionStringAsItIsAndNeverPrintsIt(t *testing.T) {
	const dsn = `Server=db;UID=t;PWD=hunter2/x?certificate=y`
	_, command := parseServerFlags(t, "--db", dsn)
	arguments, err := serveArguments(command.Flags())
	kit.Check(t, err)
	kit.Same(t, "the settings", arguments, []string{"--db=" + dsn})
	kit.Lacks(t, describeInstalled(windowsService{name: "Transport", arguments: arguments}), "hunter2")
}

func TestAServicesSettingsAreCheckedWithoutItsDatabase(t *testing.T) {
	t.Chdir(t.TempDir())
	check := func(args ...string) error {
		settings, _ := parseServerFlags(t, args...)
		return settings.checkWithoutConnecting(t.Context())
	}
	nobody := kit.FreeAddress(t)
	for _, dsn := range []string{"new.db", "postgres://" + nobody + "/d", "sqlserver://" + nobody + "?database=d"} {
		kit.Check(t, check("--db", dsn))
	}
	kit.Equal(t, "a database was made", fileExists("new.db"), false)
	kit.Fault(t, check(), fault.Usage, "No database")
	kit.Fault(t, check("--db", "mysql://"+nobody), fault.Usage, "postgres://")
	kit.Fault(t, check("--db", "x.db", "--catalog", "c.yaml"), fault.NotFound, "c.yaml")
	kit.Fault(t, check("--db", "x.db", "--tls-cert", "c.pem"), fault.Usage, "--tls-key")
	kit.Fault(t, check("--db", "x.db", "--listen", "8080"), fault.Usage, "--listen")
	kit.Fault(t, check("--db", "x.db", "--trusted-proxy", "proxy"), fault.Usage, "no CIDR")
	kit.Fault(t, check("--db", "x.db", "--log-format", "xml"), fault.Usage, "json or text")
}

func TestAnAccountIsSpelledAsWindowsAsks(t *testing.T) {
	for _, c := range []struct {
		given, want string
		hasPassword bool
	}{
		{"", `NT SERVICE\Staging`, false},
		{`NT AUTHORITY\SYSTEM`, "LocalSystem", false},
		{"Network Service", `NT AUTHORITY\NetworkService`, false},
		{`PLANT\transport$`, `PLANT\transport$`, false},
		{`PLANT\transport`, `PLANT\transport`, true},
		{"transport@plant.example", "transport@plant.example", true},
		{"transport", `.\transport`, true},
	} {
		account := windowsService{name: "Staging", account: c.given}.accountName()
		kit.Equal(t, "the account", account, c.want)
		kit.Equal(t, account+" has a password", hasPassword(account), c.hasPassword)
	}
}

func TestAServicesNameCannotLeadToAnotherKey(t *testing.T) {
	kit.Check(t, checkServiceName("Transport north-2"))
	for _, name := range []string{"", `Spooler\Parameters`, "a/b", `a"b`, " a", ".."} {
		kit.Fault(t, checkServiceName(name), fault.Usage, "--name")
	}
}
