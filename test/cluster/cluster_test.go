// Package cluster runs the built program as it is deployed: two nodes on one
// PostgreSQL, behind nginx with the documented configuration.
package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"transport/internal/api"
	"transport/internal/cli"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/plant"
	"transport/test/kit"
)

// Given a command, the test binary acts as the program, so that the nodes run under the race detector too.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main(cli.Options{}))
	}
	// The race detector would hold up the exit of each command by a second.
	if err := os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	kit.Main(m)
}

// plantNetwork is one deployment. Its Env reaches the database with full rights.
type plantNetwork struct {
	*kit.Env
	t           *testing.T
	postgres    *kit.Cluster
	nodes       [2]*kit.Process
	addresses   [2]string
	proxy       string
	certificate kit.Certificate
	token       string
}

func transport(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), os.Args[0], args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// deploy follows the deployment page: a DBA runs the scripts, and the nodes have no DDL rights.
func deploy(t *testing.T) *plantNetwork {
	t.Helper()
	n := &plantNetwork{
		t:           t,
		postgres:    kit.NewCluster(t),
		proxy:       kit.FreeAddress(t),
		certificate: kit.NewCertificate(t),
	}
	n.Env = kit.Open(t, n.postgres.NewDatabase(t), "production", "")
	_, err := n.DB.ExecContext(t.Context(), transport(t, "migrate", "--script", "postgres", "--plant"))
	kit.Check(t, err)
	n.Exec(`CREATE ROLE transport_app LOGIN`, string(kit.Read(t, kit.Root("docs", "deploy", "rights-postgres.sql"))))
	passwordFile := kit.Write(t, "password", kit.Password)
	transport(t, "user", "add", "admin", "--role", "admin", "--db", n.limited(), "--password-file", passwordFile)
	n.token = strings.TrimSpace(transport(t, "token", "create", "admin", "--db", n.limited()))
	for i := range n.nodes {
		n.addresses[i] = kit.FreeAddress(t)
		n.start(i)
	}
	n.startNginx(n.proxy, documentedSite(t))
	return n
}

func documentedSite(t *testing.T) string {
	t.Helper()
	return string(kit.Read(t, kit.Root("docs", "deploy", "nginx.conf")))
}

// startNginx runs a site that has the documented addresses and paths, in front of the nodes.
func (n *plantNetwork) startNginx(address, site string) {
	t := n.t
	t.Helper()
	site = strings.NewReplacer(
		"10.0.0.11:8080", n.addresses[0],
		"10.0.0.12:8080", n.addresses[1],
		"listen 443", "listen "+address,
		"/etc/ssl/transport/cert.pem", n.certificate.File,
		"/etc/ssl/transport/key.pem", n.certificate.KeyFile,
	).Replace(site)
	// nginx's workers cannot write to the test's folder, so one temporary file would fail a request.
	main := "daemon off; pid nginx.pid; worker_processes 2; events {} http { access_log off; "
	for _, kind := range strings.Fields("client_body proxy fastcgi uwsgi scgi") {
		main += kind + "_temp_path " + kind + "; "
	}
	config := kit.Write(t, "nginx.conf", main+site+"}")
	kit.Start(t, address, kit.Program(t, "nginx"), "-p", filepath.Dir(config), "-c", config, "-e", "stderr")
}

// limited returns the DSN of the role that has no DDL rights.
func (n *plantNetwork) limited() string {
	return strings.Replace(n.DSN, "//transport@", "//transport_app@", 1)
}

func (n *plantNetwork) start(i int) {
	n.t.Helper()
	n.nodes[i] = kit.Start(n.t, n.addresses[i], os.Args[0], "serve",
		"--db", n.limited(),
		"--no-migrate",
		"--environment", "production",
		"--listen", n.addresses[i],
		"--trusted-proxy", "127.0.0.1/32",
		"--lock-wait-seconds", "120")
	n.node(i).Get("/readyz").Want(http.StatusOK)
}

// client reaches the proxy from an address of loopback.
func (n *plantNetwork) client(from string) *kit.Client {
	c := kit.NewClient(n.t, "https://"+n.proxy)
	c.HTTP.Transport = &http.Transport{
		DialContext:     (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: n.certificate.Roots, MinVersion: tls.VersionTLS12},
	}
	c.Header.Set("Authorization", "Bearer "+n.token)
	return c
}

