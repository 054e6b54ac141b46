package kit

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"transport/internal/database"
	"transport/internal/database/dialect"
)

// The dialects.
const (
	SQLite    = "sqlite"
	Postgres  = "postgres"
	SQLServer = "sqlserver"
)

const sqlServerVariable = "TRANSPORT_TEST_SQLSERVER_DSN"

// Dialects returns those that the tests run on.
func Dialects() []string {
	if os.Getenv(sqlServerVariable) != "" {
		return []string{SQLite, Postgres, SQLServer}
	}
	return []string{SQLite, Postgres}
}

// Each runs a test on every dialect.
func Each(t *testing.T, test func(t *testing.T, dialect string)) {
	t.Helper()
	for _, d := range Dialects() {
		t.Run(d, func(t *testing.T) { test(t, d) })
	}
}

// Cluster is a PostgreSQL server of the tests' own.
type Cluster struct {
	// control is the path of pg_ctl.
	control string
	dir     string
	address string
}

// NewCluster starts a server for one test alone.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	c := startCluster(t)
	t.Cleanup(c.remove)
	return c
}

func startCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{control: Program(t, "pg_ctl"), address: FreeAddress(t)}
	// The folder is left for initdb to make, so that it belongs to the server's user.
	c.dir = filepath.Join(os.TempDir(), "transport-postgres-"+rand.Text())
	Check(t, c.run("init", "-o", "--username=transport --auth=trust --encoding=UTF8 --locale=C --no-sync"))
	c.Start(t)
	return c
}

func (c *Cluster) run(args ...string) error {
	args = append([]string{c.control, "--pgdata", c.dir, "--wait"}, args...)
	// PostgreSQL refuses to run as root, so it runs as the user nobody.
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, args...)
	}
	command := exec.CommandContext(context.Background(), args[0], args[1:]...)
	command.Dir = os.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// Start starts the server, on loopback alone.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	// The address came from a listener, so it has both parts.
	host, port, _ := net.SplitHostPort(c.address)
	// Several tests connect at once, and none needs its data to outlive the machine.
	options := "-h " + host + " -p " + port + " -c unix_socket_directories= -c max_connections=200" +
		" -c fsync=off -c full_page_writes=off"
	Check(t, c.run("start", "--log", filepath.Join(c.dir, "log"), "-o", options))
}

// Log returns what the server has logged.
func (c *Cluster) Log(t testing.TB) string {
	t.Helper()
	return string(Read(t, filepath.Join(c.dir, "log")))
}

// Crash stops the server without a checkpoint.
func (c *Cluster) Crash(t testing.TB) {
	t.Helper()
	Check(t, c.run("stop", "--mode=immediate"))
}

func (c *Cluster) remove() {
	// Stopping fails if a test has already stopped the server.
	_ = c.run("stop", "--mode=immediate")
	_ = os.RemoveAll(c.dir)
}

// NewDatabase returns the DSN of an empty database.
func (c *Cluster) NewDatabase(t testing.TB) string {
	t.Helper()
	return c.newDatabase(t, "")
}

func (c *Cluster) newDatabase(t testing.TB, options string) string {
	t.Helper()
	major, err := strconv.Atoi(strings.TrimSpace(string(Read(t, filepath.Join(c.dir, "PG_VERSION")))))
	Check(t, err)
	if major >= 15 {
		// From this version on the default is to log every page, which is slower where nothing is synced.
		options += " STRATEGY file_copy"
	}
	address := "postgres://transport@" + c.address + "/"
	return address + create(t, address+"postgres", options, "DROP DATABASE %s WITH (FORCE)")
}

// create makes a database on a server and returns its name. The statement drop removes it after the test.
func create(t testing.TB, dsn, options, drop string) string {
	t.Helper()
	name := "t" + strings.ToLower(rand.Text()[:10])
	run := func(statement string) error {
		db, err := database.Open(context.Background(), dsn, database.Options{Access: dialect.ReadWrite})
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.ExecContext(context.Background(), fmt.Sprintf(statement, name))
		return err
	}
	Check(t, run("CREATE DATABASE %s "+options))
	// Dropping fails if the test has stopped the server.
	t.Cleanup(func() { _ = run(drop) })
	return name
}

// NewDatabase returns the DSN of an empty database of a dialect.
func NewDatabase(t testing.TB, d string) string {
	t.Helper()
	switch d {
	case Postgres:
		return sharedCluster(t).NewDatabase(t)
	case SQLServer:
		address, err := url.Parse(os.Getenv(sqlServerVariable))
		Check(t, err)
		query := address.Query()
		query.Set("database", create(t, address.String(), "", "DROP DATABASE %s"))
		address.RawQuery = query.Encode()
		return address.String()
	}
	return filepath.Join(t.TempDir(), "test.db")
}

// NewEncodedPostgres returns the DSN of an empty PostgreSQL database with an encoding such as LATIN1.
func NewEncodedPostgres(t testing.TB, encoding string) string {
	t.Helper()
	return sharedCluster(t).newDatabase(t, "TEMPLATE template0 LOCALE 'C' ENCODING '"+encoding+"'")
}

// SharedPostgres returns the DSN of the administrator's database on the server that a package's tests share.
// What is made through it lasts until they have all ended, and [CopyPostgres] can copy it.
func SharedPostgres(t testing.TB) string {
	t.Helper()
	return "postgres://transport@" + sharedCluster(t).address + "/postgres"
}

// CopyPostgres returns the DSN of a copy of a database on the shared server, to which nobody may be connected.
func CopyPostgres(t testing.TB, dsn string) string {
	t.Helper()
	return sharedCluster(t).newDatabase(t, "TEMPLATE "+dialect.Quote(path.Base(dsn)))
}

func sharedCluster(t testing.TB) *Cluster {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster == nil {
		shared.cluster = startCluster(t)
		shared.cleanup = append(shared.cleanup, shared.cluster.remove)
	}
	return shared.cluster
}
