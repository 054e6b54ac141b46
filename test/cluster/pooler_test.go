package cluster

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"transport/test/kit"
)

// Round robin hands each transaction another connection than the one before it.
const poolerConfig = `[databases]
* = host=%s port=%s user=transport
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = %s
default_pool_size = %d
server_round_robin = 1
`

// startPooler returns the DSN that reaches a database through a PgBouncer.
func startPooler(t *testing.T, dsn, mode string, size int) string {
	t.Helper()
	program := kit.Program(t, "pgbouncer")
	address, err := url.Parse(dsn)
	kit.Check(t, err)
	listen := kit.FreeAddress(t)
	host, port, _ := net.SplitHostPort(listen) // A free address has both parts.
	config := fmt.Sprintf(poolerConfig, address.Hostname(), address.Port(), host, port, mode, size)
	if os.Geteuid() == 0 {
		// PgBouncer refuses to run as root.
		config += "user = nobody\n"
	}
	pooler := kit.Start(t, listen, program, kit.Write(t, "pgbouncer.ini", config))
	t.Cleanup(func() { pooler.Stop(os.Kill) })
	address.Host = listen
	return address.String()
}

func TestEverythingWorksThroughPgBouncer(t *testing.T) {
	t.Parallel()
	source, _ := kit.Demo(t)
	source.Exec(`UPDATE template_alarm SET threshold = 0.123456789`)
	bundle := kit.Write(t, "staging.bundle", source.Bundle())
	for mode, size := range map[string]int{"session": 20, "transaction": 2} {
		t.Run(mode, func(t *testing.T) {
			direct := kit.New(t, kit.Postgres, "")
			dsn := startPooler(t, direct.DSN, mode, size)
			// This would round values, if a transaction took its connection as it found it.
			direct.Exec(`ALTER DATABASE ` + direct.DB.Name + ` SET extra_float_digits = -14`)
			transport(t, "migrate", "--db", dsn)
			kit.Has(t, transport(t, "doctor", "--db", dsn), "An import can work here")

			s := kit.Open(t, dsn, "production", "").Serve(kit.Options{})
			admin := s.SignIn("admin")
			review := admin.Upload(source.Locked()).Review()
			var reading sync.WaitGroup
			for range 6 {
				reading.Go(func() {
					for range 10 {
						admin.Get("/history").Want(http.StatusOK)
					}
				})
			}
			review.Start().Outcome().Want(http.StatusOK, "Applied to production")
			reading.Wait()

			kit.Has(t, transport(t, "preview", bundle, "--db", dsn), "0 to create, 0 to update, 290 unchanged")
			transport(t, "export", "--db", dsn, "--all", "--no-encrypt", "--out", filepath.Join(t.TempDir(), "x"))
			transport(t, "undo", "1", "--db", dsn, "--yes", "--allow-deletes")
			transport(t, "history", "trim", "--before", "2999-01-01", "--db", dsn)
			direct.Want(`SELECT COUNT(*) FROM instance`, "0")

			// The application may get any of these connections next.
			for range size {
				var left string
				const settings = `SELECT current_setting('lock_timeout') || ' ' || current_setting('row_security')`
				tx, err := s.DB.BeginTx(t.Context(), nil)
				kit.Check(t, err)
				kit.Check(t, tx.QueryRowContext(t.Context(), settings).Scan(&left))
				kit.Check(t, tx.Commit())
				kit.Equal(t, "what is left on a connection", left, "0 on")
			}
		})
	}
}