// node returns a client that reaches a node without the proxy.
func (n *plantNetwork) node(i int) *kit.Client {
	c := kit.NewClient(n.t, "http://"+n.addresses[i])
	c.Header.Set("Authorization", "Bearer "+n.token)
	return c
}

func TestTheGuardsAndSignInsHoldAcrossNodesAndRestarts(t *testing.T) {
	t.Parallel()
	n := deploy(t)
	source, _ := kit.Demo(t)
	right := source.Locked()
	guessed := source.Locked()
	one := n.client("127.0.0.2")
	other := n.client("127.0.0.3")
	one.Header.Set("X-Forwarded-For", "203.0.113.1")
	one.Header.Set("X-Real-IP", "203.0.113.2")
	one.Header.Set("True-Client-IP", "203.0.113.3")
	try := func(c *kit.Client, data []byte, passphrase string, times, status int) {
		t.Helper()
		for range times {
			c.Send("/api/v1/preview", data, "passphrase", passphrase).Want(status)
		}
	}
	one.SignIn("admin", kit.Password).Want(http.StatusOK, "Upload a bundle")
	one.Get("/metrics").Want(http.StatusNotFound)
	try(one, guessed, "wrong", 2, http.StatusUnprocessableEntity)
	try(one, right, kit.Passphrase, 3, http.StatusOK)
	wizard := one.Upload(right)

	n.nodes[0].Stop(os.Kill)
	wizard.Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusOK, "another node has taken over", "Sign out")
	try(one, guessed, "wrong", 1, http.StatusLocked)
	try(one, right, kit.Passphrase, 4, http.StatusOK)
	try(one, right, kit.Passphrase, 1, http.StatusTooManyRequests)
	unlocks := kit.Metric(t, "http://"+n.addresses[1], `unlock_attempts_total{outcome="success"}`)
	kit.Equal(t, "unlocks on the standby", unlocks, "4")

	n.nodes[1].Stop(os.Interrupt)
	n.start(0)
	n.start(1)
	try(one, right, kit.Passphrase, 1, http.StatusTooManyRequests)
	try(other, guessed, kit.Passphrase, 1, http.StatusLocked)
	try(other, right, kit.Passphrase, 1, http.StatusOK)
	n.Want(`SELECT client, COUNT(*) FROM transport_bundle_unlock_attempt GROUP BY client`,
		"127.0.0.2|10", "127.0.0.3|1")
}

func TestTheWizardWorksThroughTheProxyUnderAHostName(t *testing.T) {
	t.Parallel()
	n := deploy(t)
	source, _ := kit.Demo(t)
	bundle := kit.Write(t, "staging.bundle", source.Locked())
	signIn := func(address string) *kit.Tab {
		return kit.NewTab(t, strings.Replace(address, "127.0.0.1", kit.Host, 1)).SignIn("admin", kit.Password)
	}

	b := signIn("https://" + n.proxy)
	b.Upload(bundle).Unlock(kit.Passphrase).See("Map to production")
	b.Click("#create-missing").See("Will be created")
	b.Click("#continue").See("Review and apply")
	b.Apply().See("Applied to production")
	n.Want(`SELECT COUNT(*) FROM instance`, "271")

	// Over plain HTTP the browser sends no Sec-Fetch-Site header, and the forms must still work.
	b = signIn("http://" + n.addresses[1])
	b.Go("/history/1").Click("#undo").See("Undo import 1")
	b.Click("#allow-deletes").Apply().See("Applied to production")
	b.Go("/history/2").Click("#undo").See("needs its secret")
	b.Type(`[aria-label^="api_key"]`, "again\r").See("I have reviewed")
	b.Apply().See("Applied to production")
	n.Want(`SELECT COUNT(*) FROM instance`, "271")
}

// importOn starts an import through a node's API, and returns a channel that gets its outcome.
func (n *plantNetwork) importOn(i int, data []byte, expect string) <-chan error {
	client, err := api.NewClient("http://"+n.addresses[i], n.token, nil)
	kit.Check(n.t, err)
	job := n.Job(data, "create_missing: true", true)
	job.Expect = expect
	outcome := make(chan error, 1)
	go func() {
		_, err := client.Run(context.Background(), job)
		outcome <- err
	}()
	return outcome
}

