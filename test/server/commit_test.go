package server

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

// cutCommit is a wizard's apply whose connection was cut at its commit, which the database has yet to get.
type cutCommit struct {
	kit.HeldCommit
	relay *kit.Relay
	// node runs the apply, and other reaches the database without the relay.
	node, other *kit.Server
	// browser is signed in to the node, and token is of the other's API.
	browser, token *kit.Client
	// otherBrowser has signed in to the other beforehand, since an audit event would wait for the commit too.
	otherBrowser *kit.Client
	page         kit.Answer
}

func applyAndCutAtCommit(t *testing.T, limits database.Options) cutCommit {
	t.Helper()
	e := kit.Plant(t, kit.Postgres)
	c := cutCommit{other: e.Serve(kit.Options{}), relay: kit.NewRelay(t, e.DSN)}
	c.node = kit.OpenWith(t, c.relay.DSN, "test", "", limits).Serve(kit.Options{})
	c.browser, c.token = c.node.SignIn("admin"), c.other.Token("viewer")
	c.otherBrowser = c.other.SignIn("admin")
	review := c.browser.Upload(source(t).Locked()).Review()
	held := make(chan kit.HeldCommit, 1)
	// The import lock holds the apply back until the page's own commits are over.
	kit.Check(t, e.DB.Write(t.Context(), func(*database.Tx) error {
		c.page = review.Start()
		c.relay.CutAtCommit(held)
		return nil
	}))
	c.HeldCommit = <-held
	return c
}

func awaitWaiters(t *testing.T, e *kit.Env, count int) {
	t.Helper()
	const waiting = `SELECT pid FROM pg_locks WHERE NOT granted AND mode = 'ShareLock' AND locktype = 'advisory'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	kit.Eventually(t, "they wait for the import lock", func() bool { return len(e.Rows(waiting)) == count })
}

func TestAfterACutDuringTheCommitEveryAnswerWaitsForItsOutcome(t *testing.T) {
	t.Parallel()
	for name, arrives := range map[string]bool{"it is committed": true, "it is lost": false} {
		t.Run(name, func(t *testing.T) {
			c := applyAndCutAtCommit(t, database.Options{Wait: time.Minute})
			paths := []string{"/history", "/history/1", c.page.Path, "/api/v1/history"}
			asked := make(chan []kit.Answer)
			go func() {
				asked <- atOnce(len(paths), func(i int) kit.Answer {
					if i == len(paths)-1 {
						return c.token.Get(paths[i])
					}
					return c.otherBrowser.Get(paths[i])
				})
			}()
			awaitWaiters(t, c.other.Env, len(paths)+1)
			c.End(t, arrives)

			answers := <-asked
			if arrives {
				c.page.Outcome().Want(http.StatusOK, "Applied to test")
				for i, words := range []string{"Import 1", "1 created", "Applied to test", `"id":1`} {
					answers[i].Want(http.StatusOK, words)
				}
				return
			}
			review := c.page.Outcome().Want(http.StatusServiceUnavailable,
				"Nothing was changed: the commit did not get")
			answers[0].Want(http.StatusOK, "Nothing has been imported yet")
			answers[1].Want(http.StatusNotFound)
			review.Start().Outcome().Want(http.StatusOK, "Applied to test")
		})
	}
}

func TestAnOutcomeThatCannotBeKnownYetIsNeverCalledNothing(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	for name, arrives := range map[string]bool{"it is committed": true, "it is lost": false} {
		t.Run(name, func(t *testing.T) {
			c := applyAndCutAtCommit(t, database.Options{Wait: 2 * time.Second, Silence: 2 * time.Second})
			c.relay.SetDown(true)
			c.End(t, arrives)
			kit.Eventually(t, "the apply gives up", func() bool { return !c.node.Importer.IsApplying() })
			kit.Has(t, c.node.Log.String(), "outcome=database_unavailable")
			c.relay.SetDown(false)
			c.relay.CutAll()
			kit.Eventually(t, "the node is ready", func() bool {
				return c.browser.Get("/readyz").Status == http.StatusOK
			})

			kit.Lacks(t, c.browser.Get("/import").Body, "Nothing has been changed")
			if arrives {
				c.browser.Get(c.page.Path).Want(http.StatusOK, "Applied to test")
			} else {
				c.browser.Get(c.page.Path).Want(http.StatusServiceUnavailable,
					"Nothing was changed", "Upload the bundle")
			}
		})
	}
}

func TestHistorySaysThatAnImportGoesOnAfterItsWait(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	e := kit.Plant(t, kit.Postgres)
	s := kit.OpenWith(t, e.DSN, "test", "", database.Options{Wait: 100 * time.Millisecond}).Serve(kit.Options{})
	browser, token := s.SignIn("viewer"), s.Token("viewer")
	kit.Check(t, e.DB.Write(context.Background(), func(*database.Tx) error {
		page := browser.Get("/history").Want(http.StatusOK, "An import is being applied")
		kit.Lacks(t, page.Body, "Nothing has been imported")
		token.Get("/api/v1/history").Want(http.StatusOK, `"import_under_way":true`)
		refused(t, token.Get("/api/v1/history/1"), fault.Busy, "cannot say yet")
		return nil
	}))
	kit.Lacks(t, token.Get("/api/v1/history").Body, "import_under_way")
}

func TestAnyOtherChangeWhoseCommitIsCutSaysThatItMayHaveBeenMade(t *testing.T) {
	t.Parallel()
	e := kit.Plant(t, kit.Postgres)
	kit.Check(t, e.DB.Migrate(t.Context(), database.OwnMigrations))
	relay := kit.NewRelay(t, e.DSN)
	accounts := auth.Accounts{DB: kit.Open(t, relay.DSN, "test", "").DB, Now: e.Clock.Now, Trail: e.Importer.Trail}
	held := make(chan kit.HeldCommit, 1)
	relay.CutAtCommit(held)
	err := accounts.Add(t.Context(), e.Caller, "eng", auth.Admin, kit.Password)
	kit.Fault(t, err, fault.DatabaseUnavailable, "It is not known whether the change was made")
	(<-held).End(t, true)
	kit.Check(t, e.DB.AwaitImport(t.Context()))
	e.Want(`SELECT name FROM transport_account`, "eng")
}

func TestAPasswordThatIsTakenForPartOfTheUserIsNotQuoted(t *testing.T) {
	t.Parallel()
	dsn := strings.Replace(kit.Plant(t, kit.Postgres).DSN, "//transport@", "//transport%3Ahunter2@", 1)
	_, err := database.Open(t.Context(), dsn, database.Options{})
	kit.Fault(t, err, fault.DatabaseUnavailable, "name has a colon")
	kit.Lacks(t, err.Error(), "hunter2")
}
