package server

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/unlock"
	"transport/test/kit"
)

const (
	attempts = `SELECT client, COUNT(*) FROM transport_bundle_unlock_attempt GROUP BY client`
	strikes  = `SELECT strikes FROM transport_bundle_lockout`
)

// spend uses up n of a client's unlock attempts, with the right passphrase.
func spend(c *kit.Client, data []byte, n int) {
	c.T.Helper()
	for range n {
		preview(c, data, kit.Passphrase).Want(http.StatusOK)
	}
}

// rezip returns the same bundle in a new archive.
func rezip(t *testing.T, data []byte) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	kit.Check(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	kit.Check(t, w.AddFS(archive))
	kit.Check(t, w.Close())
	return out.Bytes()
}

func TestThreeStrikesLockABundleOnEveryNodeAndFrontEnd(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		data := source(t).Locked()
		one := e.Serve(kit.Options{})
		two := e.Serve(kit.Options{})
		refused(t, preview(one.Token("admin"), data, "a"), fault.WrongPassphrase, "2 tries are left")
		page := two.SignIn("admin").Upload(rezip(t, data))
		page.Act("unlock", "passphrase", "b").Want(http.StatusUnprocessableEntity, "1 try is left")
		refused(t, preview(two.Token("admin"), data, "c"), fault.BundleLocked)

		restarted := e.Serve(kit.Options{})
		c := restarted.Token("admin")
		for _, path := range []string{"/api/v1/preview", "/api/v1/import"} {
			refused(t, c.Send(path, data, "passphrase", kit.Passphrase),
				fault.BundleLocked, "is locked", "Further attempts will be refused until 20")
		}
		restarted.SignIn("admin").Upload(data).Want(http.StatusLocked, "This bundle is locked", "Upload a bundle")
		kit.Equal(t, "open sessions", restarted.Open(), "0")
		// An attempt on a locked bundle is not counted against the client.
		e.Want(attempts, "127.0.0.1|3")
		e.Want(`
			SELECT event, COUNT(*)
			FROM transport_audit
			WHERE event IN ('lockout', 'unlock_failed')
			GROUP BY event`, "lockout|1", "unlock_failed|3")
		kit.Equal(t, "counted", kit.Metric(t, restarted.URL, `unlock_attempts_total{outcome="bundle_locked"}`), "2")

		e.Clock.Pass(time.Hour)
		refused(t, preview(c, data, "d"), fault.WrongPassphrase, "2 tries are left")
		spend(c, data, 1)
		e.Want(strikes)
	})
}

func TestTwentyGuessesInParallelGetThreeTries(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Importer: func(c *importer.Config) {
		c.SessionCap = 20
		c.Guards.PerClient = 100
	}})
	c := s.Token("admin")
	data := source(t).Locked()
	var guessers sync.WaitGroup
	for i := range 20 {
		guessers.Go(func() { preview(c, data, fmt.Sprint("guess ", i)) })
	}
	guessers.Wait()
	s.Want(attempts, "127.0.0.1|3")
	s.Want(strikes, "3")
}

func TestTheThrottleIsOneSlidingWindowAcrossNodes(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		e := kit.Plant(t, d)
		src := source(t)
		one := e.Serve(kit.Options{})
		two := e.Serve(kit.Options{})
		data := src.Locked()
		c := one.Token("admin")
		spend(c, data, 4)
		e.Clock.Pass(40 * time.Minute)
		spend(two.Token("admin"), src.Locked(), 5)
		two.SignIn("admin").Upload(data).Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusOK)

		restarted := e.Serve(kit.Options{})
		p := refused(t, preview(restarted.Token("admin"), data, "wrong"),
			fault.UnlockThrottled, "10 an hour", "Try again after 20")
		// The wait is rounded up to an even minute, because real time passes during the test too.
		kit.Equal(t, "minutes to wait", (p.RetryAfter+119)/120*2, 20)
		page := restarted.SignIn("admin").Upload(data)
		page.Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusTooManyRequests, "Too many unlock attempts")
		c.Send("/api/v1/preview", src.Bundle()).Want(http.StatusOK)
		// Neither a denial nor an unencrypted bundle is recorded.
		e.Want(attempts, "127.0.0.1|10")
		e.Want(strikes)

		e.Clock.Pass(21 * time.Minute)
		spend(c, data, 4)
		refused(t, preview(c, data, kit.Passphrase), fault.UnlockThrottled)
	})
}

func TestALockedBundleSaysSoEvenToAThrottledClient(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Importer: func(c *importer.Config) {
		c.Guards.Strikes = 1
		c.Guards.PerClient = 1
	}})
	data := source(t).Locked()
	c := s.Token("admin")
	refused(t, preview(c, data, ""), fault.PassphraseRequired)
	refused(t, preview(c, data, "wrong"), fault.BundleLocked)
	refused(t, preview(c, data, "wrong"), fault.BundleLocked)
}