func TestOfTwoImportsAtOnceOneOnEachNodeOneIsStale(t *testing.T) {
	t.Parallel()
	n := deploy(t)
	source, _ := kit.Demo(t)
	data := source.Locked()
	digest := n.Preview(data, "create_missing: true").Digest
	var outcomes [2]<-chan error
	kit.Check(t, n.DB.Write(t.Context(), func(*database.Tx) error {
		outcomes = [2]<-chan error{n.importOn(0, data, digest), n.importOn(1, data, digest)}
		n.waitForLocks(2)
		return nil
	}))
	kit.Has(t, fmt.Sprint(<-outcomes[0], <-outcomes[1]), "<nil>", "the plan is stale")
	n.Want(`SELECT COUNT(*) FROM instance UNION ALL SELECT COUNT(*) FROM transport_import`, "271", "1")
}

func (n *plantNetwork) waitForLocks(count int) {
	n.t.Helper()
	kit.Eventually(n.t, "the applies wait", func() bool {
		return len(n.Rows(`SELECT pid FROM pg_locks WHERE NOT granted`)) == count
	})
}

func TestAnApplyThatIsInterruptedLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	source, _ := kit.Demo(t)
	data := source.Locked()
	for name, c := range map[string]struct {
		interrupt func(*plantNetwork)
		finishes  bool
	}{
		"the node is killed": {interrupt: func(n *plantNetwork) { n.nodes[0].Stop(os.Kill) }},
		"the database restarts": {interrupt: func(n *plantNetwork) {
			n.postgres.Crash(n.t)
			n.postgres.Start(n.t)
		}},
		"the node is told to stop": {finishes: true, interrupt: func(n *plantNetwork) {
			kit.Check(n.t, n.nodes[0].Process.Signal(syscall.SIGTERM))
			kit.Eventually(n.t, "it is stopping", func() bool { return n.nodes[0].Output.Count("stopping") > 0 })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			n := deploy(t)
			holder, err := n.DB.BeginTx(t.Context(), nil)
			kit.Check(t, err)
			// This lock lets the apply write all but its last table.
			_, err = holder.ExecContext(t.Context(), `LOCK TABLE binding IN SHARE MODE`)
			kit.Check(t, err)
			outcome := n.importOn(0, data, "")
			n.waitForLocks(1)
			n.Want(`SELECT mode FROM pg_locks WHERE relation = 'instance'::regclass AND mode = 'RowExclusiveLock'`,
				"RowExclusiveLock")
			c.interrupt(n)
			// The rollback fails where a restart has already ended the transaction.
			_ = holder.Rollback()
			after := kit.Open(t, n.DSN, "production", "")
			if c.finishes {
				kit.Check(t, <-outcome)
				n.nodes[0].Wait()
				kit.Equal(t, "the node's exit code", n.nodes[0].ProcessState.ExitCode(), 0)
			} else {
				kit.Fault(t, <-outcome, fault.DatabaseUnavailable)
				kit.Same(t, "the target", append(after.Dump(), after.Rows(`SELECT id FROM transport_import`)...), nil)
				kit.Eventually(t, "the other node is ready", func() bool {
					return n.node(1).Get("/readyz").Status == http.StatusOK
				})
				kit.Check(t, <-n.importOn(1, data, ""))
			}
			after.Want(`SELECT COUNT(*) FROM binding`, "542")
		})
	}
}

func TestAReaderNeedsOnlyTheRightToRead(t *testing.T) {
	t.Parallel()
	e := kit.Plant(t, kit.Postgres)
	kit.Check(t, plant.FillStaging(t.Context(), e.DB))
	e.Exec(`
		CREATE ROLE reader LOGIN;
		GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader`)
	dsn := strings.Replace(e.DSN, "//transport@", "//reader@", 1)
	bundle := filepath.Join(t.TempDir(), "x.bundle")
	transport(t, "export", "--db", dsn, "--all", "--no-encrypt", "--out", bundle)
	kit.Has(t, transport(t, "preview", bundle, "--db", dsn), "0 to create, 0 to update, 290 unchanged")
	kit.Has(t, transport(t, "catalog", "check", "--db", dsn), "no problems")
	var output bytes.Buffer
	refused := exec.CommandContext(t.Context(), os.Args[0], "import", bundle, "--db", dsn, "--yes")
	refused.Stderr = &output
	kit.Equal(t, "the import fails", refused.Run() != nil, true)
	kit.Has(t, output.String(), "permission denied", "Grant the missing right")
}