func TestClientsAreCountedByTheirVettedAddress(t *testing.T) {
	t.Parallel()
	data := source(t).Locked()
	forge := func(c *kit.Client) *kit.Client {
		c.Header.Set("X-Real-IP", "198.51.100.1")
		c.Header.Set("True-Client-IP", "198.51.100.2")
		return c
	}
	direct := serve(t)
	spend(from(forge(direct.Token("admin")), "198.51.100.3"), data, 1)
	direct.Want(attempts, "127.0.0.1|1")

	s := kit.Plant(t, kit.SQLite).Serve(proxied)
	c := forge(s.Token("admin"))
	for _, hops := range []string{
		"203.0.113.7",
		"198.51.100.3, 203.0.113.7",
		"203.0.113.7, 127.0.0.1",
		"::ffff:203.0.113.7",
		"203.0.113.8",
		"2001:db8::1",
		"2001:db8::2:1",
		"2001:db8:0:1::1",
	} {
		spend(from(c, hops), data, 1)
	}
	for _, unusable := range []string{"", "unknown", "127.0.0.1", "198.51.100.3, nonsense", "_"} {
		spend(from(c, unusable), data, 2)
	}
	s.Want(attempts, "203.0.113.7|4", "203.0.113.8|1", "2001:db8::/64|2", "2001:db8:0:1::/64|1", "<unattributed>|10")
	refused(t, preview(c, data, kit.Passphrase), fault.UnlockThrottled)
	spend(from(c, "203.0.113.9"), data, 1)
}

func TestAGuardWhoseStoreFailsPermitsTheAttemptAndWarns(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		s := kit.Plant(t, d).Serve(kit.Options{})
		data := source(t).Locked()
		c := s.Token("admin")
		s.Exec(`DROP TABLE transport_bundle_unlock_attempt`)
		// One attempt more than the cap gets through, which shows that no count is kept in memory either.
		spend(c, data, 11)
		kit.Has(t, s.Log.String(),
			`level=WARN msg="unlock_throttle store failed: permitting the attempt" client=127.0.0.1 cap=10`)
		kit.Lacks(t, s.Log.String(), "bundle_lockout store failed")
		s.Exec(`DROP TABLE transport_bundle_lockout`)
		for range 4 {
			refused(t, preview(c, data, "wrong"), fault.WrongPassphrase)
		}
		kit.Has(t, s.Log.String(), `level=WARN msg="bundle_lockout store failed: permitting the attempt"`)
		kit.Equal(t, "counted", kit.Metric(t, s.URL, `guard_fail_open_total{guard="bundle_lockout"}`), "8")
	})
}

func TestCancellationAndABusyDatabaseDoNotFailOpen(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	s := serve(t)
	data := source(t).Locked()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Run(cancelled, s.Job(data, "", false))
	kit.Equal(t, "a cancelled unlock", err, context.Canceled)

	options := database.Options{Access: dialect.ReadWrite, Wait: time.Millisecond}
	impatient, err := database.Open(t.Context(), s.DSN, options)
	kit.Check(t, err)
	defer impatient.Close()
	s.Configure(func(c *importer.Config) { c.DB = impatient })
	kit.Check(t, s.DB.Write(t.Context(), func(*database.Tx) error {
		_, err := s.Run(t.Context(), s.Job(data, "", false))
		kit.Fault(t, err, fault.Busy)
		return nil
	}))
	kit.Lacks(t, s.Log.String(), "permitting", "outcome=success")
}

func TestOldAttemptsArePrunedABatchAtATimeAndNotAgainEarly(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		s := kit.Plant(t, d).Serve(kit.Options{})
		data := source(t).Locked()
		old := fmt.Sprintf("('old', %d),", time.Now().Add(-3*time.Hour).UnixMilli())
		for range 3 {
			recent := time.Now().Add(-90 * time.Minute).UnixMilli()
			s.Exec(fmt.Sprintf("INSERT INTO %s VALUES %s ('recent', %d)",
				unlock.UnlockAttempts, strings.Repeat(old, 800), recent))
		}
		c := s.Token("admin")
		spend(c, data, 1)
		s.Clock.Pass(14 * time.Minute)
		spend(c, data, 1)
		s.Want(attempts, "old|1400", "recent|3", "127.0.0.1|2")
		s.Clock.Pass(time.Minute)
		spend(c, data, 1)
		s.Want(attempts, "old|400", "recent|3", "127.0.0.1|3")
	})
}

func TestAFailedPruneIsOnlyLogged(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Exec(`
		INSERT INTO transport_bundle_unlock_attempt VALUES ('old', 1);
		CREATE TRIGGER keep BEFORE DELETE ON transport_bundle_unlock_attempt
		BEGIN SELECT RAISE(ABORT, 'kept'); END`)
	spend(s.Token("admin"), source(t).Locked(), 1)
	kit.Has(t, s.Log.String(), "unlock_throttle prune failed")
}

func TestSignInsAreThrottledByAccountAndByClientInTheirOwnBudget(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite).Serve(proxied)
	c := kit.NewClient(t, s.URL)
	for i := range 10 {
		from(c, fmt.Sprint("203.0.113.", i)).SignIn("Admin", "wrong").Want(http.StatusUnauthorized)
	}
	from(c, "203.0.113.99").SignIn("admin", kit.Password).Want(http.StatusTooManyRequests, "Too many failed sign-ins")
	// This gives one client two more attempts for each that is recorded, to use up its budget.
	s.Exec(fmt.Sprintf("INSERT INTO %s SELECT '203.0.113.1', attempted_at FROM %[1]s, (SELECT 1 UNION SELECT 2)",
		unlock.SignInAttempts))
	from(c, "203.0.113.1").SignIn("viewer", kit.Password).Want(http.StatusTooManyRequests)
	from(c, "203.0.113.2").SignIn("viewer", kit.Password).Want(http.StatusOK)
	s.Want(attempts)
	s.Clock.Pass(15 * time.Minute)
	from(c, "203.0.113.1").SignIn("admin", kit.Password).Want(http.StatusOK)
}
